"""A recording to a survey."""

import time
from dataclasses import dataclass
from pathlib import Path

from crack_seg_ros.ground.locator import GroundSettings
from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.offline.playback import Engine, Playback
from crack_seg_ros.sources.recording import Recording
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.inspector import Inspector, InspectorSettings
from crack_seg_ros.survey.store import Survey
from crack_seg_ros.survey.writer import SAVE_EVERY_S, SurveyWriter, claim, describe


@dataclass(frozen=True)
class SurveySettings(GroundSettings, InspectorSettings, SegmenterSettings):
    """Everything that `crack-seg survey` shares with the node."""


def survey_recording(
    recording: Recording, folder: Path, settings: SurveySettings, source_name: str = ""
) -> tuple[Survey, Playback]:
    """Survey every frame into a new folder. If the recording breaks off, the rest is kept."""
    if not recording.is_footage:
        raise CrackSegError(
            "a survey needs a bag or a video; `crack-seg segment` measures photographs"
        )
    engine = Engine(settings)
    if not claim(folder):
        raise CrackSegError(f"{folder} already holds a survey; choose another --output")
    inspector = Inspector(settings, photos=True)
    playback = Playback(recording, engine, settings, inspector.gnss)
    writer = SurveyWriter(folder, inspector)
    save_at_s = 0.0
    try:
        for step in playback.steps():
            inspector.observe(step.seen, step.view)
            if not writer.about:
                writer.about = describe(
                    source_name, step.frame.stamp_ns, engine.segmenter, settings.width_scheme
                )
            if time.monotonic() >= save_at_s:
                writer.note(inspector.take_changes())
                save_at_s = time.monotonic() + SAVE_EVERY_S
    finally:
        inspector.finish_all()
        survey = writer.close(inspector.take_changes())
    return survey, playback
