"""Photographs as cameras and editors save them."""

import io
import subprocess
import sys

import av
import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL.ExifTags import GPS, IFD, Base

from crack_seg_ros.pictures.exif import Capture, read_capture
from crack_seg_ros.pictures.images import decode, encode, read_image, write_image
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.sources import open_feeds
from crack_seg_ros.support.errors import BadFrameError
from footage import encoded, numbered, numbers_in

RGB = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
RGB[0, 0], RGB[0, 1] = 0, 255


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw", "byteorder": ">"}, {"tile": (16, 16), "bigtiff": True}]
)
def test_every_layout_of_a_tiff_gives_the_same_pixels(bits, options):
    values = RGB if bits == 8 else np.round(RGB * ((2**bits - 1) / 255)).astype(np.uint16)
    planes = tiff(values.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", **options)
    for content in (planes, tiff(values, photometric="rgb", **options)):
        np.testing.assert_array_equal(decode(content), RGB[..., ::-1])
    negative = tiff(~values[..., 0], photometric="miniswhite", **options)
    for content in (negative, tiff(values[..., 0], **options)):
        np.testing.assert_array_equal(decode(content, grey=True), RGB[..., 0])


@pytest.mark.parametrize("values", [RGB, RGB * np.uint16(257)])
def test_a_turned_tiff_comes_upright(values):
    content = tiff(np.rot90(values), extratags=[(274, "H", 1, 6)])
    np.testing.assert_array_equal(decode(content), RGB[..., ::-1])


@pytest.mark.parametrize("content", [tiff(RGB, subfiletype=1), tiff(RGB * np.uint16(257))[:900]])
def test_a_raw_files_preview_and_a_cut_tiff_are_refused(content):
    with pytest.raises(BadFrameError):
        decode(content)


def test_a_folder_gives_all_that_can_be_read_and_names_the_rest(tmp_path, caplog):
    formats = {"a.jfif": "JPEG", "b.avif": "AVIF", "c.pgm": "PPM", "d": "PNG", "e.jpg": "WEBP"}
    for number, (name, kind) in enumerate((formats | {"f.tga": "TGA", "g.gif": "GIF"}).items()):
        PIL.Image.fromarray(numbered(number)[..., 0]).save(tmp_path / name, kind, quality=95)
    encoded(tmp_path / "h.mp4", [0, 100])
    (tmp_path / "notes.txt").write_text("Drove north.\n" * 500)
    (tmp_path / "empty").touch()
    inputs = open_feeds([tmp_path])
    assert [numbers_in(each.items()) for each in inputs.feeds] == [list(range(7)), [0, 1]]
    assert inputs.problems == [] and caplog.messages == [
        f"left out of {tmp_path}: empty, notes.txt"
    ]


def test_heic_agrees_with_ffmpeg(shared):
    with av.open(path := shared / "faults/photos/mixed/e.heic") as container:
        expected = next(container.decode()).to_ndarray(format="bgr24")
    assert cv2.absdiff(read_image(path), expected).mean() < 3


@pytest.mark.parametrize(
    ("min_pixels", "height"), [(0, 480), (76_801, 480), (76_800, 240), (19_200, 120), (1, 120)]
)
def test_a_jpeg_is_decoded_no_larger_than_needed(road, min_pixels, height):
    small = Picture(encode(road, ".jpg")).reduced(min_pixels)
    expected = cv2.resize(road, (height * 4 // 3, height), interpolation=cv2.INTER_AREA)
    assert small.shape == expected.shape and cv2.absdiff(small, expected).mean() < 3


def test_time_and_place(tmp_path):
    def capture(shot, gps):
        exif = PIL.Image.Exif()
        exif[IFD.Exif], exif[IFD.GPSInfo] = shot, gps
        PIL.Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
        return read_capture(tmp_path / "a.jpg")

    at_ns = 1_750_000_000_250_000_000
    shot = {Base.DateTimeOriginal: "2025:06:15 17:06:40", Base.SubsecTimeOriginal: "25"}
    place = {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: (33.0, 30.0, 0.0)}
    place |= {GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: (70.0, 15.0, 0.0)}
    satellites = {GPS.GPSDateStamp: "2025:06:15", GPS.GPSTimeStamp: (15.0, 6.0, 37.0)}
    zone = {Base.OffsetTimeOriginal: "+02:00"}
    assert capture(shot | zone, place) == Capture(at_ns, True, (-70.25, -33.5))
    assert capture(shot, satellites) == Capture(at_ns, True, None)
    assert capture(shot, place | {GPS.GPSStatus: "V"}) == Capture(at_ns + 7200 * 10**9, False, None)
    assert capture({Base.DateTimeOriginal: "0000:00:00 00:00:00"}, {}) == Capture(None, False, None)


def test_common_pictures_need_none_of_the_other_readers(tmp_path):
    write_image(tmp_path / "a.jpg", RGB)
    script = """
import pathlib, sys
from crack_seg_ros.dataset import layouts
from crack_seg_ros.sources import open_feed
next(open_feed(pathlib.Path(sys.argv[1])).items()).frame.read()
print({"av", "mcap", "rosbags", "tifffile", "pi_heif", "pycocotools"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "set()\n"


def test_each_folder_is_a_recording_and_so_are_single_files(tmp_path):
    for name in ("a/1.png", "a/2.png", "b/1.png", "x.png", "y.png", "z.png"):
        write_image(tmp_path / name, RGB)
    inputs = open_feeds(sorted(tmp_path.iterdir()))
    assert sorted(feed.frame_count for feed in inputs.feeds) == [1, 2, 3]
