"""ROS 1 bags, whose messages are converted as `rosbags-convert` would."""

from collections.abc import Collection, Iterator
from typing import Any

from rosbags.rosbag1 import Reader

from crack_seg_ros.sources.storage.part import Part, Stored, typestore

RENAMED_TYPES = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


class Ros1Part(Part):
    def _list_topics(self) -> None:
        self.has_index = False  # None that could fail and leave another way.
        with Reader(self.path) as reader:
            for each in reader.connections:
                self.types[each.topic] = RENAMED_TYPES.get(each.msgtype, each.msgtype)
                self.counts[each.topic] += each.msgcount

    def _by_index(self, topics: Collection[str]) -> Iterator[Stored]:
        with Reader(self.path) as reader:
            if wanted := [each for each in reader.connections if each.topic in topics]:
                for connection, time_ns, content in reader.messages(wanted):
                    yield connection.topic, time_ns, content

    _in_file_order = _by_index

    def deserialised(self, content: bytes, message_type: str) -> Any:
        converted = typestore().ros1_to_cdr(content, message_type)
        return typestore().deserialize_cdr(converted, message_type)
