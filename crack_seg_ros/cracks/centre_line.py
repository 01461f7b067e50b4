"""The centre lines of a mask: thinned, rid of spurs, and smoothed.

Counting skeleton pixels is up to 29 % short and summing their steps up to 8 % long, depending on
orientation; a smoothed polyline is neither.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.cracks.thinning import neighbour_offsets, thin
from crack_seg_ros.geometry import Array, Points
from crack_seg_ros.images import Pixels, size_wh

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
    for branch in _trace(image):
        x, y = branch.points.T
        if sum(branch.free_ends) == 1 and len(x) < SPUR_PX + 2 * radius_px[y, x].max():
            own = slice(0, -1) if branch.free_ends[0] else slice(1, None)
            image[y[own], x[own]] = 0
    return [Branch(_smoothed(b, radius_px) - 1, b.free_ends) for b in _trace(image)]


def _branches_of_shrunk(mask: Pixels, factor: int) -> list[Branch]:
    size = np.array(size_wh(mask))
    small_size = -(-size // factor)
    small = cv2.resize(mask, small_size.tolist(), interpolation=cv2.INTER_AREA)
    return [
        Branch((branch.points + 0.5) * size / small_size - 0.5, branch.free_ends)
        for branch in centre_branches(small)
    ]


def _outlines(image: Pixels, *, holes: bool) -> list[Array]:
    contours, tree = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    return [c[:, 0] for index, c in enumerate(contours) if (tree[0, index, 3] >= 0) == holes]


def _fill_pinholes(image: Pixels) -> None:
    """The centre line would pass a pinhole on both sides, and count that stretch twice."""
    for hole in _outlines(image, holes=True):
        if cv2.contourArea(hole) < PINHOLE_AREA_PX:
            cv2.fillPoly(image, [hole], (1,))


def _trace(image: Pixels) -> list[Branch]:
    """Thin `image` in place, and return its paths in whole pixels, junctions included."""
    alive = thin(image)
    width = image.shape[1]
    offsets = neighbour_offsets(width)
    junctions = alive[image.take(alive[:, None] + offsets).sum(axis=1) > 2]
    paths = image.copy()
    paths.flat[junctions] = 0
    is_junction = set(junctions.tolist())

    def junctions_beside(point: Array) -> list[tuple[int, int]]:
        around = (point[1] * width + point[0] + offsets).tolist()
        return [(index % width, index // width) for index in around if index in is_junction]

    branches = []
    for outline in _outlines(paths, holes=False):
        # The outline of a thin path runs to its far end and back; a ring's never turns round.
        wrapped = np.concatenate([outline[-1:], outline, outline])
        turns = np.flatnonzero((wrapped[: len(outline)] == wrapped[2 : len(outline) + 2]).all(1))
        if not len(turns):
            branches.append(Branch(wrapped[: len(outline) + 1], (False, False)))
            continue
        path = wrapped[turns[0] + 1 : turns[0] + len(outline) // 2 + 2]
        before, after = junctions_beside(path[0])[:1], junctions_beside(path[-1])[-1:]
        if len(path) == 1 and before == after:
            after = []
        points = np.vstack([*before, path, *after])
        if len(points) > 1:
            branches.append(Branch(points, (not before, not after)))
    return branches


def _smoothed(branch: Branch, radius_px: Pixels) -> Points:
    path = branch.points
    radii = radius_px[path[:, 1], path[:, 0]]
    reach = min(max(3, round(float(radii.mean()))), len(path) - 1)
    # Mirrored through each end, so that averaging leaves the ends in place.
    before, after = 2 * path[0] - path[reach:0:-1], 2 * path[-1] - path[-2 : -reach - 2 : -1]
    sums = np.cumsum(np.vstack([(0, 0), before, path, after]), axis=0)
    line = (sums[2 * reach + 1 :] - sums[: -2 * reach - 1]) / (2 * reach + 1)
    line = np.vstack([line[:-1:POINT_SPACING_PX], line[-1]])
    for free, end, inner in zip(branch.free_ends, (0, -1), (1, -2), strict=True):
        outward = line[end] - line[inner]
        if free and outward.any():  # Thinning stops one radius short of a tip.
            line[end] += outward / math.hypot(*outward) * (radii[end] - 0.5)
    return line
