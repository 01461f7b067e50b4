"""Measuring and tracking, on masks whose truth is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.cracks.centre_line import centre_branches
from crack_seg_ros.cracks.measure import Crack, Pieces
from crack_seg_ros.cracks.overlay import OverlaySettings, draw_overlay
from crack_seg_ros.cracks.thinning import thin
from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.pictures.painting import smooth_noise
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from helpers import as_seen, strip

NOTHING = np.zeros((480, 640), np.uint8)


def measured(mask, frame_wh=(640, 480)):
    pieces = Pieces(mask, mask // 2, frame_wh)
    return Crack(pieces, range(1, pieces.count))


def events_of(frames):
    pipeline, shot = Pipeline(PipelineSettings()), Locator(GroundSettings()).shot("camera", 1)
    events = [event for seen in frames for event in pipeline.take(shot, seen)]
    return [(e.kind, e.record.id, e.merged_into) for e in events + pipeline.finish()]


@given(st.floats(0, 180), st.integers(3, 20), st.integers(200, 400))
def test_length_and_width_hold_at_every_orientation(angle_deg, width_px, length_px):
    crack = measured(strip(length_px, width_px, angle_deg))
    assert crack.length_px == pytest.approx(length_px, rel=0.04)
    assert crack.mean_width_px == pytest.approx(width_px, abs=0.6, rel=0.04)


def test_box_and_confidence_are_in_the_frames_pixels():
    mask = NOTHING.copy()
    mask[101:106, 37:337] = 255
    crack = measured(mask, frame_wh=(1280, 960))
    assert crack.box_xywh == (74, 202, 600, 10)
    assert crack.confidence == pytest.approx(127 / 255)
    assert crack.length_px == pytest.approx(600, abs=4)


def test_spurs_and_pinholes_add_no_length():
    mask = strip(400, 9, 0)
    mask[230:240, 150:500:40] = 255
    mask[240, 170:500:40] = 0
    assert len(measured(mask).centre_lines) == 1
    assert measured(mask).length_px == pytest.approx(400, rel=0.02)


def test_a_cross_has_four_arms_and_a_ring_its_circumference():
    cross = measured(strip(300, 5, 20) | strip(300, 5, 110))
    assert sum(len(line) > 20 for line in cross.centre_lines) == 4
    assert cross.length_px == pytest.approx(600, rel=0.03)
    ring = cv2.circle(NOTHING.copy(), (320, 240), 100, 255, 5)
    assert measured(ring).length_px == pytest.approx(2 * np.pi * 100, rel=0.02)


@given(st.integers(0, 10_000), st.floats(1, 30), st.floats(-2, 2))
def test_any_mask_thins_to_the_same_shapes_and_traces_within_itself(seed, grain_px, level):
    mask = (smooth_noise(np.random.default_rng(seed), (90, 70), grain_px) > level).astype(np.uint8)
    thinned = np.pad(mask, 1)
    thin(thinned)
    assert cv2.connectedComponents(thinned)[0] == cv2.connectedComponents(mask)[0]
    for branch in centre_branches(255 * mask):
        assert len(branch.points) >= 2
        assert (abs(branch.points - (45, 35)) < (65, 55)).all()


def test_a_passing_crack_gives_one_pair_of_events():
    frames = [as_seen(strip(300, 5, 10, (320, y))) for y in range(-40, 700, 10)]
    assert events_of(frames) == [("appeared", 1, None), ("finished", 1, None)]


def test_a_speck_in_one_or_two_frames_gives_none():
    speck = strip(100, 5, 30)
    assert events_of(map(as_seen, [speck, NOTHING, NOTHING, speck, speck, NOTHING])) == []


def test_flicker_and_breaks_do_not_make_a_second_crack():
    whole = strip(400, 5, 0)
    broken = whole & ~strip(80, 20, 0)
    masks = [whole] * 3 + [NOTHING] * 4 + [broken] * 4 + [whole]
    assert events_of(map(as_seen, masks)) == [("appeared", 1, None), ("finished", 1, None)]


def test_two_cracks_that_prove_to_be_one_say_so():
    whole = strip(400, 5, 0)
    masks = [whole & ~strip(80, 20, 0)] * 3 + [whole]
    assert events_of(map(as_seen, masks))[2:] == [("finished", 2, 1), ("finished", 1, None)]


@pytest.mark.parametrize(("pitch_deg", "step_m"), [(90, 0.1), (45, 0.06)])
def test_cracks_are_followed_at_speed_without_odometry(segmenter, pitch_deg, step_m):
    settings = DriveSettings(pitch_deg=pitch_deg, speed_m_s=step_m, frame_rate_hz=1)
    cracks = SimulatedDrive(settings).road.cracks_between(0, 2.5)
    drive = SimulatedDrive(settings, cracks, (0, 2.8))
    events = events_of(segmenter.segment(item.frame.read()) for item in drive.items() if item.frame)
    assert sum(kind == "finished" and not merged for kind, _, merged in events) == len(cracks) == 3


def test_the_overlay_tints_only_the_mask_and_spares_its_input():
    image, mask = np.full((480, 640, 3), 100, np.uint8), strip(100, 5, 0)
    overlay = draw_overlay(
        as_seen(mask, image), OverlaySettings(overlay_colour="magenta", overlay_opacity=1)
    )
    assert (overlay[mask > 0] == (255, 0, 255)).all()
    assert (overlay[mask == 0] == 100).all() and (image == 100).all()
