"""Choosing, storing, checking and splitting samples."""

import json
import os
import random
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.dataset.manifest import read_manifest
from crack_seg_ros.dataset.recorder import store_sample
from crack_seg_ros.dataset.selection import SelectionSettings, Selector
from crack_seg_ros.dataset.split import SplitSettings, split_dataset
from crack_seg_ros.dataset.store import open_dataset
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.errors import CrackSegError
from helpers import candidate, crack_seg, recorded, strip

TINY = np.eye(8, dtype=np.uint8) * 255
EMPTY = np.zeros((480, 640), np.uint8)


def chosen(candidates, **settings):
    selector = Selector(SelectionSettings(**{"random_share": 1} | settings))
    return [pick for each in candidates for pick in selector.offer(each)] + selector.flush()


@pytest.mark.parametrize("odometry", [True, False])
@pytest.mark.parametrize("textured", [True, False])
def test_a_standing_robot_adds_one_sample(road, odometry, textured):
    rng, scene = np.random.default_rng(0), road if textured else np.full_like(road, 20)
    views = [cv2.add(scene, rng.integers(12, size=road.shape, dtype=np.uint8)) for _ in range(7)]
    x_m = [rng.normal(0, 0.01) if odometry else None for _ in range(400)]
    assert len(chosen(candidate(EMPTY, n, x, views[n % 7]) for n, x in enumerate(x_m))) == 1


def test_without_odometry_each_view_gives_its_sharpest_frame():
    drive = SimulatedDrive(DriveSettings(frame_rate_hz=10, road_length_m=2.3))
    frames = [item.frame.read() for item in drive.items() if item.frame]
    frames = [f if n % 3 == 1 else cv2.GaussianBlur(f, (0, 0), 1.2) for n, f in enumerate(frames)]
    numbers = [
        pick.stamp_ns // 10**8
        for pick, _ in chosen(candidate(EMPTY, n, None, f) for n, f in enumerate(frames))
    ]
    assert len(numbers) == 5 and all(number % 3 == 1 for number in numbers)


def test_uncertain_frames_are_all_kept_with_a_share_of_the_rest():
    crack = strip(100, 9, 0)[200:280, 260:380]
    maps = [crack // 2, crack, 0 * crack] * 100
    picks = chosen((candidate(p, n, float(n)) for n, p in enumerate(maps)), random_share=0.2)
    reasons = [reason for _, reason in picks]
    assert reasons.count("uncertain") == 100
    assert 10 <= reasons.count("random") <= 30 and 10 <= reasons.count("crack-free") <= 30


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_100_kills_leave_every_sample_whole(tmp_path):
    rng, count = random.Random(0), 0
    recorded(tmp_path, [TINY])
    for number in range(100):
        if not (child := os.fork()):
            try:
                cv2.setNumThreads(0)
                recorded(tmp_path, [TINY] * 10_000, run=f"run{number}")
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0.005, 0.04))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        assert set(os.listdir(tmp_path / "images")) <= set(os.listdir(tmp_path / "masks"))
        assert count <= (count := len(read_manifest(tmp_path)))
    findings = check_dataset(tmp_path)
    assert findings.problems == [] and len(findings.whole) > 10


@pytest.mark.parametrize("step", range(8))
def test_a_failure_at_any_step_harms_nothing_and_recording_goes_on(tmp_path, monkeypatch, step):
    recorded(tmp_path, [TINY])
    calls = iter(range(100))

    def failing(original):
        def call(*arguments):
            if next(calls) == step:
                raise OSError("No space left on device")
            return original(*arguments)

        return call

    with open_dataset(tmp_path) as writer:
        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(os, "fsync", failing(os.fsync))
            patch.setattr(Path, "rename", failing(Path.rename))
            store_sample(writer, "run", candidate(TINY), "requested")
        assert check_dataset(tmp_path).problems == []
        last = store_sample(writer, "run", candidate(TINY), "requested")
    findings = check_dataset(tmp_path)
    assert findings.problems == [] and findings.whole[-1].stem == last


def test_a_second_writer_a_full_disk_and_a_foreign_folder_are_refused(tmp_path, road):
    with open_dataset(tmp_path / "a", quota_mb=1) as writer:
        with pytest.raises(CrackSegError, match="in use by another"):
            recorded(tmp_path / "a", [TINY])
        with pytest.raises(CrackSegError, match="quota_mb of 1"):
            for _ in range(5):
                store_sample(writer, "run", candidate(EMPTY, image=road), "requested")
    with (
        open_dataset(tmp_path / "a", min_free_mb=10**9) as writer,
        pytest.raises(CrackSegError, match="is full"),
    ):
        store_sample(writer, "run", candidate(TINY), "requested")
    assert check_dataset(tmp_path / "a").problems == []
    write_image(tmp_path / "b/masks/mine.png", TINY)
    with pytest.raises(CrackSegError, match="choose another folder"):
        recorded(tmp_path / "b", [TINY])


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda root, name: (root / "masks" / name).unlink(), "No such file"),
        (
            lambda root, name: (root / "images" / name).write_bytes(b"x"),
            "not the one that was recorded",
        ),
        (lambda root, name: write_image(root / "masks" / name, TINY[::-1]), "not the model's"),
        (lambda root, name: write_image(root / "masks" / name, 0 * TINY), "not the model's"),
        (lambda root, name: write_image(root / "masks" / name, TINY[1:]), "differ in size"),
        (lambda root, _: write_image(root / "images/stray.png", TINY), "not in the manifest"),
    ],
)
def test_check_finds_damage(tmp_path, damage, problem):
    damage(tmp_path, f"{recorded(tmp_path, [TINY])[0]}.png")
    (found,) = check_dataset(tmp_path).problems
    assert problem in found


