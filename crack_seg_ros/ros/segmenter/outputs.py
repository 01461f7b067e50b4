"""The segmenter's publishers."""

import copy
import logging
import time
from collections.abc import Callable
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


class CameraOutputs:
    """What is published for each camera."""

    def __init__(self, create: Callable[[Any, str, Any], Any], prefix: str) -> None:
        def per_frame(kind: Any, name: str) -> Any:
            return create(kind, prefix + name, qos.PER_FRAME)

        self.mask, self.probability = per_frame(Image, "mask"), per_frame(Image, "probability")
        self.regions = {name: per_frame(Image, name) for name in REGIONS}
        self.overlay = per_frame(Image, "overlay")
        self.overlay_jpeg = per_frame(CompressedImage, "overlay/compressed")
        self.detections = vision_msgs and per_frame(vision_msgs.Detection2DArray, "detections")
        self.model = create(String, f"{prefix}model", qos.LATCHED)


class Outputs:
    """The first camera's topics are in `crack`, the second's in `crack/camera2`, and so on."""

    def __init__(self, node: Any, cameras: int) -> None:
        self._node = node
        self._all: list[Any] = []
        self.delays = Failures("a slow link holds up the masks")
        prefixes = ["", *(f"camera{number + 1}/" for number in range(1, cameras))]
        self.cameras = [CameraOutputs(self._create, prefix) for prefix in prefixes]
        self.events = self._create(String, "events", qos.EVENTS)
        self.markers = self._create(MarkerArray, "markers", qos.LATCHED)
        self.map = self._create(OccupancyGrid, "map", qos.LATCHED)
        if not vision_msgs:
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
