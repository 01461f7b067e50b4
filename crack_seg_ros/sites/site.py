"""Surveys the drives that a folder lacks, and merges all of them into its survey."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from crack_seg_ros.offline.survey import SurveySettings, sheets_in
from crack_seg_ros.sites.drives import Drive, clear_partial, scratch_in
from crack_seg_ros.sites.earlier import drives_of, take_over
from crack_seg_ros.sites.legs import Leg
from crack_seg_ros.sites.lineage import Origin, Reviewed
from crack_seg_ros.sites.merging import Merger
from crack_seg_ros.sites.sources import is_survey
from crack_seg_ros.sites.workers import Workers
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.store import FILE_NAME, Store
from crack_seg_ros.survey.survey import Survey


def survey_site(
    folder: Path,
    legs: Sequence[Leg],
    earlier: Sequence[Path],
    failures: Sequence[str],
    settings: SurveySettings,
    scheduler: str,
) -> list[str]:
    """Return all that could not be read. The folder's survey is replaced last, in one step."""
    drives, failures = {leg.drive.key: leg.drive for leg in legs}, list(failures)
    surveys, facts = [], Facts()
    reviews: dict[Origin, Reviewed] = {}
    clear_partial(folder)
    with ExitStack() as opened:
        for path in sorted(earlier):
            try:
                surveys.append(opened.enter_context(Survey.open(path)))
                drives = {drive.key: drive for drive in drives_of(surveys[-1])} | drives
            except CrackSegError as error:
                failures.append(str(error))
        if is_survey(folder):
            held = opened.enter_context(Survey.open(folder))
            surveys, facts = surveys + _continued(held, drives), held.facts
        for survey in surveys:
            reviews |= take_over(survey, folder)
    with Workers(scheduler, settings.threads) as workers:
        failures += _run(legs, workers)
        surveyed = [drive for drive in drives.values() if drive.runs(folder)]
        if not surveyed:
            raise CrackSegError("; ".join(failures))
        facts = replace(facts, is_complete=not failures, width_scheme=settings.width_scheme)
        merger = Merger(folder, surveyed)
        with scratch_in(folder) as scratch:
            store = Store.create(scratch)
            assert store
            with closing(store):
                merger.merge_into(store, facts, workers, reviews, failures)
                if is_survey(folder):
                    _keep_other_tables(folder, store)
            (scratch / FILE_NAME).replace(folder / FILE_NAME)
    for sheet in reversed(sheets_in(folder)[1:]):
        shutil.rmtree(sheet)
    return [*dict.fromkeys([*failures, *merger.broke_off])]


def _continued(held: Survey, drives: dict[str, Drive]) -> list[Survey]:
    """Return it, if it has anything to hand on. It may be replaced only if no drive is lost."""
    facts, folder = held.facts, held.store.folder
    if not facts.about or (not facts.is_complete and facts.progress.get("job") in drives):
        return []  # The beginning of a drive that is to be surveyed whole.
    keys = {drive.key for drive in drives_of(held)}
    if not keys <= drives.keys() or (facts.is_complete and keys == drives.keys()):
        raise CrackSegError(
            f"{folder} already holds a survey; choose another --output, or add to it by giving it "
            "as a source beside the new drives"
        )
    return [held]


def _keep_other_tables(folder: Path, store: Store) -> None:
    """Such as the owner's sections."""
    with closing(Store.open(folder)) as held:
        for name, definition in held.rows(
            "SELECT name, sql FROM sqlite_master WHERE type = 'table'"
        ):
            if not store.has_table(name):
                with store.transaction() as database:
                    database.execute(definition)
                    for row in held.rows(f'SELECT * FROM "{name}"'):
                        marks = ", ".join("?" * len(row))
                        database.execute(f'INSERT INTO "{name}" VALUES ({marks})', row)


def _run(legs: Sequence[Leg], workers: Workers) -> list[str]:
    lacking = list({leg.folder: leg for leg in legs if not leg.folder.is_dir()}.values())
    threads = 1 if workers.scheduler else max(1, workers.cores // max(1, len(lacking)))
    jobs = [
        replace(leg, settings=replace(leg.settings, threads=min(threads, 4))) for leg in lacking
    ]
    return sorted(f"{leg}: {why}" for leg, why in workers.failures(Leg.run, jobs, "job"))
