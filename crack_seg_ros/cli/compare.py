"""`crack-seg compare`."""

import argparse
from pathlib import Path

from crack_seg_ros.reports.change_page import notices, write_change_page
from crack_seg_ros.reports.change_tables import ChangeTables
from crack_seg_ros.sites.changes import Comparison
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.store import FILE_NAME
from crack_seg_ros.survey.survey import Survey

NOT_REPLACED = FILE_NAME, "report.html", "review.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="The earlier survey's folder.")
    parser.add_argument("new", type=Path, metavar="NEW", help="The later survey's folder.")
    parser.add_argument("--output", type=Path, metavar="DIR", required=True, help="A new folder.")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.output
    if taken := [name for name in NOT_REPLACED if (folder / name).exists()]:
        raise CrackSegError(f"{folder} already holds {taken[0]}; choose another --output")
    with Survey.open(arguments.old) as old, Survey.open(arguments.new) as new:
        comparison = Comparison(old, new)
        tables = ChangeTables(comparison)
        write_change_page(comparison, tables, page := folder / "report.html")
        tables.write(folder)
    counts = ", ".join(f"{count} {kind}" for kind, count in tables.counts.items())
    print(*notices(comparison), f"{counts}: {page}", sep="\n")
    return 0
