"""Whether two streams of messages are stamped by the same clock."""

import statistics
from collections import deque

MAX_LATENCY_NS = 10**9
"""A camera's messages can be this much later than others without any clock being wrong."""
SAMPLES = 15


class ClockGap:
    """Compares each frame's stamp with that of the message that arrived just before it."""

    def __init__(self) -> None:
        self._gaps_ns: deque[int] = deque(maxlen=SAMPLES)
        self._newest_ns: int | None = None

    def compare(self, frame_ns: int, newest_ns: int | None) -> None:
        if newest_ns is not None and newest_ns != self._newest_ns:
            self._gaps_ns.append(newest_ns - frame_ns)
        self._newest_ns = newest_ns

    @property
    def gap_ns(self) -> int:
        """What to add to a frame's stamp to get the other stream's at the frame's arrival."""
        return statistics.median_high(list(self._gaps_ns) or [0])

    @property
    def offset_ns(self) -> int:
        """The gap, if it is too large to be latency."""
        return gap_ns if abs(gap_ns := self.gap_ns) > MAX_LATENCY_NS else 0
