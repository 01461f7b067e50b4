"""Keeps a survey's folder up to date while the drive goes on."""

import itertools
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain
from crack_seg_ros.support.files import mount_point
from crack_seg_ros.survey.store import FILE_NAME, Store

OUTPUTS = ("cracks.csv", "sections.csv", "cracks.geojson", "report.html")
SAVE_EVERY_S = 1.0
# Redrawing takes longer as the survey grows, so it is held to a share of the time.
REDRAW_SHARE = 0.02
MAX_DRAWINGS = 4  # Short surveys in a row must not queue up, and so hold up the node's end.
logger = logging.getLogger(__name__)


def _holds_survey(folder: Path) -> bool:
    return any((folder / name).exists() for name in (FILE_NAME, *OUTPUTS))


def claim(folder: Path) -> Store | None:
    """Start a survey in `folder`, unless one is there."""
    return None if _holds_survey(folder) else Store.create(folder)


def next_free(folder: Path) -> Path:
    """Return `folder` or, if it holds a survey, its first free `drive-N` subfolder."""
    later = (folder / f"drive-{number}" for number in itertools.count(2))
    return next(itertools.filterfalse(_holds_survey, itertools.chain([folder], later)))


def claim_next(folder: Path) -> Store:
    """Start a survey in the next free place, even if another node is racing for it."""
    while not (store := claim(next_free(folder))):
        pass
    return store


def keep_in_place(store: Store) -> None:
    """If someone has moved or deleted a survey in the making, write all of it where it was."""
    if store.has_moved:
        if mount_point(store.folder) != store.mount_point:
            raise CrackSegError(f"the survey in {store.folder} has gone; is its disk mounted?")
        store.move_into(claim_next(store.folder))
        logger.warning("the survey's folder was moved; the whole survey is in %s", store.folder)


class Redrawer:
    """Draws a growing survey's files in the background, as often as that stays cheap."""

    def __init__(self, draw: Callable[[Path], object]) -> None:
        self._draw = draw
        self._due_at_s = 0.0
        self._background = ThreadPoolExecutor(MAX_DRAWINGS, "survey")
        self._drawing: Future[None] | None = None

    @property
    def is_due(self) -> bool:
        return (not self._drawing or self._drawing.done()) and time.monotonic() >= self._due_at_s

    def start(self, folder: Path, patience_s: float = 0.0) -> None:
        """Begin a drawing, and wait for it at most that long."""
        self._drawing = self._background.submit(self._timed, folder)
        wait([self._drawing], patience_s)

    def _timed(self, folder: Path) -> None:
        start_s = time.monotonic()
        try:
            self._draw(folder)
        except Exception as error:
            logger.error("cannot draw the survey's files: %s", explain(error))
        self._due_at_s = start_s + (time.monotonic() - start_s) / REDRAW_SHARE

    def close(self) -> None:
        self._background.shutdown()
