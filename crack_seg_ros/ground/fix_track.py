"""Pairs GNSS readings with the mapped route, and finds the topic that travels with the robot."""

import bisect
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from crack_seg_ros.ground.earth import NEAR_FIXES, Earth, Fix, metres_per_degree
from crack_seg_ros.ground.gnss import Reading
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.transforms import CLOCK_STEP_NS
from crack_seg_ros.support.geometry import Planar, moved, norms

SPACING_M = 0.25
MIN_TRAVEL_M = 3.0
RECENT_POSES = 64
CLOSE_NS = 50_000_000


@dataclass
class _Topic:
    fixes: list[Fix] = field(default_factory=list)
    on_robot: bool = False
    stands: bool = False
    """Whether it stays in one place while the robot travels, as a base station does."""
    is_settled: bool = False
    last_lon_lat: tuple[float, float] | None = None

    def add(self, fix: Fix) -> None:
        lon_lat = fix.longitude, fix.latitude
        is_frozen, self.last_lon_lat = lon_lat == self.last_lon_lat, lon_lat
        if not self.fixes or (not is_frozen and _apart_m(fix, self.fixes[-1])[0] >= SPACING_M):
            self.fixes.append(fix)
        route_m, earth_m = _apart_m(fix, self.fixes[0])
        if route_m > MIN_TRAVEL_M and not self.is_settled:
            self.stands = earth_m < route_m / 4 and (is_frozen or route_m > 4 * fix.sigma_m)
            self.is_settled = not self.stands and route_m > 10 * max(MIN_TRAVEL_M, fix.sigma_m)


def _apart_m(first: Fix, second: Fix) -> tuple[float, float]:
    """Return the distance on the map, and that on the Earth."""
    step = np.subtract(first[1:5], second[1:5])
    return float(norms(step[:2])), float(norms(step[2:] * metres_per_degree(first.latitude)))


class FixTrack:
    def __init__(self, earlier: Iterable[Fix] = (), earlier_topic: str = "") -> None:
        self._topics: dict[str, _Topic] = defaultdict(_Topic)
        for fix in earlier:
            self._topics[earlier_topic].add(fix)
        self._waiting: deque[Reading] = deque(maxlen=1000)
        self._poses: deque[tuple[int, Planar]] = deque(maxlen=RECENT_POSES)

    def receive(self, readings: Iterable[Reading]) -> None:
        self._waiting.extend(readings)

    def advance(self, stamp_ns: int, map_from_base: Planar) -> None:
        """Take the robot's next pose, and place the readings that came before it."""
        if self._poses and stamp_ns <= self._poses[-1][0]:
            if stamp_ns > self._poses[-1][0] - CLOCK_STEP_NS:
                return  # A late stamp, or another camera's view of the same moment.
            self._poses.clear()
        self._poses.append((stamp_ns, map_from_base))
        stamps_ns = [at_ns for at_ns, _ in self._poses]
        while self._waiting:
            reading = self._waiting.popleft()
            if not stamps_ns[0] - CLOSE_NS <= reading.stamp_ns <= stamp_ns:
                continue
            later = bisect.bisect_left(stamps_ns, reading.stamp_ns)
            (start_ns, start), (end_ns, end) = self._poses[max(0, later - 1)], self._poses[later]
            share = (reading.stamp_ns - start_ns) / (end_ns - start_ns) if later else 0
            antenna_m = np.array(reading.antenna_m or (0, 0))
            x_m, y_m = moved(start + share * (end - start), antenna_m).tolist()
            topic = self._topics[reading.topic]
            topic.on_robot = reading.antenna_m is not None
            topic.add(Fix(reading.stamp_ns, x_m, y_m, *reading[2:5]))

    @property
    def topic(self) -> str | None:
        """The one whose fixes count."""

        def rank(name: str) -> tuple[bool, bool, float]:
            topic = self._topics[name]
            return len(topic.fixes) > 1, topic.on_robot, -topic.fixes[0].sigma_m

        moving = sorted(name for name, topic in self._topics.items() if not topic.stands)
        return max(moving, key=rank, default=None)

    @property
    def fixes(self) -> list[Fix]:
        return [] if self.topic is None else self._topics[self.topic].fixes

    @property
    def problems(self) -> list[Problem]:
        if self.fixes or not self._topics:
            return []
        text = f"the fixes on {', '.join(self._topics)} stand still while the robot moves: "
        return [Problem("fixes_stand", text + "a base station's, or frozen? They are not used")]

    def recent(self) -> Earth:
        """Return the means to place what is near the robot."""
        return Earth(self.fixes[-NEAR_FIXES:])
