"""Checks the calibration by the picture alone: flat ground, seen from above, moves rigidly."""

import cv2
import numpy as np

from crack_seg_ros.cracks.motion import estimate_motion, thumbnail
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.levelling import tilt_rad
from crack_seg_ros.mapping.registration import Match, sampled_at
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array, Points, moved, norms, rigid_fit

VIEWS = 4
CLEAR_SHARE = 0.6
MIN_FLOW = 0.01  # Of the picture.
MIN_BEND_PX = 0.15  # Of the view's grid.
MIN_POINTS = 20
MAX_STRETCH = 0.2  # Of the step.
MIN_TILT_DEG = 4.0


class Optics:
    def __init__(self) -> None:
        self.problem: Problem | None = None
        self._thumbnail: Pixels | None = None
        self._flows = False
        self._unmatched = self._flowing = 0
        self._rectified = 0
        self._tilts_rad: list[Array] = []

    @property
    def is_undecided(self) -> bool:
        """While it is, it needs every frame."""
        return len(self._tilts_rad) < VIEWS and self._unmatched < VIEWS

    def glance(self, rgb: Pixels) -> None:
        """Take any frame, to see whether the picture itself moves smoothly."""
        if self.is_undecided:
            before, self._thumbnail = self._thumbnail, thumbnail(rgb)
            flow = None if before is None else estimate_motion(before, self._thumbnail)
            self._flows = flow is not None and bool(norms(flow @ (0.5, 0.5, 1) - 0.5) > MIN_FLOW)

    def examine(self, found: Match | None, view: View, *, has_moved: bool) -> None:
        """Take a view, with what registration made of it and the last."""
        if not (has_moved or (self._flows and not found)):
            return
        if found and found.share >= CLEAR_SHARE and _is_rigid(found):
            if len(self._tilts_rad) < VIEWS:
                self._rectified += _looks_rectified(found, view)
                self._tilts_rad.append(tilt_rad(found, view, view, lasting_rad=0.3))
                if len(self._tilts_rad) == VIEWS:
                    self.problem = self._fine_print(view)
        elif self.is_undecided:
            self._unmatched += 1
            self._flowing += self._flows and not self._tilts_rad
            if self._flowing == VIEWS:
                text = (
                    "the picture moves smoothly, but not as flat ground would under this camera: "
                )
                text += "is its pitch or its field of view wrong, or is it upside down?"
                self.problem = Problem("tilt", text, "fault")
            elif self._unmatched == VIEWS and not self._tilts_rad:
                text = (
                    "the ground is too smooth, or the frames overlap too little, for the picture "
                )
                self.problem = Problem(
                    "unchecked", text + "to check the poses and the mount", "note"
                )

    def _fine_print(self, view: View) -> Problem | None:
        if self._rectified >= VIEWS - 1:
            text = "the picture shows none of the distortion that camera info describes: if it is "
            return Problem("lens", text + "rectified, set image_rectified", "fault")
        ahead_deg = np.degrees(self._tilts_rad)[:, 0]
        if abs(ahead_deg).min() < MIN_TILT_DEG or len(set(np.sign(ahead_deg))) > 1:
            return None
        pitch_deg = np.degrees(
            np.arctan2(-view.base_from_camera[2, 2], view.base_from_camera[0, 2])
        )
        text = (
            f"the camera's pitch seems to be about {pitch_deg - np.median(ahead_deg):.0f} degrees "
        )
        return Problem("tilt", text + f"and not {pitch_deg:.0f}, which distorts lengths and widths")


def _is_rigid(found: Match) -> bool:
    rigid_m = moved(rigid_fit(found.before_m, found.now_m), found.now_m)
    stretch_m, step_m = (norms(found.before_m - m).mean() for m in (rigid_m, found.now_m))
    return bool(stretch_m < MAX_STRETCH * step_m)


def _looks_rectified(found: Match, view: View) -> bool:
    """Whether the spots move as a plane's do more nearly before undistorting than after."""
    if len(found.now_m) < MIN_POINTS or not view.camera.distortion.any():
        return False
    grid_px = [moved(np.linalg.inv(view.base_from_grid), m) for m in (found.before_m, found.now_m)]
    raw = [sampled_at(view.grid_shares, px) * view.camera.size_wh for px in grid_px]
    raw_per_grid_px = raw[1].std(axis=0).prod() ** 0.5 / grid_px[1].std(axis=0).prod() ** 0.5
    return bool(_bend(*grid_px) > max(MIN_BEND_PX, 2 * _bend(*raw) / raw_per_grid_px))


def _bend(before: Points, now: Points) -> float:
    homography, _ = cv2.findHomography(before, now)
    return (
        np.inf if homography is None else float(np.median(norms(moved(homography, before) - now)))
    )
