import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import Trigger

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.manifest import is_recorded, read_manifest, sample_path
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.pictures.images import read_grey, read_image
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
