"""Any sources to one survey. One ordinary drive needs no workers and no merging."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from crack_seg_ros.offline.survey import SurveySettings, sheets_in, survey_feed
from crack_seg_ros.sites.legs import Leg, plan
from crack_seg_ros.sites.sources import Outline, Source, expanded, is_survey
from crack_seg_ros.sources.feed import Feed
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.settings import Settings, setting
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.writer import OUTPUTS


@dataclass(frozen=True)
class JobSettings(Settings):
    scheduler: str = setting("", "A Dask cluster's address, in place of this machine's cores.")
    job_frames: int = setting(
        18_000, "A longer source is cut into jobs of about so many frames.", (10, 10**9)
    )


def survey_sources(
    sources: Sequence[Source],
    folder: Path,
    settings: SurveySettings,
    jobs: JobSettings = JobSettings(),
) -> list[str]:
    """Store the survey, or go on with it, and return what could not be read. It draws nothing."""
    folder = folder.absolute()
    given = dict.fromkeys(
        replace(source, path=path, gpx=source.gpx and source.gpx.absolute())
        for source in sources
        for path in expanded(Path(os.path.abspath(source.path)))
    )
    earlier = [source.path for source in given if is_survey(source.path)]
    outlines, failures = [], []
    for source in (source for source in given if source.path not in earlier):
        try:
            outlines.append(Outline.of(source, feed := source.open()))
        except (CrackSegError, OSError) as error:
            is_named = len(given) == 1 or source.path.name in str(error)
            failures.append(str(error) if is_named else f"{source.path}: {error}")
    legs = plan(outlines, folder, settings, jobs.job_frames)
    if not (legs or earlier):
        raise CrackSegError("; ".join(failures))
    with _locked(folder):
        held = _held_in(folder)
        if len(given) == len(legs) == 1 and not (jobs.scheduler or "drives" in held.progress):
            failures = _survey_in_place(legs[0], feed, folder, held)
            if len(sheets_in(folder)) == 1:
                return failures
        # Its libraries are slow to load.
        from crack_seg_ros.sites.site import survey_site

        return survey_site(folder, legs, earlier, failures, settings, jobs.scheduler)


def _survey_in_place(leg: Leg, feed: Feed, folder: Path, held: Facts) -> list[str]:
    """Whatever becomes of the command, the folder then holds a survey of the road so far."""
    if held.is_complete or (held.about and held.progress.get("job") != leg.drive.key):
        raise CrackSegError(f"{folder} already holds a survey; choose another --output")
    playback = survey_feed(feed, folder, leg.settings, leg.drive.name, job=leg.drive.key)
    if not _held_in(folder).about:
        raise CrackSegError(playback.broke_off or f"no frame of {leg} could be read")
    if len(sheets := sheets_in(folder)) > 1:
        from crack_seg_ros.sites.earlier import copy_sheets

        copy_sheets(sheets, leg.folder)
    return [playback.broke_off] if playback.broke_off else []


def _held_in(folder: Path) -> Facts:
    if is_survey(folder):
        with closing(Store.open(folder)) as store:
            return store.facts()
    if any((folder / name).exists() for name in OUTPUTS):
        raise CrackSegError(f"{folder} already holds a survey; choose another --output")
    return Facts()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CrackSegError(f"another command is writing the survey in {folder}") from None
        yield
    finally:
        os.close(lock)
