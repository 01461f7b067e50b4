"""Distance along the road. It follows the ground: a second pass gets the chainage of the first."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crack_seg_ros.mapping.ground_map import Station
from crack_seg_ros.support.geometry import Array, Points, norms
from crack_seg_ros.support.nearby import Nearest

SECTION_M = 10.0
MIN_LANE_M = 0.5


class Chainage:
    """The road's spine has a node wherever the route first comes a view's width from all others.

    A branch off its side starts with a new section.
    """

    def __init__(self, route: Sequence[Station]) -> None:
        points_m = np.array([(station.x_m, station.y_m) for station in route])
        lane_m = max(MIN_LANE_M, float(np.median([station.view_m for station in route])))
        runs = _runs(points_m, lane_m)
        self._nodes_m = np.vstack(runs)
        self._nearest = Nearest(self._nodes_m)
        self._run = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
        steps = np.vstack([np.gradient(run, axis=0) if len(run) > 1 else [[0, 0]] for run in runs])
        self._directions = steps / norms(steps).clip(1e-9)[:, None]
        self._along_m = np.concatenate(
            [np.cumsum([0, *norms(np.diff(run, axis=0))]) for run in runs]
        )
        run, along_m = self._within_run(points_m)
        self._lengths_m = np.full(len(runs), 1e-6)
        np.maximum.at(self._lengths_m, run, along_m)
        rounded_up_m = np.ceil(self._lengths_m / SECTION_M) * SECTION_M
        self._starts_m = np.cumsum(rounded_up_m) - rounded_up_m
        self.spines = [
            (run_m, start_m + self._along_m[self._run == index])
            for index, (run_m, start_m) in enumerate(zip(runs, self._starts_m, strict=True))
        ]
        """Each unbranched run of the spine: its points, and their chainage."""

    def _within_run(self, points_m: Points) -> tuple[Array, Array]:
        node = self._nearest.to(points_m)[1]
        past_m = ((points_m - self._nodes_m[node]) * self._directions[node]).sum(axis=1)
        return self._run[node], self._along_m[node] + past_m

    def of(self, points_m: Points) -> Array:
        """Return each point's chainage in metres."""
        run, along_m = self._within_run(points_m)
        return np.asarray(self._starts_m[run] + along_m.clip(0, self._lengths_m[run] - 1e-6))

    def sections_of(self, points_m: Points) -> Array:
        """Return each point's section, from 0."""
        return np.asarray(self.of(points_m) // SECTION_M, int)


def _runs(points_m: Points, lane_m: float) -> list[Points]:
    runs: list[list[complex]] = []
    squares: dict[complex, list[complex]] = defaultdict(list)
    around = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    nearest_before = None
    for point in (points_m @ (1, 1j)).tolist():
        square = complex(math.floor(point.real / lane_m), math.floor(point.imag / lane_m))
        near = (node for step in around for node in squares.get(square + step, ()))
        nearest = min(near, key=lambda node: abs(node - point), default=None)
        if nearest is None or abs(nearest - point) >= lane_m:
            if not runs or nearest_before != runs[-1][-1]:
                runs.append([])
            runs[-1].append(nearest := point)
            squares[square].append(point)
        nearest_before = nearest
    # A step aside, as in a turn or round an obstacle, is no road of its own.
    roads = [run for run in runs if len(run) > 2] or runs[:1]
    return [np.column_stack([np.real(run), np.imag(run)]) for run in roads]
