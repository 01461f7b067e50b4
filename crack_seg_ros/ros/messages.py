"""Our results as standard messages."""

import importlib
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.pictures.images import Pixels, encode_jpeg

try:
    vision_msgs: Any = importlib.import_module("vision_msgs.msg")
except ImportError:
    vision_msgs = None


def _filled(message: Any, buffer: Any) -> Any:
    """The message's setter would copy the bytes twice more, or check each of them."""
    message.data.frombytes(buffer)
    return message


def image_message(header: Any, image: Pixels) -> Any:
    """Return `mono8` or `bgr8`."""
    flat = image.reshape(-1)
    message = Image(
        header=header,
        height=image.shape[0],
        width=image.shape[1],
        encoding="mono8" if image.ndim == 2 else "bgr8",
        step=len(flat) // image.shape[0],
    )
    return _filled(message, flat)


def jpeg_message(header: Any, bgr: Pixels, quality: int) -> Any:
    """Return a JPEG, with the format string that image_transport writes."""
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    return _filled(message, encode_jpeg(bgr, quality))


def detections_message(header: Any, cracks: Sequence[tuple[int, Crack]]) -> Any:
    """Return one `Detection2D` for each (id, crack)."""
    message = vision_msgs.Detection2DArray(header=header)
    for crack_id, crack in cracks:
        x, y, width, height = map(float, crack.box_xywh)
        result = vision_msgs.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = "crack", crack.confidence
        detection = vision_msgs.Detection2D(header=header, id=str(crack_id), results=[result])
        box = detection.bbox
        box.center.position.x, box.center.position.y = x + width / 2, y + height / 2
        box.size_x, box.size_y = width, height
        message.detections.append(detection)
    return message
