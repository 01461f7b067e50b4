"""The picture as a witness: does it show the motion that the poses and the calibration predict?"""

import cmath
import math
from collections import deque

import numpy as np

from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.registration import Match
from crack_seg_ros.support.geometry import Planar, moved, rigid_fit, yaw_rad

MIN_STEPS, MAX_STEPS = 4, 10
MAX_SCALE_ERROR = 0.12
MAX_ANGLE_DEG = 20.0
MAX_STEP_ERROR = 0.4
STILL_VIEWS, MIN_STEP_VIEWS = 0.01, 0.08
ERRATIC = Problem(
    "poses_erratic",
    "the poses jump about while the picture moves smoothly: two publishers, or coarse stamps? "
    "The picture gives the motion",
)


class Witness:
    """Steps are complex numbers: where the matched ground went, in the robot's frame."""

    def __init__(self) -> None:
        self._steps: deque[tuple[complex, complex]] = deque(maxlen=MAX_STEPS)
        self.has_agreed = False
        """Once it has, the calibration is proven, and later quarrels are the poses' fault."""
        self.problem: Problem | None = None

    @property
    def trusts_poses(self) -> bool:
        return self.problem is None

    @property
    def has_spoken(self) -> bool:
        return len(self._steps) >= MIN_STEPS

    def compare(self, found: Match, posed: Planar, view: View) -> None:
        """Take one motion as the picture shows it and as the poses have it."""
        spot_m = found.now_m.mean(axis=0)
        seen = complex(*found.before_m.mean(axis=0) - spot_m)
        told = complex(*moved(posed, spot_m) - spot_m)
        # In a tight turn, a small error in the camera's place on the robot would look large.
        turn_m = abs(yaw_rad(rigid_fit(found.before_m, found.now_m))) * view.size_m
        if abs(seen) < MIN_STEP_VIEWS * view.size_m or turn_m > 0.5 * abs(seen):
            return
        self._steps.append((seen, told))
        if self.has_spoken:
            self.problem = self._judge(view)

    def _judge(self, view: View) -> Problem | None:
        seen, told = np.array(self._steps).T
        moving = abs(told) > STILL_VIEWS * view.size_m
        if moving.mean() <= 0.25:
            text = "the poses stand still while the picture moves: frozen odometry, or stamps in "
            return Problem("poses_frozen", text + "whole seconds? The picture gives the motion")
        ratios = seen[moving] / told[moving]
        typical = complex(np.median(ratios.real), np.median(ratios.imag))
        steady = abs(ratios - typical) < MAX_STEP_ERROR * abs(typical)
        if steady.sum() < 0.7 * len(seen):
            return ERRATIC
        # Summed, the jitter of each pose cancels between its two steps.
        ratio = np.average(ratios[steady], weights=abs(told[moving][steady]))
        scale, angle_deg = abs(ratio), math.degrees(cmath.phase(ratio))
        if abs(math.log(scale)) < MAX_SCALE_ERROR and abs(angle_deg) < MAX_ANGLE_DEG:
            self.has_agreed = True
            return None
        is_alike = abs(ratios - ratio) < MAX_STEP_ERROR / 2 * scale
        if (is_alike & (abs(ratios - 1) > MAX_SCALE_ERROR / 2)).sum() < 0.8 * len(seen):
            return ERRATIC  # A wrong calibration is wrong by the same at every step.
        if self.has_agreed:
            text = f"for a while the ground moved {scale:.2f} times as far as the poses say, and "
            text += f"{abs(angle_deg):.0f} degrees off: wheel slip? The picture gives the motion"
            return Problem("poses_slip", text)
        if abs(angle_deg) >= MAX_ANGLE_DEG:
            text = (
                f"the picture moves {abs(angle_deg):.0f} degrees off the way that the poses say: "
            )
            text += "is the camera upside down or turned, or the odometry reversed?"
            return Problem("direction", text, "fault")
        height_m = view.base_from_camera[2, 3]
        text = f"the picture moves {scale:.2f} times as far as the poses say. Is the camera "
        text += f"{height_m / scale:.2f} m above the ground and not {height_m:.2f} m, is the image "
        text += "cropped without an ROI in camera info, or is the odometry's scale wrong?"
        return Problem("scale", text, "fault")
