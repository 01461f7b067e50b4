"""Surveys of simulated drives, and the means to make their messages lie."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.offline.survey import SurveySettings, survey_recording
from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.survey.survey import Survey
from helpers import as_seen


def surveyed(recording, **settings):
    """Return the survey of a recording; its open store outlives its folder."""
    with tempfile.TemporaryDirectory() as folder:
        survey_recording(recording, Path(folder), SurveySettings(**settings))
        return Survey.open(folder)


def events_of_exact_masks(drive, has_no_pose=lambda number: False):
    """Return the events of a simulated drive whose network is perfect."""
    settings, events, number = SurveySettings(), [], 0
    pipeline, locator = Pipeline(settings), Locator(settings)
    for item in drive.items():
        if not (frame := item.frame):
            locator.receive(item.role.name, item.message, item.role.value, item.time_ns)
            continue
        locator.arrived(frame.frame_id, frame.stamp_ns, item.time_ns)
        shot, image = locator.shot(frame.frame_id, frame.stamp_ns), frame.read()
        shot = replace(shot, world_from_base=None) if has_no_pose(number) else shot
        wanted = pipeline.wants(shot.camera, shot.stamp_ns, shot.world_from_base)
        seen = as_seen(np.uint8(image[..., 1] < 54) * 255, image)
        events, number = events + pipeline.take(shot, seen, wanted=wanted), number + 1
    return events + pipeline.finish()
