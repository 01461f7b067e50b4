"""Whether distances on the map agree with GNSS. Without poses, they rest on the camera's height."""

from collections.abc import Sequence

import numpy as np

from crack_seg_ros.ground.earth import Fix, metres_per_degree
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.support.geometry import norms

MAX_PAIR_FIXES = 50  # Over more, a drifting heading would bend the route.
MIN_FIXES = 5
TOLERANCE = 0.1
SURE_SIGMAS = 3


def scale_problems(fixes: Sequence[Fix], height_m: float) -> list[Problem]:
    if len(fixes) < MIN_FIXES:
        return []
    places, lag = np.array([fix[1:5] for fix in fixes]), min(len(fixes) // 2, MAX_PAIR_FIXES)
    steps = places[lag:] - places[:-lag]
    map_m, earth_m = norms(steps[:, :2]), norms(steps[:, 2:] * metres_per_degree(places[0, 3]))
    ratio = float(np.median(earth_m) / np.median(map_m).clip(1e-6))
    scatter = np.median(abs(earth_m - ratio * map_m)) / np.median(map_m).clip(1e-6)
    if abs(ratio - 1) <= max(TOLERANCE, SURE_SIGMAS * scatter) or not height_m:
        return []
    text = (
        f"the track is {ratio:.2f} times as long as the motion in the picture, so the camera's "
        f"height is probably wrong: about {ratio * height_m:.2f} m, not {height_m:g} m. Every "
        "length and width is off likewise. A wrong pitch or field of view has the same effect"
    )
    return [Problem("scale", text, "fault")]
