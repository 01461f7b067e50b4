"""A survey as `cracks.csv`, `sections.csv` and `cracks.geojson`."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.survey.classes import TYPES, WIDTH_CLASSES
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.survey import Survey

Row = dict[str, Any]

CRACK_COLUMNS = (
    *("id", "type", "length_m", "mean_width_mm", "max_width_mm", "width_resolved", "width_class"),
    *("confidence", "x_m", "y_m", "latitude", "longitude", "length_px", "mean_width_px"),
    *("area_m2", "position_error_m"),
)
LENGTH_COLUMNS = tuple(f"{name}_m" for name in ("length", *TYPES, *WIDTH_CLASSES))
SECTION_COLUMNS = (
    "section",
    "start_m",
    "end_m",
    "area_m2",
    *LENGTH_COLUMNS,
    "density_m_per_m2",
    "unjudged_m2",
)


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
    placed = [survey.earth.place(np.array(line)) for line in crack.centre_lines_m or ()]
    if placed and all(line.north_known.all() for line in placed):
        lines = [line.lon_lat.round(8).tolist() for line in placed]
        return {"type": "MultiLineString", "coordinates": lines}
    if row["latitude"] is None:
        return None
    return {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]}


def section_rows(survey: Survey) -> list[Row]:
    """Return, for each section, the area seen and the crack length by type and width class."""
    cracks, rows = {crack.id: crack for crack in survey.cracks}, []
    for section in survey.sections:
        lengths_m = dict.fromkeys(LENGTH_COLUMNS, 0.0)
        for share in section.shares:
            stretch = cracks[share.crack_id].stretches[share.stretch]
            for name in ("length", stretch.type, stretch.width_class):
                lengths_m[f"{name}_m"] += share.length_m
        area_m2 = section.area_m2
        rows.append(
            {
                "section": section.number,
                "start_m": section.start_m,
                "end_m": section.end_m,
                "area_m2": round(area_m2, 3),
                **{name: round(value, 3) for name, value in lengths_m.items()},
                "density_m_per_m2": round(lengths_m["length_m"] / area_m2, 4) if area_m2 else None,
                "unjudged_m2": round(section.gaps_m2, 3),
            }
        )
    return rows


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
