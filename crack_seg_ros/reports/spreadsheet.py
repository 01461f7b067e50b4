"""CSV files that a spreadsheet opens without taking anyone's text for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from crack_seg_ros.support.files import write_atomically

FORMULA = re.compile(r"'*(\s*[=+@-]|[\t\r])")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that would be run; numbers stay as they are."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write some columns of the rows, atomically."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row[name]) for name in columns] for row in rows)
    write_atomically(path, text.getvalue().encode(errors="replace"))
