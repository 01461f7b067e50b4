"""A calibrated camera."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Array, Matrix, Points, rigid

COEFFICIENT_COUNTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (8,), "equidistant": (4,)}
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

    @classmethod
    def from_info(cls, info: Any, *, rectified: bool = False) -> "Camera | None":
        """Read a `CameraInfo`; None if it says that the camera is not calibrated."""
        matrix = np.array(info.k, float).reshape(3, 3)
        distortion, rotation = np.array(info.d, float), None
        if rectified and info.p[0] > 0:
            matrix, distortion = np.array(info.p, float).reshape(3, 4)[:, :3], np.zeros(0)
            rotation = np.reshape(info.r, (3, 3)).T if any(info.r) else None
        if not (np.isfinite([*matrix.flat, *distortion]).all() and matrix.diagonal().min() > 0):
            return None
        fisheye = info.distortion_model == "equidistant" and len(distortion) == 4
        if not distortion.any():
            distortion = np.zeros(4)
        elif len(distortion) not in COEFFICIENT_COUNTS.get(info.distortion_model, ()):
            raise CrackSegError(
                f"camera info has distortion model {info.distortion_model!r} with "
                f"{len(distortion)} coefficients; known are {', '.join(COEFFICIENT_COUNTS)}"
            )
        matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
        size_wh = info.roi.width or info.width, info.roi.height or info.height
        return cls(size_wh, matrix, distortion, fisheye, rotation) if min(size_wh) else None

    def fits(self, frame_wh: tuple[int, int]) -> bool:
        """Whether a frame is this camera's picture at some scale, as binning gives."""
        scale_x, scale_y = np.divide(self.size_wh, frame_wh)
        return bool(abs(scale_x / scale_y - 1) < 0.01)

    def rays(self, points_px: Points, frame_wh: tuple[int, int]) -> Array:
        """Return each pixel's direction (N, 3) in the camera's optical frame."""
        calibrated_px = ((points_px + 0.5) * np.divide(self.size_wh, frame_wh) - 0.5)[:, None]
        if self.fisheye:
            ideal = cv2.fisheye.undistortPoints(calibrated_px, self.matrix, self.distortion)
        else:
            ideal = _undistort(
                calibrated_px, self.matrix, self.distortion, R=None, P=None, criteria=CONVERGED
            )
        rays = np.column_stack([ideal.reshape(-1, 2), np.ones(len(points_px))])
        return rays if self.camera_from_image is None else rays @ self.camera_from_image.T


def mounted(x_m: float, y_m: float, height_m: float, pitch_deg: float, yaw_deg: float) -> Matrix:
    """Return `base_from_camera` for an optical frame that looks `pitch_deg` below the horizon."""
    half_pitch, half_yaw = np.radians([pitch_deg, yaw_deg]) / 2
    place = rigid((x_m, y_m, height_m), (0, 0, np.sin(half_yaw), np.cos(half_yaw)))
    tilt = rigid((0, 0, 0), (0, np.sin(half_pitch), 0, np.cos(half_pitch)))
    optical_axes = rigid((0, 0, 0), (-1, 1, -1, 1))  # x right, y down, z forward.
    base_from_camera: Matrix = place @ tilt @ optical_axes
    return base_from_camera
