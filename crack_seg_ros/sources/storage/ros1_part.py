"""ROS 1 bags, whose messages are converted as `rosbags-convert` would."""

import bz2
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Header, RecordType, normalize, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from crack_seg_ros.sources.storage.part import Part, Stored, typestore

RENAMED_TYPES = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}
UNPACK = {"bz2": bz2.decompress, "lz4": lz4.frame.decompress}


class Ros1Part(Part):
    def _list_topics(self) -> None:
        try:
            with Reader(self.path) as reader:
                for each in reader.connections:
                    self._note(each.topic, each.msgtype)
                    self.counts[each.topic] += each.msgcount
        except ReaderError:  # The recorder writes the index last.
            self.is_damaged = True
            with suppress(Exception):
                self.counts.update(topic for topic, _, _ in self._in_file_order(self.types))

    def _note(self, topic: str, message_type: str) -> None:
        self.types[topic] = RENAMED_TYPES.get(message_type, message_type)

    def _by_index(self, topics: Collection[str]) -> Iterator[Stored]:
        with Reader(self.path) as reader:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, time_ns, content in reader.messages(wanted):
                yield connection.topic, time_ns, content

    def _in_file_order(self, topics: Collection[str]) -> Iterator[Stored]:
        names: dict[int, str] = {}
        with self.path.open("rb") as file:
            file.readline()  # The format's version.
            for kind, header, content in _records(file, self.path.stat().st_size):
                if kind == RecordType.CONNECTION:
                    topic = names[header.get_uint32("conn")] = normalize(header.get_string("topic"))
                    about = Header.read(io.BytesIO(len(content).to_bytes(4, "little") + content))
                    self._note(topic, normalize_msgtype(about.get_string("type")))
                elif kind == RecordType.MSGDATA and names[header.get_uint32("conn")] in topics:
                    yield names[header.get_uint32("conn")], header.get_time("time"), content

    def deserialised(self, content: bytes, message_type: str) -> Any:
        converted = typestore().ros1_to_cdr(content, message_type)
        return typestore().deserialize_cdr(converted, message_type)


def _records(file: BinaryIO, size: int) -> Iterator[tuple[int, Header, bytes]]:
    while file.tell() < size:
        header, length = Header.read(file), read_uint32(file)
        if (kind := header.get_uint8("op")) != RecordType.CHUNK:
            yield kind, header, read_bytes(file, length)
        elif unpack := UNPACK.get(header.get_string("compression")):
            plain = unpack(read_bytes(file, length))
            yield from _records(io.BytesIO(plain), len(plain))
        # The records of a plain chunk simply follow, even if its length was never filled in.
