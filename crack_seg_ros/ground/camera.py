"""A calibrated camera."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.support.geometry import Array, Matrix, Points, rigid

BODY_FROM_OPTICAL = rigid((0, 0, 0), (-1, 1, -1, 1))  # Optical: x right, y down, z forward.
CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
# OpenCV 5 folded the variant that takes criteria into the plain function.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics for images of `size_wh`."""

    size_wh: tuple[int, int]
    matrix: Array
    distortion: Array
    fisheye: bool = False
    camera_from_image: Array | None = None
    """The rotation that rectifying applied, if any."""

    def rays(self, shares: Points) -> Array:
        """Return the direction (N, 3) of points given in shares of the width and height."""
        calibrated_px = (shares * self.size_wh - 0.5)[:, None]
        if self.fisheye:
            ideal = cv2.fisheye.undistortPoints(calibrated_px, self.matrix, self.distortion)
        else:
            ideal = _undistort(
                calibrated_px, self.matrix, self.distortion, R=None, P=None, criteria=CONVERGED
            )
        rays = np.column_stack([ideal.reshape(-1, 2), np.ones(len(shares))])
        return rays if self.camera_from_image is None else rays @ self.camera_from_image.T

    def shares(self, rays_from_grid: Array, grid_wh: tuple[int, int]) -> Array:
        """The reverse, for each (column, row, 1) of a grid: where in the picture its ray lies."""
        if self.camera_from_image is not None:
            rays_from_grid = self.camera_from_image.T @ rays_from_grid
        lens: Any = cv2.fisheye if self.fisheye else cv2
        columns, rows = lens.initUndistortRectifyMap(
            *(self.matrix, self.distortion, np.linalg.inv(rays_from_grid), np.eye(3)),
            *(grid_wh, cv2.CV_32FC1),
        )
        width, height = self.size_wh
        return np.dstack([(columns + 0.5) / width, (rows + 0.5) / height])


def mounted(x_m: float, y_m: float, height_m: float, pitch_deg: float, yaw_deg: float) -> Matrix:
    """Return `base_from_camera` for an optical frame that looks `pitch_deg` below the horizon."""
    half_pitch, half_yaw = np.radians([pitch_deg, yaw_deg]) / 2
    place = rigid((x_m, y_m, height_m), (0, 0, np.sin(half_yaw), np.cos(half_yaw)))
    tilt = rigid((0, 0, 0), (0, np.sin(half_pitch), 0, np.cos(half_pitch)))
    base_from_camera: Matrix = place @ tilt @ BODY_FROM_OPTICAL
    return base_from_camera
