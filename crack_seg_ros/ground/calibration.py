"""A `Camera` from `camera_info`, a calibration file or a field of view, checked for sense."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from crack_seg_ros.ground.camera import Camera
from crack_seg_ros.support.errors import CrackSegError

MAX_COEFFICIENTS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4}
MIN_FOCAL_WIDTHS = 0.15  # Even a fisheye's is longer.
MAX_OFF_CENTRE = 0.2


def camera_info_topic(image_topic: str) -> str:
    """Return the `camera_info` beside an image topic, by image_transport's rule."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


@dataclass(frozen=True)
class Calibration:
    """The content of a `CameraInfo`. Equal ones give the same `Camera` object."""

    size_wh: tuple[int, int]
    k: tuple[float, ...]
    model: str = "plumb_bob"
    d: tuple[float, ...] = ()
    r: tuple[float, ...] = ()
    p: tuple[float, ...] = ()
    binning_xy: tuple[int, int] = (1, 1)
    roi_xywh: tuple[int, int, int, int] = (0, 0, 0, 0)

    @classmethod
    def from_info(cls, info: Any) -> "Calibration":
        roi = info.roi
        return cls(
            (info.width, info.height),
            tuple(info.k.tolist()),
            info.distortion_model,
            tuple(info.d.tolist()),
            tuple(info.r.tolist()),
            tuple(info.p.tolist()),
            (info.binning_x or 1, info.binning_y or 1),
            (roi.x_offset, roi.y_offset, roi.width, roi.height),
        )

    @classmethod
    def from_fov(cls, fov_deg: float, frame_wh: tuple[int, int]) -> "Calibration":
        width, height = frame_wh
        focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(frame_wh, (focal_px, 0, (width - 1) / 2, 0, focal_px, (height - 1) / 2, 0, 0, 1))

    @classmethod
    def from_file(cls, path: Path) -> "Calibration":
        """Read what ROS's `camera_calibration` writes."""

        def numbers(name: str, count: int = 0) -> tuple[float, ...]:
            values = tuple(map(float, content[name]["data"])) if name in content else ()
            if values and count and len(values) != count:
                raise ValueError(f"{name} has {len(values)} numbers, not {count}")
            return values

        try:
            content = yaml.safe_load(path.read_bytes())
            if not isinstance(content, dict) or not numbers("camera_matrix"):
                raise ValueError("it has no camera_matrix")
            calibration = cls(
                (int(content["image_width"]), int(content["image_height"])),
                numbers("camera_matrix", 9),
                str(content.get("distortion_model", "plumb_bob")),
                numbers("distortion_coefficients"),
                numbers("rectification_matrix", 9),
                numbers("projection_matrix", 12),
            )
            camera_of(calibration, calibration.size_wh, rectified=False)
        except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError, CrackSegError) as error:
            why = f"it has no {error}" if isinstance(error, KeyError) else error
            raise CrackSegError(f"camera_info_file {path} is no ROS calibration: {why}") from None
        return calibration


@lru_cache(maxsize=16)
def camera_of(calibration: Calibration, frame_wh: tuple[int, int], *, rectified: bool) -> Camera:
    """Return the camera that took a frame, or raise an error that says what does not fit."""
    camera = _lens(calibration, rectified=rectified)
    centre_px, (left, top, *roi_wh) = camera.matrix[:2, 2], calibration.roi_xywh
    # Some drivers give the binned size, where the standard asks for the sensor's.
    sizes = np.array(
        [calibration.size_wh, np.multiply(calibration.size_wh, calibration.binning_xy)]
    )
    off_centre = abs(centre_px / sizes - 0.5).max(axis=1)
    sensor_wh = sizes[off_centre.argmin()]
    if off_centre.min() > MAX_OFF_CENTRE or camera.matrix[0, 0] < MIN_FOCAL_WIDTHS * sensor_wh[0]:
        raise CrackSegError(
            "camera info's K does not fit its size of {}x{}: its centre is at ({:.0f}, {:.0f}) and "
            "its focal length is {:.0f} px; calibrate at this size, or set camera_fov_deg".format(
                *calibration.size_wh, *centre_px, camera.matrix[0, 0]
            )
        )
    width, height = np.where(roi_wh, roi_wh, sensor_wh).tolist()
    stretch = width / height / (frame_wh[0] / frame_wh[1])
    binned_stretch = calibration.binning_xy[0] / calibration.binning_xy[1]
    if min(abs(stretch - 1), abs(stretch / binned_stretch - 1)) > 0.01:
        raise CrackSegError("camera info is for {}x{}, not {}x{}".format(width, height, *frame_wh))
    centre_px -= left, top
    return replace(camera, size_wh=(width, height))


def _lens(calibration: Calibration, *, rectified: bool) -> Camera:
    matrix, rotation = np.array(calibration.k, float).reshape(3, 3), None
    distortion = np.trim_zeros(np.array(() if rectified else calibration.d, float), "b")
    if rectified and any(calibration.p):
        matrix = np.array(calibration.p, float).reshape(3, 4)[:, :3].copy()
        rotation = np.reshape(calibration.r, (3, 3)).T if any(calibration.r) else None
    numbers = [*matrix.flat, *distortion]
    if not (np.isfinite(numbers).all() and min(*matrix.diagonal(), *calibration.size_wh) > 0):
        raise CrackSegError("camera info says that the camera is not calibrated")
    most = MAX_COEFFICIENTS.get(calibration.model, 0)
    if len(distortion) > most:
        known = ", ".join(f"{name} (up to {count})" for name, count in MAX_COEFFICIENTS.items())
        raise CrackSegError(
            f"camera info has distortion model {calibration.model!r} with {len(distortion)} "
            f"coefficients; known are {known}"
        )
    fisheye = calibration.model == "equidistant" and not rectified
    padded = np.pad(distortion, (0, (4 if fisheye else 14) - len(distortion)))
    return Camera(calibration.size_wh, matrix, padded, fisheye, rotation)
