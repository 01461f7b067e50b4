"""Poses, clocks, frames and calibration as real robots get them wrong: the cracks, or the cause."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from crack_seg_ros.ground.camera import BODY_FROM_OPTICAL, mounted
from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.drive import START_LON_LAT
from crack_seg_ros.support.geometry import planar
from drives import CRACKS, SECOND_NS, Edited, assert_found, surveyed

STAMPED = Role.IMAGE, Role.TF, Role.ODOMETRY, Role.FIX


def problems(survey):
    return {problem.kind: problem.text for problem in survey.problems}


def scaled(factor):
    return lambda pose, _: planar(*factor * pose[:2, 3], 0) @ planar(*-pose[:2, 3], 0) @ pose


def lost_odometry(item, _):
    message = messages.odometry(item.time_ns, np.eye(4))
    message.pose.covariance = np.full(36, 9999.0)
    return replace(item, message=message)


def prefixed(item, _):
    link = item.message.transforms[0]
    link.header.frame_id = f"r1/{link.header.frame_id}"
    link.child_frame_id = link.child_frame_id.replace("base", "r1/base")
    return item


def with_camera(drive, **changes):
    info = messages.camera_info(0, replace(drive.drive.camera, **changes))
    return drive.change(Role.CAMERA_INFO, lambda item, _: replace(item, message=info))


def above_its_footprint():
    drive = Edited().mount(mounted(0, 0, 0.47, 70, 0))
    return drive.add_static("base_link", "base_footprint", planar(0, 0, 0, -0.13))


def drifting_odometry_beside_slow_tf():
    def drifted(item, at_s):
        pose = planar(0.05 * at_s, 0.04 * at_s, 0) @ drive.drive.true_pose(at_s)
        return replace(item, message=messages.odometry(item.time_ns, pose))

    drive = Edited()
    drive.change(Role.ODOMETRY, drifted)
    return drive.change(Role.TF, lambda item, at_s: None if round(10 * at_s) % 3 else item)


CORRECTED = {
    "body frame": (
        lambda: Edited(90).mount(mounted(0, 0, 0.6, 90, 0) @ np.linalg.inv(BODY_FROM_OPTICAL)),
        "body_frame",
    ),
    "base above its footprint": (above_its_footprint, None),
    "TF and odometry disagree": (drifting_odometry_beside_slow_tf, None),
    "odometry resets": (
        lambda: Edited().poses(lambda p, _: planar(-1.7, 0, 0) @ p, from_s=3.4),
        None,
    ),
    "odometry jumps and turns": (
        lambda: Edited().poses(lambda p, _: planar(-0.3, 0.1, 0.4) @ p, from_s=3.4),
        None,
    ),
    "odometry is lost": (
        lambda: Edited().drop(Role.TF).change(Role.ODOMETRY, lost_odometry, 2.5, 4.5),
        None,
    ),
    "frozen poses": (lambda: Edited().poses(lambda *_: np.eye(4)), "poses_frozen"),
    "poses that freeze": (
        lambda: Edited().poses(lambda *_: planar(1.5, 0, 0), from_s=3),
        "poses_frozen",
    ),
    "two publishers": (
        lambda: Edited().poses(lambda p, s: p if np.sin(1e4 * s) >= 0 else planar(0.7 * s, 0.3, 0)),
        None,
    ),
    "whole seconds": (lambda: Edited().stamps(lambda ns: ns - ns % SECOND_NS, *STAMPED), None),
    "no stamps": (lambda: Edited().stamps(lambda _: 0, Role.IMAGE), "no_poses"),
    "clock steps back": (
        lambda: Edited().stamps(lambda ns: ns - 3 * SECOND_NS, *STAMPED, from_s=3.6),
        None,
    ),
    "camera's clock 111 s ahead": (
        lambda: Edited().stamps(lambda ns: ns + 111 * SECOND_NS, Role.IMAGE),
        "clock",
    ),
    "camera's clock 3 s behind": (
        lambda: Edited().stamps(lambda ns: ns - 3 * SECOND_NS, Role.IMAGE),
        "clock",
    ),
    "camera's clock 0.6 s ahead": (
        lambda: Edited().stamps(lambda ns: ns + 6 * 10**8, Role.IMAGE),
        "clock",
    ),
    "camera's clock 0.15 s behind": (
        lambda: Edited().stamps(lambda ns: ns - 15 * 10**7, Role.IMAGE),
        "latency",
    ),
    "drift during a stop": (
        lambda: Edited(70, (0, 1.7, 1.7, 1.7, 1.7, 3.4)).poses(
            lambda p, s: planar(*[0.02 * np.clip(s - 3.4, 0, 6)] * 2, 0) @ p
        ),
        None,
    ),
    "a robot's prefix": (
        lambda: (
            Edited().drop(Role.ODOMETRY).change(Role.TF, prefixed).change(Role.TF_STATIC, prefixed)
        ),
        None,
    ),
    "a gap in TF": (lambda: Edited().drop(Role.ODOMETRY).drop(Role.TF, from_s=2.5, to_s=4.5), None),
    "TF at 1 Hz": (
        lambda: (
            Edited()
            .drop(Role.ODOMETRY)
            .change(Role.TF, lambda i, s: None if round(10 * s) % 10 else i)
        ),
        None,
    ),
    "late camera info": (lambda: Edited().drop(Role.CAMERA_INFO, to_s=4), None),
    "late poses": (lambda: Edited().drop(Role.TF, Role.ODOMETRY, to_s=3), None),
}


@pytest.mark.parametrize("case", CORRECTED)
def test_what_can_be_corrected_gives_the_cracks(case):
    drive, kind = CORRECTED[case]
    survey = surveyed(drive())
    assert_found(survey.cracks)
    assert not kind or kind in problems(survey)
    assert survey.judged_share > 0.99 and all(p.level != "fault" for p in survey.problems)


def cropped(image):
    return image[120:360, 160:480].copy()


NAMED = {
    "reversed odometry": (lambda: Edited().poses(scaled(-1)), "reversed"),
    "odometry four times too large": (lambda: Edited().poses(scaled(4)), "0.25 times"),
    "upside down": (
        lambda: Edited(90).pictures(lambda image: image[::-1, ::-1].copy()),
        "upside down",
    ),
    "upside down and tilted": (
        lambda: Edited(50).pictures(lambda image: image[::-1, ::-1].copy()),
        "upside down",
    ),
    "a wrong height": (lambda: Edited().mount(mounted(0, 0, 0.47, 70, 0)), "0.60 m above"),
    "a wrong pitch": (lambda: Edited(45).mount(mounted(0, 0, 0.6, 90, 0)), "pitch"),
    "K is the identity": (lambda: with_camera(Edited(), matrix=np.eye(3)), "K does not fit"),
    "a crop without ROI": (lambda: Edited().pictures(cropped), "cropped"),
}


@pytest.mark.parametrize("case", NAMED)
def test_what_cannot_is_named_and_gives_no_millimetres(case):
    drive, cause = NAMED[case]
    survey = surveyed(drive())
    assert any(cause in p.text and p.level == "fault" for p in survey.problems), survey.problems
    assert survey.cracks and not any(crack.located for crack in survey.cracks)
    assert survey.judged_share == 0


def test_a_pitch_that_is_a_little_off_is_estimated():
    text = problems(surveyed(Edited(60).mount(mounted(0, 0, 0.6, 68, 0))))["tilt"]
    assert int(text.split("about ")[1].split()[0]) == pytest.approx(60, abs=2)


def test_a_rectified_topic_of_another_name_is_noticed_and_has_a_setting():
    camera = Edited().drive.camera

    def drive():
        edited = Edited().pictures(lambda i: cv2.undistort(i, camera.matrix, camera.distortion))
        return with_camera(edited, distortion=np.array([-0.38, 0.15, 0, 0, 0]))

    survey = surveyed(drive())
    assert "image_rectified" in problems(survey)["lens"] and survey.judged_share == 0
    assert_found(surveyed(drive(), image_rectified=True).cracks)


def off_on_earth_m(survey):
    found = sorted(survey.cracks, key=lambda crack: crack.x_m)
    lon_lat = np.array([(crack.longitude, crack.latitude) for crack in found], float)
    places_m = (lon_lat - START_LON_LAT) * metres_per_degree(START_LON_LAT[1])
    return np.hypot(*(places_m - [crack.points_m.mean(axis=0) for crack in CRACKS]).T).max()


def fix_at(item, place_m, topic="gps/fix", frame="base_link"):
    fix = messages.fix(item.time_ns, *(START_LON_LAT + place_m / metres_per_degree(50)))
    fix.header.frame_id = frame
    return replace(item, message=fix, topic=topic)


def test_topics_are_chosen_by_frame_and_motion():
    def odometries(item, _):
        still, arm = (
            messages.odometry(item.time_ns, planar(x, 0, 0)) for x in (0, item.time_ns % 7)
        )
        arm.header.frame_id, arm.child_frame_id = "shoulder", "gripper"
        others = [replace(item, message=m, topic=t) for m, t in ((still, "/odom"), (arm, "/arm"))]
        return [*others, replace(item, topic="/odometry/filtered")]

    def drive():
        edited = Edited().drop(Role.TF).change(Role.ODOMETRY, odometries)
        return edited.change(Role.FIX, lambda i, _: [fix_at(i, np.array([360, 0]), "/fix"), i])

    survey = surveyed(drive())
    assert_found(survey.cracks)
    assert (survey.facts.about["Poses"], survey.facts.about["Fixes"]) == (
        "/odometry/filtered",
        "gps/fix",
    )
    assert off_on_earth_m(survey) < 0.05
    survey = surveyed(drive(), odom_topic="/wheels", fix_topic="/fix")
    assert "/odometry/filtered" in problems(survey)["no_poses"]


@pytest.mark.parametrize(
    "change", [lambda _: 0, lambda ns: ns + 18 * SECOND_NS, lambda ns: ns - 7200 * SECOND_NS]
)
def test_arrival_time_serves_for_fixes_with_wrong_stamps(change):
    survey = surveyed(Edited().stamps(change, Role.FIX))
    assert off_on_earth_m(survey) < 0.05 and "arrival" in problems(survey)["fix_clock"]


def test_the_antennas_place_is_used_and_frozen_fixes_are_not():
    def fix(item, at_s):
        antenna = drive.drive.true_pose(min(at_s, 4)) @ planar(-0.8, 0.4, 0)
        return fix_at(item, antenna[:2, 3], frame="gps")

    drive = Edited().add_static("base_link", "gps", planar(-0.8, 0.4, 0, 1))
    assert off_on_earth_m(surveyed(drive.change(Role.FIX, fix))) < 0.05


@pytest.mark.parametrize(
    "name", ["good", "rational_5", "rational_14", "equidistant_5", "binned_2x1", "binned_size"]
)
def test_camera_info_as_drivers_write_it(shared, name):
    (crack,) = surveyed(open_feed(shared / "faults/bags" / name)).cracks
    assert crack.length_m == pytest.approx(0.11, abs=0.01)
    assert crack.mean_width_mm == pytest.approx(4.9, abs=0.5)


def test_a_calibration_of_binned_frames_with_the_sensors_size_is_refused(shared):
    survey = surveyed(open_feed(shared / "faults/bags/binned_calib"))
    assert "K does not fit" in problems(survey)["calibration"]
    assert [crack.located for crack in survey.cracks] == [False]
