"""The tables of `survey.db`, and the way there from earlier formats."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from typing import Any

from crack_seg_ros.survey.record import CrackRecord, Stretch

FORMAT_VERSION = 2
SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS cracks (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS photos (id INTEGER PRIMARY KEY, jpeg BLOB, mask_png BLOB, pixel_m REAL);
CREATE TABLE IF NOT EXISTS tiles (
    layer TEXT, x INTEGER, y INTEGER, data BLOB, PRIMARY KEY (layer, x, y)
);
CREATE TABLE IF NOT EXISTS route (
    number INTEGER PRIMARY KEY, time_ns INTEGER, x_m REAL, y_m REAL, yaw_rad REAL,
    camera TEXT, placed_by TEXT, view_m REAL
);
CREATE TABLE IF NOT EXISTS fixes (
    number INTEGER PRIMARY KEY, time_ns INTEGER, x_m REAL, y_m REAL,
    longitude REAL, latitude REAL, sigma_m REAL
);
CREATE TABLE IF NOT EXISTS problems (kind TEXT PRIMARY KEY, text TEXT, level TEXT, frames INTEGER);
CREATE TABLE IF NOT EXISTS format_1_sections (
    number INTEGER PRIMARY KEY, wkb BLOB, route TEXT, lengths TEXT
);
"""
FORMAT_1_SIGMA_M = 3.0  # It kept no covariance.


@dataclass
class Facts:
    """What holds for a survey as a whole."""

    about: dict[str, str] = field(default_factory=dict)
    """For people: its source, start, model, and where poses and fixes came from."""
    is_complete: bool = False
    """False while it is being made, and if that was cut short."""
    cell_m: float | None = None
    """None if it has no map."""
    world_frame: str = "odom"
    width_scheme: str = "astm"
    model_sha256: str = ""
    rating: dict[str, float] = field(default_factory=dict)
    """The limits that the user has set for rating sections."""
    progress: dict[str, Any] = field(default_factory=dict)
    """What it takes to go on after an interruption."""

    def write(self, database: sqlite3.Connection) -> None:
        rows = [(name, json.dumps(value)) for name, value in asdict(self).items()]
        database.executemany("REPLACE INTO facts VALUES (?, ?)", rows)


def from_format_1(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Fill empty tables. Format 1 had no map, so its sections are kept as they were cut."""
    about = dict(old.execute("SELECT * FROM about ORDER BY rowid"))
    scheme = about.pop("Width classes", "astm").lower()
    Facts(about, is_complete=True, width_scheme=scheme).write(new)
    lengths: dict[int, dict[int, float]] = {}
    for crack_id, text, length_m_by_section in old.execute("SELECT * FROM cracks"):
        fields = json.loads(text)
        if fields["located"]:
            names = "type", "length_m", "mean_width_mm", "width_class"
            whole = Stretch(**{n: fields[n] for n in (*names, "centre_lines_m")}, area_m2=0.0)
            fields["stretches"] = (whole,)
        plain = json.dumps(CrackRecord(**fields).to_plain())
        new.execute("INSERT INTO cracks VALUES (?, ?)", [crack_id, plain])
        for number, length_m in json.loads(length_m_by_section).items():
            lengths.setdefault(int(number), {})[crack_id] = length_m
    new.executemany(
        "INSERT INTO photos VALUES (?, ?, NULL, NULL)", old.execute("SELECT * FROM photos")
    )
    route_m = []
    for number, wkb, route in old.execute("SELECT * FROM sections ORDER BY number"):
        row = number, wkb, route, json.dumps(lengths.get(number, {}))
        new.execute("INSERT INTO format_1_sections VALUES (?, ?, ?, ?)", row)
        route_m += json.loads(route)
    stations = [(number, *point_m) for number, point_m in enumerate(route_m)]
    new.executemany("INSERT INTO route VALUES (?, 0, ?, ?, 0, '', 'pose', 1)", stations)
    new.executemany(
        f"INSERT INTO fixes VALUES (?, 0, ?, ?, ?, ?, {FORMAT_1_SIGMA_M})",
        old.execute("SELECT rowid - 1, * FROM fixes ORDER BY rowid"),
    )
