"""A tile's cracks as pieces of centre line, each a few cells long."""

import cv2
import numpy as np

from crack_seg_ros.cracks.centre_line import centre_branches
from crack_seg_ros.mapping import layers
from crack_seg_ros.mapping.ground_map import TILE_CELLS, Box, GroundMap, TileKey
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.geometry import Array, Points, moved, norms, segment_ends

MARGIN_CELLS = 40  # Traced with the tile, so that a line runs on through its edge.
ACROSS = (9, 9)  # The middle of a crack is always certain, so its edges are averaged in.
SEGMENT = np.dtype(
    [
        ("start_m", "f8", 2),
        ("step_m", "f4", 2),
        ("width_m", "f4"),
        ("width_px", "f2"),
        ("probability", "f2"),
        ("looks", "u1"),
        ("station", "i4"),
        ("area_m2", "f4"),  # Its share of the alligator cracking around it, if it is in any.
    ]
)
NO_SEGMENTS = np.zeros(0, SEGMENT)


def middles_m(segments: Array) -> Points:
    return np.asarray(segments["start_m"] + segments["step_m"] / 2)


def lengths_m(segments: Array) -> Array:
    return norms(segments["step_m"]).astype(float)


def trace_tile(ground: GroundMap, key: TileKey) -> Array:
    """Return the segments in a tile, in line order."""
    around = Box.of_tile(key, MARGIN_CELLS)
    is_crack = cv2.compare(ground.read(layers.WIDTH, around), np.zeros(1), cv2.CMP_GT)
    left, top, width, height = cv2.boundingRect(is_crack)
    box = Box(around.left + left, around.top + top, width, height)
    mask = is_crack[top : top + height, left : left + width]
    if not (width and (branches := centre_branches(mask))):
        return NO_SEGMENTS
    corner = np.multiply(key, TILE_CELLS) - box[:2] - 0.5
    starts, ends = _clipped(*segment_ends([branch.points for branch in branches]), corner)
    columns, rows = np.round((starts + ends) / 2).astype(int).clip(0, (width - 1, height - 1)).T
    # A smoothed line can cut a corner of its crack, so each layer is read from the cells around.
    around_rows = (rows[:, None] + np.repeat((-1, 0, 1), 3)).clip(0, height - 1)
    around_columns = (columns[:, None] + np.tile((-1, 0, 1), 3)).clip(0, width - 1)
    on_crack = mask[around_rows, around_columns] > 0
    best = (on_crack * (1 + (np.arange(9) == 4))).argmax(axis=1)[:, None]
    cell = tuple(np.take_along_axis(a, best, 1)[:, 0] for a in (around_rows, around_columns))
    segments = np.zeros(len(starts), SEGMENT)
    segments["start_m"] = moved(ground.map_from(box), starts)
    segments["step_m"] = (ends - starts) * ground.cell_m
    segments["width_m"] = ground.read(layers.WIDTH, box)[cell] * layers.WIDTH_UNIT_M
    segments["width_px"] = ground.read(layers.WIDTH_PX, box)[cell] / 10
    sums = [cv2.boxFilter(a, cv2.CV_32F, ACROSS)[cell] for a in (ground.read(CRACK, box), mask)]
    segments["probability"] = sums[0] / sums[1].clip(1e-6)
    segments["looks"] = ground.read(layers.LOOKS, box)[cell].clip(1)
    segments["station"] = ground.read(layers.STATION, box)[cell]
    return segments.compress(on_crack.any(axis=1))


def _clipped(starts: Points, ends: Points, corner: Points) -> tuple[Points, Points]:
    """Return the parts of straight pieces that lie in the tile."""
    steps = np.where(ends == starts, 1e-9, ends - starts)
    crossings = np.stack([corner - starts, corner + TILE_CELLS - starts]) / steps
    enter = crossings.min(axis=0).max(axis=1).clip(0)[:, None]
    leave = crossings.max(axis=0).min(axis=1).clip(None, 1)[:, None]
    inside = ((leave - enter)[:, 0] * norms(steps)) > 1e-3
    return (starts + enter * steps)[inside], (starts + leave * steps)[inside]
