"""Subscriptions to calibration, TF, odometry and GNSS."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar

from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, NavSatFix

from crack_seg_ros.ground.locator import GroundSettings, Locator, camera_info_topic
from crack_seg_ros.ground.transforms import Transforms, TransformTree
from crack_seg_ros.ground.view import View
from crack_seg_ros.ros import qos
from crack_seg_ros.sources.recording import Role
from crack_seg_ros.support.geometry import Matrix, rigid

try:
    import tf2_ros
    from tf2_msgs.msg import TFMessage
except ImportError:
    tf2_ros = None

Found = TypeVar("Found")

ALIVE_S = 1.0
POLL_S = 0.005
RETRY_WAITING_S = 1.0
logger = logging.getLogger(__name__)


class Tf2Transforms:
    """`Transforms` by tf2."""

    def __init__(self) -> None:
        self._buffer = tf2_ros.Buffer()

    def add_tf(self, message: Any, *, static: bool) -> None:
        add = self._buffer.set_transform_static if static else self._buffer.set_transform
        for transform in message.transforms:
            add(transform, "crack_seg_ros")

    def clear(self) -> None:
        """Forget all but the static transforms."""
        self._buffer.clear()

    def lookup(self, target: str, source: str, at_ns: int) -> Matrix | None:
        if at_ns <= 0:  # To tf2, zero would mean the latest.
            return None
        try:
            found = self._buffer.lookup_transform_core(target, source, Time(nanoseconds=at_ns))
        except tf2_ros.TransformException:
            return None
        move, turn = found.transform.translation, found.transform.rotation
        return rigid((move.x, move.y, move.z), (turn.x, turn.y, turn.z, turn.w))


class PoseInput:
    """Feeds a `Locator`."""

    def __init__(
        self, node: Any, settings: GroundSettings, image_topic: str, on_fix: Callable[[Any], None]
    ) -> None:
        self._node, self._base_frame = node, settings.base_frame
        self._odometry = TransformTree()
        self._tf = Tf2Transforms() if tf2_ros else None
        sources: list[Transforms] = [self._tf, self._odometry] if self._tf else [self._odometry]
        self.locator = Locator(settings, sources, image_topic)
        self.status = self._why_not = "no frame yet"
        self._heard_at_s = self._wait_again_at_s = -ALIVE_S
        self._was_found = False
        wanted = [
            (
                CameraInfo,
                camera_info_topic(image_topic),
                self.locator.set_camera_info,
                qos.ANY_SENSOR,
            ),
            (Odometry, Role.ODOMETRY.value, self._on_odometry, qos.ANY_SENSOR),
            (NavSatFix, Role.FIX.value, on_fix, qos.ANY_SENSOR),
        ]
        if self._tf:
            wanted += [
                (TFMessage, Role.TF.value, self._on_tf, qos.ANY_SENSOR),
                (TFMessage, Role.TF_STATIC.value, self._on_static_tf, qos.STATIC_TF),
            ]
        else:
            logger.info("tf2_ros is not installed: poses come from odom and camera_height_m")
        self._subscriptions = [node.create_subscription(*arguments) for arguments in wanted]

    def view_at(
        self, frame_id: str, at_ns: int, frame_wh: tuple[int, int], deadline_s: float
    ) -> View | None:
        """Return a frame's view, waiting for a late pose until the monotonic `deadline_s`."""

        def attempt() -> View | None:
            view = self.locator.locate(frame_id, at_ns, frame_wh)
            self._why_not = view if isinstance(view, str) else ""
            return None if isinstance(view, str) else view

        view = self._patiently(attempt, deadline_s if self.locator.is_calibrated else 0)
        self.status = "located" if view else f"in pixels only: {self._why_not}"
        return view

    def base_pose_at(self, at_ns: int, deadline_s: float) -> Matrix | None:
        """Return the robot's pose, waiting likewise."""
        return self._patiently(lambda: self.locator.base_pose(at_ns), deadline_s)

    def _patiently(self, attempt: Callable[[], Found | None], deadline_s: float) -> Found | None:
        now_s = time.monotonic()
        patient = now_s - self._heard_at_s < ALIVE_S and now_s >= self._wait_again_at_s
        while (found := attempt()) is None and patient and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        if patient and found is None and not self._was_found:  # It has not helped twice running.
            self._wait_again_at_s = time.monotonic() + RETRY_WAITING_S
        self._was_found = found is not None
        return found

    def forget_poses(self) -> None:
        """Start again after time has jumped back."""
        self._odometry.clear()
        if self._tf:
            self._tf.clear()

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_odometry(self, message: Any) -> None:
        self._heard_at_s = time.monotonic()
        self._odometry.add_odometry(message, self._base_frame)

    def _on_tf(self, message: Any) -> None:
        assert self._tf
        self._heard_at_s = time.monotonic()
        self._tf.add_tf(message, static=False)

    def _on_static_tf(self, message: Any) -> None:
        assert self._tf
        self._tf.add_tf(message, static=True)
