"""`survey.db`, the SQLite file that holds a survey. Its tables and report are drawn from it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely.wkb

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Array
from crack_seg_ros.survey.ledger import Entry
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.route import Section

FORMAT_VERSION = 1
FILE_NAME = "survey.db"
SCHEMA = f"""
BEGIN;
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE cracks (id INTEGER PRIMARY KEY, record TEXT, length_m_by_section TEXT);
CREATE TABLE photos (id INTEGER PRIMARY KEY, jpeg BLOB);
CREATE TABLE sections (number INTEGER PRIMARY KEY, ground_wkb BLOB, route_m TEXT);
CREATE TABLE fixes (x_m REAL, y_m REAL, longitude REAL, latitude REAL);
COMMIT;
"""


@dataclass(frozen=True)
class Survey:
    """A stored survey, without its photographs."""

    about: dict[str, str]
    cracks: list[CrackRecord]
    length_m_by_section: dict[int, dict[int, float]]
    """By crack id."""
    sections: dict[int, Section]
    fixes: Array


@contextmanager
def _transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            yield database
    except sqlite3.Error as error:
        raise CrackSegError(f"{path}: {error}") from None


def create(folder: Path) -> bool:
    """Start a survey, and say whether that worked; it does not if the folder has one."""
    try:
        (folder / FILE_NAME).touch(exist_ok=False)
    except FileExistsError:
        return False
    with _transaction(folder) as database:
        database.executescript(SCHEMA)
    return True


def save(
    folder: Path,
    about: dict[str, str],
    cracks: dict[int, Entry | None],
    sections: dict[int, Section],
    fixes: list[tuple[float, ...]],
) -> None:
    """Store what changed, all or nothing."""
    with _transaction(folder) as database:
        database.executemany("REPLACE INTO about VALUES (?, ?)", about.items())
        for crack_id, entry in cracks.items():
            if entry is None or entry.record is None:
                database.execute("DELETE FROM cracks WHERE id = ?", [crack_id])
                database.execute("DELETE FROM photos WHERE id = ?", [crack_id])
                continue
            row = crack_id, json.dumps(vars(entry.record)), json.dumps(entry.length_m_by_section)
            database.execute("REPLACE INTO cracks VALUES (?, ?, ?)", row)
            if entry.unsaved_photo:
                database.execute(
                    "REPLACE INTO photos VALUES (?, ?)", [crack_id, entry.unsaved_photo]
                )
        rows = [
            (n, section.ground.wkb, json.dumps(section.route_m)) for n, section in sections.items()
        ]
        database.executemany("REPLACE INTO sections VALUES (?, ?, ?)", rows)
        database.executemany("INSERT INTO fixes VALUES (?, ?, ?, ?)", fixes)


def load(folder: Path) -> Survey:
    """Return the survey in a folder."""
    if not (folder / FILE_NAME).is_file():
        raise CrackSegError(f"{folder} has no {FILE_NAME}")
    with _transaction(folder) as database:
        database.execute("BEGIN")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version != FORMAT_VERSION:
            raise CrackSegError(
                f"{folder} has survey format {version}, and this release reads {FORMAT_VERSION}"
            )
        about, cracks, sections, fixes = (
            database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            for table in ("about", "cracks", "sections", "fixes")
        )
    return Survey(
        dict(about),
        [CrackRecord(**json.loads(record)) for _, record, _ in cracks],
        {i: {int(n): m for n, m in json.loads(lengths).items()} for i, _, lengths in cracks},
        {n: Section(shapely.wkb.loads(wkb), json.loads(route)) for n, wkb, route in sections},
        np.array(fixes).reshape(-1, 4),
    )


def load_photos(folder: Path) -> dict[int, bytes]:
    """Return each crack's JPEG by its id."""
    with _transaction(folder) as database:
        return dict(database.execute("SELECT * FROM photos").fetchall())
