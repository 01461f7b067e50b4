"""What people add to a stored survey: verdicts, their own sections, limits."""

import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from crack_seg_ros.reports.contents import Contents
from crack_seg_ros.reports.own_sections import OwnSection, store_own_sections
from crack_seg_ros.reports.rating import RatingSettings
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.review import Review, store_reviews
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

logger = logging.getLogger(__name__)


class Amendments:
    """Made before a survey is, so that a bad file or limit costs no time."""

    def __init__(
        self,
        rating: Mapping[str, Any],
        review: Path | None = None,
        sections: Path | None = None,
        *,
        no_sections: bool = False,
    ) -> None:
        self._rating = {n: RatingSettings.specs()[n].checked(n, v) for n, v in rating.items()}
        self._review, self._no_sections, self._section_file = review, no_sections, None
        if sections:
            from crack_seg_ros.reports.section_file import SectionFile

            self._section_file = SectionFile(sections)

    def apply(self, folder: Path) -> None:
        """Nothing is stored unless all of it fits the survey."""
        if not (self._rating or self._review or self._section_file or self._no_sections):
            return
        with Survey.open(folder) as survey:
            facts = replace(survey.facts, rating=survey.facts.rating | self._rating)
            RatingSettings(**facts.rating)
            reviews, sections = self._reviews(survey), self._sections(survey)
        with closing(Store.open(folder, to_write=True)) as store:
            store.save(facts)
            store_reviews(store, reviews)
            if sections or self._no_sections:
                store_own_sections(store, sections)

    def _reviews(self, survey: Survey) -> dict[int, Review]:
        """Return those that change something."""
        if not self._review:
            return {}
        from crack_seg_ros.reports.review_file import read_reviews

        read = read_reviews(self._review, survey.found, survey.reviews)
        changed = {i: new for i, new in read.items() if new != survey.reviews.get(i, Review())}
        kinds = Counter(
            r.verdict or ("amended" if any(r) else "taken back") for r in changed.values()
        )
        told = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        logger.info("review: %s", told or "nothing new")
        return changed

    def _sections(self, survey: Survey) -> list[OwnSection]:
        if not (file := self._section_file):
            return []
        if not survey.facts.cell_m:
            raise CrackSegError("--sections needs a survey with a map of the ground; this has none")
        placing = Contents(survey).placing
        sections = file.sections(placing.is_on_earth)
        passed = placing.points(survey.cover.centres_m[:: 1 + len(survey.cover.centres_m) // 10**5])
        outlines = [section.outline for section in sections]
        if not shapely.STRtree(outlines).query(shapely.points(passed), "intersects").size:
            there, here = shapely.get_coordinates(outlines[0])[0], passed[0]
            raise CrackSegError(
                f"no polygon of {file.path} touches the surveyed ground: the first is at "
                f"{np.round(there, 5).tolist()} and the survey at {np.round(here, 5).tolist()}"
            )
        return sections
