"""The drives of a site, each surveyed once and kept in the survey's `drives` folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crack_seg_ros.offline.survey import sheets_in

FOLDER = "drives"
TIES = "ties"
PARTIAL = ".partial-"


class Drive(NamedTuple):
    """One source. A long one has several legs, and a leg has one sheet or more."""

    key: str
    """The same for the same content, model and settings."""
    name: str
    legs: int = 1
    is_complete: bool = True

    def leg_folders(self, site: Path) -> list[Path]:
        return [site / FOLDER / f"{self.key}-{number + 1}" for number in range(self.legs)]

    def runs(self, site: Path) -> list[list[Path]]:
        """Return its sheets, in one list unless a leg is missing."""
        runs: list[list[Path]] = [[]]
        for folder in self.leg_folders(site):
            runs[-1] += sheets_in(folder)
            runs += [] if folder.is_dir() else [[]]
        return [run for run in runs if run]


def sheet_name(folder: Path, site: Path) -> str:
    """Return what a sheet is called in every survey that has it."""
    return "-".join(folder.relative_to(site / FOLDER).parts)


@contextmanager
def scratch_in(site: Path) -> Iterator[Path]:
    (site / FOLDER).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=site / FOLDER) as scratch:
        yield Path(scratch)


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which becomes a leg's `folder` once it is whole."""
    with scratch_in(folder.parents[1]) as scratch:
        (partial := scratch / folder.name).mkdir()
        yield partial
        if not folder.is_dir():  # A worker that was given up for lost may have finished it.
            partial.rename(folder)


def clear_partial(site: Path) -> None:
    """Remove what killed jobs have left."""
    for scratch in (site / FOLDER).glob(f"{PARTIAL}*"):
        shutil.rmtree(scratch, ignore_errors=True)
