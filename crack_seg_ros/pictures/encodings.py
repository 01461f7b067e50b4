"""`sensor_msgs` images to BGR arrays. Messages from rclpy and from bags are read alike."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels, check_frame_size, decode, to_8_bit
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


def decode_message(message: Any) -> Pixels:
    """Return the BGR pixels of an `Image` or a `CompressedImage`; they may share its memory."""
    if is_compressed(message):
        if "compresseddepth" in message.format.lower():
            raise BadFrameError(f"format {message.format!r} is a depth image, not a photograph")
        return decode(bytes(message.data))
    layout = LAYOUTS.get(message.encoding.lower())
    if layout is None:
        depth = message.encoding.lower() in DEPTH_ENCODINGS
        why = "is a depth image, not a photograph" if depth else "is not supported"
        raise BadFrameError(f"encoding {message.encoding!r} {why}")
    pixels = to_8_bit(_values(message, layout))
    return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)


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
