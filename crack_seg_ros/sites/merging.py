"""Drives to one survey: find the overlaps, align, paint one map, and read its cracks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from crack_seg_ros.ground.earth import Fix
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.mapping.ground_map import GroundMap
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.sites.alignment import align
from crack_seg_ros.sites.drives import Drive, sheet_name
from crack_seg_ros.sites.layout import ASIDE_M, agreed_fixes, lay_out
from crack_seg_ros.sites.lineage import Lineage, Origin, Reviewed
from crack_seg_ros.sites.repainting import repaint
from crack_seg_ros.sites.sheet import Sheet, hint_by_travel
from crack_seg_ros.sites.tying import find_overlaps
from crack_seg_ros.sites.warp import Warp
from crack_seg_ros.sites.workers import Workers
from crack_seg_ros.support.geometry import moved
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

LISTED_NAMES = 12


class Merger:
    """The order of the drives is that of their start, and never that in which they were given."""

    def __init__(self, site: Path, drives: Iterable[Drive]) -> None:
        self._site = site
        self._sheets: list[Sheet] = []
        self._joints: list[int] = []
        self._drive_of: list[int] = []
        self._facts: list[Facts] = []
        self._problems: dict[Problem, list[tuple[str, int]]] = defaultdict(list)
        self._drives = sorted(drives, key=lambda drive: (self._start(drive), drive.name, drive.key))
        for number, drive in enumerate(self._drives):
            for run in drive.runs(site):
                first = len(self._sheets)
                for folder in run:
                    self._add(folder, number)
                routed = [n for n in range(first, len(self._sheets)) if len(self._sheets[n].route)]
                if joints := [n for n in routed if n - 1 in routed]:
                    self._joints += joints
                    hint_by_travel(sheet_name(run[0], site), [self._sheets[n] for n in routed])

    def _start(self, drive: Drive) -> str:
        with Survey.open(drive.runs(self._site)[0][0]) as survey:
            return survey.facts.about.get("Started", "")

    def _add(self, folder: Path, drive: int) -> None:
        with Survey.open(folder) as survey:
            self._sheets.append(Sheet.of(survey))
            self._drive_of.append(drive)
            self._facts.append(survey.facts)
            for problem in survey.problems:
                had_by = self._drives[drive].name, problem.frames
                self._problems[replace(problem, frames=0)].append(had_by)

    def merge_into(
        self,
        store: Store,
        facts: Facts,
        workers: Workers,
        reviews: Mapping[Origin, Reviewed],
        failures: Sequence[str],
    ) -> None:
        """Fill an empty store. `facts` has what the sheets do not decide."""
        warps, fixes, problems = self._aligned(workers)
        facts, problems = self._described(facts), [*problems, *self._gathered(failures)]
        ground = GroundMap(facts.cell_m or 1.0, store)
        for sheet, warp in zip(tqdm(self._sheets, "merging", unit="sheet"), warps, strict=True):
            with Survey.open(sheet.folder) as survey:
                repaint(ground, survey, warp)
            store.save(facts)
        store.save(facts, ground.route, fixes, problems)
        reading = Pipeline(PipelineSettings(width_scheme=facts.width_scheme))
        reading.store_in(store)
        lineage = Lineage(store, facts, [*filter(None, reading.take_changes().records.values())])
        for sheet, warp in zip(self._sheets, warps, strict=True):
            with Survey.open(sheet.folder) as survey:
                lineage.add(sheet_name(sheet.folder, self._site), survey, warp)
        lineage.finish(reviews)

    def _aligned(self, workers: Workers) -> tuple[list[Warp], list[Fix], list[Problem]]:
        sheets = self._sheets
        groups = align(sheets, find_overlaps(sheets, self._site, workers), self._joints)
        own_fixes = [agreed_fixes(sheets, group, self._drive_of) for group in groups]
        warps: dict[int, Warp] = {}
        fixes, motions = [], lay_out(sheets, groups, own_fixes)
        for group, own, motion in zip(groups, own_fixes, motions, strict=True):
            warps |= {index: warp.then(motion) for index, warp in group.warps.items()}
            places_m = moved(motion, np.array([fix[1:3] for fix in own]).reshape(-1, 2)).tolist()
            fixes += [f._replace(x_m=x, y_m=y) for f, (x, y) in zip(own, places_m, strict=True)]
        names = (
            _listed((self._drives[self._drive_of[n]].name for n in group.warps), " + ")
            for group in groups
        )
        text = (
            f"the drives stay apart in {len(groups)} groups, since their pictures show no ground "
            f"in common: {'; '.join(names)}. A crack that two groups saw is listed twice. On the "
            f"map, a group lies where GNSS or a map frame has it or else, {ASIDE_M:.0f} m aside; "
            "latitudes and longitudes are its own"
        )
        problems = [Problem("apart", text)] if len(groups) > 1 else []
        return [warps[index] for index in range(len(sheets))], fixes, problems

    def _described(self, facts: Facts) -> Facts:
        about = {
            topic: _listed(each.about[topic] for each in self._facts if topic in each.about)
            for topic in dict.fromkeys(topic for each in self._facts for topic in each.about)
        }
        about["Source"] = _listed(drive.name for drive in self._drives)
        about["Started"] = self._facts[0].about.get("Started", "")
        return replace(
            facts,
            about=about,
            is_complete=facts.is_complete and all(drive.is_complete for drive in self._drives),
            cell_m=min(filter(None, (each.cell_m for each in self._facts)), default=None),
            world_frame=next(
                (
                    f.world_frame
                    for f, s in zip(self._facts, self._sheets, strict=True)
                    if "map" in s.hints
                ),
                self._facts[0].world_frame,
            ),
            model_sha256=" ".join(self._models),
            progress={"drives": self._drives},
        )

    @property
    def broke_off(self) -> list[str]:
        """Why recordings ended early."""
        return [problem.text for problem in self._problems if problem.kind == "broke_off"]

    @property
    def _models(self) -> list[str]:
        return sorted({model for each in self._facts for model in each.model_sha256.split()})

    def _gathered(self, failures: Sequence[str]) -> list[Problem]:
        """Return the sheets' problems with who had them, each under a kind of its own."""
        problems = [Problem("failed", text, "fault") for text in failures]
        for problem, had_by in self._problems.items():
            names, frames = zip(*had_by, strict=True)
            text = f"{_listed(names)}: {problem.text}"
            problems.append(replace(problem, text=text, frames=sum(frames)))
        if len(self._models) > 1:
            problems.append(Problem("models", "the drives were surveyed with different weights"))
        return [replace(each, kind=f"{each.kind} {n}") for n, each in enumerate(problems, 1)]


def _listed(names: Iterable[str], between: str = ", ") -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - LISTED_NAMES
    return between.join(distinct[:LISTED_NAMES]) + (f" and {more} more" if more > 0 else "")
