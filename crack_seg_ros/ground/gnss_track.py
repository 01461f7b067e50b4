"""GNSS fixes, each paired with where odometry had the robot at that moment."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from crack_seg_ros.ground.earth import lon_lat_of, to_lon_lat
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.support.geometry import Matrix, norms

SPACING_M = 0.5
MAX_AGE_NS = 2 * 10**9
RECENT_FIXES = 200


class GnssTrack:
    """One thread may call `receive` while another does the rest."""

    def __init__(self) -> None:
        self.fixes: list[tuple[float, ...]] = []
        """Rows of x, y, longitude and latitude."""
        self._waiting: deque[tuple[int, tuple[float, float]]] = deque(maxlen=RECENT_FIXES)
        self._latest_ns = 0
        self.current_lon_lat: tuple[float, float] | None = None

    def receive(self, fix: Any) -> None:
        """Take a `NavSatFix`. It waits for `catch_up`, by when its pose has arrived."""
        if lon_lat := lon_lat_of(fix):
            self._waiting.append((stamp_ns(fix), lon_lat))

    def catch_up(self, until_ns: int, base_pose: Callable[[int], Matrix | None]) -> None:
        """Place the fixes up to a frame's stamp."""
        while self._waiting and not until_ns < self._waiting[0][0] < until_ns + MAX_AGE_NS:
            self._latest_ns, self.current_lon_lat = self._waiting.popleft()
            pose = base_pose(self._latest_ns)
            if pose is not None and self._has_moved_to(pose):
                self.fixes.append((*pose[:2, 3].tolist(), *self.current_lon_lat))
        if abs(until_ns - self._latest_ns) > MAX_AGE_NS:
            self.current_lon_lat = None

    def _has_moved_to(self, pose: Matrix) -> bool:
        return not self.fixes or bool(norms(pose[:2, 3] - self.fixes[-1][:2]) >= SPACING_M)

    def lon_lat_at(self, x_m: float, y_m: float) -> tuple[float, float] | None:
        """Return a nearby point's longitude and latitude, by the recent fixes."""
        recent = np.array(self.fixes[-RECENT_FIXES:]).reshape(-1, 4)
        placed = to_lon_lat(np.array([[x_m, y_m]]), recent)
        return None if placed is None else (float(placed[0][0, 0]), float(placed[0][0, 1]))
