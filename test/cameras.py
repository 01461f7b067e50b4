"""A BGR picture as each kind of camera would send it."""

from types import SimpleNamespace

import cv2
import numpy as np

BAYER = ("rggb", "bggr", "gbrg", "grbg")
EITHER_DEPTH = ("rgb", "bgr", "rgba", "bgra", "mono", *(f"bayer_{name}" for name in BAYER))
ENCODINGS = (
    *(f"{name}{bits}" for name in EITHER_DEPTH for bits in (8, 16)),
    *("8UC1", "8UC3", "yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"),
)


def is_grey(encoding):
    return encoding in ("mono8", "mono16", "8UC1")


def _values(bgr, encoding):
    name = {"8UC1": "mono", "8UC3": "bgr"}.get(
        encoding, encoding.removesuffix("8").removesuffix("16")
    )
    planes = dict(zip("bgra", cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)), strict=True))
    if name == "mono":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if name.startswith("bayer"):
        mosaic = np.empty_like(planes["g"])
        for (row, column), colour in zip(np.ndindex(2, 2), name[-4:], strict=True):
            mosaic[row::2, column::2] = planes[colour][row::2, column::2]
        return mosaic
    if name in EITHER_DEPTH:
        return np.dstack([planes[colour] for colour in name])
    height, width = bgr.shape[:2]
    i420 = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    y, (u, v) = i420[:height], i420[height:].reshape(2, height // 2, width // 2)
    chroma = np.dstack([v, u] if name == "nv21" else [u, v]).reshape(-1, width)
    if name.startswith("nv"):
        return np.vstack([y, chroma])
    pair = [y, chroma.repeat(2, axis=0)]
    return np.dstack(pair[::-1] if name in ("yuv422", "uyvy") else pair)


def raw_fields(bgr, encoding, *, padding=0, big_endian=False, bits=16):
    """Return the fields of a `sensor_msgs/Image`."""
    values = _values(bgr, encoding)
    if encoding.endswith("16"):
        values = (values * ((2**bits - 1) / 255)).round().astype(">u2" if big_endian else "<u2")
    rows = np.pad(values.reshape(len(values), -1).view(np.uint8), [(0, 0), (0, padding)])
    size = {"height": bgr.shape[0], "width": bgr.shape[1], "step": rows.shape[1]}
    return size | {"encoding": encoding, "is_bigendian": int(big_endian), "data": rows.tobytes()}


def raw_image(*arguments, **options):
    return SimpleNamespace(**raw_fields(*arguments, **options))
