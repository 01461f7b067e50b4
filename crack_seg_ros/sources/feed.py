"""What every source yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Protocol

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.support.errors import BadFrameError

CAMERA_FRAME = "camera_optical_frame"
ORIGIN_TOPIC = "camera/origin"
"""Where the player names each frame's file, in a `Header` with the frame's stamp."""


class Role(Enum):
    """What a message is for. The value is its usual topic."""

    IMAGE = "camera/image_raw"
    CAMERA_INFO = "camera/camera_info"
    TF = "/tf"
    TF_STATIC = "/tf_static"
    ODOMETRY = "odom"
    FIX = "gps/fix"

    def topic(self, message_type: str) -> str:
        return self.value + ("/compressed" if message_type == COMPRESSED_TYPE else "")


USUAL_TYPES = {
    Role.IMAGE: "sensor_msgs/msg/Image",
    Role.CAMERA_INFO: "sensor_msgs/msg/CameraInfo",
    Role.TF: "tf2_msgs/msg/TFMessage",
    Role.TF_STATIC: "tf2_msgs/msg/TFMessage",
    Role.ODOMETRY: "nav_msgs/msg/Odometry",
    Role.FIX: "sensor_msgs/msg/NavSatFix",
}
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
ONLY_IMAGES = {Role.IMAGE: USUAL_TYPES[Role.IMAGE]}


def bad_frame(why: str) -> Callable[[], Picture]:
    """Return the `open` of a frame that is known to be lost."""

    def fail() -> Picture:
        raise BadFrameError(why)

    return fail


@dataclass(frozen=True)
class Frame:
    """One picture, not yet decoded."""

    name: str
    """A file stem for its results."""
    origin: str
    """Its file, followed by `#` and its number if that holds several."""
    stamp_ns: int
    open: Callable[[], Picture]
    frame_id: str = CAMERA_FRAME

    def read(self) -> Pixels:
        """Return all its pixels, as BGR."""
        return self.open().whole


@dataclass(frozen=True)
class Item:
    """A message, a frame, or a frame with the message that it came in."""

    role: Role
    time_ns: int
    """When to play it."""
    message: Any = None
    frame: Frame | None = None
    topic: str = ""
    """Its topic, if it comes from a bag."""


class Feed(Protocol):
    """A source that can be played any number of times."""

    frame_count: int | None
    image_topic: str
    message_types: dict[Role, str]
    is_footage: bool
    """False if its pictures need not follow on from each other."""

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        """Yield everything in order. A source without stamps of its own begins at `start_ns`.

        A damaged source yields all that can be read, and then raises `CrackSegError`.
        """
        ...
