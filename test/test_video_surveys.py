"""Surveys from a video with a GPX track, and from photographs with EXIF positions."""

import dataclasses
from datetime import datetime, timedelta, timezone
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import GPS, IFD, Base

from crack_seg_ros.api import make_survey
from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.tracks import with_track
from crack_seg_ros.support.errors import CrackSegError
from footage import encoded
from helpers import crack_seg, module_at, read_csv

START = datetime(2027, 5, 3, 12, 0, 0, tzinfo=timezone.utc)
CAMERA = {"camera_height_m": 0.6, "camera_pitch_deg": 70, "camera_fov_deg": 56.14}
ORIGIN, BEARING = np.array([-70.6, -33.4]), np.exp(2.1j)


def on_earth(x_m, y_m=0):
    turned = (x_m + 1j * y_m) * BEARING
    return ORIGIN + np.array([turned.real, turned.imag]) / metres_per_degree(ORIGIN[1])


def gpx(path, seconds, x_m=float):
    points = "".join(
        '<trkpt lon="{:.8f}" lat="{:.8f}"><time>{}</time></trkpt>'.format(
            *on_earth(x_m(at_s)), (START + timedelta(seconds=at_s)).isoformat()
        )
        for at_s in seconds
    )
    path.write_text(
        f'<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'
    )
    return path


@pytest.fixture(scope="module")
def road(shared):
    """The reference road's frames, 10 cm apart, each with the camera's place; and its cracks."""
    tool = module_at(shared / "tools" / "drives.py")
    picture, truth = tool.road(seed=1)
    drive = dataclasses.replace(tool.CASES["plain"], step_m=0.1)
    return [(pose[0] + 0.25, frame) for pose, frame, _ in tool.frames(picture, drive)], truth


def misses_m(places, truth):
    assert len(places) == len(truth)
    true = [on_earth(*row[:2]) for row in truth]
    return np.hypot(*((np.array(places, float) - true) * metres_per_degree(ORIGIN[1])).T)


def test_a_turned_video_at_an_uneven_rate_gives_the_seven_cracks(road, tmp_path):
    (frames, truth), video = road, tmp_path / "drive.mp4"
    with av.open(str(video), "w") as container:
        container.metadata["creation_time"] = START.isoformat()
        stream = container.add_stream("libx264", 5, options={"preset": "ultrafast", "crf": "23"})
        codec = stream.codec_context
        codec.width, codec.height, codec.time_base = 480, 640, Fraction(1, 1000)
        stream.set_display_rotation(-90)
        for number, (_, frame) in enumerate(frames):
            if number < 50 and number % 3 == 2:
                continue
            picture = av.VideoFrame.from_ndarray(np.rot90(frame).copy(), "bgr24")
            picture.pts, picture.time_base = 200 * number, Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    track = gpx(tmp_path / "track.gpx", range(-30, 40), lambda at_s: 0.25 + at_s / 2)
    camera = [f"--{name.replace('_', '-')}={value}" for name, value in CAMERA.items()]
    crack_seg("survey", video, "--gpx", track, *camera, "--output", tmp_path)
    rows = read_csv(tmp_path / "cracks.csv")
    assert misses_m([(row["longitude"], row["latitude"]) for row in rows], truth).max() < 0.1
    assert [float(row["length_m"]) for row in rows] == pytest.approx([t[2] for t in truth], rel=0.1)
    assert "probably wrong" not in (tmp_path / "report.html").read_text()


def test_photographs_are_placed_by_exif_and_a_wrong_height_is_named(road, tmp_path):
    (frames, truth), folder = road, tmp_path / "photographs"
    folder.mkdir()
    for number, (x_m, frame) in enumerate(frames[:46:2]):
        exif, (lon, lat) = PIL.Image.Exif(), on_earth(x_m)
        taken = START + timedelta(seconds=number // 2)
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
        exif[IFD.GPSInfo] = {GPS.GPSLongitudeRef: "W", GPS.GPSLatitudeRef: "S"} | {
            tag: (-value // 1, -value * 60 % 60 // 1, -value * 3600 % 60)
            for tag, value in ((GPS.GPSLongitude, lon), (GPS.GPSLatitude, lat))
        }
        name = f"IMG_{(9990 + number) % 10_000:04d}.jpg"  # The camera's counter starts again.
        PIL.Image.fromarray(frame[..., ::-1]).save(folder / name, exif=exif, quality=90)
    right = make_survey(folder, tmp_path / "right", **CAMERA)
    assert misses_m([(c.longitude, c.latitude) for c in right.cracks], truth[:3]).max() < 0.1
    assert "scale" not in [problem.kind for problem in right.problems]
    wrong = make_survey(folder, tmp_path / "wrong", **CAMERA | {"camera_height_m": 0.9})
    (text,) = (problem.text for problem in wrong.problems if problem.kind == "scale")
    assert "height is probably wrong: about 0.60 m" in text


def test_it_says_how_far_apart_video_and_track_are(tmp_path):
    tags = {"creation_time": START.isoformat()}
    video = open_feed(encoded(tmp_path / "a.mp4", range(0, 10_000, 500), tags=tags))
    track = gpx(tmp_path / "t.gpx", range(7205, 7300))
    with pytest.raises(CrackSegError, match=r"end 719\d s \(1:59:5\d\) before the track"):
        with_track(video, track)
    with pytest.raises(CrackSegError, match="begin 301 s"):
        with_track(video, track, "2027-05-03T14:06:40")
    (problem,) = with_track(video, track, "2027-05-03T16:00:00+02:00").problems
    assert "does not cover 5 s" in problem.text
    with pytest.raises(CrackSegError, match="does not say when"):
        with_track(open_feed(encoded(tmp_path / "b.mp4", (0, 100, 200))), track)
    with pytest.raises(CrackSegError, match="no track points"):
        with_track(video, gpx(track, []))
