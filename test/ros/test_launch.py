"""The real `ros2 launch`, on the installed package."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
import yaml

pytest.importorskip("launch_ros", reason="needs launch_ros")

from ament_index_python import get_packages_with_prefixes
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from crack_seg_ros.dataset.manifest import is_recorded, read_manifest
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.support.resources import share_dir
from rig import image_of

PREFIX = get_packages_with_prefixes().get("crack_seg_ros")
pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and os.path.isdir(f"{PREFIX}/lib/crack_seg_ros")),
    reason="needs the ros2 command and a sourced colcon build",
)


BRINGUP = """<launch>
  <arg name="model" default="robot.urdf"/>
  <executable cmd="sleep 600" name="motors"/>
  <group scoped="false">
    <push-ros-namespace namespace="{namespace}"/>
    <include file="$(find-pkg-share crack_seg_ros)/launch/robot.launch.py">
      <arg name="record" value="{record}"/>
    </include>
  </group>
  <arg name="device" default="/dev/ttyUSB0"/>
  <executable cmd="touch $(var model)+$(eval &quot;'$(var device)'[5:]&quot;)"/>
</launch>
"""


@contextmanager
def launched(rig, file, folder, **arguments):
    """Run one of our launch files in the rig's namespace, or else the file at this path."""
    words = [file]
    if isinstance(file, str):
        words = ["crack_seg_ros", file, f"namespace:={rig.namespace}"]
    words += [f"{name}:={value}" for name, value in arguments.items()]
    with psutil.Popen(["ros2", "launch", *words], cwd=folder, start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
            status = process.wait(30)
    assert status == 0


def children(launch):
    """Return the running processes of a launch, by the name of their executable."""
    found = {}
    for child in launch.children():
        with suppress(psutil.Error, StopIteration):
            words = (os.path.basename(word) for word in child.cmdline())
            found[next(w for w in words if w not in ("env", "python3"))] = child
    return found


def parameters(rig, node, *names):
    values = rig.call(GetParameters, f"{node}/get_parameters", names=names).values
    return list(map(parameter_value_to_python, values))


def test_replay_of_a_folder_gives_masks_events_and_samples(rig, road, tmp_path):
    write_image(tmp_path / "my photos" / "a.png", road)
    with launched(
        rig,
        "replay.launch.py",
        tmp_path,
        source="my photos",
        loop="true",
        record="true",
        dataset_dir="007",
        use_sim_time="true",
    ):
        wait_until(lambda: rig.masks and rig.events, "masks and events")
        wait_until(
            lambda: is_recorded(tmp_path / "007") and read_manifest(tmp_path / "007"), "a sample"
        )


@pytest.mark.parametrize(
    "section", ["crack_segmenter", "/**", "/**/crack_segmenter", "{}/crack_segmenter"]
)
def test_a_params_file_applies_under_a_namespace_and_yields_to_arguments(
    rig, road, tmp_path, section
):
    (tmp_path / "p.yaml").write_text(
        f"{section.format(rig.namespace)}:\n"
        "  ros__parameters: {threshold: 0.25, image_topic: front, model: absent,\n"
        "    world_frame: 2027-01-02, survey_dir: }\n"
        "other_node:\n  ros__parameters: {threshold: 0.75}\n"
    )
    rig.open_camera(topic="front")
    arguments = {"model": "crack_swift", "record": "true", "fix_topic": "/rtk/fix"}
    with launched(rig, "robot.launch.py", tmp_path, params_file="p.yaml", **arguments):
        assert rig.mask_of(image_of(road)).any()
        assert parameters(rig, "crack_segmenter", "threshold", "model") == [0.25, "crack_swift"]
        assert parameters(rig, "crack_recorder", "image_topic", "world_frame", "fix_topic") == [
            "front",
            "2027-01-02",
            "/rtk/fix",
        ]


def test_the_shipped_params_file_launches(rig, tmp_path):
    with launched(
        rig, "replay.launch.py", tmp_path, params_file=share_dir() / "config/params.yaml"
    ):
        wait_until(lambda: rig.events, "an event")
    assert rig.events[0]["located"]


def test_launch_files_import_nothing_heavy():
    program = "import sys, crack_seg_ros.ros.launching.descriptions; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_in_a_bringup_it_keeps_to_its_own_arguments_and_processes(rig, road, tmp_path):
    (file := tmp_path / "bringup.launch.xml").write_text(
        BRINGUP.format(namespace=rig.namespace, record="true")
    )
    with launched(rig, file, tmp_path) as launch:
        assert rig.mask_of(image_of(road)).any()
        assert (tmp_path / "robot.urdf+ttyUSB0").exists()
        assert children(launch).keys() == {"sleep", "crack_segmenter", "crack_recorder"}
        children(launch)["crack_segmenter"].kill()
        wait_until(lambda: children(launch).keys() == {"sleep"}, "the recorder to stop")
        time.sleep(1)
        assert children(launch).keys() == {"sleep"}


def test_a_wrong_argument_ends_our_launch_but_not_a_bringup(rig, tmp_path):
    (file := tmp_path / "bringup.launch.xml").write_text(
        BRINGUP.format(namespace=rig.namespace, record="perhaps")
    )
    with launched(rig, file, tmp_path) as launch:
        wait_until((tmp_path / "robot.urdf+ttyUSB0").exists, "the rest of the bringup")
        wait_until(lambda: children(launch).keys() == {"sleep"}, "the motors alone")
    command = ["ros2", "launch", "crack_seg_ros", "robot.launch.py", "record:=perhaps"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "record must be true or false" in result.stdout


@pytest.mark.parametrize("fault", [{"source": "absent"}, {"model": "absent"}])
def test_a_replay_that_cannot_work_ends(rig, tmp_path, fault):
    with launched(rig, "replay.launch.py", tmp_path, record="true", **fault) as launch:
        launch.wait(60)


@pytest.mark.skipif(
    not (shutil.which("rviz2") and os.environ.get("DISPLAY")), reason="needs rviz2 and a display"
)
def test_rviz_follows_the_namespace_and_the_frames(rig, tmp_path):
    (tmp_path / "p.yaml").write_text(
        "crack_segmenter:\n  ros__parameters: {world_frame: map, base_frame: chassis}\n"
    )
    with launched(rig, "robot.launch.py", tmp_path, params_file="p.yaml", rviz="true") as launch:
        for topic in ("overlay", "markers"):
            name = f"{rig.namespace}/crack/{topic}"
            wait_until(lambda name=name: rig.node.count_subscribers(name), f"rviz on {name}", 60)
        with open(children(launch)["rviz2"].cmdline()[2]) as file:
            manager = yaml.safe_load(file)["Visualization Manager"]
    assert manager["Global Options"]["Fixed Frame"] == "map"
    assert manager["Views"]["Current"]["Target Frame"] == "chassis"
