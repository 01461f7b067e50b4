"""Image topics that carry H.264 or a similar stream, in which a frame needs those before it."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import av

from crack_seg_ros.sources.feed import Item
from crack_seg_ros.sources.video import upright
from crack_seg_ros.support.errors import CrackSegError

logger = logging.getLogger(__name__)


def decoded(items: Iterable[Item], codecs: Mapping[str, str]) -> Iterator[Item]:
    """Give the items of the topics in `codecs` a frame that can be read, and pass on the rest."""
    streams = {topic: _Stream(codec) for topic, codec in codecs.items()}
    for item in items:
        if item.topic in streams and item.message is not None:
            yield from streams[item.topic].take(item)
        else:
            yield item
    for topic, stream in streams.items():
        yield from stream.finish(topic)


class _Stream:
    def __init__(self, codec: str) -> None:
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
        self._waiting: dict[int, Item] = {}
        self._count = 0

    def take(self, item: Item) -> Iterator[Item]:
        packet = av.Packet(bytes(item.message.data))
        packet.pts, self._count = self._count, self._count + 1
        self._waiting[packet.pts] = replace(item, message=None)
        if packet.size:  # An empty one would end the stream.
            yield from self._decode(packet)

    def finish(self, topic: str) -> Iterator[Item]:
        yield from self._decode(None)
        if lost := len(self._waiting):
            problem = f"{lost} of {self._count} messages of {topic} gave no picture"
            if lost == self._count:
                raise CrackSegError(f"{problem}: its {self._decoder.name} has no whole key frame")
            logger.warning("%s: they are damaged, or come before the first key frame", problem)

    def _decode(self, packet: "av.Packet[Any] | None") -> Iterator[Item]:
        with suppress(av.FFmpegError):
            for picture in self._decoder.decode(packet):
                item = self._waiting.pop(-1 if picture.pts is None else picture.pts, None)
                if item and item.frame:
                    yield replace(item, frame=replace(item.frame, open=partial(upright, picture)))
