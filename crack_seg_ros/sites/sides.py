"""Two surveys laid over each other, and what each says about the other's cracks."""

from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.mapping.ground_map import TILE_CELLS, Box
from crack_seg_ros.mapping.layers import VERDICT, Verdict
from crack_seg_ros.sites.alignment import align
from crack_seg_ros.sites.mosaic import Mosaic
from crack_seg_ros.sites.overlaps import Ground, Overlap, shared_areas
from crack_seg_ros.sites.sheet import Sheet, neighbours
from crack_seg_ros.sites.tracing import SAME_LINE_CELLS, Tracing
from crack_seg_ros.sites.warp import Warp, as_complex
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Array, Points
from crack_seg_ros.survey.survey import Survey

TIED_BLOCKS = 1.5
"""Further than this from ground that looks the same in both, no place is known to be the same."""


class Side:
    """One of the two. Its points are in its own frame."""

    def __init__(self, survey: Survey) -> None:
        if not survey.facts.cell_m:
            raise CrackSegError(
                f"{survey.store.folder} has no map to compare by, being uncalibrated or of format "
                "1; survey its recording again, with a calibration"
            )
        self.survey, self.sheet, self.mosaic = survey, Sheet.of(survey), Mosaic(survey)
        self.cracks = {crack.id: crack for crack in survey.found}
        self.tracing = Tracing.of(survey.found, self.sheet.cell_m)
        self.warp = Warp.at_rest(self.sheet)
        self.ties_m = np.empty((0, 2))

    def to(self, other: "Side", points_m: Points) -> Points:
        return points_m if other is self else other.warp.back(self.warp(points_m))

    def verdicts(self, points_m: Points, margin_cells: int = 0) -> Array:
        """Judged ground within the margin of any other counts as that other."""
        cells = np.floor(points_m / self.sheet.cell_m).astype(int)
        keys, verdicts = as_complex(cells // TILE_CELLS), np.zeros(len(cells), np.uint8)
        order = np.argsort(keys)
        distinct, starts = np.unique(keys[order], return_index=True)
        around = np.ones((2 * margin_cells + 1,) * 2, np.uint8)
        for key, rows in zip(distinct, np.split(order, starts[1:]), strict=False):
            box = Box.of_tile((int(key.real), int(key.imag)), margin_cells)
            layer = self.mosaic.read(VERDICT, box)
            worst = cv2.dilate(layer, around) * (cv2.erode(layer, around) > 0)
            verdicts[rows] = worst[cells[rows, 1] - box.top, cells[rows, 0] - box.left]
        return verdicts


def lay_over(old: Side, new: Side) -> bool:
    """Set their warps and ties, and return whether they have any ground in common."""
    sheets = new.sheet, old.sheet
    if not any(neighbours(sheets)):
        return False
    with closing(Ground(new.sheet)) as first, closing(Ground(old.sheet)) as second:
        overlaps = [Overlap(0, 1, ties_m) for ties_m in shared_areas(first, second)]
    group, *apart = align(sheets, overlaps)
    if not apart:
        new.warp, old.warp = group.warps.values()
        new.ties_m, old.ties_m = np.hsplit(np.vstack([o.ties_m for o in group.overlaps]), 2)
    return not apart


@dataclass(frozen=True, eq=False)
class Findings:
    """For each point of one side's tracing."""

    is_passed: Array
    """Whether the other survey came by at all."""
    is_compared: Array
    """Whether both judged its ground."""
    other_ids: Array
    """The other's crack that it lies on, or 0."""
    is_own: Array
    """Whether it is compared, and the other has no crack there."""

    @classmethod
    def of(cls, own: Side, other: Side, reach_m: float) -> "Findings":
        points_m = own.tracing.points_m
        if not len(own.ties_m):
            never = np.zeros(len(points_m), bool)
            return cls(never, never, never.astype(int), never)
        there_m = own.to(other, points_m)
        is_tied = cKDTree(own.ties_m).query(points_m)[0] < TIED_BLOCKS * own.sheet.block_m
        theirs = other.verdicts(there_m, SAME_LINE_CELLS)
        is_compared = is_tied & (theirs == Verdict.JUDGED)
        is_compared &= own.verdicts(points_m, SAME_LINE_CELLS) == Verdict.JUDGED
        other_ids = other.tracing.ids_near(there_m, reach_m) * is_tied
        # Past the tip of the other's crack, the first points are still within reach of it.
        beyond = cKDTree(points_m[is_compared & (other_ids == 0)])
        is_own = is_compared & (beyond.query(points_m, distance_upper_bound=reach_m)[0] < reach_m)
        return cls(theirs > 0, is_compared, other_ids, is_own)
