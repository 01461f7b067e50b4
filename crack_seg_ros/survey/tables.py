"""A survey as `cracks.csv`, `sections.csv` and `cracks.geojson`."""

import csv
import io
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crack_seg_ros.ground.earth import to_lon_lat
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.survey.classes import TYPES, WIDTH_CLASSES
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.route import SECTION_M
from crack_seg_ros.survey.store import Survey

Row = dict[str, Any]

CRACK_COLUMNS = (
    *("id", "type", "length_m", "mean_width_mm", "max_width_mm", "width_resolved", "width_class"),
    *("confidence", "x_m", "y_m", "latitude", "longitude", "length_px", "mean_width_px"),
)
LENGTH_COLUMNS = tuple(f"{name}_m" for name in ("length", *TYPES, *WIDTH_CLASSES))
SECTION_COLUMNS = ("section", "start_m", "end_m", "area_m2", *LENGTH_COLUMNS, "density_m_per_m2")


def crack_features(survey: Survey) -> list[Row]:
    """Return one GeoJSON feature a crack. Its properties are the crack's row."""
    features = []
    for crack in survey.cracks:
        row = {name: getattr(crack, name) for name in CRACK_COLUMNS}
        geometry = _place_on_earth(crack, survey, row)
        features.append(
            {"type": "Feature", "id": crack.id, "geometry": geometry, "properties": row}
        )
    return features


def _place_on_earth(crack: CrackRecord, survey: Survey, row: Row) -> Row | None:
    """Return the geometry, and refine the row's position with the fixes that came after it."""
    lines = crack.centre_lines_m or []
    points_m = np.array([[crack.x_m, crack.y_m], *itertools.chain(*lines)])
    if crack.located and (placed := to_lon_lat(points_m, survey.fixes)):
        lon_lat, north_known = placed[0].round(8), placed[1]
        row["longitude"], row["latitude"] = lon_lat[0].tolist()
        if north_known and lines:
            parts = np.split(lon_lat[1:], np.cumsum([len(line) for line in lines[:-1]], dtype=int))
            return {"type": "MultiLineString", "coordinates": [part.tolist() for part in parts]}
    if row["latitude"] is None:
        return None
    return {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]}


def section_rows(survey: Survey) -> list[Row]:
    """Return, for each section, the area seen and the crack length by type and width class."""
    lengths_m = {number: dict.fromkeys(LENGTH_COLUMNS, 0.0) for number in survey.sections}
    for crack in survey.cracks:
        for number, length_m in survey.length_m_by_section[crack.id].items():
            for name in ("length", crack.type, crack.width_class):
                lengths_m[number][f"{name}_m"] += length_m
    return [
        {
            "section": number + 1,
            "start_m": number * SECTION_M,
            "end_m": (number + 1) * SECTION_M,
            "area_m2": round(section.ground.area, 3),
            **{name: round(value, 3) for name, value in lengths_m[number].items()},
            "density_m_per_m2": round(lengths_m[number]["length_m"] / area_m2, 4)
            if (area_m2 := section.ground.area)
            else None,
        }
        for number, section in survey.sections.items()
    ]


def write_tables(survey: Survey, folder: Path) -> None:
    """Write the three files, each atomically."""
    features = crack_features(survey)
    _write_csv(folder / "cracks.csv", CRACK_COLUMNS, [f["properties"] for f in features])
    _write_csv(folder / "sections.csv", SECTION_COLUMNS, section_rows(survey))
    collection = {"type": "FeatureCollection", "features": features}
    write_atomically(folder / "cracks.geojson", json.dumps(collection, allow_nan=False).encode())


def _write_csv(path: Path, columns: Sequence[str], rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())
