"""`sensor_msgs` images to BGR arrays. Messages from rclpy and from bags are read alike."""

import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels, check_frame_size, decode, to_8_bit
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.support.errors import BadFrameError


@dataclass(frozen=True)
class _Layout:
    channels: int
    to_bgr: int | None
    bytes_per_value: int = 1
    even_width: bool = False
    chroma_rows: bool = False
    """Whether half as many rows again follow the picture's own."""


def _layouts() -> dict[str, _Layout]:
    either_depth = {
        "bgr": (3, None),
        "rgb": (3, cv2.COLOR_RGB2BGR),
        "bgra": (4, cv2.COLOR_BGRA2BGR),
        "rgba": (4, cv2.COLOR_RGBA2BGR),
        "mono": (1, cv2.COLOR_GRAY2BGR),
        # ROS names a Bayer pattern from its first row, OpenCV from its second.
        "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
        "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
        "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
        "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    }
    layouts = {
        f"{name}{bits}": _Layout(channels, to_bgr, bits // 8)
        for name, (channels, to_bgr) in either_depth.items()
        for bits in (8, 16)
    }
    layouts |= {"8uc1": layouts["mono8"], "8uc3": layouts["bgr8"], "8uc4": layouts["bgra8"]}
    layouts["uyvy"] = layouts["yuv422"] = _Layout(2, cv2.COLOR_YUV2BGR_UYVY, even_width=True)
    layouts["yuyv"] = layouts["yuv422_yuy2"] = _Layout(2, cv2.COLOR_YUV2BGR_YUY2, even_width=True)
    layouts["nv12"] = _Layout(1, cv2.COLOR_YUV2BGR_NV12, even_width=True, chroma_rows=True)
    layouts["nv21"] = _Layout(1, cv2.COLOR_YUV2BGR_NV21, even_width=True, chroma_rows=True)
    return layouts


LAYOUTS = _layouts()
DEPTH_ENCODINGS = ("16uc1", "32fc1")
VIDEO_CODECS = {"h264": "h264", "avc": "h264", "h265": "hevc", "hevc": "hevc", "vp9": "vp9"}
"""FFmpeg's name for what a `CompressedImage` may give as its format."""


def stamp_ns(message: Any) -> int:
    """Return the stamp of a message, or of a bare header."""
    stamp = getattr(message, "header", message).stamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def is_compressed(message: Any) -> bool:
    """Tell a `CompressedImage` from an `Image`."""
    return hasattr(message, "format")


def mono_pixels(message: Any) -> Pixels:
    """Return the single channel of a `mono8` image, such as a mask."""
    return _values(message, LAYOUTS["mono8"])[..., 0]


def is_depth(message: Any) -> bool:
    """Tell a depth image, raw or compressed, from a photograph."""
    label = (message.format if is_compressed(message) else message.encoding).lower()
    return label.startswith(DEPTH_ENCODINGS) or "compresseddepth" in label


def video_codec(message: Any) -> str | None:
    """Return the codec, if a message is a piece of a video stream rather than a picture."""
    words = re.findall(r"\w+", getattr(message, "format", "").lower().replace(".", ""))
    return next((VIDEO_CODECS[word] for word in words if word in VIDEO_CODECS), None)


def picture_of(message: Any) -> Picture:
    """Return the BGR picture in an `Image` or a `CompressedImage`; it may share its memory."""
    return Picture(_unpacked(message) if is_compressed(message) else _converted(message))


def decode_message(message: Any) -> Pixels:
    """Return all its pixels."""
    return picture_of(message).whole


def _converted(message: Any) -> Pixels:
    layout = LAYOUTS.get(message.encoding.lower())
    if layout is None:
        why = "is a depth image, not a photograph" if is_depth(message) else "is not supported"
        raise BadFrameError(f"encoding {message.encoding!r} {why}")
    pixels = to_8_bit(_values(message, layout))
    return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)


def _unpacked(message: Any) -> Pixels | bytes:
    # image_transport writes "ORIGINAL_ENCODING; CODEC compressed STORED_ENCODING".
    original, _, stored = message.format.lower().partition(";")
    if "compresseddepth" in stored + original:
        raise BadFrameError(f"format {message.format!r} is a depth image, not a photograph")
    if video_codec(message):
        raise BadFrameError(
            f"format {message.format!r} is a video stream (H.264 or the like), not single "
            "pictures; publish raw or JPEG images, or record a bag and give that to crack-seg"
        )
    mosaic = LAYOUTS.get(original.strip()) if original.startswith("bayer") else None
    if mosaic and mosaic.to_bgr is not None and "bgr" not in stored and "rgb8" not in stored:
        return cv2.cvtColor(decode(bytes(message.data), grey=True), mosaic.to_bgr)
    return bytes(message.data)


def _values(message: Any, layout: _Layout) -> Pixels:
    width, height, step, length = message.width, message.height, message.step, len(message.data)
    check_frame_size(width, height)
    described = f"{width}x{height} {message.encoding}"
    rows = height * 3 // 2 if layout.chroma_rows else height
    if (layout.even_width and width % 2) or (layout.chroma_rows and height % 2):
        raise BadFrameError(f"{described} needs an even size")
    row_bytes = width * layout.channels * layout.bytes_per_value
    if step < row_bytes:
        raise BadFrameError(f"{described} needs a step of {row_bytes} or more, not {step}")
    if length != step * rows:
        raise BadFrameError(f"{described} with step {step} needs {step * rows} bytes, not {length}")
    unpadded = np.frombuffer(message.data, np.uint8).reshape(rows, step)[:, :row_bytes]
    values = np.ascontiguousarray(unpadded)
    if layout.bytes_per_value == 2:
        values = values.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16)
    return values.reshape(rows, width, layout.channels)
