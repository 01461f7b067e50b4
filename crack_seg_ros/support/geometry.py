"""Lines in a plane, and rigid transforms in space."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Points = NDArray[Any]
"""Floats shaped (N, 2), each row x then y."""
Matrix = NDArray[Any]
"""A 4x4 rigid transform. `a_from_b` takes points in frame b to frame a."""
Planar = NDArray[Any]
"""A 3x3 transform of a plane, named likewise: a pose on the ground, or a homography."""


def norms(vectors: Points) -> Array:
    """Return the length of each row."""
    lengths: Array = np.hypot(vectors[..., 0], vectors[..., 1])
    return lengths


def unit_normals(steps: Points) -> Points:
    """Return each step turned a quarter clockwise, with length one."""
    return np.asarray(steps[:, ::-1] * (1, -1) / norms(steps).clip(1e-9)[:, None])


def segment_ends(lines: Sequence[Points]) -> tuple[Points, Points]:
    """Return where each straight piece of some polylines starts, and where it ends."""
    starts, ends = [line[:-1] for line in lines], [line[1:] for line in lines]
    return np.concatenate(starts), np.concatenate(ends)


def total_length(lines: Iterable[Points]) -> float:
    """Return the summed length of polylines."""
    lines = list(lines)
    if not lines:
        return 0.0
    starts, ends = segment_ends(lines)
    return float(norms(ends - starts).sum())


def simplified(line: Points, tolerance: float) -> Points:
    """Return the fewest of a polyline's points that stay within `tolerance` of it."""
    if len(line) > 3 and np.array_equal(line[0], line[-1]):  # OpenCV would open a ring.
        return np.vstack([simplified(line[:-1], tolerance), line[-1]])
    near_origin = (line - line[0]).astype(np.float32)
    kept: Points = cv2.approxPolyDP(near_origin, tolerance, closed=False).reshape(-1, 2) + line[0]
    return kept


def rigid(translation: Iterable[float], quaternion_xyzw: Iterable[float]) -> Matrix:
    """Return the transform that rotates, then translates."""
    (x, y, z, w), (x_m, y_m, z_m) = map(float, quaternion_xyzw), translation
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), x_m],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), y_m],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), z_m],
            [0, 0, 0, 1],
        ]
    )


def quaternion_xyzw(matrix: Matrix) -> Array:
    """Return a transform's rotation."""
    vector = cv2.Rodrigues(matrix[:3, :3])[0].ravel()
    half_angle = np.linalg.norm(vector) / 2
    return np.append(vector / 2 * np.sinc(half_angle / np.pi), np.cos(half_angle))


def planar(x_m: float, y_m: float, yaw_rad: float, z_m: float = 0.0) -> Matrix:
    """Return the pose of a level body."""
    return rigid((x_m, y_m, z_m), (0, 0, np.sin(yaw_rad / 2), np.cos(yaw_rad / 2)))


def yaw_rad(matrix: Matrix) -> float:
    """Return the heading of a pose's x axis."""
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))


def on_plane(x: float, y: float, turn_rad: float = 0.0, scale: float = 1.0) -> Planar:
    """Return the transform that scales and turns, then shifts."""
    cosine, sine = scale * math.cos(turn_rad), scale * math.sin(turn_rad)
    return np.array([[cosine, -sine, x], [sine, cosine, y], [0, 0, 1]])


def flattened(pose: Matrix) -> Planar:
    """Return a pose as seen from above."""
    return on_plane(pose[0, 3], pose[1, 3], yaw_rad(pose))


def moved(transform: Planar, points: Points) -> Points:
    """Return one point, or many, after a transform."""
    scaled = points @ transform[:, :2].T + transform[:, 2]
    return np.asarray(scaled[..., :2] / scaled[..., 2:])


def part_of(motion: Planar, share: float, pivot: Points) -> Planar:
    """Return the rigid motion that turns, and moves `pivot`, `share` times as far."""
    turn = on_plane(0, 0, share * yaw_rad(motion))
    turn[:2, 2] = pivot + share * (moved(motion, pivot) - pivot) - moved(turn, pivot)
    return turn


def rigid_fit(targets: Points, sources: Points) -> Planar:
    """Return the rigid motion that takes `sources` nearest to `targets`."""
    target, source = targets.mean(axis=0), sources.mean(axis=0)
    turn = np.vdot((sources - source) @ (1, 1j), (targets - target) @ (1, 1j))
    fit = on_plane(0, 0, float(np.angle(turn)))
    fit[:2, 2] = target - moved(fit, source)
    return fit


def touching_groups(count: int, pairs: Array) -> Array:
    """Return a group number for each of `count` things; a chain of `pairs` joins a group."""
    groups = np.arange(count)
    while not np.array_equal(*(ends := groups[pairs.T])):
        np.minimum.at(groups, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(roots := groups[groups], groups):
            groups = roots
    return groups
