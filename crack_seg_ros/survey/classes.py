"""Sorting cracks by width and by shape; docs/surveys.md gives the sources."""

import cv2
import numpy as np

from crack_seg_ros.cracks.centre_line import Branch
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array, norms, total_length

WIDTH_SCHEMES = ("astm", "ltpp")
WIDTH_CLASSES = ("low", "medium", "high")
TYPES = ("longitudinal", "transverse", "diagonal", "intersecting", "block", "alligator")
ALIGNED_DEG = 20.0
MIN_ARM_M = 0.08
MIN_CELL_M2 = 0.03**2
BLOCK_CELL_M2 = 0.3**2
MIN_ALLIGATOR_CELLS = 3


def width_class(mean_width_mm: float, scheme: str) -> str:
    """Return `low`, `medium` or `high`."""
    if scheme == "astm":
        return WIDTH_CLASSES[(mean_width_mm >= 10) + (mean_width_mm > 75)]
    return WIDTH_CLASSES[(mean_width_mm > 6) + (mean_width_mm > 19)]


def crack_type(segments: Array, branches_m: list[Branch], raster: Pixels, cell_m: float) -> str:
    """Return one of `TYPES`: by the road that it encloses, else its arms, else its direction."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(255 - raster, connectivity=4)
    areas_m2 = stats[2:, cv2.CC_STAT_AREA] * cell_m**2  # Past the crack and the road around it.
    enclosed_m2 = areas_m2[areas_m2 >= MIN_CELL_M2]
    if len(enclosed_m2) >= MIN_ALLIGATOR_CELLS and np.median(enclosed_m2) < BLOCK_CELL_M2:
        return "alligator"
    if (enclosed_m2 >= BLOCK_CELL_M2).any():
        return "block"
    arms = [b for b in branches_m if sum(b.free_ends) == 1]
    if len(enclosed_m2) or sum(total_length([arm.points]) >= MIN_ARM_M for arm in arms) >= 3:
        return "intersecting"
    # Angles are doubled, because a line at 180 degrees is the same line.
    steps = segments["step_m"]
    angles = np.arctan2(steps[:, 1], steps[:, 0]) - segments["heading_rad"]
    off_travel_deg = abs(np.angle(norms(steps) @ np.exp(2j * angles), deg=True)) / 2
    if off_travel_deg <= ALIGNED_DEG:
        return "longitudinal"
    return "transverse" if off_travel_deg >= 90 - ALIGNED_DEG else "diagonal"
