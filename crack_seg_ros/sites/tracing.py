"""Cracks as evenly spaced points, to find which of them lie along each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.support.geometry import Array, Points, norms, segment_ends
from crack_seg_ros.survey.record import CrackRecord

SAME_LINE_CELLS = 10
"""Centre lines that come this close are one crack's."""


@dataclass(frozen=True, eq=False)
class Tracing:
    """Each field has a row a point."""

    points_m: Points
    ids: Array
    lengths_m: Array
    """They add up to each crack's length."""
    widths_mm: Array

    @classmethod
    def of(cls, cracks: Sequence[CrackRecord], cell_m: float) -> "Tracing":
        rows = [np.empty((0, 5))]
        for crack in cracks:
            for stretch in crack.stretches:
                starts, ends = segment_ends([np.array(line) for line in stretch.centre_lines_m])
                along_m = np.cumsum([0, *norms(ends - starts) + 1e-9])
                count = max(1, round(along_m[-1] / (2 * cell_m)))
                at_m = (np.arange(count) + 0.5) * along_m[-1] / count
                pieces, shares = divmod(np.interp(at_m, along_m, np.arange(len(along_m))), 1)
                pieces = pieces.astype(int)
                points_m = starts[pieces] + shares[:, None] * (ends - starts)[pieces]
                values = crack.id, stretch.length_m / count, stretch.mean_width_mm
                rows.append(np.hstack([points_m, np.tile(values, (count, 1))]))
        table = np.vstack(rows)
        return cls(table[:, :2], table[:, 2].astype(int), table[:, 3], table[:, 4])

    def moved(self, how: Callable[[Points], Points]) -> "Tracing":
        return replace(self, points_m=how(self.points_m))

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points_m)

    def ids_near(self, points_m: Points, reach_m: float) -> Array:
        """Return the id of the crack that each point lies on, or 0."""
        nearest = self.tree.query(points_m, distance_upper_bound=reach_m)[1]
        return np.asarray(np.append(self.ids, 0)[nearest])

    def lengths_along(self, other_ids: Array) -> dict[tuple[int, int], float]:
        """Given another id for each point, return the length of each pair of own and other."""
        on = other_ids > 0
        pairs, index = np.unique(
            np.column_stack([self.ids, other_ids])[on], return_inverse=True, axis=0
        )
        lengths_m = np.bincount(index.ravel(), self.lengths_m[on])
        return dict(zip(map(tuple, pairs.tolist()), lengths_m.tolist(), strict=True))
