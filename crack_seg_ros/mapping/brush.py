"""Paints one camera's placed views, and the gaps between them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping.fixtures import Fixtures
from crack_seg_ros.mapping.ground_map import Box, GroundMap, Layers, TileKey
from crack_seg_ros.mapping.judging import verdicts
from crack_seg_ros.mapping.layers import STATION, Verdict
from crack_seg_ros.mapping.patch import Footprint, area_patch, view_patch
from crack_seg_ros.mapping.placer import Placement
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import moved

GAP_VIEWS = (0.9, 200.0)
"""A step of this many views leaves a gap; a longer one is no drive over that ground."""


class Stroke(NamedTuple):
    station: int
    placement: Placement
    seen: Segmentation
    grey: Pixels


class Brush:
    """`changed` gathers the tiles whose cracks may have changed."""

    def __init__(self, ground: GroundMap, fixtures: Fixtures, corridor_width_m: float) -> None:
        self._ground, self._fixtures, self._corridor_width_m = ground, fixtures, corridor_width_m
        self.changed: set[TileKey] = set()

    def paint(self, stroke: Stroke, *, is_placed: bool = True) -> None:
        station, placement, seen, grey = stroke
        view = placement.view
        verdict = verdicts(grey, seen.small_pavement, self._fixtures.hidden, view.top_share)
        if not is_placed:
            verdict[verdict != Verdict.DARK] = Verdict.MISPLACED
        seen = self._fixtures.without_shadows(seen, grey)
        footprint = Footprint.of(view, self._corridor_width_m)
        pose, handicap = placement.map_from_ground, self._fixtures.handicap
        patch = view_patch(self._ground, footprint, pose, seen, verdict, handicap)
        self._apply(station, *patch)

    def repaint(self, strokes: list[Stroke]) -> None:
        """Paint views that were retracted, and the gaps that went with them."""
        for before, stroke in pairwise([strokes[0], *strokes]):
            if stroke is not before:
                self.mark_gap(stroke.station, before.placement, stroke.placement)
            self.paint(stroke)

    def retract(self, strokes: list[Stroke], verdict: Verdict) -> None:
        stations = [stroke.station for stroke in strokes]
        for _, placement, _, _ in strokes:
            box = self._ground.box_around(
                moved(placement.map_from_ground, placement.view.outline_m)
            )
            self.changed |= self._ground.retract(box, stations, verdict)

    def mark_gap(self, station: int, before: Placement, now: Placement) -> None:
        """Ground that passed between two views was missed."""
        views = now.step_m / now.view.size_m
        if not GAP_VIEWS[0] < views < GAP_VIEWS[1]:
            return
        footprint = Footprint.of(now.view, self._corridor_width_m)
        ends_m = [moved(each.map_from_ground, footprint.core_m) for each in (before, now)]
        for pair in pairwise(np.linspace(ends_m[0], ends_m[1], int(views) + 2)):
            self._apply(station, *area_patch(self._ground, np.vstack(pair), Verdict.MISSED))
            self._ground.tidy()

    def _apply(self, station: int, box: Box, patch: Layers) -> None:
        patch[STATION] = np.full((box.height, box.width), station, np.int32)
        self.changed |= self._ground.paint(box, patch)
