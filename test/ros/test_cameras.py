"""Several cameras on one live map."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image

from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.sources.bag import serialised
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.survey.survey import Survey


def test_a_crack_under_two_cameras_is_one_and_each_has_its_own_masks(rig, tmp_path):
    """One is on for the first two cracks, and the other for the last two."""
    frames = {"left": range(14), "right": range(9, 23)}
    masks = {"left": rig.masks, "right": rig.collect(Image, "crack/camera2/mask")}
    publishers = {(Role.ODOMETRY, "left"): rig.node.create_publisher(Odometry, "odom", 50)}
    for name in frames:
        publishers[Role.IMAGE, name] = rig.node.create_publisher(Image, f"{name}/image", 5)
        info = rig.node.create_publisher(CameraInfo, f"{name}/camera_info", 5)
        publishers[Role.CAMERA_INFO, name] = info
    topics = "left/image, right/image"
    node = rig.start(
        "crack_segmenter", image_topic=topics, survey_dir=tmp_path, camera_height_m=0.6
    )
    wait_until(lambda: all(p.get_subscription_count() for p in publishers.values()), "the node")
    rig.wait_for_status(DiagnosticStatus.WARN, "no images")
    number = 0
    for item in SimulatedDrive(DriveSettings(frame_rate_hz=4, road_length_m=2.4)).items():
        for (role, name), publisher in publishers.items():
            if role is item.role and (not item.frame or number in frames[name]):
                had = len(masks[name])
                publisher.publish(serialised(item.message))
                if item.frame:
                    wait_until(lambda name=name, had=had: len(masks[name]) > had, "a mask")
        number += bool(item.frame)
    assert node.stop() == 0
    with Survey.open(tmp_path) as survey:
        assert len({station.camera for station in survey.route}) == 2
        assert [c.x_m for c in survey.cracks] == pytest.approx([0.75, 1.5, 2.25], abs=0.05)
    assert [event["event"] for event in rig.events].count("appeared") == 3
