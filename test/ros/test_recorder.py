import os
import re
import shutil
import subprocess

import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import String
from std_srvs.srv import Trigger

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.manifest import is_recorded, read_manifest, sample_path
from crack_seg_ros.dataset.store import DatasetBusyError, open_dataset
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.pictures.images import read_grey, read_image
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.harness import wait_until
from rig import image_of


def trigger(rig, service):
    return rig.call(Trigger, f"crack_recorder/{service}")


def entries_in(root):
    return read_manifest(root) if is_recorded(root) else []


def test_a_looping_bag_appends_samples_that_match_their_masks(rig, bag, tmp_path):
    rig.start("crack_segmenter")
    recorder = rig.start("crack_recorder", dataset_dir=tmp_path, random_share=1, min_free_mb=0)
    rig.start("crack_player", source=bag, loop=True, rate=2)
    wait_until(lambda: len(entries_in(tmp_path)) >= 7, "two passes", 60)
    second = rig.start("crack_recorder", ["-r", "__node:=second"], dataset_dir=tmp_path)
    assert second.process.wait(60) == 1 and "in use by another" in second.log
    assert recorder.stop() == 0
    findings, segmenter = check_dataset(tmp_path), Segmenter()
    assert findings.problems == []
    for entry in findings.whole:
        image = read_image(sample_path(tmp_path, "images", entry.stem))
        mask = read_grey(sample_path(tmp_path, "masks", entry.stem))
        np.testing.assert_array_equal(mask, segmenter.segment(image).mask)
        assert entry.model == segmenter.credit and entry.label_status == "model-labelled"
    # Just after the jump back, a sample may lack its place.
    placed = [entry for entry in findings.whole if entry.source and entry.pose and entry.fix]
    assert placed[-1].source.startswith(str(bag)) and placed[-1].pose["frame"] == "odom"


def test_capture_pause_and_resume(rig, road, tmp_path):
    rig.start("crack_segmenter")
    rig.start("crack_recorder", dataset_dir=tmp_path, random_share=1, min_free_mb=0)
    assert not trigger(rig, "capture").success
    assert trigger(rig, "pause").success
    wait_until(
        lambda: rig.mask_of(image_of(road, "rgb8")).any() and trigger(rig, "capture").success,
        "a capture",
    )
    (entry,) = read_manifest(tmp_path)
    np.testing.assert_array_equal(read_image(sample_path(tmp_path, "images", entry.stem)), road)
    assert entry.reason == "requested" and rig.status("crack_recorder")["state"] == "paused"
    assert trigger(rig, "resume").success
    rig.mask_of(image_of(road))
    wait_until(lambda: len(read_manifest(tmp_path)) == 2, "a chosen sample")

    rig.wait_for_status(DiagnosticStatus.WARN, "s old", "crack_recorder")
    refusal = trigger(rig, "capture")
    assert not refusal.success and re.search(r"the last frame is \d+ s old", refusal.message)
    assert len(read_manifest(tmp_path)) == 2


def test_an_unwritable_folder_is_reported_and_recording_starts_when_it_is_mended(
    rig, road, tmp_path
):
    (obstacle := tmp_path / "disk").touch()
    rig.start("crack_segmenter")
    rig.start("crack_recorder", dataset_dir=obstacle / "set", quota_mb=1, min_free_mb=0)
    status = rig.status("crack_recorder")
    assert status["level"] == DiagnosticStatus.ERROR and "Not a directory" in status["summary"]
    obstacle.unlink()
    wait_until(
        lambda: rig.mask_of(image_of(road)).any() and "quota_mb" in trigger(rig, "capture").message,
        "the quota",
    )
    assert "quota_mb" in rig.status("crack_recorder")["summary"]
    findings = check_dataset(obstacle / "set")
    assert findings.whole and not findings.problems


def test_frames_without_stamps_are_never_paired_by_guess(rig, road, tmp_path):
    rig.start("crack_segmenter")
    rig.start("crack_recorder", dataset_dir=tmp_path)
    wait_until(
        lambda: (
            rig.mask_of(image_of(road), 0).any() and "stamps" in trigger(rig, "capture").message
        ),
        "a refusal",
    )
    assert read_manifest(tmp_path) == []


