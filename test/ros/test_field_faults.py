"""What goes wrong around camera nodes. Encodings, QoS and parameters are in test_segmenter.py."""

import array
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.ros.messages import image_message
from crack_seg_ros.sources.bag import serialised
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from helpers import read_csv
from rig import image_of


def test_a_wrong_topic_name_is_answered_with_the_right_ones(rig):
    rig.open_camera(topic="front/image")
    node = rig.start("crack_segmenter", image_topic="frnt/image")
    wait_until(lambda: f"{rig.namespace}/front/image" in node.log, "a warning")
    assert f"no images on {rig.namespace}/frnt/image;" in node.log


def test_behind_a_fast_camera_the_newest_frame_wins(rig, road):
    rig.start("crack_segmenter", model="rha_net_lite", max_rate_hz=2)
    message = image_of(road)
    rig.mask_of(message)
    for _ in range(40):
        last_ns = rig.send(message)
        time.sleep(0.02)
    assert rig.set("threshold", 0.4).successful
    wait_until(lambda: stamp_ns(rig.masks[-1]) == last_ns, "the last frame's mask")
    assert len(rig.masks) < 20 and int(rig.status()["skipped_frames"]) > 10


def test_masks_keep_their_order_when_a_small_frame_follows_a_large_one(rig, road):
    rig.start("crack_segmenter", threads=2)
    large, small = (image_of(cv2.resize(road, size)) for size in ((1280, 720), (64, 48)))
    rig.mask_of(large)
    for message in [large, small] * 30:
        last_ns = rig.send(message)
        time.sleep(0.003)
    wait_until(lambda: stamp_ns(rig.masks[-1]) == last_ns, "the last frame's mask")
    stamps_ns = [stamp_ns(mask) for mask in rig.masks]
    assert stamps_ns == sorted(stamps_ns) and len(stamps_ns) > 2


def test_image_data_is_an_array_which_the_setter_does_not_walk(road):
    data = image_message(Header(), road).data
    assert isinstance(data, array.array) and data.tobytes() == road.tobytes()


def test_sim_time_without_a_clock_and_zero_stamps(rig, road):
    node = rig.start("crack_segmenter", use_sim_time=True, camera_timeout_s=1)
    wait_until(lambda: rig.mask_of(image_of(road), at_ns=0).any() and rig.events, "an event")
    wait_until(lambda: rig.events[-1]["event"] == "finished", "the watchdog")
    assert rig.events[-1]["stamp"] == {"sec": 0, "nanosec": 0} and not rig.events[-1]["located"]
    wait_until(lambda: "no images" in rig.status()["summary"], "a warning")
    assert node.stop() == 0


def test_a_late_pose_is_waited_for(rig, road):
    rig.start("crack_segmenter", camera_height_m=0.6, pose_wait_s=1)
    info = rig.node.create_publisher(CameraInfo, "camera/camera_info", 5)
    odometry = rig.node.create_publisher(Odometry, "odom", 5)
    camera = SimulatedDrive(DriveSettings()).camera
    rig.mask_of(image_of(0 * road))

    def show(picture, *, pose):
        info.publish(serialised(messages.camera_info(0, camera)))
        at_ns = rig.send(image_of(picture))
        time.sleep(0.05)
        if pose:
            odometry.publish(serialised(messages.odometry(at_ns, np.eye(4))))

    wait_until(
        lambda: (
            [show(0 * road, pose=True) for _ in range(3)] and rig.status()["location"] == "located"
        ),
        "a pose",
    )
    wait_until(lambda: show(road, pose=True) or rig.events, "a located event")
    assert rig.events[0]["located"] and rig.events[0]["length_m"] > 0.25
    assert rig.status()["summary"] == "running"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_busy_finishes_events_and_files(rig, tmp_path, how):
    nodes = [
        rig.start("crack_segmenter", camera_height_m=0.6, survey_dir=tmp_path / "survey"),
        rig.start("crack_recorder", dataset_dir=tmp_path / "set", min_free_mb=0),
        rig.start("crack_player", frame_rate_hz=10),
    ]
    wait_until(lambda: rig.events, "an event")
    assert [node.stop(how) for node in nodes] == [0, 0, 0]
    assert not list(tmp_path.rglob("*.partial"))
    finished = {str(event["crack_id"]) for event in rig.events if event["event"] == "finished"}
    assert {row["id"] for row in read_csv(tmp_path / "survey/cracks.csv")} == finished != set()


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"model": __file__}, "not a safetensors file"),
        ({"threshold": 1.5}, "threshold must be from 0 to 1"),
        ({"device": "tpu"}, "auto, cpu, cuda"),
        ({"image_topic": "a b"}, "not a valid topic name"),
        ({"survey_dir": f"{__file__}/survey"}, "Not a directory"),
    ],
)
def test_a_node_that_cannot_start_says_why(rig, parameters, reason):
    node = rig.start("crack_segmenter", **parameters)
    assert node.process.wait(60) == 1
    assert reason in node.log and "Traceback" not in node.log


def test_a_missing_module_names_the_interpreter_and_the_fix():
    program = "import sys, crack_seg_ros.cli.entry_points as e; sys.modules['cv2'] = None; "
    program += "sys.exit(e.crack_segmenter())"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 1
    assert (
        f"{sys.executable} has no module 'cv2'" in result.stderr
        and "pip install -r" in result.stderr
    )


def test_a_frozen_subscriber_stalls_nothing(rig, road):
    program = f"""
import rclpy, sensor_msgs.msg as m
rclpy.init()
node = rclpy.create_node("frozen", namespace="{rig.namespace}")
for topic in ("crack/mask", "crack/overlay"):
    node.create_subscription(m.Image, topic, lambda _: print(flush=True), 1)
rclpy.spin(node)
"""
    rig.start("crack_segmenter")
    message = image_of(road)
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.DEVNULL) as frozen:
        try:
            wait_until(
                lambda: (
                    rig.mask_of(message).any()
                    and rig.node.count_subscribers(f"{rig.namespace}/crack/overlay")
                ),
                "it",
            )
            for _ in range(5):
                rig.mask_of(message)
            frozen.send_signal(signal.SIGSTOP)
            assert all(rig.mask_of(message).any() for _ in range(80))
        finally:
            frozen.kill()
