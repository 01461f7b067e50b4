"""Searches pairs of sheets for shared ground, as jobs whose results are kept."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from crack_seg_ros.sites.drives import FOLDER, TIES, sheet_name
from crack_seg_ros.sites.overlaps import Ground, Overlap, shared_areas
from crack_seg_ros.sites.sheet import Sheet, neighbours
from crack_seg_ros.sites.workers import Workers
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

BLOCKS_A_JOB = 2000  # Its pairs share the work on their sheets.
OPEN_SHEETS = 24


@dataclass(frozen=True)
class _Search:
    pairs: list[tuple[Sheet, Sheet, Path]]

    def __str__(self) -> str:
        return "a search for overlaps"

    def run(self) -> None:
        opened = lru_cache(OPEN_SHEETS)(Ground)
        for first, second, path in self.pairs:
            np.savez(content := io.BytesIO(), *shared_areas(opened(first), opened(second)))
            write_atomically(path, content.getvalue())


def find_overlaps(sheets: Sequence[Sheet], site: Path, workers: Workers) -> list[Overlap]:
    names = [sheet_name(sheet.folder, site) for sheet in sheets]
    paths = {
        (first, second): site / FOLDER / TIES / f"{names[first]}+{names[second]}.npz"
        for first, second in neighbours(sheets)
    }
    searches, blocks = [], BLOCKS_A_JOB
    for (first, second), path in paths.items():
        if not path.exists():
            if blocks >= BLOCKS_A_JOB:
                searches.append(_Search([]))
                blocks = 0
            searches[-1].pairs.append((sheets[first], sheets[second], path))
            blocks += len(sheets[second].blocks)
    for search, reason in workers.failures(_Search.run, searches, "search"):
        raise CrackSegError(f"{search} failed: {reason}; the same command goes on from here")
    overlaps = []
    for pair, path in paths.items():
        with np.load(path) as areas:
            overlaps += [Overlap(*pair, ties_m) for ties_m in areas.values()]
    return overlaps
