"""What a person has decided about cracks. The store keeps every decision; the latest counts."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from shapely.geometry import MultiLineString

from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.store import Store

ACCEPTED, REJECTED = "accepted", "rejected"
TABLE = """CREATE TABLE IF NOT EXISTS reviews (
    number INTEGER PRIMARY KEY, time_ns INTEGER, id INTEGER, verdict TEXT, type TEXT, note TEXT
)"""


class Review(NamedTuple):
    """With all fields empty, it takes an earlier one back."""

    verdict: str = ""
    type: str = ""
    """In place of the type that was found."""
    note: str = ""

    def applied_to(self, crack: CrackRecord) -> CrackRecord:
        """Return the crack with this type. Alligator cracking covers the hull of its lines."""
        if not self.type:
            return crack
        stretches = []
        for stretch in crack.stretches:
            area_m2 = 0.0
            if self.type == "alligator":
                hull = MultiLineString(stretch.centre_lines_m).convex_hull
                area_m2 = stretch.area_m2 or round(hull.area, 4)
            stretches.append(replace(stretch, type=self.type, area_m2=area_m2))
        area_m2 = round(sum(stretch.area_m2 for stretch in stretches), 3)
        return replace(crack, type=self.type, stretches=(*stretches,), area_m2=area_m2 or None)


def stored_reviews(store: Store) -> dict[int, Review]:
    """Return the reviews in force, by crack id."""
    if not store.has_table("reviews"):
        return {}
    rows = store.rows("SELECT id, verdict, type, note FROM reviews ORDER BY number")
    latest = {crack_id: Review(*fields) for crack_id, *fields in rows}
    return {crack_id: review for crack_id, review in latest.items() if any(review)}


def store_reviews(store: Store, reviews: Mapping[int, Review]) -> None:
    """Add reviews, all or none."""
    rows = [(time.time_ns(), crack_id, *review) for crack_id, review in reviews.items()]
    with store.transaction() as database:
        database.execute(TABLE)
        database.executemany("INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?)", rows)
