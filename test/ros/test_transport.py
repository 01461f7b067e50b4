"""Shared memory and the network. Tests that need hosts of their own make them with `unshare`."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.ros import fast_dds
from crack_seg_ros.ros.harness import NodeProcess, wait_until
from helpers import REPOSITORY
from rig import image_of

FOR_DRIVERS = str(REPOSITORY / "config/fastdds.xml")
COUNTER = """
import sys, rclpy, sensor_msgs.msg as m
rclpy.init()
node = rclpy.create_node("viewer")
kind = m.CompressedImage if "compressed" in sys.argv[1] else m.Image
node.create_subscription(kind, sys.argv[1], lambda _: print(end=".", flush=True), 2, raw=True)
rclpy.spin(node)
"""


@contextmanager
def private(*kinds):
    """Give the prefix that runs a command in new namespaces of these kinds."""
    holder = ["unshare", *kinds, "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("needs the right to make namespaces")
        yield ["nsenter", f"--target={process.pid}", *kinds, f"--wd={Path.cwd()}"]


def segments_of(node):
    files = [Path(file.path) for file in psutil.Process(node.process.pid).open_files()]
    locks = [file for file in files if fast_dds.SEGMENT_LOCK.fullmatch(file.name)]
    return [lock.with_name(lock.name.removesuffix("_el")) for lock in locks]


def test_a_restart_frees_the_shared_memory_of_a_killed_node_and_no_other(running, rig, road):
    killed = rig.start("crack_segmenter")
    running.open_camera()
    assert rig.mask_of(image_of(road)).any() and running.mask_of(image_of(road)).any()
    stale, live = segments_of(killed), segments_of(running.segmenter)
    time.sleep(1)
    killed.stop(signal.SIGKILL)
    rig.forget(killed)
    rig.start("crack_segmenter")
    wait_until(lambda: not any(map(Path.exists, stale)), "the segments to go")
    assert stale and live and all(map(Path.exists, live))


def test_shared_memory_that_does_not_connect_is_named_as_the_cause(rig, road):
    with private("--mount") as container:
        subprocess.run([*container, "mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)
        node = rig.start("crack_segmenter", prefix=container, camera_timeout_s=0.5)
        wait_until(lambda: rig.send(image_of(road[:9, :9])) and "--ipc=host" in node.log, "why")
        subprocess.run([*container, "find", "/dev/shm", "-type", "f", "-delete"], check=True)
        wait_until(lambda: "/dev/shm was deleted" in node.log, "the new cause")


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, "fastdds_nodes.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": FOR_DRIVERS}, "fastdds_nodes.xml"),
        ({"ROS_LOCALHOST_ONLY": "1"}, "fastdds.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "/mine/own.xml"}, "own.xml"),
        ({"FASTDDS_DEFAULT_PROFILES_FILE": "/mine/own.xml"}, ""),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"}, ""),
    ],
)
def test_a_users_own_profile_and_range_are_kept(monkeypatch, environment, expected):
    monkeypatch.setattr(os, "environ", dict(environment))
    monkeypatch.setattr(fast_dds, "MIN_FREE_BYTES", 0)
    fast_dds.use_our_profile()
    assert Path(os.environ.get("FASTRTPS_DEFAULT_PROFILES_FILE", "")).name == expected


@pytest.fixture
def slow_link(ros, monkeypatch):
    """The prefixes of two hosts that are joined, at 20 Mbit/s, to each other and nothing else."""
    monkeypatch.delenv("ROS_AUTOMATIC_DISCOVERY_RANGE")
    monkeypatch.delenv("ROS_LOCALHOST_ONLY", raising=False)
    with private("--net") as robot, private("--net") as laptop:
        peer = laptop[1].removeprefix("--target=")
        steps = [(robot, f"ip link add link0 type veth peer name link0 netns {peer}")]
        for number, host in enumerate((robot, laptop), 1):
            steps += [
                (host, f"ip address add 10.0.0.{number}/24 dev link0"),
                (host, "ip link set link0 up && ip link set lo up"),
                (host, "ip route add default dev link0"),
                (host, "tc qdisc add dev link0 root tbf rate 20mbit burst 128kb limit 1500kb"),
            ]
        if any(subprocess.run([*host, "sh", "-c", step]).returncode for host, step in steps):
            pytest.skip("needs iproute2, veth and tbf")
        yield robot, laptop


def test_a_viewer_on_a_slow_link_never_holds_up_the_masks(slow_link, road, tmp_path, monkeypatch):
    robot, laptop = slow_link
    write_image(tmp_path / "road.png", road)
    (own := tmp_path / "own.xml").write_text(Path(FOR_DRIVERS).read_text())
    for name in fast_dds.PROFILE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:

        def view(host, topic):
            """Return a function that counts what a new subscriber has received."""
            file = tmp_path / topic.replace("/", "-")
            command = [*host, sys.executable, "-c", COUNTER, topic]
            output = stack.enter_context(file.open("w"))
            viewer = stack.enter_context(subprocess.Popen(command, stdout=output))
            stack.callback(viewer.kill)
            return lambda: file.stat().st_size

        camera = {"source": tmp_path / "road.png", "photo_hold_s": 3600, "frame_rate_hz": 15}
        stack.enter_context(NodeProcess("crack_player", prefix=robot, **camera))
        masks, jpegs = view(robot, "crack/mask"), view(laptop, "crack/overlay/compressed")
        with NodeProcess("crack_segmenter", prefix=robot) as node:
            wait_until(lambda: jpegs() > 10, "JPEGs on the laptop")
            view(laptop, "crack/overlay")
            before = masks()
            wait_until(lambda: masks() > before + 60, "masks")
            assert "slow link" not in node.log
        monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(own))
        with NodeProcess("crack_segmenter", prefix=robot) as node:
            wait_until(lambda: "slow link holds up the masks" in node.log, "a warning")
