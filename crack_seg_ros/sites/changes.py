"""What has become of each crack between two surveys."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crack_seg_ros.sites.lineage import Reviewed, inherited
from crack_seg_ros.sites.sides import Findings, Side, lay_over
from crack_seg_ros.sites.tracing import SAME_LINE_CELLS
from crack_seg_ros.support.geometry import Array, touching_groups
from crack_seg_ros.survey.review import Review
from crack_seg_ros.survey.survey import Survey

CHANGES = NEW, GROWN, GONE, NOT_SEEN, UNCHANGED = "new", "grown", "gone", "not_seen", "unchanged"
# The measuring error is the larger of a number of cells and a share of the old value.
LENGTH_ERROR = 20, 0.1
WIDTH_ERROR = 0.75, 0.2
MIN_COMPARED = {NEW: 2 / 3, GONE: 0.9, UNCHANGED: 0.5, GROWN: 0.0}
"""The share of a crack whose ground both must have judged, for each thing to be said of it."""
CROSSING_REACHES = 4  # Cracks that merely cross have less than this in common.


class Measured(NamedTuple):
    """The cracks of one survey that have a part in a change."""

    ids: list[int]
    points: Array
    """Indices into the survey's tracing."""
    length_m: float
    compared_m: float
    own_m: float
    """Where the other survey has sound ground."""
    width_mm: float | None
    """Where the other survey has a crack too."""


@dataclass(frozen=True)
class Change:
    """Usually one crack in either survey or both; more where cracks have joined or parted."""

    kind: str
    old: Measured
    new: Measured
    pairs: dict[tuple[int | None, int | None], float]
    """Old and new id, with the share of the change that is theirs."""
    length_growth_m: float | None
    width_growth_mm: float | None
    compared_share: float


class Comparison:
    def __init__(self, old: Survey, new: Survey) -> None:
        self.old, self.new = Side(old), Side(new)
        self.is_tied = lay_over(self.old, self.new)
        self.cell_m = max(self.old.sheet.cell_m, self.new.sheet.cell_m)
        self._reach_m = SAME_LINE_CELLS * self.cell_m
        self.findings = {
            own: Findings.of(own, other, self._reach_m)
            for own, other in ((self.old, self.new), (self.new, self.old))
        }
        self.changes = [self._change(pairs) for pairs in self._families()]
        """In the order of the new survey's ids, then of the old one's."""

    @property
    def has_other_weights(self) -> bool:
        return self.old.survey.facts.model_sha256 != self.new.survey.facts.model_sha256

    def latest(self, change: Change) -> tuple[Side, Measured]:
        """Return the later of the surveys that have the crack."""
        return (self.new, change.new) if change.new.ids else (self.old, change.old)

    def review(self, change: Change, new_id: int | None) -> Review:
        """Return the new crack's own review, or else what the old ones hand on."""
        if new_id in self.new.survey.reviews:
            return self.new.survey.reviews[new_id]
        reviews, cracks = self.old.survey.reviews, self.old.cracks
        earlier = [
            Reviewed(reviews[old_id], old_id, cracks[old_id].length_m or 0)
            for old_id, paired_id in change.pairs
            if paired_id == new_id and old_id in reviews
        ]
        return inherited(earlier, (new_id and self.new.cracks[new_id].length_m) or 0)

    def _families(self) -> list[dict[tuple[int | None, int | None], float]]:
        """Return the pairs that hang together, with the length that each has in common."""
        old, new = self.old, self.new
        shared = new.tracing.lengths_along(self.findings[new].other_ids)
        pairs = {}
        for (new_id, old_id), shared_m in shared.items():
            shorter_m = min(new.cracks[new_id].length_m or 0, old.cracks[old_id].length_m or 0)
            if shared_m >= min(CROSSING_REACHES * self._reach_m, shorter_m / 2):
                pairs[old_id, new_id] = shared_m
        new_index = {crack_id: index for index, crack_id in enumerate(new.cracks)}
        old_index = {crack_id: index for index, crack_id in enumerate(old.cracks, len(new_index))}
        links = np.array([(old_index[o], new_index[n]) for o, n in pairs], int).reshape(-1, 2)
        family_of = touching_groups(len(old_index) + len(new_index), links).tolist()
        families: dict[int, dict[tuple[int | None, int | None], float]] = defaultdict(dict)
        for (old_id, new_id), shared_m in pairs.items():
            families[family_of[new_index[new_id]]][old_id, new_id] = shared_m
        for crack_id, index in new_index.items():
            families.setdefault(family_of[index], {(None, crack_id): 1})
        for crack_id, index in old_index.items():
            families.setdefault(family_of[index], {(crack_id, None): 1})
        return [families[family] for family in sorted(families)]

    def _measured(self, side: Side, ids: set[int | None]) -> Measured:
        tracing, findings, own_ids = side.tracing, self.findings[side], sorted(filter(None, ids))
        spans = (np.arange(*np.searchsorted(tracing.ids, [each, each + 1])) for each in own_ids)
        points = np.concatenate([np.empty(0, int), *spans])
        lengths_m, is_compared = tracing.lengths_m[points], findings.is_compared[points]
        both_m = lengths_m * is_compared * (findings.other_ids[points] > 0)
        return Measured(
            *(own_ids, points, float(lengths_m.sum()), float(lengths_m @ is_compared)),
            float(lengths_m @ findings.is_own[points]),
            float(np.average(tracing.widths_mm[points], weights=both_m)) if both_m.any() else None,
        )

    def _change(self, shared_m: dict[tuple[int | None, int | None], float]) -> Change:
        old = self._measured(self.old, {old_id for old_id, _ in shared_m})
        new = self._measured(self.new, {new_id for _, new_id in shared_m})
        is_paired, wider_mm = bool(old.ids and new.ids), None
        longer_m = new.own_m - old.own_m if is_paired else new.compared_m - old.compared_m
        error_m = max(LENGTH_ERROR[0] * self.cell_m, LENGTH_ERROR[1] * old.compared_m)
        if not is_paired:
            kind = UNCHANGED if abs(longer_m) <= error_m else NEW if new.ids else GONE
        else:
            kind = GROWN if longer_m > error_m else UNCHANGED
            if old.width_mm and new.width_mm:
                wider_mm = new.width_mm - old.width_mm
                error_mm = max(WIDTH_ERROR[0] * 1000 * self.cell_m, WIDTH_ERROR[1] * old.width_mm)
                kind = GROWN if wider_mm > error_mm else kind
        share = min(each.compared_m / (each.length_m or 1) for each in (old, new) if each.ids)
        pairs = {pair: length_m / sum(shared_m.values()) for pair, length_m in shared_m.items()}
        if share < MIN_COMPARED[kind]:
            return Change(NOT_SEEN, old, new, pairs, None, None, share)
        return Change(kind, old, new, pairs, longer_m, wider_mm, share)
