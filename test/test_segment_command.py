import json

import numpy as np
import PIL.Image
import pytest

from crack_seg_ros.pictures.images import read_grey, read_image, write_image
from helpers import crack_seg, overlap, parse_event, write_video


def test_a_photograph_gives_a_mask_an_overlay_and_its_cracks(road, segmenter, tmp_path):
    write_image(tmp_path / "Straße 1" / "ça va.PNG", road)
    crack_seg("segment", tmp_path / "Straße 1", "--output", tmp_path / "out", "--device", "cpu")
    np.testing.assert_array_equal(
        read_grey(tmp_path / "out/masks/ça va.png"), segmenter.segment(road).mask
    )
    assert read_image(tmp_path / "out/overlays/ça va.jpg").shape == road.shape
    events = map(parse_event, (tmp_path / "out/events/ça va.jsonl").read_text().splitlines())
    assert [(e["event"], e["length_m"]) for e in events] == [("appeared", None), ("finished", None)]


@pytest.mark.parametrize("size_wh", [(1920, 1080), (1921, 1081), (4000, 3000)])
def test_a_large_jpeg_on_its_side_gives_the_mask_of_its_whole_pixels(
    road, segmenter, tmp_path, size_wh
):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(road[..., ::-1]).resize(size_wh).save(tmp_path / "a.jpg", exif=exif)
    crack_seg("segment", tmp_path / "a.jpg", "--output", tmp_path)
    expected = segmenter.segment(read_image(tmp_path / "a.jpg")).mask
    assert overlap(read_grey(tmp_path / "masks/a.png"), expected) > 0.98
    assert read_image(tmp_path / "overlays/a.jpg").shape[:2] == size_wh


def test_exif_orientation_is_applied(road, segmenter, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(road[..., ::-1])).save(tmp_path / "a.JPG", exif=exif, quality=95)
    crack_seg("segment", tmp_path / "a.JPG", "--output", tmp_path)
    assert overlap(read_grey(tmp_path / "masks/a.png"), segmenter.segment(road).mask) > 0.9


def test_no_result_overwrites_another_in_this_run_or_the_next(road, tmp_path):
    names, out = ["x/a.png", "x/A.jpg", "y/a.png", "z/a.png"], tmp_path / "out"
    for number, name in enumerate(names):
        write_image(tmp_path / name, road[: 50 + number])
    write_image(out / "masks/a.png", road[:7, :, 0])  # Someone's label.
    (out / "sources.jsonl").write_text('{"name": "cut sho')
    for folders in ("xy", "z", "yx"):
        crack_seg("segment", *(tmp_path / f for f in folders), "--output", out, "--masks-only")
    index = {
        row["source"]: row["name"]
        for row in map(json.loads, (out / "sources.jsonl").read_text().splitlines()[1:])
    }
    heights = [
        len(read_grey(out / "masks" / f"{index[str(tmp_path / name)]}.png")) for name in names
    ]
    assert heights == [50, 51, 52, 53]
    assert len(read_grey(out / "masks/a.png")) == 7 and len(list(out.glob("masks/*"))) == 5


def test_a_bad_file_is_named_and_the_rest_are_done(road, tmp_path):
    write_image(tmp_path / "in/good.png", road)
    (tmp_path / "in/bad.jpg").write_text("not a picture")
    (tmp_path / "in/._good.png").write_text("a resource fork")
    errors = crack_seg("segment", tmp_path / "in", "--output", tmp_path, status=1)
    assert "bad.jpg" in errors and "._good" not in errors
    assert [path.name for path in (tmp_path / "masks").iterdir()] == ["good.png"]


def test_a_video_gives_a_mask_a_frame_and_one_pair_of_events(road, tmp_path):
    write_video(tmp_path / "clip.avi", [np.roll(road, 8 * n, axis=0) for n in range(6)])
    crack_seg("segment", tmp_path / "clip.avi", "--output", tmp_path)
    assert sorted(path.stem for path in (tmp_path / "masks").iterdir()) == [
        f"clip_{n:06d}" for n in range(6)
    ]
    assert len((tmp_path / "events/clip_000000.jsonl").read_text().splitlines()) == 2


def test_a_video_that_breaks_off_keeps_what_it_had(road, tmp_path):
    path = tmp_path / "clip.avi"
    write_video(path, [road] * 20)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    errors = crack_seg("segment", path, "--output", tmp_path, status=1)
    assert f"breaks off after {len(list(tmp_path.glob('masks/*')))} of 20" in errors
    assert len((tmp_path / "events/clip_000000.jsonl").read_text().splitlines()) == 2


def test_a_bags_own_file_gives_located_events(bag, tmp_path):
    crack_seg("segment", next(bag.glob("*.mcap")), "--output", tmp_path)
    events = [
        parse_event(line) for line in next(tmp_path.glob("events/*")).read_text().splitlines()
    ]
    assert len(list(tmp_path.glob("masks/*"))) == 56
    assert sorted(event["event"] for event in events) == ["appeared"] * 2 + ["finished"] * 2
    assert all(event["located"] and event["world_frame"] == "odom" for event in events)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("a.mp4", "not a readable video"),
        ("a.mcap", "not a readable bag"),
        ("a.db3", "not a readable bag"),
        ("a.txt", "no image, video or bag"),
    ],
)
def test_a_useless_input_is_refused_before_any_output(tmp_path, name, reason):
    (tmp_path / name).write_text("rubbish")
    assert reason in crack_seg("segment", tmp_path / name, "--output", tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


def test_a_bad_setting_says_what_fits(tmp_path):
    errors = crack_seg("segment", tmp_path, "--output", tmp_path, "--threshold", 1.5, status=1)
    assert "threshold must be from 0 to 1, not 1.5" in errors


def test_the_benchmark_times_networks_and_stages(tmp_path):
    pytest.importorskip("torch", reason="the baseline needs the train extra")
    options = "--model", "crack_swift", "--size", "160x120", "--json", tmp_path / "b.json"
    crack_seg("benchmark", "--only", "networks", "stages", *options)
    report = json.loads((tmp_path / "b.json").read_text())
    assert report.keys() == {"baseline", "networks", "stages"}
    assert all(row["ms"] > 0 for rows in report.values() for row in rows)
