"""A comparison as `report.html`, with each crack before and after."""

import base64
from pathlib import Path

import cv2
import numpy as np

from crack_seg_ros.mapping.layers import PICTURE, VERDICT, Verdict
from crack_seg_ros.pictures.images import encode_jpeg, shrunk
from crack_seg_ros.reports.change_tables import ChangeTables, Row
from crack_seg_ros.reports.templates import write_page
from crack_seg_ros.sites.changes import CHANGES, GONE, GROWN, NEW, Change, Comparison
from crack_seg_ros.sites.sides import Side
from crack_seg_ros.support.geometry import Planar, Points, moved, norms, on_plane, rigid_fit

MAX_SHOWN = 300
MIN_CELLS, MAX_CELLS, MARGIN_CELLS = 240, 900, 40  # Of a picture's height.
ASPECT, MAX_PIXELS = 4 / 3, 400 * 300
MARK_CELLS = 12
MARK_BGR, UNJUDGED_BGR = (0, 170, 255), (238, 232, 226)


def write_change_page(comparison: Comparison, tables: ChangeTables, path: Path) -> None:
    counted = sorted(
        tables.counted, key=lambda c: (CHANGES.index(c[0].kind), -abs(c[0].length_growth_m or 0))
    )
    write_page(
        path,
        "changes.html",
        surveys={"Before": comparison.old.survey, "After": comparison.new.survey},
        notices=notices(comparison),
        counts=tables.counts,
        rejected=len(tables.rows) - len(counted),
        sections=tables.sections,
        shown=[_shown(comparison, change, rows) for change, rows in counted[:MAX_SHOWN]],
    )


def notices(comparison: Comparison) -> list[str]:
    """Return what the reader must know before trusting any figure."""
    old, new = comparison.old.survey.facts, comparison.new.survey.facts
    texts = [
        f"The {name} survey is incomplete."
        for name, facts in (("old", old), ("new", new))
        if not facts.is_complete
    ]
    if comparison.has_other_weights:
        texts.append(
            f"The surveys were made with different weights, {old.about.get('Model')} and "
            f"{new.about.get('Model')}: a change may be the network's, and not the road's."
        )
    if not comparison.is_tied:
        texts.append(
            "The surveys' pictures show no ground in common, so nothing could be compared. They "
            "are of different roads, the surface was renewed, or their positions are far apart."
        )
    return texts


def _shown(comparison: Comparison, change: Change, rows: list[Row]) -> Row:
    side, own = comparison.latest(change)
    shown: Row = {"change": change, "rows": rows, "pictures": [None, None], "width_m": None}
    if not len(points_m := side.tracing.points_m[own.points]):
        return shown
    is_marked = comparison.findings[side].is_own[own.points] & (change.kind in (NEW, GROWN, GONE))
    cell_m = comparison.cell_m
    side_from_px, size_wh = _window(points_m, points_m[is_marked], cell_m)
    marks_px = moved(np.linalg.inv(side_from_px), points_m[is_marked])
    spots_m = moved(side_from_px, np.mgrid[0.25:1:0.25, 0.25:1:0.25].reshape(2, -1).T * size_wh)
    for index, each in enumerate((comparison.old, comparison.new)):
        if each is side or comparison.is_tied:
            each_from_px = rigid_fit(side.to(each, spots_m), spots_m) @ side_from_px
            shown["pictures"][index] = _picture(each, each_from_px, size_wh, marks_px)
    return shown | {"width_m": size_wh[0] * cell_m}


def _window(points_m: Points, marks_m: Points, cell_m: float) -> tuple[Planar, tuple[int, int]]:
    """Return a raster with y up, around a crack or, if that is too long, around its change."""
    height = (np.ptp(points_m, axis=0) / (ASPECT, 1)).max() / cell_m + 2 * MARGIN_CELLS
    middle_m = (points_m.min(axis=0) + points_m.max(axis=0)) / 2
    if height > MAX_CELLS:
        shown_m = marks_m if len(marks_m) else points_m
        middle_m = shown_m[norms(shown_m - np.median(shown_m, axis=0)).argmin()]
    height = int(np.clip(height, MIN_CELLS, MAX_CELLS))
    width = round(ASPECT * height)
    centred = np.diag([1, -1, 1]) @ on_plane(-width / 2, -height / 2)
    return on_plane(middle_m[0], middle_m[1], scale=cell_m) @ centred, (width, height)


def _picture(side: Side, map_from_px: Planar, size_wh: tuple[int, int], marks_px: Points) -> str:
    picture = side.mosaic.warped(PICTURE, map_from_px, size_wh, cv2.INTER_LINEAR)
    picture[side.mosaic.warped(VERDICT, map_from_px, size_wh) != Verdict.JUDGED] = UNJUDGED_BGR
    marked = np.zeros(picture.shape[:2], np.uint8)
    for point in np.round(marks_px).astype(int).tolist():
        cv2.circle(marked, point, MARK_CELLS, (255,), cv2.FILLED)
    outlines = cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(picture, outlines, -1, MARK_BGR, 1 + size_wh[1] // 400, cv2.LINE_AA)
    jpeg = encode_jpeg(shrunk(picture, MAX_PIXELS), 75)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
