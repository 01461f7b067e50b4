"""The segmenter's publishers."""

import copy
import logging
import time
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.publisher import Publisher
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from crack_seg_ros.pictures.layers import REGIONS
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.messages import vision_msgs
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import Failures

SLOW_SEND_S = 0.25
logger = logging.getLogger(__name__)


class _TimedPublisher(Publisher):  # type: ignore[misc]
    """Under a DDS profile other than ours, sending waits for the link, and all of Python too."""

    delays: Failures

    def publish(self, message: Any) -> None:
        started_s = time.monotonic()
        super().publish(message)
        if (took_s := time.monotonic() - started_s) > SLOW_SEND_S:
            self.delays.add(CrackSegError(f"sending on {self.topic_name} took {took_s:.1f} s"))


class Outputs:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._all: list[Any] = []
        self.delays = Failures("a slow link holds up the masks")
        self.mask = self._create(Image, "mask", qos.PER_FRAME)
        self.probability = self._create(Image, "probability", qos.PER_FRAME)
        self.regions = {name: self._create(Image, name, qos.PER_FRAME) for name in REGIONS}
        self.overlay = self._create(Image, "overlay", qos.PER_FRAME)
        self.overlay_jpeg = self._create(CompressedImage, "overlay/compressed", qos.PER_FRAME)
        self.events = self._create(String, "events", qos.EVENTS)
        self.markers = self._create(MarkerArray, "markers", qos.LATCHED)
        self.map = self._create(OccupancyGrid, "map", qos.LATCHED)
        self.model = self._create(String, "model", qos.LATCHED)
        self.detections: Any = None
        if vision_msgs:
            self.detections = self._create(
                vision_msgs.Detection2DArray, "detections", qos.PER_FRAME
            )
        else:
            logger.info("vision_msgs is not installed: crack/detections is off")

    def _create(self, kind: Any, name: str, profile: Any) -> Any:
        publisher = self._node.create_publisher(
            kind,
            f"crack/{name}",
            copy.copy(profile),  # An override changes the profile that it is given.
            qos_overriding_options=qos.OVERRIDABLE,
            publisher_class=_TimedPublisher,
        )
        publisher.delays = self.delays
        self._all.append(publisher)
        return publisher

    def close(self) -> None:
        for publisher in self._all:
            self._node.destroy_publisher(publisher)
