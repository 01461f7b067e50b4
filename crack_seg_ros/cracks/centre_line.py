"""The centre lines of a mask: thinned, rid of spurs, and smoothed.

Counting skeleton pixels is up to 29 % short and summing their steps up to 8 % long, depending on
orientation; a smoothed polyline is neither.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.cracks.paths import Paths, Runs, outlines, trace
from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.support.geometry import Array, Points, norms

PINHOLE_AREA_PX = 40
MAX_RADIUS_PX = 16  # Thinning takes one pass a pixel of radius, so wider masks are shrunk first.
SPUR_PX = 5
POINT_SPACING_PX = 3


@dataclass(frozen=True)
class Branch:
    """A stretch of centre line between two ends or junctions."""

    points: Points
    free_ends: tuple[bool, bool]
    """For the first and the last point: true at a tip, false at a junction."""


def centre_branches(mask: Pixels) -> list[Branch]:
    """Return the branches of every shape in a mask, with points about 3 px apart."""
    image = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.threshold(image, 0, 1, cv2.THRESH_BINARY, image)
    _fill_pinholes(image)
    radius_px = cv2.distanceTransform(image, cv2.DIST_L2, cv2.DIST_MASK_3)
    if (widest_px := float(radius_px.max())) > MAX_RADIUS_PX:
        return _branches_of_shrunk(mask, math.ceil(widest_px / (MAX_RADIUS_PX - 2)))
    paths = trace(image)
    if paths and len(spurs := _spur_pixels(paths, radius_px)):
        image.flat[spurs] = 0
        paths = trace(image)
    return _smoothed(paths, radius_px) if paths else []


def _branches_of_shrunk(mask: Pixels, factor: int) -> list[Branch]:
    size = np.array(size_wh(mask))
    small_size = -(-size // factor)
    small = cv2.resize(mask, small_size.tolist(), interpolation=cv2.INTER_AREA)
    return [
        Branch((branch.points + 0.5) * size / small_size - 0.5, branch.free_ends)
        for branch in centre_branches(small)
    ]


def _fill_pinholes(image: Pixels) -> None:
    """The centre line would pass a pinhole on both sides, and count that stretch twice."""
    for hole in outlines(image, holes=True):
        if cv2.contourArea(hole) < PINHOLE_AREA_PX:
            cv2.fillPoly(image, [hole], (1,))


def _spur_pixels(paths: Paths, radius_px: Pixels) -> Array:
    """Return the dead ends that barely leave the shape, without the junctions that they hang on."""
    runs, free = paths.runs, paths.free_ends
    widest_px = np.maximum.reduceat(radius_px.take(paths.pixels), runs.starts)
    is_spur = (free.sum(axis=1) == 1) & (runs.lengths < SPUR_PX + 2 * widest_px)
    goes = is_spur[runs.owner]
    goes[np.where(free[:, 0], runs.ends, runs.starts)] = False
    return np.asarray(paths.pixels[goes])


def _smoothed(paths: Paths, radius_px: Pixels) -> list[Branch]:
    runs, radii = paths.runs, radius_px.take(paths.pixels)
    rows, columns = np.divmod(paths.pixels, radius_px.shape[1])
    sums = np.cumsum(np.vstack([(0, 0), np.column_stack([columns, rows]) - 1]), axis=0)
    left = runs.lengths[runs.owner] - 1 - runs.place
    # A point just short of the end would be too little smoothed.
    kept = np.flatnonzero(
        ((runs.place % POINT_SPACING_PX == 0) & (left > 1)) | (runs.place * left == 0)
    )
    # The window narrows towards each end, so that averaging leaves the ends in place.
    full_reach = np.maximum(3, np.add.reduceat(radii, runs.starts) // runs.lengths).astype(int)
    reach = np.minimum(full_reach[runs.owner], np.minimum(runs.place, left))[kept]
    points = (sums[kept + reach + 1] - sums[kept - reach]) / (2 * reach + 1)[:, None]

    lines = Runs(np.bincount(runs.owner[kept]))
    is_line = lines.lengths > 1
    for side, ends, inward in ((0, lines.starts, 1), (1, lines.ends, -1)):
        tips = ends[paths.free_ends[:, side] & is_line]  # Thinning stops a radius short of them.
        outward = points[tips] - points[tips + inward]
        points[tips] += outward * ((radii[kept[tips]] - 0.5) / norms(outward).clip(1e-6))[:, None]
    parts = zip(np.split(points, lines.starts[1:]), paths.free_ends.tolist(), strict=True)
    return [Branch(line, tuple(free)) for line, free in parts if len(line) > 1]
