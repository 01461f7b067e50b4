"""Subscriptions to calibration, TF, odometry and GNSS.

Their messages wait in the middleware, serialised, until a frame needs them. Waking Python for each
would cost most of a core at 1 kHz, with or without a camera.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, NavSatFix

from crack_seg_ros.ground.calibration import camera_info_topic
from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.locators import Locators
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.camera_input import resolved_topic
from crack_seg_ros.ros.clock import wall_timer
from crack_seg_ros.ros.polling import Polled, take_waiting
from crack_seg_ros.sources.feed import USUAL_TYPES, Role

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

TYPES = {Role.ODOMETRY: Odometry, Role.FIX: NavSatFix}
ROBOT_WIDE_TOPICS = ("/odom", "/odometry/filtered", "/fix", "/gps/fix")
"""A node in a camera's namespace takes these, if that has none of its own."""
BACKLOG = QoSProfile(depth=600, reliability=ReliabilityPolicy.BEST_EFFORT)
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LOOK_EVERY_S = 0.5
POLL_S = 0.005
logger = logging.getLogger(__name__)


class PoseInput:
    """Feeds each camera's `Locator`, in the order in which frames and messages arrived."""

    def __init__(self, node: Any, settings: GroundSettings, *cameras: str) -> None:
        infos = {camera: node.resolve_topic_name(camera_info_topic(camera)) for camera in cameras}
        self._node, self._cameras = node, cameras
        self._locators = Locators(settings, cameras[0], infos)
        self._group, self._lock = Polled(), threading.Lock()
        self._subscriptions: dict[str, tuple[Role, Any]] = {}
        self._taken: deque[tuple[int, Role, str, Any]] = deque()
        odometry, fixes = (
            resolved_topic(node, topic, name) and topic
            for name, topic in (
                ("odom_topic", settings.odom_topic or Role.ODOMETRY.value),
                ("fix_topic", settings.fix_topic or Role.FIX.value),
            )
        )
        for topic in dict.fromkeys(map(camera_info_topic, cameras)):
            self._subscribe(Role.CAMERA_INFO, CameraInfo, topic, LATEST)
        self._subscribe(Role.ODOMETRY, Odometry, odometry, BACKLOG)
        self._subscribe(Role.FIX, NavSatFix, fixes, BACKLOG)
        if TFMessage:
            self._subscribe(Role.TF, TFMessage, Role.TF.value, BACKLOG)
            self._subscribe(Role.TF_STATIC, TFMessage, Role.TF_STATIC.value, qos.STATIC_TF)
        else:
            logger.info("tf2_msgs is not installed: poses come from odometry and camera_height_m")
        self._timer = wall_timer(node, LOOK_EVERY_S, self._look)

    def shot(self, header: Any, arrived_s: float, wait_s: float, camera: str = "") -> Shot:
        """Return what is known of a frame that came at the monotonic `arrived_s`.

        It waits for the pose until `wait_s` after that is due.
        """
        locator, at_ns = self._locators[camera or self._cameras[0]], stamp_ns(header)
        arrival_ns = time.time_ns() - round(1e9 * (time.monotonic() - arrived_s))

        def has_pose() -> bool:
            locator.poses.choose(header.frame_id, arrival_ns)
            return locator.has_caught_up(at_ns)

        with self._lock:
            self._feed(lambda next_ns: next_ns > arrival_ns)
            locator.arrived(header.frame_id, at_ns, arrival_ns)
            due_s = locator.pose_due_s(at_ns, arrival_ns)
            while not has_pose():
                self._feed(lambda _: has_pose())
                if has_pose() or due_s is None or time.monotonic() > arrived_s + due_s + wait_s:
                    break
                time.sleep(POLL_S)
            return locator.shot(header.frame_id, at_ns)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for _, subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)

    def _feed(self, is_enough: Callable[[int], bool]) -> None:
        fresh = []
        for topic, (role, subscription) in self._subscriptions.items():
            for message, facts in take_waiting(subscription):
                arrival_ns = facts["received_timestamp"] or time.time_ns()
                # Whenever these came, they hold for the frames before them too.
                is_lasting = role in (Role.CAMERA_INFO, Role.TF_STATIC)
                fresh.append((0 if is_lasting else arrival_ns, role, topic, message))
        if fresh:
            self._taken = deque(sorted([*self._taken, *fresh], key=lambda entry: entry[0]))
        while self._taken and not (self._taken[0][0] and is_enough(self._taken[0][0])):
            arrival_ns, role, topic, message = self._taken.popleft()
            self._locators.receive(role.name, message, topic, arrival_ns)

    def _subscribe(self, role: Role, kind: Any, topic: str, profile: Any) -> None:
        subscription = self._node.create_subscription(
            kind, topic, lambda _: None, profile, callback_group=self._group
        )
        # Replaced, not changed, since another thread may be reading it.
        self._subscriptions = self._subscriptions | {subscription.topic_name: (role, subscription)}

    def _look(self) -> None:
        """Listen to all the robot's odometry and fixes, as a bag would hold them."""
        namespace = self._node.get_namespace().rstrip("/") + "/"
        graph = self._node.get_topic_names_and_types()
        for role, kind in TYPES.items():
            topics = [topic for topic, kinds in graph if USUAL_TYPES[role] in kinds]
            topics = [topic for topic in topics if self._node.count_publishers(topic)]
            own = [topic for topic in topics if topic.startswith(namespace)]
            for topic in own or [topic for topic in topics if topic in ROBOT_WIDE_TOPICS]:
                if self._node.resolve_topic_name(topic) not in self._subscriptions:
                    self._subscribe(role, kind, topic, BACKLOG)
