"""`crack-seg survey`."""

import argparse
import logging
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from crack_seg_ros.cli import options, survey_options
from crack_seg_ros.offline.rejected import export_rejected
from crack_seg_ros.offline.survey import SurveySettings
from crack_seg_ros.reports.drawing import draw
from crack_seg_ros.sites.sources import Source, is_survey
from crack_seg_ros.sites.survey import JobSettings, survey_sources
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.sections import unjudged_m2
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        type=Path,
        nargs="+",
        metavar="SOURCE",
        help="Bags, videos, folders or earlier surveys. One survey alone is drawn again.",
    )
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="A new folder, or a survey to add to."
    )
    options.add_image_topic(parser)
    survey_options.add_arguments(parser)
    options.add_settings(parser, JobSettings, "jobs")
    options.add_settings(parser, SurveySettings)


def run(arguments: argparse.Namespace) -> int:
    (source, *others), folder, failures = arguments.sources, arguments.output, []
    settings = options.settings_from(arguments, SurveySettings)
    amendments = survey_options.amendments(arguments)
    if is_survey(source) and not others:
        if folder and folder != source:
            raise CrackSegError(f"{source} is a survey, which is redrawn in place; drop --output")
        given = {name for name in ("gpx", "start_time") if getattr(arguments, name)}
        _apply(folder := source, settings, given | set(options.given(arguments, SurveySettings)))
        amendments.apply(folder)
    elif not folder:
        raise CrackSegError("--output DIR is required")
    else:
        how = arguments.image_topic, arguments.gpx, arguments.start_time
        sources = [Source(path, *how) for path in arguments.sources]
        jobs = options.settings_from(arguments, JobSettings)
        failures = survey_sources(sources, folder, settings, jobs)
        try:
            amendments.apply(folder)
        except CrackSegError as error:
            failures.append(f"{error}. The survey is whole; try again on {folder}")
    with Survey.open(folder) as survey:
        if not survey.facts.about:
            raise CrackSegError(f"no frame of {source} could be read")
        # pyogrio would spend 0.4 s on loading it, for tables that we never ask for.
        sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
        draw(survey)
        if dataset := arguments.export_rejected:
            print(f"{export_rejected(survey, dataset)} rejected cracks added to {dataset}")
        print(*_summary(survey), sep="\n")
    if failures:
        raise CrackSegError("\n".join(failures))
    return 0


def _apply(folder: Path, settings: SurveySettings, given: set[str]) -> None:
    """Of the settings, only the width scheme can change without the frames."""
    if others := sorted(given - {"width_scheme"}):
        raise CrackSegError(f"{', '.join(others)} cannot change a stored survey; survey its source")
    if given:
        with closing(Store.open(folder, to_write=True)) as store:
            store.save(replace(store.facts(), width_scheme=settings.width_scheme))


def _summary(survey: Survey) -> list[str]:
    facts, sections = survey.facts, survey.sections
    lines = [f"{name}: {facts.about[name]}" for name in ("Poses", "Fixes") if name in facts.about]
    if gaps := unjudged_m2(sections):
        reasons = (f"{m2:.1f} m2 {why.name.lower().replace('_', ' ')}" for why, m2 in gaps.items())
        lines.append(f"Judged: {survey.judged_share:.0%}; not judged: {', '.join(reasons)}")
    lines += [f"Note: {each.text}" for each in survey.problems if each.kind.startswith("apart")]
    if not facts.is_complete:
        lines.append("INCOMPLETE: a part is missing; the command that began it goes on with it")
    length_m = sum(crack.length_m or 0 for crack in survey.cracks)
    area_m2 = sum(section.area_m2 for section in sections)
    extent = f", {length_m:.2f} m in all, on {area_m2:.1f} m2" if area_m2 else ", in pixels"
    return [*lines, f"{len(survey.cracks)} cracks{extent}: {survey.store.folder / 'report.html'}"]