def test_a_manifest_saved_by_an_editor_still_grows(tmp_path):
    recorded(tmp_path, [TINY] * 2)
    path = tmp_path / "manifest.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").strip())
    recorded(tmp_path, [TINY])
    assert len(check_dataset(tmp_path).whole) == 3


@pytest.mark.parametrize(
    ("old", "new"), [("0.502", "NaN"), ("0.502", '"n/a"'), ('"split": null', '"split": "Test"')]
)
def test_a_bad_value_in_a_manifest_names_its_line(tmp_path, old, new):
    recorded(tmp_path, [TINY])
    path = tmp_path / "manifest.jsonl"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(CrackSegError, match="line 1 is no manifest entry"):
        read_manifest(tmp_path)


def test_a_bag_is_recorded_twice_without_overwriting_and_needs_corrections(bag, tmp_path):
    crack_seg("dataset", "record", tmp_path, bag, bag / "drive.mcap", "--random-share", 1)
    entries = [json.loads(line) for line in (tmp_path / "manifest.jsonl").read_text().splitlines()]
    assert len({entry["stem"] for entry in entries}) == 8
    first = entries[0]
    assert (first["label_status"], first["camera"]) == (
        "model-labelled",
        "/camera/image_raw/compressed",
    )
    assert first["pose"]["frame"] == "odom" and first["fix"]["latitude"] == pytest.approx(50)
    assert len(first["model"]["sha256"]) == 64
    assert "8 model-labelled" in crack_seg("dataset", "check", tmp_path)
    assert (tmp_path / "contact_sheet.jpg").exists()
    assert "no corrected labels" in crack_seg(
        "train", tmp_path, "--output", tmp_path / "run", status=1
    )
    assert len(find_splits(tmp_path, use_model_labels=True)["train"]) == 8
    (tmp_path / "masks" / f"{first['stem']}.png").unlink()
    assert first["stem"] in crack_seg("dataset", "check", tmp_path, status=1)


def test_splitting_by_run_keeps_runs_whole(tmp_path):
    recorded(tmp_path, [TINY] * 9, run="a")
    assert "--by place" in crack_seg("dataset", "split", tmp_path, status=1)
    for run in "bc":
        recorded(tmp_path, [TINY] * 2, run=run)
    assert crack_seg("dataset", "split", tmp_path).startswith("9 train, 2 ")
    assert len({(entry.run, entry.split) for entry in read_manifest(tmp_path)}) == 3


@pytest.mark.parametrize("by", ["run", "place"])
def test_splitting_again_moves_no_old_sample(tmp_path, by):
    def splits():
        return {entry.stem: entry.split for entry in read_manifest(tmp_path)}

    for run in "abcde":
        recorded(tmp_path, [TINY] * 20, run=run)
    settings = {"by": by, "place_m": 5, "gap_m": 1.5}
    split_dataset(tmp_path, SplitSettings(**settings))
    old = splits()
    recorded(tmp_path, [TINY] * 45, run="f")
    assert split_dataset(tmp_path, SplitSettings(**settings, seed=1))[1] == 100
    assert old.items() < splits().items() and None not in splits().values()
    if by == "place":
        used = [e for e in read_manifest(tmp_path) if e.split != "unused"]
        places = [(e.pose["position_m"][0], e.split) for e in used]
        assert all(abs(x - y) >= 1.5 for x, one in places for y, other in places if one != other)
    split_dataset(tmp_path, SplitSettings(**settings, val_share=0.5, afresh=True))
    assert not old.items() < splits().items()


def test_splitting_by_place_leaves_a_gap_even_between_runs(tmp_path):
    for run in "ab":
        recorded(tmp_path, [TINY] * 70, run=run)
    counts, _ = split_dataset(tmp_path, SplitSettings(by="place", place_m=10))
    assert min(counts["val"], counts["test"]) >= 14 and counts["train"] > 80
    used = [
        (e.pose["position_m"][0], e.split) for e in read_manifest(tmp_path) if e.split != "unused"
    ]
    assert all(abs(x - y) >= 2 for x, one in used for y, other in used if one != other)
