"""What the map judges, what it leaves out, and what is read off it."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.mapping import layers
from crack_seg_ros.mapping.ground_map import Box, GroundMap, Station
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.offline.survey import SurveySettings
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.pictures.layers import PAVEMENT
from crack_seg_ros.pictures.painting import blended, stroke, wandering_line
from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.sources.simulation.road import TrueCrack
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import planar
from crack_seg_ros.survey.chainage import Chainage
from crack_seg_ros.survey.sections import unjudged_m2
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey
from drives import CRACKS, Edited, assert_found, run_with_exact_masks, surveyed
from helpers import REPOSITORY, module_at, strip


@pytest.fixture(scope="module")
def plain():
    return surveyed(Edited())


def area_m2(survey):
    return sum(section.area_m2 for section in survey.sections)


@pytest.mark.parametrize(
    ("verdict", "spoil"),
    [
        (Verdict.BLURRED, lambda image: cv2.GaussianBlur(image, (0, 0), 6)),
        (Verdict.GLARE, lambda image: image | 255),
    ],
)
def test_spoilt_frames_leave_a_gap_with_its_reason(plain, verdict, spoil):
    survey = surveyed(Edited().pictures(spoil, from_s=5.9))
    assert unjudged_m2(survey.sections)[verdict] == pytest.approx(0.45, abs=0.1)
    assert area_m2(survey) / survey.judged_share == pytest.approx(area_m2(plain), rel=0.02)


def test_ground_between_two_frames_is_missed():
    survey = surveyed(Edited().drop(Role.IMAGE, from_s=1.9, to_s=4.7))
    assert_found(survey.cracks, CRACKS[::2])
    assert unjudged_m2(survey.sections)[Verdict.MISSED] == pytest.approx(0.55, abs=0.15)


def test_only_pavement_is_judged(plain):
    def verge(seen):
        pavement = np.full((60, 80), 255, np.uint8)
        pavement[:, 70:] = 0
        return replace(seen, small_regions={PAVEMENT: pavement})

    pipeline, _ = run_with_exact_masks(Edited(), see=verge)
    survey = Survey(pipeline.store)
    assert unjudged_m2(survey.sections)[Verdict.NOT_PAVEMENT] > 0.05 * area_m2(plain)
    assert survey.judged_share == 1


def test_a_corridor_limits_the_survey_to_a_strip():
    survey = surveyed(Edited(), corridor_width_m=0.2)
    assert area_m2(survey) == pytest.approx(0.2 * 3.95, rel=0.05)
    assert survey.cracks[0].length_m < 0.26 < CRACKS[0].length_m


def test_what_the_ignore_mask_covers_is_never_a_crack(tmp_path):
    def flapping_cable(image):
        line = wandering_line(rng, np.array([6.0, 35]), np.pi / 2, 25, 0.3) * 8
        return blended(image, image // 5, stroke((640, 480), line, 6))

    rng = np.random.default_rng(0)

    write_image(path := tmp_path / "robot.png", strip(260, 230, 90, (20, 380))[::2, ::2])
    assert len(surveyed(Edited().pictures(flapping_cable)).cracks) > len(CRACKS)
    assert_found(surveyed(Edited().pictures(flapping_cable), ignore_mask=str(path)).cracks)
    with pytest.raises(CrackSegError, match="ignore_mask"):
        Pipeline(SurveySettings(ignore_mask=str(tmp_path / "none.png")))


def test_a_straight_joint_along_the_route_is_not_taken_for_the_robot():
    joint = TrueCrack(np.array([[-1, 0.1], [5, 0.1]]), 0.008)
    drive = SimulatedDrive(DriveSettings(frame_rate_hz=5), [joint], (0, 3))
    drive.true_pose = lambda time_s: planar(time_s / 2, 0, 0)
    (crack,) = Survey(run_with_exact_masks(drive)[0].store).cracks
    assert crack.length_m == pytest.approx(3.48, rel=0.03)


def test_a_stop_adds_nothing_and_more_looks_add_only_confidence(plain):
    stopping = surveyed(Edited(70, (0, 1.7, 1.7, 1.7, 1.7, 3.4)))
    assert len(stopping.route) <= len(plain.route) + 2
    glancing = surveyed(Edited().change(Role.IMAGE, lambda i, s: None if round(10 * s) % 8 else i))
    assert_found(glancing.cracks)
    for once, often in zip(glancing.cracks, plain.cracks, strict=True):
        assert once.looks <= 2 < often.looks and once.confidence < often.confidence


def test_each_stretch_has_its_own_type_and_width():
    thin, wide = ([(0, 0), (3, 0.02)], 0.005), ([(3, 0.02), (5, 0)], 0.08)
    xs_m, ys_m = np.arange(6, 7.01, 0.125), np.arange(-0.2, 0.21, 0.1)
    net = [[(x, -0.2), (x, 0.2)] for x in xs_m] + [[(6, y), (7, y)] for y in ys_m]
    lines = [thin, wide, *((line, 0.005) for line in ([(5, 0), (6, 0)], *net))]
    cracks = [TrueCrack(np.array(line, float), width_m) for line, width_m in lines]
    drive = SimulatedDrive(DriveSettings(frame_rate_hz=4), cracks, (-0.3, 7.3))
    line, area = sorted(Survey(run_with_exact_masks(drive)[0].store).cracks, key=lambda c: c.x_m)
    assert (line.type, area.type) == ("longitudinal", "alligator")
    assert (line.length_m, area.area_m2) == pytest.approx((6, 0.4), rel=0.1)
    widths_mm = [stretch.mean_width_mm for stretch in line.stretches]
    assert widths_mm[:2] == pytest.approx([5, 5], abs=1) and max(widths_mm) == pytest.approx(
        80, abs=4
    )
    assert {stretch.width_class for stretch in line.stretches} >= {"low", "high"}


def test_cracks_can_be_read_again_off_a_stored_map(plain, tmp_path):
    store = Store.create(tmp_path)
    for key in plain.tiles():
        store.put(key, plain.store.get(key))
    store.save(plain.facts, plain.route)
    pipeline = Pipeline(SurveySettings())
    pipeline.store_in(store)
    pipeline.finish()
    pipeline.save()
    again = sorted(Survey(store).cracks, key=lambda crack: crack.x_m)
    for name in ("x_m", "length_m", "mean_width_mm"):
        assert [getattr(c, name) for c in again] == pytest.approx(
            [getattr(c, name) for c in plain.cracks], rel=0.005
        )


@given(
    st.lists(st.tuples(*[st.integers(-400, 400)] * 2, st.integers(1, 255)), min_size=1, max_size=12)
)
def test_each_cell_keeps_its_best_view_through_the_shelf(views):
    class Shelf(dict):
        put = dict.__setitem__

    ground, expected = GroundMap(0.002, Shelf()), np.zeros((1100, 1100), np.uint8)
    for left, top, quality in views:
        ground.paint(
            Box(left, top, 300, 200), {layers.QUALITY: np.full((200, 300), quality, np.uint8)}
        )
        for _ in range(quality % 10):
            ground.tidy()
        cells = expected[top + 400 :][:200, left + 400 :][:, :300]
        np.maximum(cells, quality, out=cells)
    assert (ground.read(layers.QUALITY, Box(-400, -400, 1100, 1100)) == expected).all()


def route_through(*corners):
    legs = [np.linspace(a, b, round(8 * abs(b - a))) for a, b in pairwise(corners)]
    return [Station(0, z.real, z.imag, 0, view_m=0.6) for z in np.concatenate(legs)]


def test_sections_follow_the_ground():
    side_road = 25 + 22 * np.exp(1j * np.radians(150))
    junction = Chainage(route_through(0, 25, side_road))
    along_m = np.arange(3.0, 21)
    first = junction.sections_of(np.column_stack([25 - along_m, 0 * along_m]))
    second = junction.sections_of((25, 0) + along_m[:, None] * (-0.866, 0.5))
    assert set(first) == {0, 1, 2} and set(second) == {3, 4}
    lanes = Chainage(route_through(0, 25, 25 + 0.3j, 0.3j))
    assert lanes.of(np.array([[12, 0], [12, 0.4], [24, 0.3]])) == pytest.approx(
        [12, 12, 24], abs=0.1
    )


def test_real_photographs_keep_their_length_on_the_ground(shared):
    tool = module_at(REPOSITORY / "benchmarks/photographs_on_the_ground.py")
    folders = [
        sorted((shared / f"data/{n}/test/images").iterdir()) for n in ("deepcrack", "cracksc")
    ]
    photos = [cv2.imread(str(path)) for paths in folders for path in paths[:: len(paths) // 3]]
    flat_m = tool.flat_length_m(photos)
    for _, length_m, _ in tool.driven(photos):
        assert length_m == pytest.approx(flat_m, rel=0.1)


def test_a_camera_that_looks_ahead_from_a_car(shared):
    car = module_at(REPOSITORY / "benchmarks/car.py").Car(shared / "data/no_crack/test/images", 16)
    survey = surveyed(car)
    assert car.misses(survey.cracks) == [] and survey.judged_share > 0.99