def test_it_starts_on_frames_older_than_the_segmenter_has_seen(running, road, tmp_path):
    running.open_camera()
    running.mask_of(image_of(road))
    recorder = running.start("crack_recorder", dataset_dir=tmp_path, min_free_mb=0)
    stamps_ns = iter(range(10**9, 10**12, 10**8))
    wait_until(
        lambda: running.mask_of(image_of(road), next(stamps_ns)).any() and entries_in(tmp_path),
        "a sample",
    )
    assert recorder.stop() == 0 and read_manifest(tmp_path)[0].stamp_ns < 10**12


def test_only_writing_yields_the_cpu_and_every_lost_sample_is_counted(rig, tmp_path):
    rig.start("crack_segmenter")
    recorder = rig.start("crack_recorder", dataset_dir=tmp_path, random_share=1, min_free_mb=0)
    rng = np.random.default_rng(0)

    def new_scene():
        return rig.mask_of(image_of(rng.integers(0, 256, (48, 64, 3), np.uint8))).size

    wait_until(lambda: new_scene() and entries_in(tmp_path), "a sample")
    threads = psutil.Process(recorder.process.pid).threads()
    own = os.getpriority(os.PRIO_PROCESS, 0)
    assert sum(os.getpriority(os.PRIO_PROCESS, each.id) > own for each in threads) == 1

    # Scenes change faster than the writer can store them beside busy neighbours on its one core.
    (writer,) = (each.id for each in threads if os.getpriority(os.PRIO_PROCESS, each.id) > own)
    core = {min(os.sched_getaffinity(0))}
    os.sched_setaffinity(writer, core)
    os.sched_setscheduler(writer, os.SCHED_IDLE, os.sched_param(0))
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as busy:
        try:
            os.sched_setaffinity(busy.pid, core)
            wait_until(
                lambda: (
                    all(new_scene() for _ in range(30))
                    and int(rig.status("crack_recorder")["lost_samples"])
                ),
                "a loss",
            )
        finally:
            busy.kill()
    new_scene()
    rig.wait_for_status(DiagnosticStatus.WARN, "samples were lost", "crack_recorder")
    assert recorder.stop() == 0
    assert re.search(
        rf"stored {len(read_manifest(tmp_path))} samples, and lost [1-9]", recorder.log
    )


def test_a_disk_that_goes_is_an_error_until_it_is_back(rig, road, tmp_path):
    disk, away = tmp_path / "disk", tmp_path / "away"
    rig.start("crack_segmenter")
    rig.start("crack_recorder", dataset_dir=disk / "set", min_free_mb=0)

    def capture():
        rig.mask_of(image_of(road))
        return trigger(rig, "capture")

    wait_until(lambda: capture().success, "a capture")
    disk.rename(away)
    disk.mkdir()
    rig.wait_for_status(DiagnosticStatus.ERROR, "is its disk mounted?", "crack_recorder")
    assert "mounted" in capture().message and not list(disk.iterdir())
    count = len(read_manifest(away / "set"))
    shutil.copytree(away, disk, dirs_exist_ok=True)  # As after mounting: the same, in new inodes.
    assert capture().success and len(read_manifest(disk / "set")) == count + 1
    with pytest.raises(DatasetBusyError), open_dataset(disk / "set"):
        pass
    assert check_dataset(disk / "set").problems == []


def test_a_message_that_cannot_be_handled_shows_in_the_diagnostics(rig, tmp_path):
    recorder = rig.start("crack_recorder", dataset_dir=tmp_path)
    rig.node.create_publisher(String, "crack/model", qos.LATCHED).publish(String(data="{"))
    rig.wait_for_status(DiagnosticStatus.ERROR, "cannot handle a message", "crack_recorder")
    assert trigger(rig, "pause").success and recorder.stop() == 0
    rig.forget(recorder)  # Its log holds the traceback, for whoever reports the fault.
