"""A comparison as `changes.csv`, `section_changes.csv` and `review.csv`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from crack_seg_ros.reports.spreadsheet import write_csv
from crack_seg_ros.sites.changes import CHANGES, GONE, GROWN, NEW, NOT_SEEN, Change, Comparison
from crack_seg_ros.survey.chainage import Chainage
from crack_seg_ros.survey.review import REJECTED

Row = dict[str, Any]
CHANGE_COLUMNS = (
    *("old_id", "new_id", "change", "length_growth_m", "width_growth_mm", "compared_share"),
    *("old_length_m", "new_length_m", "old_width_mm", "new_width_mm", "section"),
    *("latitude", "longitude", "verdict", "type", "note"),
)
LENGTH_COLUMNS = tuple(f"{kind}_m" for kind in (NEW, GROWN, GONE, NOT_SEEN))
SECTION_COLUMNS = "section", "start_m", "end_m", *LENGTH_COLUMNS, "width_growth_mm"
REVIEW_COLUMNS = "id", "verdict", "type", "note"


def _rounded(value: float | None, decimals: int) -> float | None:
    return None if value is None else round(float(value), decimals) + 0.0


class ChangeTables:
    """Sections are the new survey's. Rejected cracks are listed, but count in none."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        old, new = comparison.old, comparison.new
        chainage = Chainage(new.survey.route)
        self._sections = {
            side: chainage.sections_of(side.to(new, side.tracing.points_m)) + 1
            for side in (old, new)
        }
        self._sections[old] *= comparison.findings[old].is_passed
        self.rows = [self._rows(change) for change in comparison.changes]
        """For each change, a row a pair."""
        self.counted = [
            (change, rows)
            for change, rows in zip(comparison.changes, self.rows, strict=True)
            if any(row["verdict"] != REJECTED for row in rows)
        ]
        self.counts = {kind: sum(c.kind == kind for c, _ in self.counted) for kind in CHANGES}
        self.sections = self._section_rows()

    def _rows(self, change: Change) -> list[Row]:
        comparison, rows = self._comparison, []
        side, own = comparison.latest(change)
        numbers = self._sections[side][own.points]
        for (old_id, new_id), share in change.pairs.items():
            old, new = (
                comparison.old.cracks.get(old_id or 0),
                comparison.new.cracks.get(new_id or 0),
            )
            crack, longer_m = new or old, change.length_growth_m
            assert crack
            rows.append(
                {
                    "old_id": old_id,
                    "new_id": new_id,
                    "change": change.kind,
                    "length_growth_m": _rounded(longer_m and longer_m * share, 3),
                    "width_growth_mm": _rounded(change.width_growth_mm, 1),
                    "compared_share": round(change.compared_share, 2),
                    "old_length_m": old and old.length_m,
                    "new_length_m": new and new.length_m,
                    "old_width_mm": old and old.mean_width_mm,
                    "new_width_mm": new and new.mean_width_mm,
                    "section": int(np.bincount(numbers, minlength=1).argmax()) or None,
                    "latitude": crack.latitude,
                    "longitude": crack.longitude,
                    **comparison.review(change, new_id)._asdict(),
                }
            )
        return rows

    def _section_rows(self) -> list[Row]:
        comparison = self._comparison
        sums: dict[tuple[int, str], float] = defaultdict(float)
        for change, _ in self.counted:
            side, own = comparison.latest(change)
            findings, lengths_m = comparison.findings[side], side.tracing.lengths_m[own.points]
            compared_m = lengths_m * findings.is_compared[own.points] * (change.kind != NOT_SEEN)
            parts = {f"{NOT_SEEN}_m": lengths_m - compared_m}
            if change.kind in (NEW, GONE):
                parts[f"{change.kind}_m"] = compared_m
            elif change.kind == GROWN and own.own_m:
                longer_m = max(0, change.length_growth_m or 0)
                parts[f"{GROWN}_m"] = lengths_m * findings.is_own[own.points] * longer_m / own.own_m
            if change.width_growth_mm is not None:
                parts |= {"paired_m": compared_m, "wider": compared_m * change.width_growth_mm}
            numbers = self._sections[side][own.points]
            for number in np.unique(numbers).tolist():
                for name, values in parts.items():
                    sums[number, name] += float(values[numbers == number].sum())
        return [
            {
                "section": (number := section.number),
                "start_m": section.start_m,
                "end_m": section.end_m,
                **{name: round(sums[number, name], 3) for name in LENGTH_COLUMNS},
                "width_growth_mm": _rounded(sums[number, "wider"] / paired_m, 1)
                if (paired_m := sums[number, "paired_m"])
                else None,
            }
            for section in comparison.new.survey.sections
        ]

    def write(self, folder: Path) -> None:
        rows = [row for own in self.rows for row in own]
        write_csv(folder / "changes.csv", CHANGE_COLUMNS, rows)
        write_csv(folder / "section_changes.csv", SECTION_COLUMNS, self.sections)
        reviewed = {
            row["new_id"]: row | {"id": row["new_id"]}
            for row in rows
            if row["new_id"] and any(row[name] for name in REVIEW_COLUMNS[1:])
        }
        write_csv(folder / "review.csv", REVIEW_COLUMNS, reviewed.values())
