"""Several cameras and several drives, through `crack-seg survey`."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.offline.survey import SurveySettings
from crack_seg_ros.sites.sources import Source
from crack_seg_ros.sites.survey import JobSettings, survey_sources
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import total_length
from crack_seg_ros.survey.review import Review, store_reviews
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey
from helpers import REPOSITORY, crack_seg, write_video
from roads import cracks_along

ELSEWHERE = {"origin": (40, -7, 2.1), "light": 0.7, "drift": 0.02}


def merged(folder, *paths, **jobs):
    sources = [Source(path) for path in paths]
    assert not survey_sources(sources, folder, SurveySettings(threads=1), JobSettings(**jobs))
    return Survey.open(folder)


def assert_each_once(survey, cracks):
    lengths_m = [total_length([crack.line_m]) for crack in cracks]
    assert [crack.length_m for crack in survey.cracks] == pytest.approx(lengths_m, rel=0.08)
    assert all(survey.photo(crack.id) and crack.length_px for crack in survey.cracks)
    assert survey.facts.is_complete and not any("apart" in p.kind for p in survey.problems)


@pytest.fixture(scope="module")
def street(pave):
    return pave(1, 6.5, cracks_along(6.5))


@pytest.fixture(scope="module")
def bags(street, tmp_path_factory):
    """Two that meet in the middle from either end, with their GNSS 3 m apart."""
    folder = tmp_path_factory.mktemp("bags")
    back = street.lane(6.3, 2.6, step_m=0.15, left_m=0.1)
    return (
        street.drive(folder / "a", street.lane(0, 3.6)),
        street.drive(folder / "b", back, gnss_off_m=(2.1, -2.1), **ELSEWHERE),
    )


@pytest.fixture(scope="module")
def site(bags, tmp_path_factory):
    return merged(tmp_path_factory.mktemp("site"), *bags)


@pytest.fixture(scope="module")
def first(bags, tmp_path_factory):
    return merged(tmp_path_factory.mktemp("first"), bags[0])


def test_overlapping_drives_give_each_crack_once_between_their_fixes(street, site, first):
    assert_each_once(site, street.cracks)
    east_m = np.array([crack.along_m for crack in street.cracks])
    assert [crack.x_m for crack in site.cracks] == pytest.approx(east_m, abs=0.06)
    found_m = [((c.longitude, c.latitude) - np.array([8, 47])) for c in site.cracks]
    expected_m = np.column_stack([east_m + 1.05, np.full_like(east_m, -1.05)])
    assert found_m * metres_per_degree(47) == pytest.approx(expected_m, abs=0.1)
    assert all(1.4 < crack.position_error_m < 2 for crack in site.cracks)
    assert 1.2 < site.sections[0].area_m2 / first.sections[0].area_m2 < 1.7


def test_one_drive_is_not_merged(first):
    assert [path.name for path in first.store.folder.iterdir()] == ["survey.db"]


def test_a_drive_that_is_added_gives_the_same_and_keeps_reviews(bags, site, first, tmp_path):
    """The earlier drive's bag is not needed, and the order does not count."""
    folder = shutil.copytree(first.store.folder, tmp_path / "site")
    with closing(Store.open(folder, to_write=True)) as store:
        store_reviews(store, {first.cracks[1].id: (review := Review("rejected", "", "a joint"))})
    grown = merged(folder, bags[1], folder)
    assert (grown.found, grown.route, grown.reviews) == (site.found, site.route, {2: review})
    again = merged(tmp_path / "again", folder, *bags)
    assert (again.found, again.reviews) == (site.found, {2: review})


def test_a_survey_is_never_replaced_by_less(bags, site):
    for sources in (bags, bags[:1]):
        with pytest.raises(CrackSegError, match="already holds a survey"):
            merged(site.store.folder, *sources)


