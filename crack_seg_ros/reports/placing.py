"""One smooth placing of the map on the Earth, so that pictures and lines stay together."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from crack_seg_ros.ground.earth import PATCH_M, REACH_M, Earth, Fix
from crack_seg_ros.support.geometry import Array, Points
from crack_seg_ros.support.nearby import Nearest

ANCHOR_SPACING_M = 20.0
PROBE_M = 0.01
CORNERS = (0, 1, 1j, 1 + 1j)


class Placing:
    """Interpolates between the nodes of a grid that the fixes place.

    Its results are longitude and latitude or, unless `is_on_earth`, the map's own metres.
    """

    def __init__(self, earth: Earth, fixes: Sequence[Fix], step_m: float) -> None:
        self._earth, self._step_m = earth, step_m
        self._fixes_m = np.array([(fix.x_m, fix.y_m) for fix in fixes]).reshape(-1, 2)
        squares = np.floor(self._fixes_m / ANCHOR_SPACING_M) @ (1, 1j)
        anchors_m = self._fixes_m[np.unique(squares, return_index=True)[1]]
        placed = earth.place(anchors_m)
        self._anchors_m = anchors_m[placed.north_known]
        self._anchors = placed.lon_lat[placed.north_known]
        self.is_on_earth = bool(len(self._anchors))

    @cached_property
    def _nearest_anchor(self) -> Nearest:
        return Nearest(self._anchors_m)

    def is_reckoned(self, points_m: Points) -> Array:
        """Return whether each point is too far from all fixes to be placed by them."""
        return np.asarray(Nearest(self._fixes_m).to(points_m)[0] > REACH_M)

    def points(self, points_m: Points) -> Points:
        if not self.is_on_earth or not len(points_m):
            return points_m
        cells, shares = np.divmod(points_m / self._step_m, 1)
        distinct, rows = np.unique(cells @ (1, 1j), return_inverse=True)
        nodes = np.add.outer(CORNERS, distinct).ravel()
        placed = self._nodes(np.column_stack([nodes.real, nodes.imag]) * self._step_m)
        a, b, c, d = placed.reshape(4, -1, 2)
        u, v = shares[:, :1], shares[:, 1:]
        return np.asarray(
            a[rows] + u * (b - a)[rows] + v * ((c - a)[rows] + u * (a - b - c + d)[rows])
        )

    def shapes(self, shapes_m: Sequence[shapely.Geometry]) -> list[shapely.Geometry]:
        pliable = shapely.segmentize(shapes_m, self._step_m)
        return list(shapely.transform(pliable, self.points))

    def _nodes(self, nodes_m: Points) -> Points:
        """Where no fix is near, go on straight from the nearest place that has some."""
        lon_lat, _, known = self._earth.place(nodes_m)
        if not known.all():
            nearest = self._nearest_anchor.to(nodes_m[~known])[1]
            anchors_m, anchors = self._anchors_m[nearest], self._anchors[nearest]
            lon_lat[~known] = anchors
            for axis, arms_m in enumerate((nodes_m[~known] - anchors_m).T):
                lon_lat[~known] += arms_m[:, None] * self._slopes(anchors_m, axis)
        # Longitudes go on past 180 degrees, so that no line is drawn round the world.
        lon_lat[:, 0] -= 360 * np.round((lon_lat[:, 0] - self._anchors[0, 0]) / 360)
        return lon_lat

    def _slopes(self, anchors_m: Points, axis: int) -> Points:
        """Return degrees a metre along an axis of the map, within one fit's square."""
        middles_m = np.round(anchors_m / PATCH_M) * PATCH_M
        here, there = (self._earth.place(middles_m + m * np.eye(2)[axis]) for m in (0, PROBE_M))
        return np.asarray((there.lon_lat - here.lon_lat) / PROBE_M)
