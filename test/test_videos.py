"""Videos as cameras and editors leave them."""

import os

import numpy as np
import pytest

from crack_seg_ros.dataset.manifest import read_manifest
from crack_seg_ros.sources import open_feed
from crack_seg_ros.support.errors import CrackSegError
from footage import encoded, numbers_in
from helpers import crack_seg

EVEN_MS = list(range(0, 4000, 100))
UNEVEN_MS = [*range(0, 800, 40), *range(800, 4800, 200)]


def assert_plays(path, times_ms, first=0):
    items = list(open_feed(path).items(10**9))
    assert numbers_in(items) == list(range(first, first + len(times_ms)))
    assert [(item.frame.stamp_ns - 10**9) / 1e6 for item in items] == pytest.approx(times_ms)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".h264", ".avi", ".flv", ".mov"])
def test_any_container_plays_under_any_name(tmp_path, suffix):
    path = encoded(tmp_path / f"a{suffix}", EVEN_MS)
    assert_plays(path.rename(tmp_path / os.fsdecode(b"rtsp:stra\xdfe.dat")), EVEN_MS)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_each_frame_has_its_own_time_however_long_the_sound(tmp_path, suffix):
    assert_plays(encoded(tmp_path / f"a{suffix}", UNEVEN_MS, sound_s=7), UNEVEN_MS)


def test_frames_that_an_edit_list_hides_are_not_missed(tmp_path):
    assert_plays(encoded(tmp_path / "a.mp4", [t - 2500 for t in EVEN_MS]), EVEN_MS[:15], first=25)


def test_time_goes_on_where_two_clips_are_joined(tmp_path):
    path = encoded(tmp_path / "a.ts", EVEN_MS)
    path.write_bytes(path.read_bytes() * 2)
    assert [item.time_ns // 10**6 for item in open_feed(path).items()] == list(range(0, 8000, 100))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_cut_video_gives_its_frames_and_then_says_so(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == ".mp4" else {}
    path, items = encoded(tmp_path / f"a{suffix}", EVEN_MS, **options), []
    path.write_bytes(path.read_bytes()[: -1100 if suffix == ".avi" else -500])
    with pytest.raises(CrackSegError, match="breaks off"):
        for item in open_feed(path).items():
            items.append(item)
    assert 10 <= len(items) < 40 and numbers_in(items)[:10] == list(range(10))


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_phone_held_any_way_gives_upright_frames(tmp_path, rotation):
    paths = [encoded(tmp_path / f"{r}.mp4", EVEN_MS[:3], rotation=r) for r in (0, rotation)]
    plain, turned = (next(open_feed(path).items()).frame.read() for path in paths)
    np.testing.assert_array_equal(turned, np.rot90(plain, rotation // 90))


@pytest.mark.parametrize(
    ("written", "start_ns"),
    [("2025-06-15T15:06:40Z", 1_750_000_000 * 10**9), ("1970-01-01T00:00:09Z", None)],
)
def test_the_start_time_if_the_clock_was_set(tmp_path, written, start_ns):
    path = encoded(tmp_path / "a.mp4", EVEN_MS[:3], tags={"creation_time": written})
    assert open_feed(path).start_ns == start_ns


def test_a_playlist_is_not_followed(tmp_path):
    encoded(tmp_path / "a.mp4", EVEN_MS[:3])
    (tmp_path / "list.txt").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(CrackSegError, match="no image, video or bag"):
        open_feed(tmp_path / "list.txt")


def test_an_unfinished_clip_is_named_and_the_rest_are_recorded(tmp_path):
    good = encoded(tmp_path / "good.mp4", UNEVEN_MS[18:23])
    (tmp_path / "last.mp4").write_bytes(good.read_bytes()[:500])
    command = "dataset", "record", tmp_path / "set", tmp_path, "--all"
    assert "last.mp4 is not a readable video" in crack_seg(*command, status=1)
    assert [e.stamp_ns // 10**6 for e in read_manifest(tmp_path / "set")] == [0, 40, 80, 280, 480]
