"""From the world frame to latitude and longitude, by fitting the route to its GNSS fixes."""

import math
from typing import Any

import numpy as np

from crack_seg_ros.support.geometry import Array, Points, norms

EQUATOR_RADIUS_M = 6_378_137.0  # WGS 84.
ECCENTRICITY_SQUARED = 6.694_379_990_14e-3
FIT_RADIUS_M = 25.0  # Odometry is near rigid over this; GNSS noise is small beside it.
MIN_BASELINE_M = 1.5


def lon_lat_of(fix: Any) -> tuple[float, float] | None:
    """Return a `NavSatFix`'s position, or None if it has none."""
    valid = fix.status.status >= 0 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
    return (fix.longitude, fix.latitude) if valid else None


def metres_per_degree(latitude_deg: float) -> Array:
    """Return the length of a degree of longitude and of latitude."""
    latitude = math.radians(latitude_deg)
    squash = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    radii = math.cos(latitude) / squash**0.5, (1 - ECCENTRICITY_SQUARED) / squash**1.5
    return np.array([math.radians(radius * EQUATOR_RADIUS_M) for radius in radii])


def _wrapped(lon_lat: Points) -> Points:
    return np.asarray((lon_lat + 180) % 360 - 180)


def to_lon_lat(points_m: Points, fixes: Array) -> tuple[Points, bool] | None:
    """Return the points' longitude and latitude, and whether north is known.

    `fixes` has rows of x, y, longitude and latitude. Until the robot has moved, north is unknown
    and every point gets the fix itself. None means that no fix is near.
    """
    distances_m = norms(fixes[:, :2] - points_m[0])
    near = fixes[distances_m < FIT_RADIUS_M]
    if not len(near):
        return None
    origin = near[0, 2:]
    scale = metres_per_degree(origin[1])
    # As complex numbers, a rotation is one multiplication.
    route, east_north = near[:, :2] @ (1, 1j), (_wrapped(near[:, 2:] - origin) * scale) @ (1, 1j)
    turn = np.vdot(route - route.mean(), east_north - east_north.mean())
    north_known = bool(2 * abs(route - route.mean()).max() >= MIN_BASELINE_M and abs(turn) > 0)
    rotation = turn / abs(turn) if north_known else 0
    placed = east_north.mean() + rotation * (points_m @ (1, 1j) - route.mean())
    return _wrapped(origin + np.column_stack([placed.real, placed.imag]) / scale), north_known
