"""Drives written by a tool that shares no code with the product, on real asphalt."""

import numpy as np
import pytest

from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.sources import open_feed
from crack_seg_ros.survey.sections import unjudged_m2
from drives import assert_true, surveyed

SINGLE = ("plain", "fast", "one_look", "wheel", "two_lanes", "jitter", "rough", "raw_odom")
COMBINED = {
    "pose_spike": {"step_m": 0.06, "bad_fixes": True, "origin": (40, -7, 2.2)},
    "no_odometry": {"step_m": 0.12, "rough": True, "wheel": True},
    "two_lanes": {"step_m": 0.15, "rough": True, "wheel": True, "light": 0.6},
    "one_look": {"jitter_m": 0.008, "raw_odom": True},
}


@pytest.mark.parametrize(("case", "more"), [*((case, {}) for case in SINGLE), *COMBINED.items()])
def test_each_crack_is_found_once(outside_drives, case, more):
    bag, truth = outside_drives(case, **more)
    survey = surveyed(open_feed(bag))
    assert_true(survey.cracks, truth)
    assert survey.judged_share > 0.97 and len(survey.sections) == 1


def test_black_frames_leave_ground_that_is_not_judged(outside_drives):
    bag, truth = outside_drives("blackout", black_m=(1.7, 3.4), step_m=0.1)
    survey = surveyed(open_feed(bag))
    assert_true(survey.cracks, truth[::2])
    assert survey.judged_share == pytest.approx(0.7, abs=0.04)
    assert unjudged_m2(survey.sections).keys() == {Verdict.DARK}


def test_bad_fixes_do_not_move_a_crack(outside_drives):
    bag, truth = outside_drives("bad_fixes", step_m=0.035)
    for crack, true in zip(surveyed(open_feed(bag)).cracks, truth, strict=True):
        place_m = (np.array([crack.longitude, crack.latitude]) - (8, 47)) * metres_per_degree(47)
        assert np.hypot(*(place_m - true[:2])) < min(0.1, 3 * crack.position_error_m)


def test_lost_frames_do_not_make_a_double_of_some_ground_pass_for_it(outside_drives):
    bag, _ = outside_drives("one_look")
    feed = open_feed(bag)
    items = list(feed.items())
    for lost in (1, 4, 6):
        dropped = [item for item in items if item.frame][lost]
        feed.items = lambda dropped=dropped: (item for item in items if item is not dropped)
        route = surveyed(feed).route
        assert max(abs(s.y_m) for s in route) < 0.03 and route[-1].x_m == pytest.approx(
            4.2, abs=0.03
        )
