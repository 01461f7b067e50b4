"""Shapes painted on pavement, for training clutter and for the simulated road."""

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Points

SUBPIXEL_BITS = 4


def smooth_noise(rng: np.random.Generator, size_wh: tuple[int, int], grain_px: float) -> Pixels:
    """Return float32 noise of about unit deviation, whose blobs are about `grain_px` across."""
    shape = int(size_wh[1] / grain_px) + 2, int(size_wh[0] / grain_px) + 2
    coarse = rng.standard_normal(shape, dtype=np.float32)
    return cv2.resize(coarse, size_wh, interpolation=cv2.INTER_CUBIC)


def wandering_line(
    rng: np.random.Generator, start: Points, heading_rad: float, steps: int, wander_rad: float
) -> Points:
    """Return points one unit apart that zigzag about a heading, as a crack does."""
    turns = np.convolve(rng.normal(0, wander_rad, steps + 3), np.full(4, 0.5), "valid")
    angles = heading_rad + turns
    offsets = np.cumsum(np.stack([np.cos(angles), np.sin(angles)], axis=1), axis=0)
    points: Points = np.vstack([start, start + offsets])
    return points


def stroke(size_wh: tuple[int, int], points: Points, width_px: float, zoom: int = 3) -> Pixels:
    """Return the float32 share of each pixel that a line covers, true to 1 / `zoom` in width."""
    # Drawn large and averaged down: OpenCV's own smooth lines come out a pixel too wide.
    canvas = np.zeros((size_wh[1] * zoom, size_wh[0] * zoom), np.uint8)
    fixed = np.round(((points + 0.5) * zoom - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
    thickness = max(1, round(width_px * zoom) - 1)
    cv2.polylines(canvas, [fixed], False, (255,), thickness, cv2.LINE_8, SUBPIXEL_BITS)
    return cv2.resize(canvas, size_wh, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def blended(image: Pixels, paint: Pixels, cover: Pixels) -> Pixels:
    """Return `paint` laid over `image`, by the float32 share `cover`."""
    return cv2.blendLinear(paint, image, cover, 1 - cover)
