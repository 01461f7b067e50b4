"""What calibration, TF, odometry and GNSS say about each frame of one camera."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crack_seg_ros.ground.calibration import Calibration, camera_of
from crack_seg_ros.ground.camera import BODY_FROM_OPTICAL, mounted
from crack_seg_ros.ground.clock import MAX_LATENCY_NS, ClockGap
from crack_seg_ros.ground.gnss import Gnss, Reading
from crack_seg_ros.ground.poses import Poses
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.ground.view import View
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Matrix

SAME_MOUNT = 0.003  # In metres and radians; registration takes up smaller changes.
NOTABLE_GAP_NS = 120_000_000
USUAL_LATENCY_S = 0.3


@dataclass(frozen=True)
class Shot:
    """All that is known of a frame before anyone looks at it."""

    camera: str
    stamp_ns: int
    view_of: Callable[[tuple[int, int]], View | Problem]
    """Given the frame's size."""
    world_from_base: Matrix | None = None
    ground_z_m: float = 0.0
    """In the base frame."""
    world_frame: str = ""
    pose_source: str = ""
    readings: tuple[Reading, ...] = ()
    """The fixes that have come since the last shot."""
    lon_lat: tuple[float, float] | None = None
    problems: tuple[Problem, ...] = ()


class Locator:
    """Call `arrived` as each frame comes, and `shot` once its pose may have."""

    def __init__(
        self,
        settings: GroundSettings,
        image_topic: str = "",
        poses: Poses | None = None,
        gnss: Gnss | None = None,
    ) -> None:
        self._settings, self._topic = settings, image_topic
        self.poses, self.gnss = poses or Poses(settings), gnss or Gnss(settings.fix_topic)
        self._rectified = settings.image_rectified or "image_rect" in image_topic
        self._calibration: Calibration | None = None
        if settings.camera_info_file:
            self._calibration = Calibration.from_file(Path(settings.camera_info_file).expanduser())
        self._clock = ClockGap()
        self._view: View | None = None

    def receive(self, role: str, message: Any, topic: str = "", arrival_ns: int = 0) -> None:
        """Take a message whose role is `ODOMETRY`, `FIX`, `TF`, `TF_STATIC` or `CAMERA_INFO`."""
        if role == "ODOMETRY":
            self.poses.add_odometry(message, topic)
        elif role == "FIX":
            self.gnss.receive(message, topic, arrival_ns)
        elif role != "CAMERA_INFO":
            self.poses.tf.add_tf(message, static=role == "TF_STATIC")
        elif not self._settings.camera_info_file:
            self._calibration = Calibration.from_info(message)

    @property
    def is_calibrated(self) -> bool:
        return bool(self._calibration or self._settings.camera_fov_deg)

    def arrived(self, frame_id: str, stamp_ns: int, arrival_ns: int) -> None:
        self.poses.choose(frame_id, arrival_ns)
        self._clock.compare(stamp_ns, arrival_ns, self.poses.newest_ns)
        self.gnss.set_clock(stamp_ns, arrival_ns)

    def has_caught_up(self, stamp_ns: int) -> bool:
        """Whether the poses have reached a frame, so that waiting gains nothing."""
        newest_ns = self.poses.newest_ns
        return newest_ns is not None and newest_ns >= stamp_ns + self._clock.offset_ns

    def pose_due_s(self, stamp_ns: int, arrival_ns: int) -> float | None:
        """Return how long after a frame its pose usually comes; None if none is coming."""
        source = self.poses.source
        if not (stamp_ns and source and arrival_ns - source.changed_at_ns < MAX_LATENCY_NS * 1.2):
            return None
        late_ns = max(0, self._clock.offset_ns - self._clock.gap_ns)
        return min(late_ns + source.period_ns, MAX_LATENCY_NS) / 1e9

    def base_pose(self, stamp_ns: int) -> Matrix | None:
        """Return `world_from_base` when the camera's clock read `stamp_ns`."""
        return self.poses.base_pose(stamp_ns + self._clock.offset_ns) if stamp_ns else None

    def shot(self, frame_id: str, stamp_ns: int) -> Shot:
        at_ns, source = stamp_ns + self._clock.offset_ns, self.poses.source
        problems = [*self._pose_problems(stamp_ns), *self.gnss.problems]
        ground_from_base = np.eye(4)
        ground_from_base[2, 3] = -self._ground_z_m(at_ns)
        mount = self._mount(frame_id.lstrip("/"), at_ns, ground_from_base, problems)
        return Shot(
            self._topic,
            stamp_ns,
            partial(self._view_of, self._calibration, mount, frame_id),
            self.base_pose(stamp_ns),
            -float(ground_from_base[2, 3]),
            source.world if source else self._settings.world_frame,
            source.name if source else "",
            self.gnss.take(stamp_ns, partial(self._antenna_m, at_ns)),
            self.gnss.lon_lat,
            tuple(problems),
        )

    def _pose_problems(self, stamp_ns: int) -> list[Problem]:
        gap_s = self._clock.gap_ns / 1e9
        if not self.is_calibrated:
            return []
        if not (stamp_ns and self.poses.source):
            why = self.poses.why_none() if stamp_ns else "the images have no stamps"
            return [Problem("no_poses", f"{why}; the motion is taken from the picture")]
        side = f"{abs(gap_s):.2f} s {'behind' if gap_s > 0 else 'ahead of'}"
        if self._clock.offset_ns:
            text = f"the camera's clock is {side} the poses'; arrival times set it right"
            return [Problem("clock", text)]
        if abs(self._clock.gap_ns) > NOTABLE_GAP_NS:
            text = f"image stamps are {side} those of the poses that arrive with them; if that is "
            text += "a clock's error and not latency, cracks lie off by that much driving"
            return [Problem("latency", text, "warning" if gap_s > USUAL_LATENCY_S else "note")]
        return []

    def _ground_z_m(self, at_ns: int) -> float:
        base = self.poses.base_frame
        footprint = base[: base.rfind("/") + 1] + "base_footprint"
        found = self.poses.tf.lookup(base, footprint, self._tf_ns(base, footprint, at_ns))
        return self._settings.ground_z_m or (0.0 if found is None else float(found[2, 3]))

    def _tf_ns(self, frame: str, ancestor: str, at_ns: int) -> int:
        """A link within the robot that is late, or rarely sent, is taken as it last was."""
        return min(at_ns, self.poses.tf.newest_ns(frame, ancestor) or at_ns)

    def _antenna_m(self, at_ns: int, frame: str) -> tuple[float, float] | None:
        found = self.poses.tf.lookup(self.poses.base_frame, frame, at_ns)
        return None if found is None else (float(found[0, 3]), float(found[1, 3]))

    def _mount(
        self, frame: str, at_ns: int, ground_from_base: Matrix, problems: list[Problem]
    ) -> Matrix | None:
        base, given = self.poses.base_frame, self._settings
        mount = self.poses.tf.lookup(base, frame, self._tf_ns(frame, base, at_ns))
        if mount is None or frame == base:
            place_m = given.camera_x_m, given.camera_y_m, given.camera_height_m
            angles_deg = given.camera_pitch_deg, given.camera_yaw_deg
            return mounted(*place_m, *angles_deg) if given.camera_height_m else None
        x_up, _, z_up = mount[2, :3]
        if z_up > 0.9 or (z_up > -0.05 and x_up < -0.1):
            text = f"{frame!r} is a body frame, x forward; its optical frame is used"
            problems.append(Problem("body_frame", text, "note"))
            mount = mount @ BODY_FROM_OPTICAL
        return np.asarray(ground_from_base @ mount)

    def _view_of(
        self,
        calibration: Calibration | None,
        mount: Matrix | None,
        frame_id: str,
        frame_wh: tuple[int, int],
    ) -> View | Problem:
        if self._settings.camera_fov_deg and not self._settings.camera_info_file:
            calibration = Calibration.from_fov(self._settings.camera_fov_deg, frame_wh)
        if calibration is None:
            why = "no camera info has arrived, and camera_fov_deg and camera_info_file are not set"
            return Problem("uncalibrated", why, "fault")
        try:
            camera = camera_of(calibration, frame_wh, rectified=self._rectified)
        except CrackSegError as error:
            return Problem("calibration", str(error), "fault")
        if mount is None:
            why = f"no TF from {frame_id!r} to {self.poses.base_frame}, and camera_height_m is 0"
            return Problem("mount", why, "fault")
        view = self._view
        if (
            not view
            or view.camera is not camera
            or np.ptp(view.base_from_camera - mount) > SAME_MOUNT
        ):
            view = self._view = View(camera, mount)
        if not view.sees_ground:
            why = f"{frame_id!r} does not look at the ground: it is {mount[2, 3]:.2f} m above it, "
            why += f"and tilted {-np.degrees(np.arcsin(mount[2, 2].clip(-1, 1))):.0f} degrees down"
            return Problem("mount", why, "fault")
        return view
