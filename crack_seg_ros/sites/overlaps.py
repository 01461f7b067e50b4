"""The ground that two sheets share. Their positions propose it, and their pictures settle it."""

from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from crack_seg_ros.mapping.ground_map import Box
from crack_seg_ros.mapping.layers import VERDICT, Verdict
from crack_seg_ros.mapping.registration import Texture, match
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.sites.landmarks import Landmarks, guesses
from crack_seg_ros.sites.mosaic import Mosaic
from crack_seg_ros.sites.sheet import BLOCK_CELLS, Sheet, proposals
from crack_seg_ros.support.geometry import Array, Planar, moved, rigid_fit
from crack_seg_ros.survey.survey import Survey

PIXEL_CELLS = 2
MARGIN_CELLS = 32
MIN_SHARE = 0.4  # Of the spots that are tried in a block, and of all the ground that is tried.
MIN_AREA_PX = 100 * 100
"""About half a view. A drain cover or a painted arrow has twins, and must not tie two roads."""
MIN_BLOCK_AREA_PX = 2500
CRACK_REACH_PX = 5
MIN_CRACK_PX = 60
MIN_CRACK_SHARE = 0.15
TIES_A_BLOCK = 16


class Overlap(NamedTuple):
    """One connected area that two sheets share."""

    first: int
    second: int
    ties_m: Array
    """A row a spot: x and y on the first sheet, then on the second."""


class Ground:
    """A sheet, opened for searching."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.survey = sheet, Survey.open(sheet.folder)
        self.mosaic = Mosaic(self.survey)
        self.index = {(column, row): n for n, (column, row) in enumerate(sheet.blocks.tolist())}
        self.texture = lru_cache(16)(self._texture)
        self.landmarks = lru_cache(512)(lambda *which: Landmarks.of(self.texture(*which)))

    def _texture(self, block: int, pixel_m: float) -> Texture:
        left, top = (self.sheet.blocks[block] * BLOCK_CELLS - MARGIN_CELLS).tolist()
        return self.mosaic.texture(Box(left, top, *[BLOCK_CELLS + 2 * MARGIN_CELLS] * 2), pixel_m)

    def close(self) -> None:
        self.survey.close()

    def around(self, block: int) -> list[int]:
        column, row = self.sheet.blocks[block].tolist()
        keys = product(range(column - 1, column + 2), range(row - 1, row + 2))
        return [self.index[key] for key in keys if key in self.index]


@dataclass(eq=False)
class _Area:
    """What has grown from one guess. Its figures are in pixels."""

    ties_m: dict[int, Array] = field(default_factory=dict)
    """By block of the second sheet."""
    tried: float = 0.0
    agreeing: float = 0.0
    cracks: Array = field(default_factory=lambda: np.zeros(3))
    """On the first sheet, on the second, and on both."""

    @property
    def is_sound(self) -> bool:
        """Paving repeats, so cracks that both have and that all differ speak against the grain."""
        fewer, both = self.cracks[:2].min(), self.cracks[2]
        cracks_differ = fewer > MIN_CRACK_PX and both < MIN_CRACK_SHARE * fewer
        return self.agreeing >= max(MIN_AREA_PX, MIN_SHARE * self.tried) and not cracks_differ

    @property
    def merit(self) -> tuple[float, float]:
        return self.cracks[2], self.agreeing

    def explains(self, block: int, guess: Planar, tolerance_m: float) -> bool:
        ties_m = self.ties_m.get(block)
        return ties_m is not None and np.allclose(
            moved(guess, ties_m[:, 2:]), ties_m[:, :2], rtol=0, atol=tolerance_m
        )


def shared_areas(first: Ground, second: Ground) -> list[Array]:
    """Return the ties of each area that two sheets share."""
    pixel_m = PIXEL_CELLS * max(first.sheet.cell_m, second.sheet.cell_m)
    near = proposals(first.sheet, second.sheet)
    areas: list[_Area] = []
    settled: set[int] = set()
    for block, others in enumerate(near):
        if not others or block in settled:
            continue
        marks = [first.landmarks(other, pixel_m) for other in sorted(others)]
        for guess in guesses(second.landmarks(block, pixel_m), marks, pixel_m):
            if not any(area.explains(block, guess, second.sheet.block_m / 8) for area in areas):
                area = _grown(first, second, block, guess, pixel_m)
                areas += [area] if area.agreeing >= MIN_AREA_PX else []
        rivals = [area for area in areas if block in area.ties_m]
        if len(rivals) == 1 and rivals[0].is_sound:
            settled |= rivals[0].ties_m.keys()
    return _without_rivals([area for area in areas if area.is_sound], second.sheet.block_m / 4)


def _without_rivals(areas: list[_Area], square_m: float) -> list[Array]:
    """Of areas that claim the same ground on either sheet, keep the one with most in common."""
    kept, claimed = [], set[tuple[int, complex]]()
    for area in sorted(areas, key=lambda area: area.merit, reverse=True):
        ties_m = np.vstack([*area.ties_m.values()])
        squares = (ties_m // square_m).reshape(-1, 2, 2) @ (1, 1j)
        claims = {(side, square) for row in squares.tolist() for side, square in enumerate(row)}
        if len(claims & claimed) <= len(claims) / 10:
            kept.append(ties_m)
            claimed |= claims
    return kept


def _grown(first: Ground, second: Ground, seed: int, guess: Planar, pixel_m: float) -> _Area:
    """Go from block to block for as long as the pictures agree."""
    area, waiting, reached = _Area(), deque([(seed, guess)]), {seed}
    while waiting:
        block, guess = waiting.popleft()
        now = second.texture(block, pixel_m)
        first_from_px, size = guess @ now.ground_from_px, size_wh(now.grain)
        judged = first.mosaic.warped(VERDICT, first_from_px, size) == Verdict.JUDGED
        shared = judged & (now.valid > 0)
        if (shared_px := np.count_nonzero(shared)) < MIN_BLOCK_AREA_PX:
            continue
        area.tried += shared_px
        before = first.mosaic.texture(first.mosaic.box_under(first_from_px, size), pixel_m)
        found = match(before, now, guess, MIN_SHARE)
        # A match elsewhere would be another guess's, and the areas above would not be its own.
        if not found or abs(moved(guess, found.now_m) - found.before_m).mean() > 25 * pixel_m:
            continue
        area.agreeing += found.share * shared_px
        ties_m = np.hstack([found.before_m, found.now_m])
        area.ties_m[block] = ties_m[:: -(-len(ties_m) // TIES_A_BLOCK)]
        fit = rigid_fit(found.before_m, found.now_m)
        old = first.mosaic.cracks_on(fit @ now.ground_from_px, size) * shared
        new = second.mosaic.cracks_on(now.ground_from_px, size) * shared
        near_old = cv2.dilate(old, np.ones((2 * CRACK_REACH_PX + 1,) * 2, np.uint8))
        area.cracks += [np.count_nonzero(each) for each in (old, new, new & near_old)]
        fresh = [other for other in second.around(block) if other not in reached]
        reached.update(fresh)
        waiting.extend((other, fit) for other in fresh)
    return area
