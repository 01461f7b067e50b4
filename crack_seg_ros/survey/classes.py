"""Sorting cracks by width and by shape; docs/surveys.md gives the sources."""

from collections import Counter

import numpy as np
from shapely.ops import polygonize

from crack_seg_ros.support.geometry import Array, Points, norms, total_length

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


def line_type(lines_m: list[Points], steps_m: Points, headings_rad: Array) -> str:
    """Return the type of what is not alligator: by what it encloses, its arms, or its direction.

    `steps_m` are its straight pieces, each with the robot's heading when it was seen.
    """
    if len(lines_m) > 1 or np.array_equal(lines_m[0][0], lines_m[0][-1]):
        cells_m2 = [cell.area for cell in polygonize([line.tolist() for line in lines_m])]
        if max(cells_m2, default=0) >= BLOCK_CELL_M2:
            return "block"
        ends = Counter(tuple(line[end]) for line in lines_m for end in (0, -1))
        arms = sum(
            total_length([line]) >= MIN_ARM_M
            and sorted(min(3, ends[tuple(line[end])]) for end in (0, -1)) == [1, 3]
            for line in lines_m
        )
        if max(cells_m2, default=0) >= MIN_CELL_M2 or arms >= 3:
            return "intersecting"
    # Angles are doubled, because a line at 180 degrees is the same line.
    angles = np.arctan2(steps_m[:, 1], steps_m[:, 0]) - headings_rad
    off_travel_deg = abs(np.angle(norms(steps_m) @ np.exp(2j * angles), deg=True)) / 2
    if off_travel_deg <= ALIGNED_DEG:
        return "longitudinal"
    return "transverse" if off_travel_deg >= 90 - ALIGNED_DEG else "diagonal"
