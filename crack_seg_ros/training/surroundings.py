"""Other ground, and things that are no ground at all, beside or in place of a crop's own."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK, PAVEMENT
from crack_seg_ros.pictures.painting import blended
from crack_seg_ros.training import shapes
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.photographs import LAYERS


def adjoin(rng: Generator, crop: Crop, other: Crop) -> None:
    """Let part of another crop in. Their border is a verge, a kerb or a patch's edge: no crack."""
    cover = shapes.area(rng, crop.side_px)
    crop.image = blended(crop.image, other.image, cover)
    cv2.copyTo(other.planes, (cover > 0.5).view(np.uint8), crop.planes)


def _textured(rng: Generator, side_px: int, bgr: Pixels, strength: float) -> Pixels:
    grain_px = log_uniform(rng, 1, 7)
    field = strength * shapes.noise(rng, side_px, grain_px, 3 * grain_px)
    field += rng.uniform(0, 0.1) * shapes.noise(rng, side_px, rng.uniform(40, 300))
    return cv2.merge([cv2.convertScaleAbs(field, alpha=level, beta=level) for level in bgr])


def plain_ground(rng: Generator, side_px: int) -> Crop:
    """Return sound pavement of no known kind, so that unfamiliar ground is not written off."""
    bgr = rng.uniform(50, 210) * rng.normal(1, 0.04, 3)
    planes = np.full((side_px, side_px, 2 * len(LAYERS)), 255, np.uint8)
    crop = Crop(_textured(rng, side_px, bgr, log_uniform(rng, 0.005, 0.2)), planes)
    planes[..., ::2] = [255 * (name == PAVEMENT) for name in LAYERS]
    return crop


def machine(rng: Generator, crop: Crop) -> None:
    """Put a tyre, a bumper or a wall at the edge, with a tread, panels or wires on it."""
    side_px = crop.side_px
    outward = shapes.direction(rng.uniform(0, 2 * np.pi))
    centre = side_px / 2 * (1 + outward / abs(outward).max())
    box = tuple(centre), tuple(rng.uniform(0.3, 1.1, 2) * side_px), rng.uniform(0, 180)
    cover = np.zeros((side_px, side_px), np.float32)
    if rng.random() < 0.5:
        cv2.ellipse(cover, box, (1.0,), cv2.FILLED)
    else:
        cv2.fillConvexPoly(cover, cv2.boxPoints(box).astype(np.int32), (1.0,))
    bgr = rng.uniform(0, 255, 3) if rng.random() < 0.5 else np.full(3, rng.uniform(0, 90))
    body = _textured(rng, side_px, bgr, log_uniform(rng, 0.002, 0.03))
    line = shapes.wandering(rng, 2 * side_px, rng.uniform(10, 40), rng.choice([0, 0.6]))
    line += centre - line.mean(axis=0)
    step = rng.uniform(14, 70) * shapes.direction(rng.uniform(0, np.pi))
    grooves = [(line + index * step).astype(np.int32) for index in range(-8, 9)]
    colour = (bgr * rng.choice([0.1, 0.3, 0.6, 1, 1.8])).tolist()
    cv2.polylines(body, grooves, False, colour, int(rng.integers(1, 7)), cv2.LINE_AA)
    cover = shapes.softened(cover, rng.uniform(0.5, 2))
    crop.image = blended(crop.image, body, cover)
    crop.relabel(cover, **{CRACK: 0, PAVEMENT: 0})
