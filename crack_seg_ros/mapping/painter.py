"""One camera's work on the map: place each view, and paint those that add ground."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import pairwise

import cv2
import numpy as np

from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping import layers
from crack_seg_ros.mapping.fixtures import Fixtures
from crack_seg_ros.mapping.ground_map import Box, GroundMap, Layers, Station, TileKey
from crack_seg_ros.mapping.judging import verdicts
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.mapping.patch import Footprint, area_patch, view_patch
from crack_seg_ros.mapping.placer import STILL_VIEWS, Placement, Placer
from crack_seg_ros.mapping.registration import Texture
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Planar, flattened, moved, on_plane, yaw_rad

# Lengths are in views, as in `placer`.
NEW_GROUND_VIEWS = 0.15
RECENT_VIEWS = 1.5
MIN_OLD_SHARE = 0.15
MAX_GAP_VIEWS = 200
FIRST_VIEWS = 5
"""These are painted before the wheels and the poses are known, and so once more afterwards."""


@dataclass
class Painting:
    """What a frame did to the map."""

    placement: Placement
    is_placed: bool
    """False if its place or its scale is in doubt."""
    is_new: bool = False
    changed: set[TileKey] = field(default_factory=set)
    """The tiles whose cracks may have changed."""
    problems: list[Problem] = field(default_factory=list)


class Painter:
    def __init__(
        self, ground: GroundMap, placer: Placer, fixtures: Fixtures, corridor_width_m: float
    ) -> None:
        self._ground, self._fixtures, self._corridor_width_m = ground, fixtures, corridor_width_m
        self.placer = placer
        self._first: list[tuple[int, Placement, Segmentation]] | None = []
        self._recent: deque[tuple[int, float]] = deque()
        """Its latest stations, each with the travel until then."""
        self._travel_m = self._guessed_m = self._judged_share = self._last_step_m = 0.0
        self._is_lost = self._has_posed = False

    @property
    def is_settled(self) -> bool:
        """Whether its first views are final."""
        return self._first is None

    def add(self, shot: Shot, view: View, seen: Segmentation, *, is_last: bool = False) -> Painting:
        grey = cv2.cvtColor(seen.small_rgb, cv2.COLOR_RGB2GRAY)
        texture = Texture.seen_in(view, grey, self._fixtures.hidden)
        posed = None if shot.world_from_base is None else flattened(shot.world_from_base)
        placement = self.placer.place(view, texture, shot.stamp_ns, posed)
        changed: set[TileKey] = set()
        if posed is not None and not self._has_posed:
            self._has_posed = True
            if self._first:  # The poses began after the frames: move those into their frame.
                shift = posed @ np.linalg.inv(placement.map_from_base)
                placement, changed = placement.shifted(shift), self._shift_first(shift)
        before = self.placer.kept
        verdict = self._verdicts(grey, seen, view)
        judged_share = np.count_nonzero(verdict[::8, ::8] == Verdict.JUDGED) * 64 / verdict.size
        step_views = placement.step_m / view.size_m
        has_stopped = abs(placement.step_m - self._last_step_m) < STILL_VIEWS * view.size_m
        self._last_step_m = placement.step_m
        has_moved = step_views > (3 * STILL_VIEWS if has_stopped or is_last else NEW_GROUND_VIEWS)
        is_guess = placement.placed_by == "guess"
        if before and not (
            has_moved or is_guess or self._is_lost or judged_share > self._judged_share + 0.1
        ):
            self.placer.stand(placement)
            return self._painting(placement, changed)
        self._judged_share, self._last_step_m = judged_share, 0.0
        doubted = self.placer.witness.doubts_scale
        placement = self._keep(placement)
        if self.placer.witness.doubts_scale and not doubted and self._recent:
            first_station = self._first[0][0] if self._first else self._recent[0][0]
            changed |= self._ground.retract(first_station, Verdict.MISPLACED)
            self._first = None
        painting = self._painting(placement, changed)
        if before and is_guess and not has_moved and not painting.is_placed:
            return painting
        if step_views > NEW_GROUND_VIEWS and not is_guess and judged_share > 0.1:
            self._fixtures.learn(grey, seen.small_mask, view.top_share)
        station = self._new_station(shot, placement)
        if before:
            self._mark_gap(station, before, placement)
        if painting.is_placed:
            clean = self._fixtures.without_shadows(seen, grey)
            painting.changed |= self._paint_view(station, placement, clean, verdict)
            painting.changed |= self._settle(station, placement, seen)
        else:
            self._paint_view(station, placement, seen, np.full_like(verdict, Verdict.MISPLACED))
        self._ground.tidy()
        return replace(painting, is_new=True)

    def _painting(self, placement: Placement, changed: set[TileKey]) -> Painting:
        witness = self.placer.witness
        problems = [witness.problem] if witness.problem else []
        if self._is_lost:
            text = "there is no pose to go by, and a frame has nothing in common with the one "
            problems.append(Problem("lost", text + "before: too fast, dark or smooth?", "fault"))
        is_placed = not (self._is_lost or witness.doubts_scale)
        return Painting(placement, is_placed, False, changed, problems)

    def _verdicts(self, grey: Pixels, seen: Segmentation, view: View) -> Pixels:
        return verdicts(grey, seen.small_pavement, self._fixtures.hidden, view.top_share)

    def _keep(self, placement: Placement) -> Placement:
        size_m = placement.view.size_m
        if placement.placed_by == "guess":
            self._guessed_m += placement.step_m
            self._is_lost = self._guessed_m > size_m or placement.step_m < STILL_VIEWS * size_m
        else:
            if self._is_lost and self._guessed_m < size_m and placement.posed is None:
                # Wherever this is, it must not be painted over the ground before.
                ahead = placement.map_from_base @ on_plane(2 * size_m, 0)
                placement = replace(placement, map_from_base=ahead)
            self._guessed_m, self._is_lost = 0.0, False
        return self.placer.keep(placement, self._old_ground(placement))

    def _shift_first(self, shift: Planar) -> set[TileKey]:
        assert self._first and self.placer.kept
        self.placer.kept = self.placer.kept.shifted(shift)
        self._first = [(number, each.shifted(shift), seen) for number, each, seen in self._first]
        for number, placement, _ in self._first:
            pose, route = placement.map_from_base, self._ground.route
            route[number] = route[number]._replace(
                x_m=pose[0, 2], y_m=pose[1, 2], yaw_rad=yaw_rad(pose)
            )
        return self._repaint(self._first)

    def _new_station(self, shot: Shot, placement: Placement) -> int:
        pose, size_m = placement.map_from_base, placement.view.size_m
        x_m, y_m = pose[:2, 2].tolist()
        route = self._ground.route
        route.append(
            Station(
                shot.stamp_ns, x_m, y_m, yaw_rad(pose), shot.camera, placement.placed_by, size_m
            )
        )
        self._travel_m += placement.step_m
        self._recent.append((len(route) - 1, self._travel_m))
        while self._recent[0][1] < self._travel_m - RECENT_VIEWS * size_m:
            self._recent.popleft()
        return len(route) - 1

    def _old_ground(self, placement: Placement) -> Texture | None:
        """Return what the map shows around a view, but for this camera's latest work."""
        ground, view = self._ground, placement.view
        if placement.texture.is_featureless:
            return None
        box = ground.box_around(moved(placement.map_from_ground, view.outline_m))
        stride = max(1, round(view.base_from_grid[0, 0] / ground.cell_m))
        box = Box(*box[:2], *(max(stride, side - side % stride) for side in box[2:]))
        stations = ground.read(layers.STATION, box)[::stride, ::stride]
        old = ground.read(layers.VERDICT, box)[::stride, ::stride] == Verdict.JUDGED
        recent = [station for station, _ in self._recent]
        old[old] = ~np.isin(stations[old], recent)
        if old.mean() < MIN_OLD_SHARE:
            return None
        grey = cv2.cvtColor(ground.read(layers.PICTURE, box), cv2.COLOR_BGR2GRAY)
        small = cv2.resize(grey, old.shape[::-1], interpolation=cv2.INTER_AREA)
        cell_from_px = on_plane((stride - 1) / 2, (stride - 1) / 2, scale=stride)
        return Texture.of(small, old * np.uint8(255), ground.map_from(box) @ cell_from_px)

    def _paint(self, station: int, box: Box, patch: Layers) -> set[TileKey]:
        patch[layers.STATION] = np.full((box.height, box.width), station, np.int32)
        return self._ground.paint(box, patch)

    def _paint_view(
        self, station: int, placement: Placement, seen: Segmentation, verdict: Pixels
    ) -> set[TileKey]:
        footprint = Footprint.of(placement.view, self._corridor_width_m)
        patch = view_patch(self._ground, footprint, placement.map_from_ground, seen, verdict)
        return self._paint(station, *patch)

    def _mark_gap(self, station: int, before: Placement, now: Placement) -> None:
        """Ground that passed between two views was missed."""
        views = now.step_m / now.view.size_m
        if not 0.9 < views < MAX_GAP_VIEWS:
            return
        outline_m = Footprint.of(now.view, self._corridor_width_m).outline_m
        outline_m = now.view.centre_m + 0.7 * (outline_m - now.view.centre_m)
        ends_m = [moved(each.map_from_ground, outline_m) for each in (before, now)]
        outlines_m = np.linspace(ends_m[0], ends_m[1], int(views) + 2)
        for pair in pairwise(outlines_m):
            self._paint(station, *area_patch(self._ground, np.vstack(pair), Verdict.MISSED))
            self._ground.tidy()

    def _settle(self, station: int, placement: Placement, seen: Segmentation) -> set[TileKey]:
        if self._first is None:
            return set()
        self._first.append((station, placement, seen))
        if len(self._first) < FIRST_VIEWS:
            return set()
        first, self._first = self._first, None
        return self._repaint(first) if self._fixtures.are_any else set()

    def _repaint(self, views: list[tuple[int, Placement, Segmentation]]) -> set[TileKey]:
        changed = self._ground.retract(views[0][0], Verdict.UNSEEN)
        for station, placement, seen in views:
            grey = cv2.cvtColor(seen.small_rgb, cv2.COLOR_RGB2GRAY)
            verdict = self._verdicts(grey, seen, placement.view)
            clean = self._fixtures.without_shadows(seen, grey)
            changed |= self._paint_view(station, placement, clean, verdict)
        return changed
