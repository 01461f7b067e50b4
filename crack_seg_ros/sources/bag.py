"""ROS 2 bags, MCAP or SQLite, read and written without ROS."""

import logging
import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from crack_seg_ros.ground.locator import camera_info_topic
from crack_seg_ros.pictures.encodings import decode_message, stamp_ns
from crack_seg_ros.sources.recording import (
    COMPRESSED_TYPE,
    USUAL_TYPES,
    Frame,
    Item,
    Recording,
    Role,
)
from crack_seg_ros.support.errors import BadFrameError, CrackSegError

IMAGE_TYPES = (USUAL_TYPES[Role.IMAGE], COMPRESSED_TYPE)
logger = logging.getLogger(__name__)


@cache
def typestore() -> Typestore:
    """Return the standard message types. Those used here are the same in every distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)


def serialised(message: Any) -> bytes:
    """Return a message as it travels in DDS and lies in a bag."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def frame_item(message: Any, time_ns: int, name: str, origin: str) -> Item:
    """Return the item for an `Image` or `CompressedImage`."""
    read = partial(decode_message, message)
    frame = Frame(name, origin, stamp_ns(message), read, message.header.frame_id)
    return Item(Role.IMAGE, time_ns, message, frame)


class Bag:
    """One camera of a bag, with the calibration, TF, odometry and fixes that go with it."""

    is_footage = True

    def __init__(self, path: Path, image_topic: str = "") -> None:
        self._path = path.absolute()
        with self._reader() as reader:
            connections = [c for c in reader.connections if c.msgcount]
        self.image_topic = self._choose_camera(connections, image_topic)
        self.frame_count: int | None = sum(
            c.msgcount for c in connections if c.topic == self.image_topic
        )
        self._roles = {self.image_topic: Role.IMAGE}
        usual_endings = {
            Role.CAMERA_INFO: camera_info_topic(self.image_topic),
            Role.TF: "/tf",
            Role.TF_STATIC: "/tf_static",
            Role.ODOMETRY: "/odom",
            Role.FIX: "/fix",
        }
        for role, ending in usual_endings.items():
            topics = sorted(c.topic for c in connections if c.msgtype == USUAL_TYPES[role])
            fitting = [topic for topic in topics if topic.endswith(ending)]
            if not fitting and role in (Role.ODOMETRY, Role.FIX):
                fitting = topics
            if fitting:
                self._roles[max(fitting, key=self._nearness_to_camera)] = role
        self.message_types = {
            self._roles[c.topic]: c.msgtype for c in connections if c.topic in self._roles
        }

    def _nearness_to_camera(self, topic: str) -> tuple[int, int]:
        """Of several robots' topics, the camera's own shares most of its namespace."""
        return len(posixpath.commonpath([f"/{topic}", f"/{self.image_topic}"])), -len(topic)

    def _choose_camera(self, connections: list[Connection], wanted: str) -> str:
        topics = sorted({c.topic for c in connections if c.msgtype in IMAGE_TYPES})
        if wanted:
            names = wanted.lstrip("/"), f"{wanted.lstrip('/')}/compressed"
            cameras = [topic for topic in topics if topic.lstrip("/") in names][:1]
        else:
            cameras = [
                topic
                for topic in topics
                if "depth" not in topic.lower()
                and "/crack/" not in topic
                and (not topic.endswith("/compressed") or topic.rpartition("/")[0] not in topics)
            ]
        if len(cameras) == 1:
            return cameras[0]
        if cameras:
            raise CrackSegError(
                f"{self._path} has several cameras. Which one? Give its image topic "
                f"(--image-topic, or the player's bag_topic): {', '.join(cameras)}"
            )
        raise CrackSegError(
            f"{self._path} has no {wanted or 'camera'} images; "
            f"its image topics are: {', '.join(topics) or 'none'}"
        )

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self._path], default_typestore=typestore()) as reader:
                yield reader
        except Exception as error:  # A damaged bag fails in any of the storage libraries.
            raise CrackSegError(f"{self._path} is not a readable bag: {error}") from None

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        counts: Counter[Role] = Counter()
        with self._reader() as reader:
            wanted = [c for c in reader.connections if c.topic in self._roles]
            for connection, time_ns, content in reader.messages(wanted):
                role = self._roles[connection.topic]
                number, counts[role] = counts[role], counts[role] + 1
                name = f"{self._path.stem}_{number:06d}"
                origin = f"{self._path}{connection.topic}#{number}"
                try:
                    message = typestore().deserialize_cdr(content, connection.msgtype)
                except Exception:
                    if role is Role.IMAGE:
                        yield Item(role, time_ns, frame=Frame(name, origin, time_ns, _corrupt))
                    else:
                        logger.warning("skipped a corrupt message: %s", origin)
                    continue
                if role is Role.IMAGE:
                    yield frame_item(message, time_ns, name, origin)
                else:
                    yield Item(role, time_ns, message)


def _corrupt() -> Any:
    raise BadFrameError("the message is corrupt")


def write_bag(recording: Recording, path: Path, *, mcap: bool = True) -> None:
    """Write a recording whose items all have messages as a new bag."""
    storage = StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
    try:
        with Writer(path, version=8, storage_plugin=storage) as writer:
            connections = {
                role: _connect(writer, role, kind) for role, kind in recording.message_types.items()
            }
            for item in recording.items():
                writer.write(connections[item.role], item.time_ns, serialised(item.message))
    except WriterError as error:
        raise CrackSegError(str(error)) from None


def _connect(writer: Writer, role: Role, kind: str) -> Connection:
    latched, unset = role is Role.TF_STATIC, QosTime(0, 0)
    qos = Qos(
        history=QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=unset,
        lifespan=unset,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )
    topic = "/" + role.topic(kind).lstrip("/")
    return writer.add_connection(topic, kind, typestore=typestore(), offered_qos_profiles=[qos])
