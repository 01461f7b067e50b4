"""Simulated drives with known geometry, through the real network."""

import functools

import numpy as np
import pytest

from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.sources.simulation.road import TrueCrack
from crack_seg_ros.support.geometry import total_length
from crack_seg_ros.survey.classes import width_class
from drives import run_with_exact_masks, surveyed

# Heading, length and width. The last is longer than the view.
SHAPES = [(0, 0.4, 4), (22.5, 0.4, 6), (45, 0.4, 5), (90, 0.4, 4), (112.5, 0.4, 12), (0, 1.2, 8)]
PLACES_M = (0.9, 1.5, 2.1, 2.6, 3.0, 3.95)
CRACKS = [
    TrueCrack.wandering(seed, (x_m, 0), heading_deg, length_m, width_mm / 1000)
    for seed, (x_m, (heading_deg, length_m, width_mm)) in enumerate(
        zip(PLACES_M, SHAPES, strict=True)
    )
]
END_M = 4.8
TO_AND_FRO = (0, 1.5, 1.5, 2.7, 1.3, 4.0, 3.5, END_M)


@functools.cache
def survey_of(pitch_deg, waypoints_m=(0, END_M), cracks=tuple(CRACKS), **settings):
    settings = DriveSettings(**{"pitch_deg": pitch_deg, "frame_rate_hz": 10} | settings)
    return surveyed(SimulatedDrive(settings, cracks, waypoints_m))


def length_m(survey):
    return sum(crack.length_m for crack in survey.cracks)


@pytest.mark.parametrize("pitch_deg", [90, 45])
class TestDrives:
    def test_each_crack_is_found_once_in_its_place_and_size(self, pitch_deg):
        found = sorted(survey_of(pitch_deg).cracks, key=lambda crack: crack.x_m)
        for crack, truth in zip(found, CRACKS, strict=True):
            assert np.hypot(*(truth.points_m.mean(axis=0) - (crack.x_m, crack.y_m))) < 0.05
            assert crack.length_m == pytest.approx(truth.length_m, rel=0.05)
            assert crack.mean_width_mm == pytest.approx(1000 * truth.width_m, abs=1, rel=0.1)
            assert total_length(map(np.array, crack.centre_lines_m)) == pytest.approx(
                truth.length_m, rel=0.07
            )
        kinds = [found[index].type for index in (0, 2, 3, 5)]
        assert kinds == ["longitudinal", "diagonal", "transverse", "longitudinal"]

    def test_the_frame_rate_does_not_matter(self, pitch_deg):
        fast = survey_of(pitch_deg, frame_rate_hz=30)
        assert len(fast.cracks) == len(CRACKS)
        assert length_m(fast) == pytest.approx(length_m(survey_of(pitch_deg)), rel=0.03)

    def test_stops_and_reversing_do_not_matter(self, pitch_deg):
        plain, fussy = survey_of(pitch_deg), survey_of(pitch_deg, TO_AND_FRO)
        assert len(fussy.cracks) == len(CRACKS)
        assert length_m(fussy) == pytest.approx(length_m(plain), rel=0.03)
        (plain_row,), (fussy_row,) = plain.sections, fussy.sections
        assert fussy_row.area_m2 == pytest.approx(plain_row.area_m2, rel=0.02)

    def test_drift_matters_little_even_with_reversing(self, pitch_deg):
        drifting = survey_of(pitch_deg, TO_AND_FRO, odometry_drift=0.02)
        assert len(drifting.cracks) == len(CRACKS)
        assert length_m(drifting) == pytest.approx(length_m(survey_of(pitch_deg)), rel=0.1)


def test_a_wide_crack_is_not_taken_for_a_stain():
    truth = TrueCrack.wandering(0, (0.7, 0), 67, 0.4, 0.025)
    (crack,) = survey_of(90, (0, 1.4), (truth,)).cracks
    assert (crack.length_m, crack.mean_width_mm) == pytest.approx((truth.length_m, 25), rel=0.1)


def test_a_crack_free_drive_is_empty_and_shows_its_area_by_section():
    survey = survey_of(90, (0, 12), (), frame_rate_hz=4)
    rows = survey.sections
    assert survey.cracks == []
    assert [(row.start_m, row.shares) for row in rows] == [(0, []), (10, [])]
    assert [row.area_m2 for row in rows] == pytest.approx([0.66 * 10.24, 0.66 * 2.24], rel=0.05)


def inspect_perfectly(lines_m, waypoints_m, unlocated=lambda number: False):
    """Return the events of a drive whose masks are exact."""
    cracks = [TrueCrack(np.array(line, float), 0.006) for line in lines_m]
    drive = SimulatedDrive(DriveSettings(frame_rate_hz=10), cracks, waypoints_m)
    return run_with_exact_masks(drive, unlocated)[1]


def grid(xs_m, ys_m):
    return [[(x, ys_m[0]), (x, ys_m[-1])] for x in xs_m] + [
        [(xs_m[0], y), (xs_m[-1], y)] for y in ys_m
    ]


@pytest.mark.parametrize(
    ("kind", "lines_m"),
    [
        ("intersecting", [[(0.5, 0), (1.1, 0)], [(0.8, -0.2), (0.8, 0.2)]]),
        ("block", grid((0.5, 0.9, 1.3), (-0.2, 0.2))),
        ("alligator", grid((0.5, 0.65, 0.8, 0.95), (-0.15, 0, 0.15))),
    ],
)
def test_patterns_are_one_crack_of_their_type(kind, lines_m):
    appeared, finished = inspect_perfectly(lines_m, (0, 1.6))
    assert (appeared.kind, finished.kind, finished.record.type) == ("appeared", "finished", kind)
    assert finished.record.length_m == pytest.approx(total_length(map(np.array, lines_m)), rel=0.05)


def test_reversing_onto_a_finished_crack_raises_no_more_events():
    events = inspect_perfectly([[(0.5, -0.2), (0.5, 0.2)]], (0, 1.5, 0, 1))
    assert [event.kind for event in events] == ["appeared", "finished"]


@pytest.mark.parametrize("gap", [range(8), range(8, 14), range(9, 99), range(0, 99, 2)])
def test_a_gap_in_the_poses_still_gives_one_pair(gap):
    events = inspect_perfectly([[(0.4, -0.2), (0.4, 0.2)]], (0, 1.3), gap.__contains__)
    assert [(event.kind, event.record.id) for event in events] == [("appeared", 1), ("finished", 1)]
    assert events[1].record.length_m == pytest.approx(0.4, rel=0.05)


@pytest.mark.parametrize(
    ("scheme", "widths_mm"), [("astm", (9.9, 10, 75, 75.1)), ("ltpp", (6, 6.1, 19, 19.1))]
)
def test_width_classes_change_at_the_standards_limits(scheme, widths_mm):
    assert [width_class(w, scheme) for w in widths_mm] == ["low", "medium", "medium", "high"]
