"""The real `ros2 launch`, on the installed package."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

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


@contextmanager
def launched(rig, file, folder, **arguments):
    words = [
        f"{name}:={value}" for name, value in {"namespace": rig.namespace, **arguments}.items()
    ]
    with subprocess.Popen(
        ["ros2", "launch", "crack_seg_ros", file, *words], cwd=folder, start_new_session=True
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGINT)
            status = process.wait(30)
    assert status == 0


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
        "  ros__parameters: {threshold: 0.25, image_topic: front, model: absent}\n"
        "other_node:\n  ros__parameters: {threshold: 0.75}\n"
    )
    rig.open_camera(topic="front")
    with launched(
        rig, "robot.launch.py", tmp_path, params_file="p.yaml", model="crack_swift", record="true"
    ):
        assert rig.mask_of(image_of(road)).any()
        assert parameters(rig, "crack_segmenter", "threshold", "model") == [0.25, "crack_swift"]
        assert parameters(rig, "crack_recorder", "image_topic") == ["front"]


def test_the_shipped_params_file_launches(rig, tmp_path):
    with launched(
        rig, "replay.launch.py", tmp_path, params_file=share_dir() / "config/params.yaml"
    ):
        wait_until(lambda: rig.events, "an event")
    assert rig.events[0]["located"]


def test_launch_files_import_nothing_heavy():
    program = "import sys, crack_seg_ros.ros.launching; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
