"""A crack's width along its centre line, from the picture itself.

A network draws cracks as wide as its training labels, which can be three times the real opening.
So the mask only says where to look, and the width is that of the dark profile at half its depth.
"""

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array, Points

STEP_PX = 0.5
SHOULDER_PX = 5  # The road beside the crack, whose brightness is the reference.
MIN_CONTRAST = 0.15
MAX_REACH_PX = 200
POOLED_PROFILES = 5  # Neighbours are averaged, against the grain of the asphalt.
ROWS_A_REMAP = 30_000  # OpenCV's limit is 32,767.


def widths_px(
    image: Pixels, mask: Pixels, points: Points, normals: Points, typical_px: float
) -> Array:
    """Return the width at points of a centre line, in line order, along unit `normals`."""
    half_steps = round(min(1.5 * typical_px + 2 * SHOULDER_PX, MAX_REACH_PX) / STEP_PX)
    offsets_px = np.arange(-half_steps, half_steps + 1) * STEP_PX
    places = (points[:, None] + offsets_px[:, None] * normals[:, None]).astype(np.float32)
    inside = _sampled(mask, places) > 127
    # Only the run through the centre counts: a neighbouring branch is not this one's width.
    left, right = (
        np.logical_and.accumulate(half, axis=1).sum(axis=1) * STEP_PX
        for half in (inside[:, half_steps::-1], inside[:, half_steps + 1 :])
    )
    beyond_px = np.maximum(-left[:, None] - offsets_px, offsets_px - right[:, None])
    core, shoulder = beyond_px <= 1, (beyond_px > 1) & (beyond_px <= 1 + SHOULDER_PX)
    brightness = _sampled(image, places)
    if brightness.ndim == 3:
        brightness = cv2.cvtColor(brightness, cv2.COLOR_BGR2GRAY)
    road = _pooled((brightness * shoulder).sum(axis=1)) / _pooled(shoulder.sum(axis=1)).clip(1)
    floor = _pooled(np.where(core, brightness, 255).min(axis=1))
    dark_px = (core & (brightness < ((road + floor) / 2)[:, None])).sum(axis=1) * STEP_PX
    # A sealed or dust-filled crack has no dark profile; there the mask is the only witness.
    widths: Array = np.where(floor < (1 - MIN_CONTRAST) * road, dark_px, left + right)
    return widths


def _sampled(image: Pixels, places: Array) -> Pixels:
    return np.concatenate(
        [
            cv2.remap(image, part, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for part in np.array_split(places, 1 + len(places) // ROWS_A_REMAP)
        ]
    )


def _pooled(values: Array) -> Array:
    return cv2.blur(values.astype(np.float32)[:, None], (1, POOLED_PROFILES))[:, 0]
