"""Joining the messages that carry one stamp."""

from collections import OrderedDict
from typing import Any

from crack_seg_ros.pictures.encodings import stamp_ns

MAX_STAMPS = 200
MAX_BYTES = 256 * 2**20


class StampMatcher:
    """Matches exactly. A stamp that two frames share is never matched, since it could be either."""

    def __init__(self, needed: tuple[str, ...]) -> None:
        self._needed = needed
        self._waiting: OrderedDict[int, dict[str, Any]] = OrderedDict()
        self._last_ns: dict[str, int] = {}
        self._bytes = 0
        self.ambiguous = 0

    def add(self, kind: str, message: Any) -> dict[str, Any] | None:
        """Take a message, and return its group by kind if that is now complete."""
        at_ns = stamp_ns(message)
        repeated, self._last_ns[kind] = self._last_ns.get(kind) == at_ns, at_ns
        if not at_ns or repeated:
            self.ambiguous += 1
            self._drop(at_ns)
            return None
        if kind in self._waiting.get(at_ns, ()):  # Left over from the last pass of a loop.
            self._drop(at_ns)
        group = self._waiting.setdefault(at_ns, {})
        group[kind] = message
        self._bytes += _size(message)
        if all(needed in group for needed in self._needed):
            self._drop(at_ns)
            return group
        while len(self._waiting) > MAX_STAMPS or (
            self._bytes > MAX_BYTES and len(self._waiting) > 3
        ):
            self._drop(next(iter(self._waiting)))
        return None

    def _drop(self, at_ns: int) -> None:
        self._bytes -= sum(map(_size, self._waiting.pop(at_ns, {}).values()))


def _size(message: Any) -> int:
    return len(getattr(message, "data", ()))
