import base64
import json
import struct
import subprocess
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cameras import ENCODINGS, is_grey, raw_fields, raw_image
from crack_seg_ros.pictures.encodings import decode_message
from crack_seg_ros.pictures.images import decode, encode, shrunk
from crack_seg_ros.support.errors import BadFrameError

ORANGE = np.full((8, 12, 3), (30, 120, 220), np.uint8)
NOISE = np.random.default_rng(0).integers(256, size=(16, 24, 3), dtype=np.uint8)
CV_BRIDGE = """
import base64, json, sys, cv_bridge, sensor_msgs.msg
for line in sys.stdin:
    fields = json.loads(line)
    message = sensor_msgs.msg.Image(**fields | {"data": base64.b64decode(fields["data"])})
    print(json.dumps(cv_bridge.CvBridge().imgmsg_to_cv2(message, "bgr8").tolist()))
"""


@given(
    st.sampled_from(ENCODINGS), st.integers(0, 9), st.booleans(), st.sampled_from([10, 12, 14, 16])
)
def test_padding_byte_order_and_bit_depth_change_nothing(encoding, padding, big_endian, bits):
    odd = raw_image(NOISE, encoding, padding=padding, big_endian=big_endian, bits=bits)
    np.testing.assert_array_equal(decode_message(odd), decode_message(raw_image(NOISE, encoding)))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_colours_are_right(encoding):
    expected = np.full_like(ORANGE, 140) if is_grey(encoding) else ORANGE
    np.testing.assert_allclose(decode_message(raw_image(ORANGE, encoding)), expected, atol=2)


def test_decoding_agrees_with_cv_bridge():
    """That includes bgr8 and mono8, which are all that we publish."""
    python = ["/usr/bin/env", "-i", "/usr/bin/python3", "-c"]
    if subprocess.run([*python, "import cv_bridge"], capture_output=True).returncode:
        pytest.skip("needs cv_bridge in the system's Python")
    unknown_to_it = ("8UC1", "8UC3", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21")
    cases = [raw_fields(NOISE, encoding) for encoding in ENCODINGS if encoding not in unknown_to_it]
    lines = "\n".join(json.dumps(c | {"data": base64.b64encode(c["data"]).decode()}) for c in cases)
    output = subprocess.check_output([*python, CV_BRIDGE], input=lines, text=True)
    for case, line in zip(cases, output.splitlines(), strict=True):
        ours = decode_message(SimpleNamespace(**case))
        np.testing.assert_allclose(ours, json.loads(line), atol=1, err_msg=case["encoding"])


@given(st.sampled_from(ENCODINGS), *[st.integers(0, 5)] * 2, st.integers(0, 40), st.integers(-1, 1))
def test_any_header_gives_a_picture_or_a_bad_frame(encoding, width, height, step, extra):
    rows = height * 3 // 2 if encoding.startswith("nv") else height
    size = {
        "width": width,
        "height": height,
        "step": step,
        "data": bytes(max(0, step * rows + extra)),
    }
    try:
        image = decode_message(SimpleNamespace(encoding=encoding, is_bigendian=0, **size))
    except BadFrameError as error:
        assert f"{width}x{height}" in str(error)
    else:
        assert image.shape == (height, width, 3)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"step": 35}, "step of 36 or more, not 35"),
        ({"data": bytes(100)}, "288 bytes, not 100"),
        ({"width": 0}, "empty"),
        ({"encoding": "16UC1"}, "depth image"),
        ({"encoding": "32FC1"}, "depth image"),
        ({"encoding": "h264"}, "not supported"),
        ({"width": 40_000}, "past the limit"),
    ],
)
def test_a_bad_frame_says_why(change, reason):
    with pytest.raises(BadFrameError, match=reason):
        decode_message(SimpleNamespace(**raw_fields(ORANGE, "bgr8") | change))


@pytest.mark.parametrize("label", ["", "jpeg", "png", "rgb8; jpeg compressed bgr8", "nonsense"])
def test_compressed_images_follow_their_bytes(label):
    message = SimpleNamespace(format=label, data=encode(NOISE, ".png"))
    np.testing.assert_array_equal(decode_message(message), NOISE)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.5, 0.95])
def test_a_cut_file_is_bad_rather_than_half_grey(road, suffix, share):
    content = encode(road, suffix)
    with pytest.raises(BadFrameError):
        decode(content[: int(share * len(content))])


@pytest.mark.parametrize("side", [9000, 30_000, 65_000])
def test_a_small_file_that_declares_a_huge_size_is_refused(side):
    png, jpeg = bytearray(encode(ORANGE, ".png")), bytearray(encode(ORANGE, ".jpg"))
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    for content in (png, jpeg):
        with pytest.raises(BadFrameError, match="past the limit"):
            decode(bytes(content))


def test_a_16_bit_png_is_scaled_by_the_bits_in_use():
    twelve_bits = (NOISE * (4095 / 255)).round().astype(np.uint16)
    np.testing.assert_array_equal(decode(encode(twelve_bits, ".png")), NOISE)


@given(st.integers(1, 900), st.integers(1, 900), st.integers(1000, 50_000))
def test_shrinking_meets_the_limit_and_never_enlarges(width, height, limit):
    small = shrunk(np.zeros((height, width), np.uint8), limit)
    assert 1 <= small.size <= limit
    assert small.shape[0] <= height and small.shape[1] <= width


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name.startswith("bayer")])
def test_a_compressed_mosaic_is_debayered_as_a_raw_one_is(encoding):
    raw = raw_image(NOISE, encoding)
    mosaic = np.frombuffer(raw.data, "u2" if "16" in encoding else "u1").reshape(NOISE.shape[:2])
    message = SimpleNamespace(format=f"{encoding}; png compressed ", data=encode(mosaic, ".png"))
    np.testing.assert_array_equal(decode_message(message), decode_message(raw))


def test_a_video_stream_is_named():
    with pytest.raises(BadFrameError, match=r"H\.264.*record a bag"):
        decode_message(SimpleNamespace(format="h264", data=b"\0\0\0\1"))
