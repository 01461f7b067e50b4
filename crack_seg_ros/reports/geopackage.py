"""A survey as `survey.gpkg`, with the styles that QGIS opens it in."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely

from crack_seg_ros.reports.contents import COMPLETE, CRACK_COLUMNS, SECTION_COLUMNS, Contents, Row
from crack_seg_ros.reports.grid import Grid, written_by_gdal
from crack_seg_ros.reports.palette import PALETTE
from crack_seg_ros.reports.templates import render
from crack_seg_ros.support.geometry import Array

# Whatever its values, a column of ours has one type. Those not listed are floats.
KINDS: dict[str, type] = {
    **dict.fromkeys(("id", "section"), int),
    **dict.fromkeys(("width_resolved", COMPLETE), bool),
    **dict.fromkeys(("type", "width_class", "verdict", "note", "condition", "status"), str),
}
LINES, AREAS = "MultiLineString", "MultiPolygon"
STYLED_BY = {"cracks": "width_class", "sections": "condition", "seen": "status", "route": None}


def write_geopackage(contents: Contents, grid: Grid, folder: Path) -> None:
    """Write it atomically."""
    survey, place = contents.survey, contents.placing.shapes
    lines, stamp = contents.crack_lines, {COMPLETE: survey.facts.is_complete}
    cracks = [contents.crack_rows[crack.id] for crack in survey.cracks]
    crack_shapes = [shapely.MultiLineString(lines.get(row["id"])) or None for row in cracks]
    seen = _seen(contents)
    own_kinds = {
        column: _kind([row[column] for row in contents.section_rows])
        for column in contents.own_columns.values()
    }
    with written_by_gdal(folder / "survey.gpkg") as path, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the styles have no coordinate system.

        def add(name: str, kind: str, kinds: dict[str, type], rows: list[Row], shapes: Any) -> None:
            wkb = shapely.to_wkb(shapely.transform(np.array(shapes, object), grid.metres))
            metadata = {COMPLETE: str(survey.facts.is_complete)}
            options = {"geometry_type": kind, "crs": grid.crs, "layer_metadata": metadata}
            _write(path, name, kinds, rows, wkb, promote_to_multi=True, **options)

        add("cracks", LINES, _kinds(CRACK_COLUMNS), cracks, crack_shapes)
        outlines = [section.outline or None for section in contents.sections]
        add("sections", AREAS, _kinds(SECTION_COLUMNS) | own_kinds, contents.section_rows, outlines)
        rows = [{"status": status, **stamp} for status, _ in seen]
        add("seen", AREAS, _kinds(["status", COMPLETE]), rows, place([s for _, s in seen]))
        rows = [{"length_m": round(line.length, 3), **stamp} for line in contents.route_m]
        add("route", LINES, _kinds(["length_m", COMPLETE]), rows, place(contents.route_m))
        styles = [_style(layer) for layer in STYLED_BY]
        kinds = {name: type(value) for name, value in styles[0].items()}
        _write(path, "layer_styles", kinds, styles, None)


def _style(layer: str) -> Row:
    qml = render("style.qml", field=STYLED_BY[layer], colours=PALETTE[layer], layer=layer)
    return {
        **dict.fromkeys(("f_table_catalog", "f_table_schema"), ""),
        "f_table_name": layer,
        "f_geometry_column": "geom",
        "styleName": layer,
        "styleQML": qml,
        "styleSLD": "",
        "useAsDefault": True,
        **dict.fromkeys(("description", "owner", "ui", "update_time"), ""),
    }


def _seen(contents: Contents) -> list[tuple[str, shapely.Geometry]]:
    """Return the ground that was passed over, as judged or with the reason why not."""
    gaps = np.array([shape for _, shape in contents.unjudged_m], object)
    tree, judged = shapely.STRtree(gaps), []
    for ground in (section.ground for section in contents.survey.sections):
        near = shapely.clip_by_rect(gaps[tree.query(ground)], *ground.bounds) if ground else []
        judged.append(ground.difference(shapely.union_all(shapely.make_valid(near))))
    return [*(("judged", shape) for shape in judged if shape), *contents.unjudged_m]


def _kinds(columns: Sequence[str]) -> dict[str, type]:
    return {name: KINDS.get(name, float) for name in columns}


def _kind(values: list[Any]) -> type:
    return next((type(value) for value in values if value is not None), str)


def _write(
    path: Path, layer: str, kinds: dict[str, type], rows: list[Row], wkb: Any, **options: Any
) -> None:
    columns, are_null = list[Array](), list[Array]()
    for name, kind in kinds.items():
        values = [row[name] for row in rows]
        are_null.append(np.array([value is None for value in values], bool))
        filled = [kind() if value is None else value for value in values]
        columns.append(np.array(filled, object if kind is str else kind))
    pyogrio.raw.write(
        *(path, wkb, columns, list(kinds), are_null),
        layer=layer,
        driver="GPKG",
        dataset_options={"VERSION": "1.2"},  # Older GDAL warns of any later one.
        **options,
    )
