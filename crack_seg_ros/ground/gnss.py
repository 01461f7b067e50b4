"""GNSS messages, checked, weighted and put on the camera's clock."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from crack_seg_ros.ground.poses import is_named
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.pictures.encodings import stamp_ns

SIGMA_M_BY_STATUS = {0: 3.0, 1: 1.5, 2: 0.5}  # Plain, SBAS and GBAS, where no covariance is given.
MIN_SIGMA_M = 0.01
MAX_AGE_NS = 2 * 10**9
MAX_WAITING = 2000


class Reading(NamedTuple):
    """One usable fix."""

    topic: str
    stamp_ns: int
    """On the camera's clock."""
    longitude: float
    latitude: float
    sigma_m: float
    antenna_m: tuple[float, float] | None = None
    """Where its frame is on the robot, if TF knows."""


class Gnss:
    """One thread may call `receive` while another does the rest."""

    def __init__(self, fix_topic: str = "") -> None:
        self._wanted = fix_topic
        self._waiting: deque[tuple[Any, str, int]] = deque(maxlen=MAX_WAITING)
        self._camera_minus_arrival_ns = 0
        self._latest: dict[str, Reading] = {}
        self._topics: set[str] = set()
        self._restamped = ""
        self.lon_lat: tuple[float, float] | None = None
        """The robot's, as of the last `take`."""

    def receive(self, fix: Any, topic: str, arrival_ns: int) -> None:
        """Take a `NavSatFix`."""
        self._topics |= {topic}
        on_earth = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
        usable = fix.status.status >= 0 and on_earth and (fix.latitude or fix.longitude)
        if usable and is_named(topic, self._wanted or topic):
            self._waiting.append((fix, topic, arrival_ns))

    def set_clock(self, frame_stamp_ns: int, arrival_ns: int) -> None:
        self._camera_minus_arrival_ns = frame_stamp_ns - arrival_ns

    @property
    def problems(self) -> list[Problem]:
        if (
            self._wanted
            and self._topics
            and not any(is_named(t, self._wanted) for t in self._topics)
        ):
            text = (
                f"no fixes on {self._wanted}; there are some on {', '.join(sorted(self._topics))}"
            )
            return [Problem("fix_topic", text)]
        return [Problem("fix_clock", self._restamped, "note")] if self._restamped else []

    def take(
        self, frame_stamp_ns: int, antenna_m: Callable[[str], tuple[float, float] | None]
    ) -> tuple[Reading, ...]:
        """Return the readings up to a frame, each once."""
        readings = []
        while self._waiting:
            fix, topic, arrival_ns = self._waiting[0]
            at_ns, arrived_ns = stamp_ns(fix), arrival_ns + self._camera_minus_arrival_ns
            if abs(at_ns - arrived_ns) > MAX_AGE_NS:
                how = f"{(at_ns - arrived_ns) / 1e9:+.0f} s off the camera's" if at_ns else "zero"
                self._restamped = f"the stamps on {topic} are {how}; arrival times serve instead"
                at_ns = arrived_ns
            if frame_stamp_ns < at_ns < frame_stamp_ns + 5 * MAX_AGE_NS:
                break
            self._waiting.popleft()
            place = fix.longitude, fix.latitude, _sigma_m(fix)
            readings.append(
                Reading(topic, at_ns, *place, antenna_m(fix.header.frame_id.lstrip("/")))
            )
            self._latest[topic] = readings[-1]
        fresh = [r for r in self._latest.values() if abs(r.stamp_ns - frame_stamp_ns) < MAX_AGE_NS]
        best = max(fresh, key=lambda r: (r.antenna_m is not None, -len(r.topic)), default=None)
        self.lon_lat = (best.longitude, best.latitude) if best else None
        return tuple(readings)


def _sigma_m(fix: Any) -> float:
    variance_m2 = float(fix.position_covariance[0] + fix.position_covariance[4]) / 2
    if fix.position_covariance_type and 0 < variance_m2 < math.inf:
        return max(math.sqrt(variance_m2), MIN_SIGMA_M)
    return SIGMA_M_BY_STATUS.get(fix.status.status, SIGMA_M_BY_STATUS[0])
