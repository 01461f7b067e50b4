"""What all of a survey's files are drawn from, worked out once so that they agree."""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from crack_seg_ros.mapping.ground_map import START, TILE_CELLS
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.reports import own_sections
from crack_seg_ros.reports.placing import Placing
from crack_seg_ros.reports.pyramid import PACK_TILES
from crack_seg_ros.reports.rating import (
    Plot,
    RatedSection,
    RatingSettings,
    rate,
    rounded_shares,
)
from crack_seg_ros.support.geometry import Points, norms
from crack_seg_ros.survey.review import Review
from crack_seg_ros.survey.survey import Survey
from crack_seg_ros.survey.tile_codec import BLOCK_CELLS

Row = dict[str, Any]

RECORD_COLUMNS = (
    *("id", "type", "length_m", "mean_width_mm", "max_width_mm", "width_resolved", "width_class"),
    *("confidence", "x_m", "y_m", "latitude", "longitude", "length_px", "mean_width_px"),
    *("area_m2", "position_error_m"),
)
COMPLETE = "survey_complete"
CRACK_COLUMNS = (*RECORD_COLUMNS, "section", "verdict", "note", COMPLETE)
SECTION_COLUMNS = (
    *("section", "start_m", "end_m", "area_m2", "length_m", "longitudinal_m", "transverse_m"),
    *("diagonal_m", "intersecting_m", "block_m", "alligator_m", "low_m", "medium_m", "high_m"),
    *("density_m_per_m2", "unjudged_m2", "judged_percent", "cracked_m2", "cracked_percent"),
    *("condition", "watch_m", "seal_m", "repair_m", "alligator_m2", COMPLETE),
)
GEOPACKAGE_COLUMNS = ("fid", "geom")
FORMAT_1_CELL_M = 0.002
JUMP_VIEWS = 20  # A longer step of the route leads to another drive.


class Contents:
    """Shapes are in longitude and latitude if `placing.is_on_earth`, and else in metres."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.limits = survey, RatingSettings(**survey.facts.rating)
        self.cell_m = survey.facts.cell_m or FORMAT_1_CELL_M
        # With a grid that the page's packs of tiles fit, their corners place them exactly.
        self.placing = Placing(survey.earth, survey.fixes, PACK_TILES * TILE_CELLS * self.cell_m)
        self.own_sections = own_sections.stored_own_sections(survey.store)

    @cached_property
    def sections(self) -> list[RatedSection]:
        if self.own_sections:
            plots = own_sections.fill(self.own_sections, self.survey, self.placing)
        else:
            grounds = [section.ground for section in self.survey.sections]
            # Smooths the steps of the map's squares.
            outlines = self.placing.shapes(
                shapely.simplify(grounds, BLOCK_CELLS * self.cell_m * 0.8)
            )
            plots = [
                Plot(s.number, s.start_m, s.end_m, outline, s.area_m2, s.gaps_m2, s.shares)
                for s, outline in zip(self.survey.sections, outlines, strict=True)
            ]
        cracks = {crack.id: crack for crack in self.survey.cracks}
        return [rate(plot, cracks, self.limits) for plot in rounded_shares(plots, cracks)]

    @cached_property
    def own_columns(self) -> dict[str, str]:
        """The column of each of the owner's attributes; it is renamed if its name is taken."""
        taken, columns = {*SECTION_COLUMNS, *GEOPACKAGE_COLUMNS}, {}
        for name in self.own_sections[0].attributes if self.own_sections else ():
            column = name
            while column.lower() in taken:
                column = f"own_{column}"
            taken.add(column.lower())
            columns[name] = column
        return columns

    @cached_property
    def section_rows(self) -> list[Row]:
        rows = []
        for section in self.sections:
            known = vars(section) | {f"{name}_m": m for name, m in section.lengths_m.items()}
            known |= {"section": section.number, COMPLETE: self.survey.facts.is_complete}
            own = {self.own_columns[name]: value for name, value in section.attributes.items()}
            rows.append({name: known[name] for name in SECTION_COLUMNS} | own)
        return rows

    @cached_property
    def sections_by_crack(self) -> dict[int, list[int]]:
        """The section that holds most of it comes first."""
        lengths_m: dict[int, dict[int, float]] = {}
        for section in self.sections:
            for share in section.shares:
                own = lengths_m.setdefault(share.crack_id, {})
                own[section.number] = own.get(section.number, 0) + share.length_m
        return {i: sorted(m, key=m.__getitem__, reverse=True) for i, m in lengths_m.items()}

    @cached_property
    def crack_rows(self) -> dict[int, Row]:
        """By id, the rejected ones too."""
        rows = {}
        for crack in (*self.survey.cracks, *self.survey.rejected):
            review = self.survey.reviews.get(crack.id, Review())
            rows[crack.id] = {name: getattr(crack, name) for name in RECORD_COLUMNS} | {
                "section": self.sections_by_crack.get(crack.id, [None])[0],
                "verdict": review.verdict or None,
                "note": review.note or None,
                COMPLETE: self.survey.facts.is_complete,
            }
        return rows

    @cached_property
    def crack_lines(self) -> dict[int, list[Points]]:
        """By id, for all that are located."""
        lines = {crack.id: crack.centre_lines_m or [] for crack in self.survey.found}
        points_m = np.array([p for own in lines.values() for line in own for p in line])
        ends = np.cumsum([len(line) for own in lines.values() for line in own], dtype=int)
        placed = iter(np.split(self.placing.points(points_m), ends))
        return {i: [next(placed) for _ in own] for i, own in lines.items() if own}

    @cached_property
    def route_m(self) -> list[shapely.LineString]:
        """One line for each unbroken drive, in the map's metres."""
        stations = np.array([(s.x_m, s.y_m, s.view_m) for s in self.survey.route]).reshape(-1, 3)
        jumps = norms(np.diff(stations, axis=0)) > JUMP_VIEWS * stations[1:, 2]
        jumps |= np.array([s.placed_by == START for s in self.survey.route[1:]], bool)
        drives = np.split(stations[:, :2], np.flatnonzero(jumps) + 1)
        lines = [shapely.LineString(drive) for drive in drives if len(drive) > 1]
        return list(shapely.simplify(lines, 10 * self.cell_m, preserve_topology=False))

    @cached_property
    def unjudged_m(self) -> list[tuple[str, shapely.Polygon]]:
        """Ground that was passed over but not judged, with the reason, in the map's metres."""
        cover = self.survey.cover
        commonest = cover.areas_m2.argmax(axis=1)
        is_filled = cover.areas_m2.sum(axis=1) > cover.side_m**2 / 4
        return [
            (reason(why), polygon)
            for why in list(Verdict)[Verdict.JUDGED + 1 :]
            for polygon in shapely.get_parts(
                cover.outline(np.flatnonzero(is_filled & (commonest == why)))
            )
            if not polygon.is_empty
        ]


def reason(why: Verdict) -> str:
    return why.name.lower().replace("_", " ")
