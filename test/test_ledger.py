"""Whatever masks and poses come, the events pair up and the survey holds the same cracks."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.view import View
from crack_seg_ros.pictures.painting import smooth_noise
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.support.geometry import planar
from crack_seg_ros.survey.survey import Survey
from crack_seg_ros.survey.writer import claim_next
from helpers import as_seen, parse_event

SIZE = (240, 180)
CAMERA = Camera(SIZE, np.array([[200, 0, 120], [0, 200, 90], [0, 0, 1.0]]), np.zeros(5))


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([90, 45, 20]), st.sampled_from([0, 0.1, 0.5, 1]))
def test_every_crack_has_exactly_one_pair_of_events(seed, pitch_deg, loss_of_pose):
    rng, pipeline = np.random.default_rng(seed), Pipeline(PipelineSettings())
    view = View(CAMERA, mounted(0, 0, 0.4, pitch_deg, 0))
    field, pose, events, located = smooth_noise(rng, SIZE, 45), np.eye(4), [], True
    with tempfile.TemporaryDirectory() as folder:
        pipeline.store_in(claim_next(Path(folder)))
        for number in range(45):
            field = np.roll(field, rng.integers(-3, 9), axis=0)
            noise = smooth_noise(rng, SIZE, 30)
            mask = np.uint8(
                (abs(field) < 0.08) & (noise + np.roll(field, 60, 1) > rng.uniform(0, 1.5))
            )
            pose = pose @ planar(
                rng.choice([0, 0.02, 0.1, -0.1, 2], p=[0.2, 0.3, 0.3, 0.17, 0.03]),
                0,
                rng.normal(0, 0.05),
            )
            located = rng.random() >= loss_of_pose if number % 4 == 0 else located
            answer = view if located else Problem("mount", "unknown", "fault")
            posed = pose if rng.random() > loss_of_pose / 2 else None
            shot = Shot("camera", 10**8 * (number + 1), lambda _, answer=answer: answer, posed)
            events += pipeline.take(shot, as_seen(255 * mask), wanted=rng.random() < 0.9)
            events += pipeline.finish() if rng.random() < 0.03 else []
            if rng.random() < 0.1:
                pipeline.save()
        events += pipeline.finish()
        pipeline.save()
        survey = Survey(pipeline.store)
    kinds = defaultdict(list)
    for event in events:
        kinds[parse_event(event.to_json(0, "camera", "odom"))["crack_id"]].append(event.kind)
    assume(kinds)
    assert all(pair == ["appeared", "finished"] for pair in kinds.values()), kinds
    merged = {event.record.id: event.merged_into for event in events if event.merged_into}
    assert set(merged.values()) <= kinds.keys()
    assert {crack.id for crack in survey.cracks} <= kinds.keys() - merged.keys()
