"""Notices that a drive is coming back to its own ground after a long way round."""

from collections.abc import Sequence

import numpy as np

from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.ground_map import Station
from crack_seg_ros.support.geometry import Array, norms

LOOP_VIEWS = 20
"""Over less travel than this, drift is small enough for a view to find the old ground itself."""
MAX_DRIFT = 0.04  # Of the distance travelled.
MAX_DRIFT_M = 30.0


def drift_m(travel_m: Array | float) -> Array:
    """Return how far off a place may be after some travel."""
    return np.asarray(np.minimum(MAX_DRIFT * travel_m, MAX_DRIFT_M))


class LoopWatch:
    """Painting on would put that ground on the map twice, or over other ground."""

    def __init__(self) -> None:
        self._trail = np.empty((0, 3))
        """A station now and then: x, y and the travel until there, in metres."""
        self._held_m = np.empty(0)
        """The travel until the old ground that a view last found."""
        self._taken = 0

    def is_closing(self, route: Sequence[Station], view: View) -> bool:
        """Take the stations that are new, and the view of the camera that painted last."""
        fresh, self._taken = route[self._taken :], len(route)
        reach_m = view.size_m + 2 * float(norms(view.outline_m).max())
        return any(self._closes(station, reach_m) for station in fresh)

    def _closes(self, station: Station, reach_m: float) -> bool:
        trail, point_m = self._trail, np.array(station[1:3])
        step_m = norms(point_m - trail[-1, :2]) if len(trail) else np.inf
        if step_m < station.view_m / 2:
            return False
        travel_m = trail[-1, 2] + step_m if len(trail) else 0.0
        self._trail = np.vstack([trail, [*point_m, travel_m]])
        distances_m = norms(trail[:, :2] - point_m)
        near = distances_m < reach_m + drift_m(travel_m - trail[:, 2])
        distances_m, then_m = distances_m[near], trail[near, 2]
        since_m = abs(then_m[:, None] - np.append(self._held_m, travel_m)).min(axis=1)
        if station.placed_by == "map":
            self._held_m = then_m[distances_m < reach_m]
        is_near = distances_m < reach_m + drift_m(since_m)
        return bool((is_near & (since_m > LOOP_VIEWS * station.view_m + reach_m)).any())
