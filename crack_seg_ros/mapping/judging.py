"""Which parts of a frame can be judged: lit, sharp, pavement, and not the robot."""

import cv2
import numpy as np

from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.pictures.images import Pixels, size_wh

BLOCK_PX = 16
DARK_LEVEL, GLARE_LEVEL = 14, 250
DARK_BLOCKS = 7  # A wide crack is black too, but has lit road beside it.
MIN_SHARPNESS = 0.21
"""How much neighbours differ, against pixels 8 apart: 1 for noise, and 1/8 for a smooth ramp."""
MIN_DIFFERENCE = 1.0


def verdicts(grey: Pixels, pavement: Pixels, hidden: Pixels, ground_rows: float) -> Pixels:
    """Return a `Verdict` for each pixel. The ground starts at that share of the height."""
    size = size_wh(grey)
    blocks_wh = [max(1, side // BLOCK_PX) for side in size]
    light = cv2.resize(grey[::4, ::4], blocks_wh, interpolation=cv2.INTER_AREA)
    is_sharp = _is_sharp(grey[int(ground_rows * len(grey)) :])
    blocks = np.full_like(light, Verdict.JUDGED if is_sharp else Verdict.BLURRED)
    around = np.ones((DARK_BLOCKS, DARK_BLOCKS), np.uint8)
    blocks[cv2.morphologyEx(light, cv2.MORPH_CLOSE, around) < DARK_LEVEL] = Verdict.DARK
    blocks[cv2.morphologyEx(light, cv2.MORPH_OPEN, around) > GLARE_LEVEL] = Verdict.GLARE
    result = cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST)
    if cv2.countNonZero(pavement) < pavement.size:
        result[(pavement == 0) & (result == Verdict.JUDGED)] = Verdict.NOT_PAVEMENT
    if hidden.any():
        result[cv2.resize(hidden, size) > 0] = Verdict.HIDDEN
    return result


def _is_sharp(grey: Pixels) -> bool:
    """Along both axes, since motion blurs only one."""
    if min(grey.shape) <= BLOCK_PX:
        return False
    for lines in (grey[::8], cv2.transpose(grey[:, ::8])):
        near, far = (cv2.mean(cv2.absdiff(lines[:, n:], lines[:, :-n]))[0] for n in (1, 8))
        if far > MIN_DIFFERENCE and near < MIN_SHARPNESS * far:
            return False
    return True
