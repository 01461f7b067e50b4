"""Whether two streams of messages are stamped by the same clock."""

import statistics
from collections import deque

MAX_LATENCY_NS = 10**9
"""A camera's messages can be this much later than others without any clock being wrong."""
SAMPLES = 15
MIN_LEAD_NS = 50_000_000


class ClockGap:
    """Compares each frame's stamp with that of the message that arrived just before it."""

    def __init__(self) -> None:
        self._gaps_ns: deque[int] = deque(maxlen=SAMPLES)
        self._newest_ns: int | None = None
        self._leads_ns: deque[int] = deque(maxlen=SAMPLES)

    def compare(self, frame_ns: int, arrival_ns: int, newest_ns: int | None) -> None:
        if newest_ns is not None and newest_ns != self._newest_ns:
            self._gaps_ns.append(newest_ns - frame_ns)
            self._leads_ns.append(frame_ns - arrival_ns)
        self._newest_ns = newest_ns

    @property
    def gap_ns(self) -> int:
        """What to add to a frame's stamp to get the other stream's at the frame's arrival."""
        return statistics.median_high(list(self._gaps_ns) or [0])

    @property
    def offset_ns(self) -> int:
        """The gap, if it cannot be latency: it is too large, or frames come before their stamps."""
        gap_ns, lead_ns = self.gap_ns, statistics.median_low(list(self._leads_ns) or [0])
        is_from_future = lead_ns > MIN_LEAD_NS and abs(gap_ns + lead_ns) < lead_ns / 2
        return gap_ns if is_from_future or abs(gap_ns) > MAX_LATENCY_NS else 0
