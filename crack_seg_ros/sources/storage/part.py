"""What the kinds of bag file share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

import zstandard
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

Stored = tuple[str, int, bytes]
"""A message's topic, its time of arrival in nanoseconds, and its bytes."""


@cache
def typestore() -> Typestore:
    """Return the standard message types. Those used here are the same in every distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)


class Part(ABC):
    """One file of a bag. Its own type definitions are never parsed, so odd topics do no harm."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.is_damaged = False
        self.has_index = True
        self.unpacked: IO[bytes] | None = None
        """The temporary file at `path`, if there is one; it lasts as long as this part."""
        self._list_topics()

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        """Yield all that can be read: by the index while that holds, then by going through it."""
        last_ns, done = -1, set[str]()
        if self.has_index and not self.is_damaged:
            try:
                for stored in self._by_index(topics):
                    if stored[1] != last_ns:
                        last_ns, done = stored[1], set()
                    done.add(stored[0])
                    yield stored
                return
            except Exception:
                self.has_index = False
        try:
            for topic, time_ns, content in self._in_file_order(topics):
                if time_ns > last_ns or (time_ns == last_ns and topic not in done):
                    yield topic, time_ns, content
        except Exception:
            self.is_damaged = True

    def deserialised(self, content: bytes, message_type: str) -> Any:
        if content.startswith(ZSTD_MAGIC):  # `--compression-mode message`
            content = zstandard.ZstdDecompressor().decompressobj().decompress(content)
        return typestore().deserialize_cdr(content, message_type)

    @abstractmethod
    def _list_topics(self) -> None:
        """Fill `types` and `counts`."""

    @abstractmethod
    def _by_index(self, topics: Collection[str]) -> Iterator[Stored]: ...

    @abstractmethod
    def _in_file_order(self, topics: Collection[str]) -> Iterator[Stored]: ...
