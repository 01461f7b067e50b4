"""The segmenter's publishers."""

import copy
import logging
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from crack_seg_ros.pictures.layers import REGIONS
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.messages import vision_msgs

logger = logging.getLogger(__name__)


class Outputs:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._all: list[Any] = []
        self.mask = self._create(Image, "mask", qos.PER_FRAME)
        self.probability = self._create(Image, "probability", qos.PER_FRAME)
        self.regions = {name: self._create(Image, name, qos.PER_FRAME) for name in REGIONS}
        self.overlay = self._create(Image, "overlay", qos.PER_FRAME)
        self.overlay_jpeg = self._create(CompressedImage, "overlay/compressed", qos.PER_FRAME)
        self.events = self._create(String, "events", qos.EVENTS)
        self.markers = self._create(MarkerArray, "markers", qos.LATCHED)
        self.model = self._create(String, "model", qos.LATCHED)
        self.detections: Any = None
        if vision_msgs:
            self.detections = self._create(
                vision_msgs.Detection2DArray, "detections", qos.PER_FRAME
            )
        else:
            logger.info("vision_msgs is not installed: crack/detections is off")

    def _create(self, kind: Any, name: str, profile: Any) -> Any:
        # An override changes the profile that it is given.
        publisher = self._node.create_publisher(
            kind, f"crack/{name}", copy.copy(profile), qos_overriding_options=qos.OVERRIDABLE
        )
        self._all.append(publisher)
        return publisher

    def close(self) -> None:
        for publisher in self._all:
            self._node.destroy_publisher(publisher)
