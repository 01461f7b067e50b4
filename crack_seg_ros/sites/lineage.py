"""Which cracks of the sheets make up each crack of a merged survey, and what it inherits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crack_seg_ros.sites.tracing import SAME_LINE_CELLS, Tracing
from crack_seg_ros.sites.warp import Warp
from crack_seg_ros.survey.ledger import Changes
from crack_seg_ros.survey.record import CrackRecord, Lines
from crack_seg_ros.survey.review import Review, store_reviews
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

PIXEL_FIELDS = "box_xywh_px", "centre_lines_px", "length_px", "mean_width_px"
MIN_REVIEWED_SHARE = 2 / 3
Origin = tuple[str, int]
"""A sheet's name, and a crack's id there."""


class Reviewed(NamedTuple):
    """A review, with the crack that it was given for."""

    review: Review
    crack_id: int
    length_m: float


def inherited(earlier: Iterable[Reviewed], length_m: float) -> Review:
    """Verdicts hold if they agree and were for most of the crack. Others leave a note."""
    earlier = sorted(set(earlier))
    decisions = {each.review[:2] for each in earlier}
    reviewed_m = sum(each.length_m for each in earlier)
    notes = "; ".join(dict.fromkeys(each.review.note for each in earlier if each.review.note))
    if len(decisions) == 1 and reviewed_m >= MIN_REVIEWED_SHARE * length_m:
        return Review(*decisions.pop(), notes)
    words = sorted({word for decision in decisions for word in decision if word})
    parts = f"a part was reviewed as {', '.join(words)}" if words else ""
    return Review(note="; ".join(filter(None, (parts, notes))))


def reviews_by_origin(survey: Survey, own_name: str) -> dict[Origin, Reviewed]:
    """`own_name` is the survey's as a sheet, unless it comes with sheets of its own."""
    origins = defaultdict(list)
    if not own_name:
        for crack_id, *origin in survey.store.rows("SELECT * FROM origins"):
            origins[crack_id].append(tuple(origin))
    return {
        origin: Reviewed(survey.reviews[crack.id], crack.id, crack.length_m or 0)
        for crack in survey.found
        if crack.id in survey.reviews
        for origin in ([(own_name, crack.id)] if own_name else origins[crack.id])
    }


class Lineage:
    """Numbers the cracks of a merged map in the order of the sheets, and stores them."""

    def __init__(self, store: Store, facts: Facts, on_map: list[CrackRecord]) -> None:
        self._store, self._facts = store, facts
        self._on_map = {crack.id: crack for crack in on_map}
        self._tracing = Tracing.of(on_map, facts.cell_m or 1)
        self._ids: dict[int, int] = {}
        self._records: dict[int, CrackRecord] = {}
        self._origins: dict[int, list[Origin]] = defaultdict(list)
        self._shown_m: dict[int, float] = defaultdict(float)

    def add(self, name: str, survey: Survey, warp: Warp) -> None:
        """A crack gets the sighting and photograph of the longest that lay there."""
        cell_m, heirs = survey.facts.cell_m, defaultdict(list)
        if cell_m:
            own = Tracing.of(survey.found, cell_m).moved(warp)
            there = self._tracing.ids_near(own.points_m, SAME_LINE_CELLS * cell_m)
            for (own_id, map_id), length_m in own.lengths_along(there).items():
                heirs[own_id].append((map_id, length_m))
        for crack in survey.found:
            if not (cell_m and crack.located):
                crack_id = len(self._records) + 1
                self._records[crack_id] = replace(_moved(crack, warp), id=crack_id)
                self._inherit(crack_id, name, survey, crack, 1)
            for map_id, length_m in heirs[crack.id]:
                self._inherit(self._id_of(map_id), name, survey, crack, length_m)
        self._store.save(self._facts)

    def finish(self, reviews: Mapping[Origin, Reviewed]) -> None:
        for map_id in self._on_map:
            self._id_of(map_id)
        self._store.hold(Changes(dict(self._records)))
        self._store.save(self._facts)
        rows = [(crack_id, *origin) for crack_id, own in self._origins.items() for origin in own]
        with self._store.transaction() as database:
            database.execute("CREATE TABLE origins (id INTEGER, sheet TEXT, sheet_id INTEGER)")
            database.executemany("INSERT INTO origins VALUES (?, ?, ?)", rows)
        carried = {
            crack_id: inherited(earlier, self._records[crack_id].length_m or 0)
            for crack_id, origins in self._origins.items()
            if (earlier := [reviews[origin] for origin in origins if origin in reviews])
        }
        store_reviews(self._store, carried)

    def _id_of(self, map_id: int) -> int:
        if map_id not in self._ids:
            crack_id = self._ids[map_id] = len(self._records) + 1
            self._records[crack_id] = replace(self._on_map[map_id], id=crack_id)
        return self._ids[map_id]

    def _inherit(
        self, crack_id: int, name: str, survey: Survey, origin: CrackRecord, length_m: float
    ) -> None:
        self._origins[crack_id].append((name, origin.id))
        if length_m > self._shown_m[crack_id]:
            self._shown_m[crack_id] = length_m
            sighting = {field: getattr(origin, field) for field in PIXEL_FIELDS}
            self._records[crack_id] = replace(self._records[crack_id], **sighting)
            if photo := survey.photo(origin.id):
                self._store.hold(Changes(photos={crack_id: photo}))


def _moved(crack: CrackRecord, warp: Warp) -> CrackRecord:
    """Format 1 has places, but no map to read them from."""

    def lines(lines_m: Lines) -> Lines:
        return [warp(np.array(line)).round(3).tolist() for line in lines_m]

    if not crack.centre_lines_m:
        return crack
    x_m, y_m = warp(np.array([[crack.x_m, crack.y_m]]))[0].round(3).tolist()
    stretches = (replace(s, centre_lines_m=lines(s.centre_lines_m)) for s in crack.stretches)
    return replace(
        crack, x_m=x_m, y_m=y_m, centre_lines_m=lines(crack.centre_lines_m), stretches=(*stretches,)
    )
