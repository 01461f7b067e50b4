"""Bags, read and written without ROS."""

import logging
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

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

from crack_seg_ros.pictures.encodings import is_depth, picture_of, stamp_ns, video_codec
from crack_seg_ros.sources import bag_topics
from crack_seg_ros.sources.bag_files import bags_in
from crack_seg_ros.sources.feed import USUAL_TYPES, Feed, Frame, Item, Role, bad_frame
from crack_seg_ros.sources.storage import open_part
from crack_seg_ros.sources.storage.part import Part, typestore
from crack_seg_ros.support.errors import CrackSegError

__all__ = ["Bag", "frame_item", "serialised", "typestore", "write_bag"]
logger = logging.getLogger(__name__)


def serialised(message: Any) -> bytes:
    """Return a message as it travels in DDS and lies in a bag."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def frame_item(message: Any, time_ns: int, name: str, origin: str, topic: str = "") -> Item:
    """Return the item for an `Image` or `CompressedImage`."""
    picture = partial(picture_of, message)
    frame = Frame(name, origin, stamp_ns(message), picture, message.header.frame_id)
    return Item(Role.IMAGE, time_ns, message, frame, topic)


class Bag:
    """Cameras of a bag, with their calibrations, the TF, and all odometry and fixes."""

    is_footage = True

    def __init__(
        self, path: Path, image_topics: Sequence[str] = (), files: Sequence[Path] = ()
    ) -> None:
        """Without `image_topics`, all cameras play. `files` are the parts, if already known."""
        self._path = path.absolute()
        self._parts: dict[Path, Part] = {}
        self._unreadable: list[str] = []
        for file in files or (next(iter(bags_in(path)), [path]) if path.is_dir() else [path]):
            try:
                self._parts[file] = open_part(file.absolute())
            except CrackSegError as error:
                self._unreadable.append(str(error) if file.exists() else f"{file} is missing")
        if not self._parts:
            raise CrackSegError("; ".join(self._unreadable))
        parts = self._parts.values()
        self._counts = sum((part.counts for part in parts), Counter[str]())
        self._types = {t: kind for p in parts for t, kind in p.types.items() if p.counts[t]}
        self._firsts = {topic: self._first(topic) for topic in bag_topics.of_images(self._types)}
        self.cameras = bag_topics.cameras(
            [topic for topic, first in self._firsts.items() if not (first and is_depth(first))]
        )
        """The image topics that show the world: neither depth, nor copies, nor our own output."""
        self.choose([self._image_topic(name) for name in image_topics] or self.cameras)

    def choose(self, cameras: Sequence[str]) -> None:
        """Play these image topics; `image_topic` is the first."""
        if not cameras:
            raise self._lacks("camera")
        self.image_topic = cameras[0]
        self.frame_count: int | None = sum(self._counts[camera] for camera in cameras)
        self.info_topics = bag_topics.camera_infos(self._types, cameras)
        """The `camera_info` topic of each chosen camera that has one."""
        self.roles = {
            **dict.fromkeys(cameras, Role.IMAGE),
            **dict.fromkeys(self.info_topics.values(), Role.CAMERA_INFO),
            **bag_topics.of_poses(self._types, self.image_topic),
        }
        """The topics that play. Of each role, the likeliest comes first."""
        self._codecs = {c: codec for c in cameras if (codec := video_codec(self._firsts[c]))}
        self.message_types = {role: USUAL_TYPES[role] for role in self.roles.values()}
        if self.image_topic not in self._codecs:
            self.message_types[Role.IMAGE] = self._types[self.image_topic]

    def _image_topic(self, name: str) -> str:
        for topic in self._firsts:
            if name.lstrip("/") in (
                topic.lstrip("/"),
                topic.lstrip("/").removesuffix("/compressed"),
            ):
                return topic
        raise self._lacks(name)

    def _lacks(self, camera: str) -> CrackSegError:
        topics = ", ".join(self._firsts) or "none"
        lack = f"{self._path} has no {camera} images; its image topics are: {topics}"
        return CrackSegError("; ".join([lack, *self._damage()]))

    def _damage(self) -> list[str]:
        cut = [file for file, part in self._parts.items() if part.is_damaged]
        return [f"{file} breaks off or is damaged" for file in cut] + self._unreadable

    def _first(self, topic: str) -> Any:
        with closing(self._messages([topic])) as messages:
            return next(messages, (None,))[-1]

    def _messages(self, topics: Collection[str]) -> Generator[tuple[str, int, Any], None, None]:
        """A corrupt message is None."""
        for part in self._parts.values():
            if held := {topic for topic in topics if part.counts[topic]}:
                for topic, time_ns, content in part.messages(held):
                    try:
                        message = part.deserialised(content, self._types[topic])
                    except Exception:
                        message = None
                    yield topic, time_ns, message

    def items(self, start_ns: int = 0, roles: Collection[Role] = tuple(Role)) -> Iterator[Item]:
        """Yield all that can be read of `roles`, and only then raise an error for the rest."""
        items = self._items([topic for topic, role in self.roles.items() if role in roles])
        if self._codecs:
            from crack_seg_ros.sources.video_topics import decoded  # FFmpeg is slow to load.

            items = decoded(items, self._codecs)
        yield from items
        if damage := self._damage():
            raise CrackSegError("; ".join([*damage, "the rest of the bag was read"]))

    def _items(self, topics: list[str]) -> Iterator[Item]:
        counts: Counter[str] = Counter()
        stem = self._path.name.removesuffix(".zstd").rsplit(".", 1)[0]
        for topic, time_ns, message in self._messages(topics):
            role, number = self.roles[topic], counts[topic]
            counts[topic] += 1
            if role is Role.IMAGE:
                name, origin = f"{stem}_{number:06d}", f"{self._path}{topic}#{number}"
                if message is None:
                    frame = Frame(name, origin, time_ns, bad_frame("the message is corrupt"))
                    yield Item(role, time_ns, None, frame, topic)
                else:
                    yield frame_item(message, time_ns, name, origin, topic)
            elif message is None:
                logger.warning("skipped a corrupt message: %s%s#%d", self._path, topic, number)
            else:
                yield Item(role, time_ns, message, None, topic)


def write_bag(feed: Feed, path: Path, *, mcap: bool = True) -> None:
    """Write a recording whose items all have messages as a new bag."""
    storage = StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
    try:
        with Writer(path, version=8, storage_plugin=storage) as writer:
            connections = {
                role: _connect(writer, role, kind) for role, kind in feed.message_types.items()
            }
            for item in feed.items():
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
