"""The two calls for Python programs: make a survey, and open one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.offline.amend import Amendments
from crack_seg_ros.reports.contents import Contents
from crack_seg_ros.reports.drawing import draw
from crack_seg_ros.reports.rating import RatedSection, RatingSettings
from crack_seg_ros.reports.summary import Summary, caveats, summarise
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.review import Review
from crack_seg_ros.survey.survey import Survey


@dataclass(frozen=True)
class SurveyResult:
    """What a survey's files say. It holds no file open."""

    folder: Path
    is_complete: bool
    about: dict[str, str]
    problems: list[Problem]
    summary: Summary
    cracks: list[CrackRecord]
    """By id, without the `rejected` ones."""
    rejected: list[CrackRecord]
    reviews: dict[int, Review]
    sections: list[RatedSection]


def make_survey(
    source: Path | str | Sequence[Path | str],
    output: Path | str,
    *,
    gpx: Path | str | None = None,
    start_time: str = "",
    sections: Path | str | None = None,
    image_topic: str = "",
    **settings: Any,
) -> SurveyResult:
    """Do as `crack-seg survey` does; `settings` are its other options, with underscores.

    What a user can put right raises `CrackSegError`. A source that breaks off gives a `Problem`.
    Several jobs start processes, so a script needs its `if __name__ == "__main__":`.
    """
    from crack_seg_ros.offline.survey import SurveySettings
    from crack_seg_ros.sites.sources import Source
    from crack_seg_ros.sites.survey import JobSettings, survey_sources

    paths, output = [source] if isinstance(source, Path | str) else source, Path(output)
    jobs = {name: settings.pop(name) for name in JobSettings.specs() if name in settings}
    rating = {name: settings.pop(name) for name in RatingSettings.specs() if name in settings}
    amendments = Amendments(rating, sections=Path(sections) if sections else None)
    how = image_topic, Path(gpx) if gpx else None, start_time
    sources = [Source(Path(path), *how) for path in paths]
    survey_sources(sources, output, SurveySettings.from_mapping(settings), JobSettings(**jobs))
    amendments.apply(output)
    with Survey.open(output) as survey:
        return _result(draw(survey))


def open_survey(folder: Path | str) -> SurveyResult:
    """Read a stored survey of any format, and alter nothing."""
    with Survey.open(folder) as survey:
        return _result(Contents(survey))


def _result(contents: Contents) -> SurveyResult:
    survey = contents.survey
    return SurveyResult(
        folder=survey.store.folder,
        is_complete=survey.facts.is_complete,
        about=survey.facts.about,
        problems=caveats(contents),
        summary=summarise(contents),
        cracks=survey.cracks,
        rejected=survey.rejected,
        reviews=survey.reviews,
        sections=contents.sections,
    )