def test_another_road_at_the_same_place_stays_apart(pave, street, first, tmp_path):
    """Even its cracks are the same, and its asphalt is cut from the same photograph."""
    other = pave(2, 6.5, street.cracks)
    other.drive(tmp_path / "other", other.lane(0, 3.6))
    sources = first.store.folder, tmp_path / "other", REPOSITORY / "test" / "format_1" / "survey"
    output = crack_seg("survey", *sources, "--output", tmp_path / "site")
    assert "stay apart in 3 groups" in output
    assert "stay apart" in (tmp_path / "site" / "report.html").read_text()
    with Survey.open(tmp_path / "site") as both, Survey.open(sources[2]) as old:
        expected = [*old.cracks, *first.cracks, *first.cracks]
        for name, error in (("length_m", 0.02), ("longitude", 1e-6), ("latitude", 1e-6)):
            found, wanted = ([getattr(c, name) for c in each] for each in (both.cracks, expected))
            assert found == pytest.approx(wanted, abs=error)


def test_a_video_with_a_track_joins_a_bag_that_keeps_its_own_calibration(street, bags, tmp_path):
    mount_m = street.tools.MOUNT
    frames = (street.seen_from(pose, mount_m) for pose in street.lane(2, 5.6, step_m=0.06))
    write_video(tmp_path / "phone.avi", frames)
    points = (
        f'<trkpt lat="47.00002" lon="{8 + (2.25 + 1.2 * s) / 76_056}">'
        f"<time>2027-03-01T10:00:0{s}Z</time></trkpt>"
        for s in range(4)
    )
    (gpx := tmp_path / "phone.gpx").write_text(
        f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"
    )
    camera = "--camera-height-m", 0.6, "--camera-pitch-deg", 70, "--camera-fov-deg", 55
    track = "--gpx", gpx, "--start-time", "2027-03-01T10:00:00"
    sources = tmp_path / "phone.avi", bags[0]
    crack_seg("survey", *sources, *camera, *track, "--threads", 1, "--output", tmp_path / "site")
    with Survey.open(tmp_path / "site") as survey:
        assert_each_once(survey, street.cracks)
        assert survey.cracks[0].x_m == pytest.approx(1.2, abs=0.005)


def test_a_shared_map_frame_places_drives_without_gnss(street, tmp_path):
    lanes = {"a": (0, 1.6), "b": (0.8, 2.2), "far": (4, 5.2)}
    for name, ends_m in lanes.items():
        street.drive(tmp_path / name, street.lane(*ends_m), gnss_off_m=None, world="map")
    settings = SurveySettings(threads=1, world_frame="map")
    survey_sources([Source(tmp_path)], tmp_path / "site", settings)
    with Survey.open(tmp_path / "site") as survey:
        assert [crack.x_m for crack in survey.cracks] == pytest.approx([1.2, 2.5, 5.1], abs=0.02)
        assert "a + b; far" in survey.problems[0].text


def test_two_cameras_paint_one_map_and_keep_to_the_poses(street, first, tmp_path):
    bag = street.drive(tmp_path / "bag", street.lane(0, 3.6), cameras_left_m=(0.2, -0.2))
    survey = merged(tmp_path / "site", bag)
    assert_each_once(survey, street.cracks[:3])
    assert [crack.y_m for crack in survey.cracks] == pytest.approx([0] * 3, abs=0.015)
    assert survey.sections[0].area_m2 > 1.4 * first.sections[0].area_m2
    assert len(survey.fixes) == len(first.fixes)


def test_a_loop_closes_though_its_odometry_ends_a_metre_off(pave, tmp_path):
    ring = pave(3, 18, cracks_along(18, spacing_m=2), is_ring=True)
    faults = {"drift": 0.02, "veer_rad_m": 0.015, "gnss_off_m": None}
    survey = merged(
        tmp_path / "site", ring.drive(tmp_path / "bag", ring.lane(0, 22, 0.25), **faults)
    )
    assert_each_once(survey, ring.cracks)
    assert len(survey.sections) == 2


def test_a_long_source_in_several_jobs_loses_nothing_at_their_joints(street, bags, first, tmp_path):
    survey = merged(tmp_path, bags[0], job_frames=10)
    assert len(list((tmp_path / "drives").glob("*/survey.db"))) == 2
    assert_each_once(survey, street.cracks[:3])
    assert survey.sections[0].area_m2 == pytest.approx(first.sections[0].area_m2, rel=0.03)
