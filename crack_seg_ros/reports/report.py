"""A survey as one self-contained `report.html`."""

import base64
from collections.abc import Iterable
from html import escape
from importlib import resources
from pathlib import Path
from string import Template

import numpy as np

from crack_seg_ros.reports.tables import Row, crack_features, section_rows
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.survey.record import Lines
from crack_seg_ros.survey.survey import Survey

CRACK_HEADINGS = {
    "id": "Id",
    "type": "Type",
    "length_m": "Length (m)",
    "mean_width_mm": "Mean width (mm)",
    "max_width_mm": "Max width (mm)",
    "width_class": "Width class",
    "length_px": "Length (px)",
    "mean_width_px": "Mean width (px)",
    "confidence": "Confidence",
    "x_m": "x (m)",
    "y_m": "y (m)",
    "latitude": "Latitude",
    "longitude": "Longitude",
}
SECTION_HEADINGS = {
    "start_m": "From (m)",
    "end_m": "To (m)",
    "area_m2": "Area seen (m²)",
    "length_m": "Crack length (m)",
    "low_m": "Low (m)",
    "medium_m": "Medium (m)",
    "high_m": "High (m)",
    "density_m_per_m2": "Density (m/m²)",
}


def write_report(survey: Survey, folder: Path) -> None:
    """Write the page atomically."""
    sections = section_rows(survey)
    totals = {"Cracks": str(len(survey.cracks))}
    if sections:
        length_m, area_m2 = (sum(row[key] for row in sections) for key in ("length_m", "area_m2"))
        totals |= {"Total length": f"{length_m:.2f} m", "Area seen": f"{area_m2:.1f} m²"}
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    page = Template(template).substitute(
        totals=_definitions(totals),
        about=_definitions(survey.facts.about | _caveats(survey)),
        located="" if sections else "hidden",
        map=_map(survey),
        cracks=_crack_table(survey),
        sections=_table(SECTION_HEADINGS.values(), (_row(r, SECTION_HEADINGS) for r in sections)),
    )
    write_atomically(folder / "report.html", page.encode(errors="replace"))


def _caveats(survey: Survey) -> dict[str, str]:
    caveats = {"Width classes": survey.facts.width_scheme.upper()}
    if not survey.facts.is_complete:
        caveats["Incomplete"] = "the survey is still being made, or was interrupted"
    return caveats | {f"Problem: {problem.kind}": problem.text for problem in survey.problems}


def _definitions(values: dict[str, str]) -> str:
    return "".join(
        f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>" for k, v in values.items()
    )


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f"<th><button>{heading}</button></th>" for heading in headings)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _row(row: Row, columns: Iterable[str], extra: str = "", attributes: str = "") -> str:
    cells = "".join(f"<td>{'' if row[c] is None else escape(str(row[c]))}</td>" for c in columns)
    return f"<tr{attributes}>{cells}{extra}</tr>\n"


def _crack_table(survey: Survey) -> str:
    rows = [feature["properties"] for feature in crack_features(survey)]
    if not rows:
        return "<p>No cracks were found.</p>"
    for row in rows:
        if row["length_m"] is not None:
            row["length_px"] = row["mean_width_px"] = None
        if row["width_resolved"] is False:
            row["mean_width_mm"] = f"{row['mean_width_mm']} (unresolved)"
    columns = [name for name in CRACK_HEADINGS if any(row[name] is not None for row in rows)]
    return _table(
        [*(CRACK_HEADINGS[name] for name in columns), "Photograph"],
        (_row(r, columns, _photo(r["id"], survey), f' data-crack="{r["id"]:d}"') for r in rows),
    )


def _photo(crack_id: int, survey: Survey) -> str:
    if not (photo := survey.photo(crack_id)):
        return "<td></td>"
    source = "data:image/jpeg;base64," + base64.b64encode(photo.jpeg).decode()
    return f'<td><img loading="lazy" alt="Crack {crack_id:d}" src="{source}"></td>'


def _map(survey: Survey) -> str:
    """Return SVG paths in metres, from the route's start: SVG has only single precision."""
    sections = survey.sections
    route = [[station.x_m, station.y_m] for station in survey.route]
    if not route:
        return ""

    def path(lines: Lines, attributes: str) -> str:
        drawn = (((np.array(line) - route[0]) * (1, -1)).round(3).flat for line in lines)
        return f'<path {attributes} d="{"".join("M" + " ".join(map(str, d)) for d in drawn)}"/>\n'

    rings = [
        list(ring.coords)
        for section in sections
        for polygon in getattr(section.ground, "geoms", [section.ground])
        if not polygon.is_empty
        for ring in (polygon.exterior, *polygon.interiors)
    ]
    cracks = (
        path(
            crack.centre_lines_m,
            f'id="crack{crack.id:d}" class="{escape(crack.width_class or "")}"',
        )
        for crack in survey.cracks
        if crack.centre_lines_m
    )
    return path(rings, 'class="seen"') + path([route], 'class="route"') + "".join(cracks)
