"""One camera's work on the map: place each view, and paint those that add ground."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping.brush import Brush, Stroke
from crack_seg_ros.mapping.fixtures import Fixtures
from crack_seg_ros.mapping.ground_map import GroundMap, TileKey
from crack_seg_ros.mapping.judging import verdicts
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.mapping.optics import Optics
from crack_seg_ros.mapping.placer import STILL_VIEWS, Placement, Placer
from crack_seg_ros.mapping.registration import Texture
from crack_seg_ros.mapping.trail import Trail
from crack_seg_ros.support.geometry import Planar, flattened, on_plane

NEW_GROUND_VIEWS = 0.15  # A length in views, as in `placer`.
STANDING_VIEWS_S = 0.03
FIRST_VIEWS, MAX_FIRST_VIEWS = 9, 14
"""These are painted before the wheels, the poses and the calibration are known: on approval."""
LOST = Problem(
    "lost",
    "there is no pose to go by, and a frame has nothing in common with the one before: is it too "
    "fast, too dark or too smooth?",
    "fault",
)
OWN_FRAME = Problem(
    "late_poses", "the poses began late or changed their frame; x and y are not in it"
)


class Painting(NamedTuple):
    """What a frame did to the map."""

    placement: Placement
    is_new: bool
    changed: set[TileKey]
    """The tiles whose cracks may have changed."""


class Painter:
    def __init__(
        self, ground: GroundMap, camera: str, placer: Placer, fixtures: Fixtures, corridor_m: float
    ) -> None:
        self._ground, self.placer, self._fixtures = ground, placer, fixtures
        self._brush, self._trail = Brush(ground, fixtures, corridor_m), Trail(ground, camera)
        self._optics = Optics()
        self._first: list[Stroke] | None = []
        self._guessed_m = self._judged_share = 0.0
        self._last_step = 0, 0.0
        self.is_standing = False
        self._is_lost = self._has_own_frame = False
        self._posed_in = ""
        """The frame of the latest poses."""

    @property
    def problems(self) -> list[Problem]:
        """The gravest first."""
        causes = [cause for cause in (self._optics.problem, self.placer.witness.problem) if cause]
        if faults := [cause for cause in causes if cause.level == "fault"]:
            return list(dict.fromkeys([faults[0], causes[0]]))  # The rest follows from it.
        return [*[LOST] * self._is_lost, *causes, *[OWN_FRAME] * self._has_own_frame]

    @property
    def is_placed(self) -> bool:
        """False while the place or the scale of its views is in doubt."""
        return all(problem.level != "fault" for problem in self.problems)

    @property
    def is_settled(self) -> bool:
        """Whether its first views are final."""
        return self._first is None

    @property
    def speed_m_s(self) -> float | None:
        """Of the ground through the picture; None while every frame is needed."""
        is_sure = self.is_placed and (self.is_standing or not self._optics.is_undecided)
        return self.placer.speed_m_s if is_sure else None

    def add(self, shot: Shot, view: View, seen: Segmentation, *, is_last: bool = False) -> Painting:
        grey = cv2.cvtColor(seen.small_rgb, cv2.COLOR_RGB2GRAY)
        texture = Texture.seen_in(view, grey, self._fixtures.hidden)
        posed = None if shot.world_from_base is None else flattened(shot.world_from_base)
        placement = self.placer.place(view, texture, shot.stamp_ns, posed)
        if posed is not None and self._posed_in != (frame := shot.world_frame or "world"):
            self._posed_in, placement = frame, self._joined(placement, posed)
        self._optics.glance(seen.small_rgb)
        stroke = Stroke(0, placement, seen, grey)
        if is_new := self._adds_ground(stroke, is_last):
            placement = self._paint(stroke)
        else:
            self.placer.stand(placement)
        if is_last and self._first and len(self._first) > 1:
            self._settle()
        changed, self._brush.changed = self._brush.changed, set()
        return Painting(placement, is_new, changed)

    def _adds_ground(self, stroke: Stroke, is_last: bool) -> bool:
        placement, view = stroke.placement, stroke.placement.view
        (last_ns, last_m), self._last_step = self._last_step, (placement.stamp_ns, placement.step_m)
        still_m = STANDING_VIEWS_S * view.size_m * (placement.stamp_ns - last_ns) / 1e9
        self.is_standing = abs(placement.step_m - last_m) < still_m
        enough_views = 3 * STILL_VIEWS if self.is_standing or is_last else NEW_GROUND_VIEWS
        is_unsure = self._is_lost or placement.placed_by == "guess"
        adds = not self.placer.kept or is_unsure or placement.step_m > enough_views * view.size_m
        if adds:
            self._last_step = placement.stamp_ns, 0.0
            self._judged_share = 1.0 if placement.placed_by == "picture" else 0.0
        if adds or self._judged_share > 0.9:
            return adds
        # The robot stands, but the light may have come on.
        verdict = verdicts(stroke.grey, stroke.seen.small_pavement, self._fixtures.hidden, 0.0)
        before, now = self._judged_share, float((verdict[::8, ::8] == Verdict.JUDGED).mean())
        self._judged_share = max(before, now)
        return now > before + 0.1

    def _paint(self, stroke: Stroke) -> Placement:
        before, placement = self.placer.kept, self._keep(stroke.placement)
        step_views = placement.step_m / placement.view.size_m
        has_moved = step_views > NEW_GROUND_VIEWS and placement.placed_by != "guess"
        if before:
            self._optics.examine(placement.match, placement.view, has_moved=has_moved)
        if before and self._is_lost and step_views < STILL_VIEWS:
            return placement
        if has_moved:
            self._fixtures.learn(stroke.grey, stroke.seen.small_mask, placement.view.top_share)
        stroke = stroke._replace(station=self._trail.extend(placement), placement=placement)
        if before:
            self._brush.mark_gap(stroke.station, before, placement)
        self._brush.paint(stroke, is_placed=self.is_placed)
        self._approve(stroke)
        self._ground.tidy()
        return placement

    def _keep(self, placement: Placement) -> Placement:
        size_m = placement.view.size_m
        if placement.placed_by == "guess":
            self._guessed_m += placement.step_m
            self._is_lost = self._guessed_m > size_m or placement.step_m < STILL_VIEWS * size_m
        else:
            has_judged = self._first != []
            if self._is_lost and has_judged and self._guessed_m < size_m and not self._posed_in:
                # Wherever this is, it must not be painted over the ground before.
                ahead = placement.map_from_base @ on_plane(2 * size_m, 0)
                placement = replace(placement, map_from_base=ahead)
            self._guessed_m, self._is_lost = 0.0, False
        old_ground = self._trail.old_ground(placement)
        return self.placer.keep(placement, old_ground, is_alongside=self._trail.is_alongside)

    def _approve(self, stroke: Stroke) -> None:
        """Take back the first views if the calibration fails; repaint them without the wheels."""
        if self._first is None or LOST in self.problems:
            return
        first = self._first = [*self._first, stroke]
        is_heard = self.placer.witness.has_spoken or not self._posed_in
        if not self.is_placed:
            self._brush.retract(first, Verdict.MISPLACED)
            self._first = None
        elif len(first) >= (
            FIRST_VIEWS if is_heard and self._fixtures.are_known else MAX_FIRST_VIEWS
        ):
            self._settle()

    def _settle(self) -> None:
        first, self._first = self._first, None
        if first and self._fixtures.are_any:
            self._brush.retract(first, Verdict.UNSEEN)
            self._brush.repaint(first)

    def _joined(self, placement: Placement, posed: Planar) -> Placement:
        """If the poses begin after the frames, move the first views into their frame."""
        self._has_own_frame = self._first is None
        if not (self._first and self.placer.kept):
            return placement
        shift = self.placer.map_from_world @ posed @ np.linalg.inv(placement.map_from_base)
        self.placer.kept = replace(self.placer.kept.shifted(shift), posed=None)
        self._brush.retract(self._first, Verdict.UNSEEN)
        self._first = [s._replace(placement=s.placement.shifted(shift)) for s in self._first]
        for stroke in self._first:
            self._ground.route[stroke.station] = self._trail.station(stroke.placement)
        self._brush.repaint(self._first)
        return placement.shifted(shift)
