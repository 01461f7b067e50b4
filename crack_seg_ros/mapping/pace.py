"""Which frames the map needs, decided before they are decoded."""

import numpy as np

from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.registration import gap_m
from crack_seg_ros.support.geometry import Matrix, Planar, flattened

STEP_VIEWS = 0.4
AHEAD_STEP_VIEWS = 0.3  # A camera that looks ahead sees only its nearest ground well.
MAX_PAUSE_S = 0.4  # The poses may be lying, so the picture is asked this often.


class Pace:
    """`wants` may run some frames ahead of `learn`, and in another thread."""

    def __init__(self) -> None:
        self._known: tuple[View, float] | None = None
        self._last: tuple[int, Planar | None] = 0, None

    def learn(self, view: View | None, speed_m_s: float | None) -> None:
        """Take how fast the ground was last seen to move. Until then, every frame is needed."""
        self._known = None if view is None or speed_m_s is None else (view, speed_m_s)

    @property
    def top_share(self) -> float:
        """The map uses nothing above this share of a frame's height."""
        return known[0].top_share if (known := self._known) else 0.0

    def wants(self, stamp_ns: int, world_from_base: Matrix | None) -> bool:
        last_ns, last_pose = self._last
        pose = None if world_from_base is None else flattened(world_from_base)
        elapsed_s = (stamp_ns - last_ns) / 1e9
        if (known := self._known) and 0 < elapsed_s < MAX_PAUSE_S:
            view, speed_m_s = known
            if pose is None or last_pose is None:
                step_m = 1.2 * speed_m_s * elapsed_s  # A guess needs more overlap.
            else:
                told_m = gap_m(np.linalg.solve(last_pose, pose), np.eye(3), view)
                step_m = max(told_m, speed_m_s * elapsed_s)
            if step_m < (AHEAD_STEP_VIEWS if view.top_share else STEP_VIEWS) * view.size_m:
                return False
        self._last = stamp_ns, pose
        return True
