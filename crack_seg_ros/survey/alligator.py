"""Alligator cracking, which is an area: where cracks enclose several small cells side by side."""

import cv2
import numpy as np

from crack_seg_ros.support.geometry import Array
from crack_seg_ros.survey.classes import BLOCK_CELL_M2, MIN_ALLIGATOR_CELLS, MIN_CELL_M2
from crack_seg_ros.survey.segments import lengths_m, middles_m

PIXEL_M = 0.01
CONTEXT_M = 0.4
"""How far around a place its cracks must be known."""
MIN_LENGTH_M = 0.5
FRINGE_PX = 20  # Cracks this near the area belong to it: cells that are not closed, and stubs.


def areas_m2(own: Array, context: Array, low_m: Array, side_m: float) -> Array:
    """Share the alligator area within a square among its own segments; others get 0."""
    result = np.zeros(len(own), np.float32)
    if lengths_m(context).sum() < MIN_LENGTH_M:
        return result
    margin_px, side_px = round(CONTEXT_M / PIXEL_M), int(np.ceil(side_m / PIXEL_M))
    pixel_m = side_m / side_px

    def to_px(points_m: Array) -> Array:
        return np.asarray(np.floor((points_m - low_m) / pixel_m).astype(np.int32) + margin_px)

    road: Array = np.ones((side_px + 2 * margin_px,) * 2, np.uint8)
    ends_m = np.stack([context["start_m"], context["start_m"] + context["step_m"]], axis=1)
    cv2.polylines(road, list(to_px(ends_m)), False, (0,))
    road = cv2.erode(road, np.ones((2, 2), np.uint8))  # Closes hairline gaps.
    count, labels, stats, _ = cv2.connectedComponentsWithStats(road, connectivity=4)
    cells = np.asarray(labels, int)
    if count <= MIN_ALLIGATOR_CELLS:
        return result
    # Half of the drawn line's width belongs to the cell on either side.
    sizes_m2 = (np.sqrt(stats[:, cv2.CC_STAT_AREA]) + 2) ** 2 * pixel_m**2
    is_small = (sizes_m2 >= MIN_CELL_M2) & (sizes_m2 < BLOCK_CELL_M2)
    is_small[[0, *cells[[0, -1]].flat, *cells[:, [0, -1]].flat]] = False
    grown = cv2.dilate(is_small[cells].view(np.uint8), np.ones((5, 5), np.uint8))
    count, clusters = cv2.connectedComponents(grown)
    cluster_of_cell = np.zeros(len(is_small), int)
    cluster_of_cell.put(cells, clusters)
    is_area = np.bincount(cluster_of_cell[is_small], minlength=count) >= MIN_ALLIGATOR_CELLS
    area = cv2.erode(
        is_area.take(np.asarray(clusters, int)).view(np.uint8), np.ones((3, 3), np.uint8)
    )
    columns, rows = to_px(middles_m(own)).T
    fringed = cv2.dilate(area, np.ones((2 * FRINGE_PX + 1,) * 2, np.uint8))
    weights = lengths_m(own) * fringed[rows, columns]
    if weights.any():
        inside_px = area[margin_px:-margin_px, margin_px:-margin_px].sum()
        result += weights / weights.sum() * max(inside_px, 1) * pixel_m**2
    return result
