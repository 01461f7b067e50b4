"""`crack_player`: plays a bag, a video, a folder or the simulated road as a robot would."""

import importlib
import logging
import threading
import time
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from crack_seg_ros.ros import parameters, qos, runner
from crack_seg_ros.ros.messages import image_message
from crack_seg_ros.ros.player.settings import PlayerSettings
from crack_seg_ros.sources.bag import Bag, serialised
from crack_seg_ros.sources.feed import ORIGIN_TOPIC, Item, Role
from crack_seg_ros.support.errors import BadFrameError

DISCOVERY_S = 1.5  # Other listeners can take a second longer than the first to find the nodes.
SETTLE_S = 0.5
LOOP_PAUSE_S = 0.1
PROFILES = {Role.TF_STATIC: qos.STATIC_TF, Role.IMAGE: QoSProfile(depth=5)}
logger = logging.getLogger(__name__)


class PlayerNode(Node):  # type: ignore[misc]
    """Whatever the source calls its topics, they come out under the segmenter's default names.

    A bag's odometry and fixes keep their own names too, so that the segmenter can choose.
    """

    def __init__(self, stop: threading.Event) -> None:
        super().__init__("crack_player")
        runner.log_through(self)
        self._stop = stop
        self._settings = parameters.declare(self, PlayerSettings)
        self._feed = self._settings.open()
        self._outputs: dict[tuple[Role, str], list[Any]] = {}
        """By role and by the topic in the bag, if it is one."""
        self._origin = self.create_publisher(Header, ORIGIN_TOPIC, 100)
        self._clock_output = (
            self.create_publisher(Clock, "/clock", 10) if self._settings.clock else None
        )
        for role, kind in self._feed.message_types.items():
            self._advertise(role, kind)
        self._last_ns = 0
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._play, name="player")
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _advertise(self, role: Role, kind: str) -> None:
        package, _, name = kind.split("/")
        try:
            message_type = getattr(importlib.import_module(f"{package}.msg"), name)
        except ImportError:
            logger.info("%s is not installed: %s is off", package, role.value)
            return
        roles = self._feed.roles if isinstance(self._feed, Bag) else {"": role}
        sources = [topic for topic in roles if roles[topic] is role]
        names = {t.lstrip("/"): t for t in sources if t and role in (Role.ODOMETRY, Role.FIX)}
        for name, source in ({role.topic(kind): sources[0]} | names).items():
            publisher = self.create_publisher(message_type, name, PROFILES.get(role, 100))
            self._outputs.setdefault((role, source), []).append(publisher)

    def _play(self) -> None:
        try:
            self._wait_for_subscriber()
            while not self._stop.is_set():
                self._play_once()
                if not (self._settings.loop or self._stop.is_set()):
                    logger.info("played to the end")
                    self._stop.wait(SETTLE_S)  # For the last frames to be delivered.
                    break
                self._stop.wait(LOOP_PAUSE_S)
        except Exception as error:
            self.failure = error
        finally:
            self._stop.set()

    def _wait_for_subscriber(self) -> None:
        if self._settings.wait_for_subscriber:
            (images,) = next(out for (role, _), out in self._outputs.items() if role is Role.IMAGE)
            logger.info("waiting for a subscriber to %s", images.topic_name)
            while not (qos.is_wanted(images) or self._stop.wait(0.05)):
                pass
            self._stop.wait(DISCOVERY_S)

    def _play_once(self) -> None:
        # Stamps that we make up go on from loop to loop, even if we play faster than the clock.
        start_s, first_ns = time.monotonic(), None
        for item in self._feed.items(max(time.time_ns(), self._last_ns + 1)):
            first_ns = item.time_ns if first_ns is None else first_ns
            due_s = start_s + (item.time_ns - first_ns) / 1e9 / self._settings.rate
            try:
                message = self._message(item)
            except BadFrameError as error:
                logger.warning("skipped %s: %s", item.frame and item.frame.origin, error)
                continue
            if self._stop.wait(due_s - time.monotonic()):
                return
            if self._clock_output and item.time_ns != self._last_ns:
                self._clock_output.publish(Clock(clock=Time(nanoseconds=item.time_ns).to_msg()))
            self._last_ns = item.time_ns
            if item.frame and qos.is_wanted(self._origin):
                self._origin.publish(_header(item.frame.stamp_ns, item.frame.origin))
            for publisher in self._outputs.get((item.role, item.topic), ()):
                publisher.publish(message)

    def _message(self, item: Item) -> Any:
        if item.message is not None:
            return serialised(item.message)
        assert item.frame
        return image_message(_header(item.frame.stamp_ns, item.frame.frame_id), item.frame.read())


def _header(at_ns: int, text: str) -> Any:
    return Header(
        stamp=Time(nanoseconds=at_ns).to_msg(), frame_id=text.encode(errors="replace").decode()
    )


def main(stop: threading.Event) -> None:
    with runner.ros_running():
        node = PlayerNode(stop)
        runner.spin(node, stop)
    if node.failure:
        raise node.failure
