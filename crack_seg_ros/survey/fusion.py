"""Merging a new view into what is known about the same ground.

Nothing is averaged, since odometry drift would smear it. Each stretch of a crack keeps its one best
sighting, so lengths depend neither on frame rate nor on stops and reversing.
"""

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from crack_seg_ros.ground.view import View
from crack_seg_ros.support.geometry import Array, Points, norms, unit_normals

# Distances are in pixels at the best part of the view, so they suit any mounting height.
BETTER_BY_PX = 20
SAME_CRACK_PX = 10
MAX_SAME_CRACK_PX = 60
LINK_PX = 30
DRIFT_SHARE = 0.03


def superseded(old: Array, view: View) -> Array:
    """Return which old segments this view sees clearly better."""
    better = norms(old["xy_m"] - view.best_m) < old["off_best_m"] - BETTER_BY_PX * view.pixel_m
    return np.asarray(better & in_view(old["xy_m"], view))


def in_view(points_m: Points, view: View, margin_m: float = 0.0) -> Array:
    """Return which points lie within `margin_m` of the view's convex outline."""
    corners = cv2.convexHull((view.outline_m - view.best_m).astype(np.float32))[:, 0]
    edges = np.roll(corners, -1, axis=0) - corners
    outward = unit_normals(edges)
    limits_m = (corners * outward).sum(axis=1) + margin_m
    return np.asarray(((points_m - view.best_m) @ outward.T <= limits_m).all(axis=1))


def match(new: Array, old: Array, view: View) -> Array:
    """Return, for each new segment, the index of the old one that it repeats, or -1."""
    if not (len(new) and len(old)):
        return np.full(len(new), -1)
    distances_m, nearest = cKDTree(old["xy_m"]).query(new["xy_m"])
    # The two may have drifted apart with the road driven since, and with their range.
    apart_m = new["odometer_m"] - old["odometer_m"][nearest] + new["off_best_m"]
    tolerance_px = np.minimum(
        SAME_CRACK_PX + DRIFT_SHARE * apart_m / view.pixel_m, MAX_SAME_CRACK_PX
    )
    return np.where(distances_m <= tolerance_px * view.pixel_m, nearest, -1)


def linked_groups(points_m: Points, view: View) -> Array:
    """Return a group number for each point; those that a chain of short gaps joins share one."""
    # Thinned to one point a cell first, which leaves far fewer pairs.
    cells = np.floor(points_m / (view.pixel_m * LINK_PX / 3)) @ (1, 1j)
    _, first, cell_of_point = np.unique(cells, return_index=True, return_inverse=True)
    pairs = cKDTree(points_m[first]).query_pairs(LINK_PX * view.pixel_m, output_type="ndarray")
    links = coo_matrix((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(first), len(first)))
    return np.asarray(connected_components(links, directed=False)[1][cell_of_point])
