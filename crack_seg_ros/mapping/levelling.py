"""A camera's tilt, from how the ground moved: the wrong tilt stretches one side of a view."""

import numpy as np

from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.registration import Match
from crack_seg_ros.support.geometry import Array, Planar, on_plane

NOD_RAD, MAX_NOD_RAD = 0.02, 0.06
NOISE_PX = 0.25  # Of the view's grid.


def tilt_rad(found: Match, before: View, now: View, lasting_rad: float = 0.0) -> Array:
    """Return by how much the new view looks further ahead, and further left, than its mount says.

    Both views nod on their own, and may share an error of about `lasting_rad`. Both are solved for
    at once: taking the earlier one's tilt as known would let errors grow from view to view.
    """
    before_z, now_z = found.before_m @ (1, 1j), found.now_m @ (1, 1j)
    before_z, now_z = before_z - before_z.mean(), now_z - now_z.mean()
    turn, ones = np.exp(1j * np.angle(np.vdot(now_z, before_z))), np.ones_like(now_z)
    tilts = turn * _effects(found.now_m, now), -_effects(found.before_m, before)
    effects = np.column_stack([*tilts, ones, 1j * ones, 1j * turn * now_z])
    normal, misses = (effects.conj().T @ effects).real, before_z - turn * now_z
    expected = NOD_RAD**2 * np.eye(4) + lasting_rad**2 * np.tile(np.eye(2), (2, 2))
    normal[:4, :4] += (NOISE_PX * now.base_from_grid[0, 0]) ** 2 * np.linalg.inv(expected)
    return np.asarray(np.linalg.solve(normal, (effects.conj().T @ misses).real)[:2])


def levelling(found: Match, before: View, now: View) -> Planar:
    """Return what undoes the new view's nod and roll."""
    ahead, left = tilt_rad(found, before, now).clip(-MAX_NOD_RAD, MAX_NOD_RAD)
    x_m, y_m, height_m = now.base_from_camera[:3, 3]
    under_camera = on_plane(x_m, y_m, scale=height_m)
    tilt = np.array([[1, 0, ahead], [0, 1, left], [-ahead, -left, 1]])
    return np.asarray(under_camera @ tilt @ np.linalg.inv(under_camera))


def _effects(points_m: Array, view: View) -> Array:
    """Return how far each spot moves for a radian of tilt, on either axis."""
    height_m = view.base_from_camera[2, 3]
    spots = (points_m - view.base_from_camera[:2, 3]) @ (1, 1j) / height_m
    return np.asarray(height_m * np.column_stack([1 + spots * spots.real, 1j + spots * spots.imag]))
