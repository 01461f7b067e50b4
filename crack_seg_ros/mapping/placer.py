"""Where each view of one camera lies on the map: the poses propose, and the picture decides."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crack_seg_ros.ground.view import View
from crack_seg_ros.mapping.levelling import levelling
from crack_seg_ros.mapping.registration import Match, Texture, gap_m, match
from crack_seg_ros.mapping.witness import Witness
from crack_seg_ros.support.geometry import Planar, moved, norms, on_plane, part_of, rigid_fit

# Lengths are in views: the shorter side of the ground that the camera sees.
JUMP_VIEWS = 0.15
STILL_VIEWS = 0.01
PULL_VIEWS = 4.0
"""Over this much travel the map is drawn back to the poses, so that it keeps their frame."""
MAX_PULL = 0.15  # Of a step; it shows as a seam.
MAX_SPEED_M_S = 50.0
MAX_ACCELERATION_M_S2 = 10.0
CONFIRMING_SHARE, CONTRADICTING_SHARE = 0.25, 0.5
CONTRADICTING_COVER = 0.2
TURNS_RAD = (0.08, -0.08, 0.16, -0.16, 0.24, -0.24)


@dataclass(frozen=True)
class Placement:
    """A view on the map."""

    view: View
    texture: Texture
    stamp_ns: int
    posed: Planar | None
    """Where the poses have the robot."""
    map_from_base: Planar
    levelling: Planar
    """What the camera's tilt at this moment did to the ground, undone."""
    placed_by: str
    step_m: float = 0.0
    """How far the ground has moved since the last view that was kept."""
    match: Match | None = None
    """With that view."""

    @property
    def map_from_ground(self) -> Planar:
        return np.asarray(self.map_from_base @ self.levelling)

    def shifted(self, shift: Planar) -> "Placement":
        return replace(self, map_from_base=shift @ self.map_from_base)


