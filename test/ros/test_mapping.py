"""The map and the survey, through the live node."""

import shutil
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import CameraInfo, Image, NavSatFix
from std_srvs.srv import Trigger

from crack_seg_ros.ros import pose_input, qos
from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.sources.bag import serialised
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.survey.survey import Survey
from drives import CRACKS, SECOND_NS, Edited, assert_found, assert_true

MOUNT = {"camera_height_m": 0.6, "camera_pitch_deg": 70}
TOPICS = {
    Role.IMAGE: (Image, "camera/image_raw"),
    Role.CAMERA_INFO: (CameraInfo, "camera/camera_info"),
    Role.ODOMETRY: (Odometry, "odometry/filtered"),
    Role.FIX: (NavSatFix, "fix"),
}


def play(rig, drive, at_frame=lambda number: None):
    """Publish a drive in its own time, but never ahead of the masks."""
    publishers = {role: rig.node.create_publisher(*kind, 50) for role, kind in TOPICS.items()}
    wait_until(lambda: all(p.get_subscription_count() for p in publishers.values()), "the node")
    wait_until(lambda: rig.node.count_publishers(f"{rig.namespace}/crack/mask"), "its topics")
    time.sleep(0.5)
    frames, last_ns = 0, None
    for item in drive.items():
        time.sleep((item.time_ns - (last_ns or item.time_ns)) / 2 / SECOND_NS)
        last_ns = item.time_ns
        if item.role in publishers:
            publishers[item.role].publish(serialised(item.message))
        if item.frame:
            at_frame(frames := frames + 1)
            wait_until(lambda frames=frames: len(rig.masks) >= frames, "a mask")


def stored(folder):
    with Survey.open(folder) as survey:
        return survey


def test_late_poses_early_stamps_and_a_moved_folder_give_one_whole_survey(rig, tmp_path):
    def early(item, at_s):
        at_ns = item.time_ns - 160_000_000 * (round(10 * at_s) % 9 == 8)
        return replace(item, message=messages.image(at_ns, item.frame.read()))

    def tidy_up(number):
        if number == 40:
            shutil.copytree(tmp_path / "survey", tmp_path / "moved")
            shutil.rmtree((tmp_path / "survey").rename(tmp_path / "bin"), ignore_errors=True)

    drive = Edited().change(Role.IMAGE, early)
    drive.change(Role.ODOMETRY, lambda item, _: replace(item, time_ns=item.time_ns + 480_000_000))
    grids = rig.collect(OccupancyGrid, "crack/map", qos.LATCHED)
    node = rig.start("crack_segmenter", survey_dir=tmp_path / "survey", **MOUNT)
    play(rig, drive, tidy_up)
    wait_until(lambda: sum(e["event"] == "finished" for e in rig.events) >= 3, "the cracks")

    def level_at(x_m, y_m):
        info = grids[-1].info
        offset_m = np.array([x_m - info.origin.position.x, y_m - info.origin.position.y])
        column, row = (offset_m // info.resolution).astype(int)
        return grids[-1].data[row * info.width + column] if column < info.width else None

    wait_until(lambda: grids and (level_at(*CRACKS[2].points_m[20]) or 0) > 50, "the map")
    assert (level_at(1.3, 0.1), level_at(1.3, 0.48), grids[-1].header.frame_id) == (0, -1, "odom")
    assert node.stop() == 0
    survey = stored(tmp_path / "survey")
    assert_found(survey.cracks)
    assert survey.facts.is_complete and all(crack.latitude for crack in survey.cracks)
    assert survey.facts.about["Poses"].endswith("/odometry/filtered")
    assert not list(tmp_path.glob("*/drive-*")) and not stored(tmp_path / "moved").facts.is_complete


def test_new_survey_closes_one_and_starts_the_next(rig, tmp_path):
    answers = []

    def halfway(number):
        if number == 21:
            wait_until(lambda: rig.status()["location"] == "located", "the map")
            answers.append(rig.call(Trigger, "crack_segmenter/new_survey"))

    node = rig.start("crack_segmenter", survey_dir=tmp_path, **MOUNT)
    play(rig, Edited(), halfway)
    assert answers[0].success and "drive-2" in answers[0].message
    assert stored(tmp_path).facts.is_complete and not stored(tmp_path / "drive-2").facts.is_complete
    assert node.stop() == 0
    assert_found(stored(tmp_path).cracks, CRACKS[:1])
    assert_found(stored(tmp_path / "drive-2").cracks, CRACKS[1:])
    kinds = defaultdict(list)
    for event in rig.events:
        kinds[event["crack_id"]].append(event["event"])
    assert list(kinds.values()) == [["appeared", "finished"]] * 3


def test_a_survey_without_the_poses_that_it_was_promised_warns(rig, tmp_path):
    rig.start(
        "crack_segmenter", survey_dir=tmp_path, odom_topic="wheels", camera_timeout_s=99, **MOUNT
    )
    play(rig, Edited().drop(Role.IMAGE, from_s=0.5))
    wait_until(lambda: "no poses from wheels" in rig.status()["summary"], "a warning")
    assert f"{rig.namespace}/odometry/filtered" in rig.status()["summary"]


def test_an_outside_drive_gives_the_same_cracks_live(rig, outside_drives, tmp_path):
    if not pose_input.TFMessage:
        pytest.skip("needs tf2_msgs")
    bag, truth = outside_drives("raw_odom")
    node = rig.start("crack_segmenter", survey_dir=tmp_path)
    assert rig.start("crack_player", source=bag).process.wait(120) == 0
    assert node.stop() == 0
    assert_true(stored(tmp_path).cracks, truth)
