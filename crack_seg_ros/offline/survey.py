"""A recording to a survey."""

import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.offline.playback import Engine, Playback
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.sources.recording import Recording
from crack_seg_ros.sources.tracks import Tracked
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.store import FILE_NAME, Store
from crack_seg_ros.survey.writer import SAVE_EVERY_S, claim

SPEED_SETTINGS = ("threads", "device", "cpu_runtime")


@dataclass(frozen=True)
class SurveySettings(GroundSettings, PipelineSettings, SegmenterSettings):
    """Everything that `crack-seg survey` shares with the node."""


def survey_recording(
    recording: Recording, folder: Path, settings: SurveySettings, source_name: str = ""
) -> Playback:
    """Survey a recording into a folder's store, or go on where the same call was interrupted."""
    if not recording.is_footage:
        raise CrackSegError(
            "a survey needs a bag or a video; `crack-seg segment` measures photographs"
        )
    engine = Engine(settings)
    playback = Playback(recording, engine, settings)
    pipeline = Pipeline(settings)
    job = _job(recording, settings, source_name, engine.segmenter.sha256)
    with _store_for(job, folder) as store:
        pipeline.store_in(store)
        facts, save_at_s = pipeline.facts, 0.0
        facts.progress["job"] = job
        skip = facts.progress.get("frames", 0)
        for step in playback.steps(wants=pipeline.wants, top_share=pipeline.top_share, skip=skip):
            pipeline.describe(source_name, step.frame.stamp_ns, engine.segmenter)
            pipeline.take(step.shot, step.seen, wanted=step.wanted)
            facts.progress["frames"] = step.number
            if time.monotonic() >= save_at_s:
                pipeline.save()
                save_at_s = time.monotonic() + SAVE_EVERY_S
        pipeline.finish()
        if isinstance(recording, Tracked):
            pipeline.problems.note(recording.doubts(pipeline.fixes.fixes, settings.camera_height_m))
        if playback.broke_off:
            pipeline.problems.note([Problem("broke_off", playback.broke_off, "note")])
        facts.is_complete = bool(facts.about)
        pipeline.save()
    return playback


def _job(recording: Recording, settings: SurveySettings, source_name: str, model: str) -> str:
    """Return what is the same for the same command."""
    chosen = {name: value for name, value in asdict(settings).items() if name not in SPEED_SETTINGS}
    text = ascii((source_name, recording.image_topic, recording.frame_count, model, chosen))
    return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def _store_for(job: str, folder: Path) -> Iterator[Store]:
    taken = CrackSegError(f"{folder} already holds a survey; choose another --output")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        held.callback(os.close, lock := os.open(folder, os.O_RDONLY))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CrackSegError(f"another command is writing the survey in {folder}") from None
        store = Store.open(folder) if (folder / FILE_NAME).is_file() else claim(folder)
        if not store:
            raise taken
        held.callback(store.close)
        facts = store.facts()
        if facts.is_complete or (facts.about and facts.progress.get("job") != job):
            raise taken
        yield store
