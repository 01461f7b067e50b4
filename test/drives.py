"""Surveys of simulated drives, and the means to make their messages lie."""

import copy
import functools
import sqlite3
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.sources.feed import CAMERA_FRAME, Item, Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.drive import START_NS, DriveSettings, SimulatedDrive
from crack_seg_ros.sources.simulation.road import TrueCrack
from crack_seg_ros.survey.schema import SCHEMA
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey
from helpers import as_seen


def surveyed(feed, **settings):
    """Return the survey of a recording; its open store outlives its folder."""
    with tempfile.TemporaryDirectory() as folder:
        survey_feed(feed, Path(folder), SurveySettings(**settings))
        return Survey.open(folder)


def run_with_exact_masks(drive, has_no_pose=lambda number: False, see=lambda seen: seen):
    """Return the pipeline, stored in memory, and the events of a drive whose network is perfect."""
    settings, events, number = SurveySettings(), [], 0
    pipeline, locator = Pipeline(settings), Locator(settings)
    (database := sqlite3.connect(":memory:")).executescript(SCHEMA)
    pipeline.store_in(Store(Path(), database))
    for item in drive.items():
        if not (frame := item.frame):
            locator.receive(item.role.name, item.message, item.role.value, item.time_ns)
            continue
        locator.arrived(frame.frame_id, frame.stamp_ns, item.time_ns)
        shot, image = locator.shot(frame.frame_id, frame.stamp_ns), frame.read()
        shot = replace(shot, world_from_base=None) if has_no_pose(number) else shot
        wanted = pipeline.wants(shot.camera, shot.stamp_ns, shot.world_from_base)
        seen = see(as_seen(np.uint8(image[..., 1] < 54) * 255, image))
        events, number = events + pipeline.take(shot, seen, wanted=wanted), number + 1
    events += pipeline.finish()
    pipeline.save()
    return pipeline, events


CRACKS = [
    TrueCrack.wandering(seed, (x_m, 0), heading_deg, length_m, width_m)
    for seed, (x_m, heading_deg, length_m, width_m) in enumerate(
        [(0.9, 85, 0.36, 0.008), (1.9, 5, 0.7, 0.006), (2.9, 45, 0.4, 0.01)]
    )
]
SECOND_NS = 10**9


@functools.cache
def _honest(pitch_deg, waypoints_m):
    drive = SimulatedDrive(
        DriveSettings(frame_rate_hz=10, pitch_deg=pitch_deg), CRACKS, waypoints_m
    )
    return drive, list(drive.items())


class Edited:
    """A drive over `CRACKS`, at 0.5 m/s and 10 Hz, whose items a test may change."""

    image_topic, is_footage, frame_count = "camera/image_raw", True, None

    def __init__(self, pitch_deg=70, waypoints_m=(0, 3.4)):
        self.drive, items = _honest(pitch_deg, waypoints_m)
        self.all = [item if item.frame else copy.deepcopy(item) for item in items]

    @property
    def message_types(self):
        return {item.role: "" for item in self.all}

    def items(self):
        return iter(sorted(self.all, key=lambda item: item.time_ns))

    def change(self, role, change, from_s=0, to_s=np.inf):
        """Put what `change(item, seconds)` returns in place of each item: one, a list, or None."""
        result = []
        for item in self.all:
            at_s = (item.time_ns - START_NS) / SECOND_NS
            new = change(item, at_s) if item.role is role and from_s <= at_s < to_s else item
            result += new if isinstance(new, list) else [new] * (new is not None)
        self.all = result
        return self

    def drop(self, *roles, **when):
        for role in roles:
            self.change(role, lambda *_: None, **when)
        return self

    def add_static(self, parent, child, pose):
        self.all.insert(0, Item(Role.TF_STATIC, START_NS, messages.tf(0, parent, child, pose)))
        return self

    def mount(self, pose):
        return self.drop(Role.TF_STATIC).add_static("base_link", CAMERA_FRAME, pose)

    def poses(self, change, **when):
        """Let TF alone give the poses, as `change(true pose, seconds)`."""

        def changed(item, at_s):
            pose = change(self.drive.true_pose(at_s), at_s)
            return replace(item, message=messages.tf(item.time_ns, "odom", "base_link", pose))

        return self.drop(Role.ODOMETRY).change(Role.TF, changed, **when)

    def pictures(self, change, **when):
        def changed(item, _):
            return replace(
                item, frame=replace(item.frame, open=lambda: Picture(change(item.frame.read())))
            )

        return self.change(Role.IMAGE, changed, **when)

    def stamps(self, change, *roles, **when):
        """Change the stamps, and leave the times of arrival."""

        def changed(item, _):
            at_ns = change(item.time_ns)
            if item.frame:
                return replace(item, frame=replace(item.frame, stamp_ns=at_ns))
            stamp = getattr(item.message, "transforms", [item.message])[0].header.stamp
            stamp.sec, stamp.nanosec = divmod(at_ns, SECOND_NS)
            return item

        for role in roles:
            self.change(role, changed, **when)
        return self


def assert_true(cracks, truth):
    """Each row of x, y, length and width once: within 10 cm, 8 % and 1.5 mm."""
    assert len(cracks) == len(truth), [(c.x_m, c.y_m, c.length_m) for c in cracks]
    for x_m, y_m, length_m, width_mm in truth:
        (crack,) = (c for c in cracks if c.located and np.hypot(c.x_m - x_m, c.y_m - y_m) < 0.1)
        assert crack.length_m == pytest.approx(length_m, rel=0.08)
        assert crack.mean_width_mm == pytest.approx(width_mm, abs=1.5)


def assert_found(cracks, truth=CRACKS):
    assert_true(cracks, [(*c.points_m.mean(axis=0), c.length_m, 1000 * c.width_m) for c in truth])
