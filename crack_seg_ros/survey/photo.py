"""A crack's photograph in the survey."""

from typing import NamedTuple

import cv2

from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.pictures.images import encode, encode_jpeg, shrunk, size_wh

MARGIN_PX = 60
MAX_PIXELS = 400 * 300
JPEG_QUALITY = 75


class Photo(NamedTuple):
    jpeg: bytes
    """With nothing drawn over the crack."""
    mask_png: bytes | None = None
    """The network's mask at the same size. Format 1 stored none."""
    pixel_m: float | None = None
    """The ground size of one of its pixels, across the picture at the crack."""


def photo_of(seen: Segmentation, box_xywh: tuple[float, ...], pixel_m: float | None) -> Photo:
    """Return a box of a frame with its surroundings; `pixel_m` is that of the frame."""
    x, y, width, height = map(round, box_xywh)
    rows = slice(max(0, y - MARGIN_PX), y + height + MARGIN_PX)
    columns = slice(max(0, x - MARGIN_PX), x + width + MARGIN_PX)
    crop, mask = shrunk(seen.image[rows, columns], MAX_PIXELS), seen.mask[rows, columns]
    small_mask = cv2.resize(mask, size_wh(crop), interpolation=cv2.INTER_NEAREST)
    pixel_m = pixel_m and pixel_m * len(mask) / len(crop)
    return Photo(encode_jpeg(crop, JPEG_QUALITY), encode(small_mask, ".png"), pixel_m)
