"""A subscription to a camera, whatever its message type and quality of service."""

import logging
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from crack_seg_ros.ros import fast_dds
from crack_seg_ros.ros.clock import wall_timer
from crack_seg_ros.support.errors import CrackSegError

TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
LOOK_EVERY_S = 0.2
REPEAT_WARNING_S = 15.0
CLEARED = (
    "its shared memory in /dev/shm was deleted, as systemd does at logout; "
    "run `loginctl enable-linger`, then restart the camera and this node"
)
UNCONNECTED = (
    "the camera has stalled, or shared memory does not connect, which takes one user and one "
    "/dev/shm for both (in Docker, --ipc=host)"
)
logger = logging.getLogger(__name__)


def resolved_topic(node: Any, topic: str, setting: str = "image_topic") -> str:
    """Return a topic with the node's namespace and remappings applied."""
    try:
        return str(node.resolve_topic_name(topic))
    except Exception:  # rclpy has no public class for this error.
        raise CrackSegError(f"{setting} {topic!r} is not a valid topic name") from None


class CameraInput:
    """Watches the topic's publishers, and subscribes afresh when they change."""

    def __init__(
        self,
        node: Any,
        topic: str,
        on_image: Callable[[Any], None],
        timeout_s: float,
        depth: int = 1,
    ) -> None:
        self._node, self._on_image, self._timeout_s, self._depth = node, on_image, timeout_s, depth
        self.topic = resolved_topic(node, topic)
        # The graph knows remapped names, but a subscription must be given the name unmapped.
        self._names = {self.topic: topic, f"{self.topic}/compressed": f"{self.topic}/compressed"}
        self._subscription: Any = None
        self._choice: tuple[str, str, bool] | None = None
        self._heard_at_s = time.monotonic()
        self._warn_at_s = 0.0
        self._warned = "", 0.0
        self._timer = wall_timer(node, LOOK_EVERY_S, self._look)

    @property
    def problem(self) -> str:
        """Why no images come, if none do."""
        if not self._is_silent:
            return ""
        if not self._what_is_offered():
            return f"no images on {self.topic}; image topics with a publisher: {self._others()}"
        if fast_dds.segment_was_deleted():
            return f"no images on {self.topic}: {CLEARED}"
        return f"no images on {self.topic}, though it has a publisher: {UNCONNECTED}"

    @property
    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_at_s > self._timeout_s

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._unsubscribe()

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _receive(self, message: Any) -> None:
        self._heard_at_s = time.monotonic()
        self._on_image(message)

    def _look(self) -> None:
        choice = self._what_is_offered()
        if choice and choice != self._choice:
            self._unsubscribe()
            topic, kind, reliable = self._choice = choice
            policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=self._depth, reliability=policy)
            self._subscription = self._node.create_subscription(
                TYPES[kind], self._names[topic], self._receive, qos
            )
            self._warn_at_s = time.monotonic() + self._timeout_s  # Give it time to deliver.
            logger.info("listening to %s (%s, %s)", topic, kind, policy.name.lower())
        if self._is_silent and (now_s := time.monotonic()) >= self._warn_at_s:
            # Discovery may still be adding to the list of topics, and news is told at once.
            self._warn_at_s, problem = now_s + 1, self.problem
            if problem != self._warned[0] or now_s > self._warned[1] + REPEAT_WARNING_S:
                self._warned = problem, now_s
                logger.warning("%s", problem)

    def _what_is_offered(self) -> tuple[str, str, bool] | None:
        for topic in self._names:
            infos = [
                i for i in self._node.get_publishers_info_by_topic(topic) if i.topic_type in TYPES
            ]
            if infos:
                # Reliable would hear no best-effort publisher; best effort loses large frames.
                reliable = all(
                    i.qos_profile.reliability == ReliabilityPolicy.RELIABLE for i in infos
                )
                return topic, infos[-1].topic_type, reliable
        return None

    def _others(self) -> str:
        topics = [
            topic
            for topic, kinds in self._node.get_topic_names_and_types()
            if TYPES.keys() & set(kinds)
            and "/crack/" not in topic
            and self._node.count_publishers(topic)
        ]
        return ", ".join(topics) or "none"
