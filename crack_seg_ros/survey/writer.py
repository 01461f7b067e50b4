"""Keeps a survey's folder up to date while the drive goes on."""

import itertools
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.survey import store
from crack_seg_ros.survey.inspector import Inspector
from crack_seg_ros.survey.ledger import Entry
from crack_seg_ros.survey.report import write_report
from crack_seg_ros.survey.tables import write_tables

OUTPUTS = ("cracks.csv", "sections.csv", "cracks.geojson", "report.html")
SAVE_EVERY_S = 1.0
# Redrawing takes longer as the survey grows, so it is held to a share of the time.
REDRAW_SHARE = 0.02


def redraw(folder: Path) -> store.Survey:
    """Write the tables and the report from the folder's store."""
    survey = store.load(folder)
    write_tables(survey, folder)
    write_report(survey, store.load_photos(folder), folder)
    return survey


def _holds_survey(folder: Path) -> bool:
    return any((folder / name).exists() for name in (store.FILE_NAME, *OUTPUTS))


def claim(folder: Path) -> bool:
    """Start a survey in `folder`, unless one is there."""
    folder.mkdir(parents=True, exist_ok=True)
    return not _holds_survey(folder) and store.create(folder)


def next_free(folder: Path) -> Path:
    """Return `folder` or, if it holds a survey, its first free `drive-N` subfolder."""
    later = (folder / f"drive-{number}" for number in itertools.count(2))
    return next(itertools.filterfalse(_holds_survey, itertools.chain([folder], later)))


def claim_next(folder: Path) -> Path:
    """Start a survey in the next free place, even if another node is racing for it."""
    while not claim(free := next_free(folder)):
        pass
    return free


def describe(source: str, start_ns: int, segmenter: Segmenter, scheme: str) -> dict[str, str]:
    """Return the facts for the head of a report."""
    return {
        "Source": source,
        "Started": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(start_ns // 10**9)),
        "Model": f"{segmenter.card.network} ({segmenter.sha256[:12]})",
        "Width classes": scheme.upper(),
    }


class SurveyWriter:
    """Writes one inspector's findings into a folder that has been claimed."""

    def __init__(self, folder: Path, inspector: Inspector) -> None:
        self.folder, self._inspector = folder, inspector
        self.about: dict[str, str] = {}
        self._unsaved: dict[int, Entry | None] = {}
        self._saved_fixes = 0
        self._is_behind = True
        """Whether the tables and the report lack something that the store has."""
        self._redraw_at_s = 0.0
        self._background = ThreadPoolExecutor(1, "survey")
        self._redrawing: Future[None] | None = None

    def note(self, changes: dict[int, Entry | None]) -> None:
        """Take what `Inspector.take_changes` returned, and store it with the route."""
        self._unsaved |= changes
        route = self._inspector.map.route if self._inspector.map else None
        sections = {number: route.sections[number] for number in route.changed} if route else {}
        fixes = self._inspector.gnss.fixes[self._saved_fixes :]
        if not (self._unsaved or sections or fixes or self._is_behind):
            return
        self._is_behind = True
        store.save(self.folder, self.about, self._unsaved, sections, fixes)
        # Only now is it forgotten: after a full disk, the next call stores it all.
        for entry in filter(None, self._unsaved.values()):
            entry.unsaved_photo = None
        self._unsaved = {}
        self._saved_fixes += len(fixes)
        if route:
            route.changed.clear()
        is_free = not self._redrawing or self._redrawing.done()
        if is_free and time.monotonic() >= self._redraw_at_s:
            self._is_behind = False
            previous, self._redrawing = self._redrawing, self._background.submit(self._redraw)
            if previous:
                previous.result()  # Raises what went wrong there.

    def _redraw(self) -> None:
        start_s = time.monotonic()
        redraw(self.folder)
        self._redraw_at_s = start_s + (time.monotonic() - start_s) / REDRAW_SHARE

    def close(self, changes: dict[int, Entry | None]) -> store.Survey:
        """Store the last changes, and write the final tables and report."""
        self._background.shutdown()
        self._redraw_at_s, self._is_behind = float("inf"), True
        self.note(changes)
        return redraw(self.folder)
