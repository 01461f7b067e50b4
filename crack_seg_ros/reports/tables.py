"""A survey as `cracks.csv`, `sections.csv`, `rejected.csv` and `cracks.geojson`."""

import json
from pathlib import Path

from crack_seg_ros.reports.contents import COMPLETE, CRACK_COLUMNS, SECTION_COLUMNS, Contents, Row
from crack_seg_ros.reports.spreadsheet import write_csv
from crack_seg_ros.support.files import write_atomically


def write_tables(contents: Contents, folder: Path) -> None:
    """Write each file atomically."""
    survey = contents.survey
    rows = [contents.crack_rows[crack.id] for crack in survey.cracks]
    write_csv(folder / "cracks.csv", CRACK_COLUMNS, rows)
    if survey.rejected or (folder / "rejected.csv").exists():
        rejected = (contents.crack_rows[crack.id] for crack in survey.rejected)
        write_csv(folder / "rejected.csv", CRACK_COLUMNS, rejected)
    columns = *SECTION_COLUMNS, *contents.own_columns.values()
    write_csv(folder / "sections.csv", columns, contents.section_rows)
    features = [
        {"type": "Feature", "id": r["id"], "geometry": _on_earth(r, contents), "properties": r}
        for r in rows
    ]
    whole = {"type": "FeatureCollection", COMPLETE: survey.facts.is_complete, "features": features}
    write_atomically(folder / "cracks.geojson", json.dumps(whole, allow_nan=False).encode())


def _on_earth(row: Row, contents: Contents) -> Row | None:
    if row["latitude"] is None:
        return None
    if contents.placing.is_on_earth and (lines := contents.crack_lines.get(row["id"])):
        return {"type": "MultiLineString", "coordinates": [xy.round(8).tolist() for xy in lines]}
    return {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]}
