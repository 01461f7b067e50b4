"""From the map to latitude and longitude, by fitting the route to the GNSS fixes near a place."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crack_seg_ros.support.geometry import Array, Points, norms
from crack_seg_ros.support.nearby import Nearest

EQUATOR_RADIUS_M = 6_378_137.0  # WGS 84.
ECCENTRICITY_SQUARED = 6.694_379_990_14e-3
NEAR_FIXES = 200
REACH_M = 100.0
DRIFT_SHARE = 0.02
"""A fix's word counts less with distance, as if the route bent by this share of it."""
PATCH_M = 2.0  # One fit serves a square of this side.
OUTLIER_SIGMAS = 4.0
MIN_BASELINE_M = 1.5
MAX_HEADING_ERROR_RAD = 1.0


class Fix(NamedTuple):
    """A GNSS position, and where on the map the antenna was then."""

    time_ns: int
    x_m: float
    y_m: float
    longitude: float
    latitude: float
    sigma_m: float


class Placed(NamedTuple):
    """One row a point; NaN where no fix is near."""

    lon_lat: Points
    uncertainty_m: Array
    """One standard deviation."""
    north_known: Array
    """Where it is false, the point was given the fixes' own position."""


def metres_per_degree(latitude_deg: float) -> Array:
    """Return the length of a degree of longitude and of latitude."""
    latitude = math.radians(latitude_deg)
    squash = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    radii = math.cos(latitude) / squash**0.5, (1 - ECCENTRICITY_SQUARED) / squash**1.5
    return np.array([math.radians(radius * EQUATOR_RADIUS_M) for radius in radii])


def _wrapped(lon_lat: Points) -> Points:
    return np.asarray((lon_lat + 180) % 360 - 180)


class Earth:
    """Places points of the map, each by the fixes around it."""

    def __init__(self, fixes: Sequence[Fix]) -> None:
        self._fixes = np.array([fix[1:] for fix in fixes], float).reshape(-1, 5)
        self._nearest = Nearest(self._fixes[:, :2])
        self._fits: dict[complex, _Fit | None] = {}

    def place(self, points_m: Points) -> Placed:
        count = len(points_m)
        placed = Placed(np.full((count, 2), np.nan), np.full(count, np.nan), np.zeros(count, bool))
        patches = np.round(points_m / PATCH_M) @ (1, 1j)
        order = np.argsort(patches)
        distinct, starts = np.unique(patches[order], return_index=True)
        for patch, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
            if patch not in self._fits:
                self._fits[patch] = self._fit_at(PATCH_M * np.array([patch.real, patch.imag]))
            if fit := self._fits[patch]:
                placed.lon_lat[rows], placed.uncertainty_m[rows] = fit.place(points_m[rows])
                placed.north_known[rows] = bool(fit.rotation)
        return placed

    def _fit_at(self, point_m: Points) -> "_Fit | None":
        distances_m, rows = self._nearest.several(point_m[None], NEAR_FIXES)
        near = self._fixes[rows[distances_m < REACH_M]]
        return _Fit(near, point_m) if len(near) else None


class _Fit:
    """A weighted rigid fit without its outliers. As complex numbers, a rotation is a product."""

    def __init__(self, fixes: Array, point_m: Points) -> None:
        stated_m = fixes[:, 4]
        sigmas_m = np.hypot(stated_m, DRIFT_SHARE * norms(fixes[:, :2] - point_m))
        middle = np.argsort(fixes[:, 3])[len(fixes) // 2]  # An outlier is not the median.
        self._origin = fixes[middle, 2:4]
        self._scale = metres_per_degree(self._origin[1])
        route = fixes[:, :2] @ (1, 1j)
        east_north = (_wrapped(fixes[:, 2:4] - self._origin) * self._scale) @ (1, 1j)
        # Distances from one fix do not depend on north, and so show gross errors before any fit.
        misses_m = abs(abs(east_north) - abs(route - route[middle]))
        for _ in range(4):
            scatter = max(1.0, float(np.median(misses_m / sigmas_m)))
            kept = misses_m <= OUTLIER_SIGMAS * scatter * sigmas_m
            weights = kept / sigmas_m**2
            self._from, self._to = (np.average(z, weights=weights) for z in (route, east_north))
            arms = route - self._from
            turn = np.vdot(weights * arms, east_north - self._to)
            self.rotation = turn / abs(turn) if turn else 0
            misses_m = abs(self._to + self.rotation * arms - east_north)
        # A receiver's errors last for minutes, so averaging its fixes does not shrink them.
        self._sigma_m = math.sqrt(np.average(np.maximum(stated_m, misses_m) ** 2, weights=weights))
        heading_rad = scatter / math.sqrt(weights @ abs(arms) ** 2 + 1e-9)
        self._heading_rad = min(heading_rad, MAX_HEADING_ERROR_RAD)
        if 2 * abs(arms[kept]).max() < MIN_BASELINE_M:
            self.rotation, self._heading_rad = 0, MAX_HEADING_ERROR_RAD

    def place(self, points_m: Points) -> tuple[Points, Array]:
        arms = points_m @ (1, 1j) - self._from
        east_north = self._to + self.rotation * arms
        lon_lat = self._origin + np.column_stack([east_north.real, east_north.imag]) / self._scale
        slip = math.hypot(self._heading_rad, DRIFT_SHARE)
        return _wrapped(lon_lat), np.hypot(self._sigma_m, slip * abs(arms))
