"""A recording to sheets: surveys whose maps each show any ground only once.

Most drives give one sheet, which is their survey. `sites` merges the others.
"""

import itertools
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.mapping.loops import LoopWatch
from crack_seg_ros.offline.playback import Engine, Playback, Step
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.sources.feed import Feed
from crack_seg_ros.sources.tracks import Tracked
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.store import FILE_NAME, Store
from crack_seg_ros.survey.writer import SAVE_EVERY_S


@dataclass(frozen=True)
class SurveySettings(GroundSettings, PipelineSettings, SegmenterSettings):
    """Everything that `crack-seg survey` shares with the node."""


def sheets_in(folder: Path) -> list[Path]:
    """Return the folders of the sheets that a recording has given, in order."""
    folders = map(_sheet_folder, itertools.repeat(folder), itertools.count())
    return list(itertools.takewhile(lambda each: (each / FILE_NAME).is_file(), folders))


def _sheet_folder(folder: Path, index: int) -> Path:
    return folder / f"sheet-{index + 1}" if index else folder


def survey_feed(
    feed: Feed,
    folder: Path,
    settings: SurveySettings,
    source_name: str = "",
    *,
    engine: Engine | None = None,
    job: str = "",
    frames: tuple[int, int | None] = (0, None),
) -> Playback:
    """Survey a recording into a folder, or go on where that was interrupted.

    `frames` are how many to pass over, and the number of the last. `job` is stored, to know it by.
    """
    if not feed.is_footage:
        raise CrackSegError(
            "a survey needs a bag or a video; `crack-seg segment` measures photographs"
        )
    engine = engine or Engine(settings)
    playback = Playback(feed, engine, settings)
    with closing(_Sheets(feed, folder, settings, job)) as sheets:
        skip = sheets.pipeline.facts.progress.get("frames", frames[0])
        for step in playback.steps(
            wants=lambda *frame: sheets.pipeline.wants(*frame),
            top_share=lambda camera: sheets.pipeline.top_share(camera),
            needs_whole=lambda seen: seen.small_mask.any(),  # To measure widths in.
            skip=skip,
            last=frames[1],
        ):
            sheets.pipeline.describe(source_name, step.frame.stamp_ns, engine.segmenter)
            sheets.take(step)
        sheets.finish(playback.broke_off)
    return playback


class _Sheets:
    """Starts the next sheet when a loop is about to close. Both get the frame at their joint."""

    def __init__(self, feed: Feed, folder: Path, settings: SurveySettings, job: str) -> None:
        self._feed, self._folder, self._settings, self._job = feed, folder, settings, job
        self._save_at_s = 0.0
        self._begin(max(0, len(sheets_in(folder)) - 1))
        if self._index and "frames" not in self.pipeline.facts.progress:  # Killed at the joint.
            self.close()
            self._begin(self._index - 1)

    def _begin(self, index: int) -> None:
        self._index, folder = index, _sheet_folder(self._folder, index)
        self.pipeline = Pipeline(self._settings)
        self._store = Store.create(folder) or Store.open(folder)
        self.pipeline.store_in(self._store)
        self.pipeline.facts.progress["job"] = self._job
        self._watch = LoopWatch()

    def take(self, step: Step) -> None:
        pipeline, camera = self.pipeline, step.shot.camera
        view = step.shot.view_of(step.seen.picture.size_wh)
        if isinstance(view, Problem) and any(
            eye.is_placed for name, eye in pipeline.eyes.items() if name != camera
        ):
            # Its cracks, in pixels, would repeat those of the cameras that do map.
            pipeline.problems.note([Problem(camera, f"{camera} is left out: {view.text}", "note")])
            return
        pipeline.take(step.shot, step.seen, wanted=step.wanted)
        pipeline.facts.progress["frames"] = step.number
        route = pipeline.ground.route if pipeline.ground else []
        if not isinstance(view, Problem) and self._watch.is_closing(route, view):
            self._turn_over(step)
        elif time.monotonic() >= self._save_at_s:
            pipeline.save()
            self._save_at_s = time.monotonic() + SAVE_EVERY_S

    def _turn_over(self, step: Step) -> None:
        full = self._finished()
        full.save()
        self.close()
        self._begin(self._index + 1)
        self.pipeline.follow(full)
        self.pipeline.take(step.shot, step.seen)
        self.pipeline.facts.progress["frames"] = step.number
        self.pipeline.save()

    def _finished(self) -> Pipeline:
        pipeline, height_m = self.pipeline, self._settings.camera_height_m
        pipeline.finish()
        if isinstance(self._feed, Tracked):
            pipeline.problems.note(self._feed.doubts(pipeline.fixes.fixes, height_m))
        return pipeline

    def finish(self, broke_off: str) -> None:
        pipeline = self._finished()
        if broke_off:
            pipeline.problems.note([Problem("broke_off", broke_off, "note")])
        pipeline.facts.is_complete = bool(pipeline.facts.about)
        pipeline.save()

    def close(self) -> None:
        self._store.close()
