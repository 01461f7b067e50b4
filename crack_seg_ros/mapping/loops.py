"""Notices that a drive is coming back to its own ground after a long way round."""

import numpy as np

from crack_seg_ros.mapping.placer import Placement
from crack_seg_ros.support.geometry import Array, moved, norms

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
        """The middle of a view now and then: x, y and the travel until there, in metres."""
        self._held_m = np.empty(0)
        """The travel until the old ground that a view last found."""

    def is_closing(self, placement: Placement) -> bool:
        """Take each view of one camera."""
        view, trail = placement.view, self._trail
        point_m = moved(placement.map_from_ground, view.centre_m)
        step_m = norms(point_m - trail[-1, :2]) if len(trail) else np.inf
        if step_m < view.size_m / 2:
            return False
        travel_m = trail[-1, 2] + step_m if len(trail) else 0.0
        self._trail = np.vstack([trail, [*point_m, travel_m]])
        known_m = np.append(self._held_m, travel_m)
        since_m = abs(trail[:, 2:] - known_m).min(axis=1)
        reach_m = view.size_m + 2 * norms(view.outline_m - view.centre_m).max()
        distances_m = norms(trail[:, :2] - point_m)
        if placement.placed_by == "map":
            self._held_m = trail[distances_m < reach_m, 2]
        is_near = distances_m < reach_m + drift_m(since_m)
        return bool((is_near & (since_m > LOOP_VIEWS * view.size_m + reach_m)).any())
