"""The owner's polygons in place of 10 m sections: kept in the store, and filled from the map."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.reports.placing import Placing
from crack_seg_ros.reports.rating import Plot
from crack_seg_ros.support.geometry import Array, Points, norms
from crack_seg_ros.survey.chainage import Chainage
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.sections import Share
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

TABLE = "CREATE TABLE IF NOT EXISTS own_sections (wkb BLOB, area_m2 REAL, attributes TEXT)"
PIECE_M = 0.01  # A crack is cut at a polygon's edge as finely as this.


class OwnSection(NamedTuple):
    outline: shapely.Geometry
    """In the coordinates that `Placing` gives."""
    area_m2: float
    attributes: dict[str, Any]


def store_own_sections(store: Store, sections: Sequence[OwnSection]) -> None:
    """With none, the survey goes back to sections of 10 m."""
    rows = [(s.outline.wkb, s.area_m2, json.dumps(s.attributes)) for s in sections]
    with store.transaction() as database:
        database.execute(TABLE)
        database.execute("DELETE FROM own_sections")
        database.executemany("INSERT INTO own_sections VALUES (?, ?, ?)", rows)


def stored_own_sections(store: Store) -> list[OwnSection]:
    if not store.has_table("own_sections"):
        return []
    rows = store.rows("SELECT * FROM own_sections ORDER BY rowid")
    return [OwnSection(shapely.from_wkb(wkb), m2, json.loads(text)) for wkb, m2, text in rows]


def fill(sections: Sequence[OwnSection], survey: Survey, placing: Placing) -> list[Plot]:
    """Whatever of a polygon the camera did not pass over counts as not judged."""
    cover, chainage, plots = survey.cover, Chainage(survey.route), list[Plot]()
    stretches, middles_m, owners, parts = _pieces(survey.cracks)
    squares = _inside(sections, placing.points(cover.centres_m))
    pieces = _inside(sections, placing.points(middles_m))
    for section, its_squares, its_pieces in zip(sections, squares, pieces, strict=True):
        areas_m2 = cover.areas_m2[its_squares].sum(axis=0, dtype=float).tolist()
        judged_m2 = areas_m2[Verdict.JUDGED]
        unjudged_m2 = max(0.0, section.area_m2 - judged_m2 - areas_m2[Verdict.NOT_PAVEMENT])
        distinct, rows = np.unique(owners[its_pieces], return_inverse=True)
        sums = np.bincount(rows, parts[its_pieces]).tolist()
        shares = [
            Share(*whole[:2], part * whole.length_m, part * whole.area_m2)
            for whole, part in zip((stretches[i] for i in distinct), sums, strict=True)
        ]
        along_m = chainage.of(cover.centres_m[its_squares]).round(1).tolist()
        start_m, end_m = min(along_m, default=None), max(along_m, default=None)
        figures = section.outline, judged_m2, unjudged_m2, shares, section.attributes
        plots.append(Plot(len(plots) + 1, start_m, end_m, *figures))
    return plots


def _pieces(cracks: Sequence[CrackRecord]) -> tuple[list[Share], Points, Array, Array]:
    """Return all stretches, and their short pieces: middle, stretch, and share of the stretch."""
    stretches, lines = [], []
    for crack in cracks:
        for number, stretch in enumerate(crack.stretches):
            stretches.append(Share(crack.id, number, stretch.length_m, stretch.area_m2))
            lines.append(shapely.MultiLineString(stretch.centre_lines_m))
    branches, owners = shapely.get_parts(shapely.segmentize(lines, PIECE_M), return_index=True)
    points_m, branch = shapely.get_coordinates(branches, return_index=True)
    firsts = np.flatnonzero(np.diff(branch) == 0)
    starts, ends, owners = points_m[firsts], points_m[firsts + 1], owners[branch[firsts]]
    lengths_m = norms(ends - starts) + 1e-9
    return (
        stretches,
        (starts + ends) / 2,
        owners,
        lengths_m / np.bincount(owners, lengths_m)[owners],
    )


def _inside(sections: Sequence[OwnSection], points: Points) -> Iterator[Array]:
    """Yield the indices of the points in each polygon."""
    from scipy.spatial import cKDTree  # Slow to load, and most surveys have no such sections.

    points = points + 1e-12  # One on a shared edge then falls into just one of the two.
    tree = cKDTree(points, balanced_tree=False)
    for section in sections:
        low, high = np.reshape(section.outline.bounds, (2, 2))
        near = np.array(tree.query_ball_point((low + high) / 2, max(high - low) / 2, np.inf), int)
        shapely.prepare(section.outline)
        yield near[shapely.contains_xy(section.outline, points[near])]
