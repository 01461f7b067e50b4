"""Reads the CSV of a review, as the page saves it or as a spreadsheet does."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import charset_normalizer

from crack_seg_ros.reports.spreadsheet import from_text
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.classes import TYPES
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.review import ACCEPTED, REJECTED, Review

MAX_BYTES = 100_000_000
SPREADSHEET_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CHOICES = {"verdict": (ACCEPTED, REJECTED), "type": TYPES}
HEADER = re.compile(r"^(?=.*\bverdict\b).*\bid\b.*$", re.IGNORECASE | re.MULTILINE)
WHOLE_NUMBER = re.compile(r"'?(\d{1,18})([.,]0{1,2})?")


def read_reviews(
    path: Path, found: Sequence[CrackRecord], earlier: Mapping[int, Review]
) -> dict[int, Review]:
    """Return what the file says of each crack in it. A column that it lacks stays as it was."""
    cracks, reviews = {crack.id: crack for crack in found}, dict[int, Review]()
    for line, cells in _rows(path):
        where = f"{path}, line {line}"
        number = WHOLE_NUMBER.fullmatch(text := cells.pop("id"))
        if not number or not (crack := cracks.get(int(number[1]))):
            raise CrackSegError(f"{where}: the survey has no crack with the id {text!r}")
        for name in CHOICES.keys() & cells.keys():
            cells[name] = cells[name].lower()
            if cells[name] not in ("", *CHOICES[name]):
                raise CrackSegError(
                    f"{where}: {cells[name]!r} is no {name}; use {', '.join(CHOICES[name])} "
                    "or leave it empty"
                )
        if cells.get("type") == crack.type:
            cells["type"] = ""
        review = earlier.get(crack.id, Review())._replace(**cells)
        if reviews.setdefault(crack.id, review) != review:
            raise CrackSegError(f"{where}: an earlier line says otherwise of crack {crack.id}")
    return reviews


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row below the header, with its line number."""
    if path.stat().st_size > MAX_BYTES:
        raise CrackSegError(f"{path} is past the limit of {MAX_BYTES:,} bytes")
    decoded = charset_normalizer.from_path(path, cp_isolation=SPREADSHEET_ENCODINGS, threshold=1)
    text = io.StringIO(str(decoded.best() or ""), newline=None).read()
    for header in HEADER.finditer(text):
        delimiter = max(",;\t|", key=header[0].count)
        reader = csv.reader(
            io.StringIO(text[header.start() :]),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=True,
        )
        names = [name.strip().lower() for name in next(reader)]
        if {"id", "verdict"} <= set(names):
            break
    else:
        raise CrackSegError(f"{path} is no CSV file with the columns id and verdict")
    wanted = [name for name in names if name in ("id", *Review._fields)]
    if len(wanted) > len(set(wanted)):
        raise CrackSegError(f"{path} has a column twice: {', '.join(wanted)}")
    above = text.count("\n", 0, header.start())
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * len(names)
            if any(cells[len(names) :]):
                raise csv.Error(f"it has more cells than the header; put {delimiter!r} in quotes")
            if any(cells):
                yield above + reader.line_num, {n: from_text(cells[names.index(n)]) for n in wanted}
    except csv.Error as error:
        raise CrackSegError(f"{path}, line {above + reader.line_num}: {error}") from None