class Placer:
    """`place` compares a view with the last one that `keep` was given."""

    def __init__(self, bookmark: list[Any] | None = None) -> None:
        start, map_from_world = np.array(bookmark or [np.eye(3)] * 2)
        self._start: Planar = start
        self.witness = Witness()
        self.kept: Placement | None = None
        self.map_from_world: Planar = map_from_world
        """It changes when the poses jump, drift during a stop, or miss ground seen before."""
        self.speed_m_s: float | None = None
        self._motion: tuple[Planar, float] = np.eye(3), 1.0
        """The last step, and the seconds that it took."""

    @property
    def bookmark(self) -> list[Any]:
        """What another `Placer` needs to go on from here, in a form that JSON holds."""
        pose = self.kept.map_from_base if self.kept else self._start
        return [pose.tolist(), self.map_from_world.tolist()]

    def place(self, view: View, texture: Texture, stamp_ns: int, posed: Planar | None) -> Placement:
        kept, level = self.kept, np.eye(3)
        if kept is None:
            start = self._start if posed is None else self.map_from_world @ posed
            return Placement(view, texture, stamp_ns, posed, start, level, "pose")
        motion, took_s = self._motion
        elapsed_s = (stamp_ns - kept.stamp_ns) / 1e9 if stamp_ns > kept.stamp_ns else took_s
        coasted = part_of(motion, min(elapsed_s / took_s, 100), view.centre_m)
        told = self._told(posed, coasted, elapsed_s, view)
        if found := self._find(texture, told, coasted, view):
            level, placed_by = levelling(found, kept.view, view), "picture"
            before_m, now_m = moved(kept.levelling, found.before_m), moved(level, found.now_m)
            step = rigid_fit(before_m, now_m)
        else:
            step, placed_by = (coasted, "guess") if told is None else (told, "pose")
        step_m = gap_m(step @ level, kept.levelling, view)
        if placed_by != "guess":
            self._motion, self.speed_m_s = (step, elapsed_s), step_m / elapsed_s
        pose = kept.map_from_base @ step
        return Placement(view, texture, stamp_ns, posed, pose, level, placed_by, step_m, found)

    def _told(
        self, posed: Planar | None, coasted: Planar, elapsed_s: float, view: View
    ) -> Planar | None:
        """Return the step by the poses, unless they have proved wrong or no vehicle could."""
        assert self.kept
        if posed is None or self.kept.posed is None or not self.witness.trusts_poses:
            return None
        step: Planar = np.linalg.solve(self.kept.posed, posed)
        surprise_m_s = (
            MAX_SPEED_M_S if self.speed_m_s is None else MAX_ACCELERATION_M_S2 * elapsed_s
        )
        possible = norms(step[:2, 2] - coasted[:2, 2]) < view.size_m + surprise_m_s * elapsed_s
        return step if possible else None

    def _find(
        self, texture: Texture, told: Planar | None, coasted: Planar, view: View
    ) -> Match | None:
        assert self.kept
        before = self.kept.texture
        if texture.is_featureless or before.is_featureless:
            return None
        guesses = [coasted, np.eye(3)] if told is None else [told, coasted, np.eye(3)]
        if told is not None and gap_m(told, coasted, view) < JUMP_VIEWS * gap_m(
            told, guesses[2], view
        ):
            guesses = [told]  # Far from where both agree, a match is a pattern that repeats.
        if told is None or not self.witness.has_agreed:
            guesses += [on_plane(sign * view.size_m / 2, 0) for sign in (1, -1)]
            guesses += [coasted @ on_plane(0, 0, turn_rad) for turn_rad in TURNS_RAD]
        expected = [coasted] if told is None else [told, coasted]
        min_cover = CONTRADICTING_COVER if told is not None or self.speed_m_s else 0.0
        for guess in guesses:
            found = match(before, texture, guess, CONFIRMING_SHARE)
            if found and _is_credible(found, expected, view, min_cover):
                return found
        return None

    def stand(self, placement: Placement) -> None:
        """Take a view that is not kept. If its picture is still, the poses' motion is drift."""
        kept, posed = self.kept, placement.posed
        still = placement.step_m < STILL_VIEWS * placement.view.size_m
        if kept and still and placement.placed_by == "picture":
            if posed is not None and kept.posed is not None:
                self.map_from_world = self.map_from_world @ kept.posed @ np.linalg.inv(posed)
            self.kept = replace(kept, posed=posed, stamp_ns=placement.stamp_ns)

    def keep(
        self, placement: Placement, old_ground: Texture | None, *, is_alongside: bool = False
    ) -> Placement:
        """Settle a view's place, by ground seen before or else by the poses, and return it."""
        kept, view, posed = self.kept, placement.view, placement.posed
        pose, placed_by = placement.map_from_base, placement.placed_by
        if kept and kept.posed is not None and posed is not None and placement.match:
            self.witness.compare(placement.match, np.linalg.solve(kept.posed, posed), view)
        found = old_ground and match(old_ground, placement.texture, pose, CONTRADICTING_SHARE)
        if found and _is_credible(found, [pose], view, CONTRADICTING_COVER):
            pose = rigid_fit(found.before_m, moved(placement.levelling, found.now_m))
            # Cameras that held on only to each other would drift away from the poses together.
            placed_by = "picture" if is_alongside else "map"
        if posed is not None:
            pose = self._pulled(replace(placement, map_from_base=pose, placed_by=placed_by), posed)
        self.kept = replace(placement, map_from_base=pose, placed_by=placed_by)
        return self.kept

    def _pulled(self, placement: Placement, posed: Planar) -> Planar:
        kept, view, pose = self.kept, placement.view, placement.map_from_base
        expected = self.map_from_world @ posed
        error_m = gap_m(expected, pose, view)
        before_m = 0.0
        if kept and kept.posed is not None:
            before_m = gap_m(self.map_from_world @ kept.posed, kept.map_from_base, view)
        jumped = error_m - before_m > JUMP_VIEWS * view.size_m + placement.step_m / 2
        if jumped and gap_m(posed, pose, view) < JUMP_VIEWS * view.size_m:
            self.map_from_world = np.eye(3)  # It has jumped back.
        elif jumped or placement.placed_by == "map" or not self.witness.trusts_poses:
            self.map_from_world = pose @ np.linalg.inv(posed)
        elif error_m:
            share = placement.step_m * min(1 / (PULL_VIEWS * view.size_m), MAX_PULL / error_m)
            return pose @ part_of(np.linalg.solve(pose, expected), min(share, 1), view.centre_m)
        return pose


def _is_credible(found: Match, expected: list[Planar], view: View, min_cover: float) -> bool:
    """A surprise needs much ground to back it, since a small patch can have a double."""
    miss_m = min(norms(moved(motion, found.now_m) - found.before_m).mean() for motion in expected)
    is_clear = found.share >= CONTRADICTING_SHARE and found.cover >= min_cover
    return bool(is_clear or miss_m < JUMP_VIEWS * view.size_m)
