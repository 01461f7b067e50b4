"""Tells a recording that starts again from a clock that was merely set back."""

from crack_seg_ros.cracks.motion import estimate_motion, thumbnail
from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.transforms import CLOCK_STEP_NS
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.support.geometry import norms

NEAR_START_NS = 10**9
JUMP_M = 1.0


class ReplayWatch:
    def __init__(self) -> None:
        self._first_ns: int | None = None
        self._last: tuple[Shot, Segmentation] | None = None

    def has_begun_again(self, shot: Shot, seen: Segmentation) -> bool:
        """Whether time is back at its start, and the robot has jumped with it."""
        last, self._last = self._last, (shot, seen)
        first_ns = self._first_ns = self._first_ns or shot.stamp_ns
        if not (last and 0 < shot.stamp_ns < last[0].stamp_ns - CLOCK_STEP_NS):
            return False
        if shot.stamp_ns > first_ns + NEAR_START_NS:
            return False
        before, now = last[0].world_from_base, shot.world_from_base
        if before is not None and now is not None and norms(before[:2, 3] - now[:2, 3]) > JUMP_M:
            return True
        return estimate_motion(thumbnail(last[1].small_rgb), thumbnail(seen.small_rgb)) is None
