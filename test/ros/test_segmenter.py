import array
import json

import cv2
import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from cameras import ENCODINGS
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.pictures.encodings import decode_message, mono_pixels
from crack_seg_ros.pictures.images import encode
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.harness import wait_until
from helpers import REPOSITORY, overlap
from rig import image_of

RVIZ_TYPES = {
    "Image": ("Image", "CompressedImage"),
    "Map": ("OccupancyGrid",),
    "MarkerArray": ("MarkerArray",),
}


@pytest.fixture(scope="module")
def expected(road):
    return Segmenter().segment(road)


def test_the_nodes_mask_is_the_offline_one(running, road, expected):
    running.open_camera()
    np.testing.assert_array_equal(running.mask_of(image_of(road)), expected.mask)


def test_every_encoding_shows_the_same_crack(running, road, expected):
    running.open_camera()
    for encoding in ENCODINGS:
        message = image_of(road, encoding, big_endian=True, bits=12)
        assert overlap(running.mask_of(message), expected.mask) > 0.9, encoding


def test_padded_rows_and_changing_odd_sizes(running, road):
    running.open_camera()
    wide = cv2.resize(road, (641, 333))
    padded = image_of(wide, "rgb8", padding=13)
    assert padded.step == 1936
    np.testing.assert_array_equal(running.mask_of(padded), running.mask_of(image_of(wide)))
    for size in ((1, 2), (1920, 1080), (37, 501)):  # OpenCV 4.5 fails on one colour pixel.
        assert running.mask_of(image_of(cv2.resize(road, size))).shape == size[::-1]


def test_it_follows_a_camera_that_restarts_with_another_qos_or_type(running, road, expected):
    running.open_camera(qos=qos_profile_sensor_data)
    assert running.mask_of(image_of(road)).any()
    running.open_camera(CompressedImage, "camera/image_raw/compressed")
    png = CompressedImage(format="anything", data=array.array("B", encode(road, ".png")))
    np.testing.assert_array_equal(running.mask_of(png), expected.mask)

    bad_frames = int(running.status()["bad_frames"])
    running.send(CompressedImage(format="jpeg", data=array.array("B", encode(road, ".jpg")[:9000])))
    wait_until(lambda: int(running.status()["bad_frames"]) == bad_frames + 1, "the count")
    assert running.mask_of(png).any()

    running.open_camera()
    assert running.mask_of(image_of(road)).any()
    (listener,) = running.node.get_subscriptions_info_by_topic(running.camera.topic_name)
    assert listener.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def test_bad_frames_are_skipped_counted_and_explained(running, road):
    running.open_camera()
    running.mask_of(image_of(road))
    count = int(running.status()["bad_frames"])
    faults = ({"step": 100}, {"height": 481}, {"width": 0}, {"encoding": "32FC1"})
    for total, fault in enumerate(faults, count + 1):
        message = image_of(road)
        for name, value in fault.items():
            setattr(message, name, value)
        running.send(message)
        wait_until(lambda total=total: int(running.status()["bad_frames"]) == total, "the count")
    assert running.mask_of(image_of(road)).any()
    for reason in ("step of 1920 or more, not 100", "not 921600", "empty", "depth image"):
        assert reason in running.segmenter.log


def test_all_outputs_carry_the_cameras_header(running, road, expected):
    running.open_camera()
    kinds = {"probability": Image, "overlay": Image, "overlay/compressed": CompressedImage}
    outputs = [running.collect(kind, f"crack/{name}") for name, kind in kinds.items()]
    assert (
        running.set("overlay_colour", "cyan").successful
        and running.set("overlay_opacity", 1).successful
    )
    message = image_of(road)
    wait_until(lambda: running.mask_of(message).any() and all(outputs), "every output")
    running.mask_of(message)
    wait_until(lambda: all(output[-1].header == message.header for output in outputs), "this frame")
    probability, overlay, jpeg = (output[-1] for output in outputs)
    np.testing.assert_array_equal(mono_pixels(probability), expected.probability)
    assert np.median(decode_message(overlay)[expected.mask > 0], axis=0).tolist() == [255, 230, 0]
    assert cv2.PSNR(decode_message(jpeg), decode_message(overlay)) > 25


def test_detections_keep_their_id(running, road, expected):
    vision_msgs = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    running.open_camera()
    received, message = (
        running.collect(vision_msgs.Detection2DArray, "crack/detections"),
        image_of(road),
    )
    wait_until(lambda: running.mask_of(message).any() and len(received) > 5, "detections")
    (before,), (last,) = (each.detections for each in received[-2:])
    x, y, width, height = cv2.boundingRect(expected.mask)
    centre = last.bbox.center.position
    assert (centre.x, centre.y, last.bbox.size_x, last.bbox.size_y) == (
        x + width / 2,
        y + height / 2,
        width,
        height,
    )
    assert last.id == before.id and last.results[0].hypothesis.class_id == "crack"


def test_parameters_change_live_or_are_refused_with_the_old_value_kept(
    rig, road, expected, tmp_path
):
    rig.start("crack_segmenter", world_frame=20270102, camera_timeout_s=5)
    models = rig.collect(String, "crack/model", qos.LATCHED)
    assert rig.set("threshold", 0.1).successful
    low = rig.mask_of(image_of(road))
    np.testing.assert_array_equal(low > 0, expected.probability >= 26)
    (tmp_path / "cut").write_bytes(b"\x80\x04")
    for name, value in (
        ("threshold", 1.5),
        ("threshold", 2),
        ("threshold", "high"),
        ("model", str(tmp_path / "cut")),
        ("device", "cpu"),
    ):
        assert not rig.set(name, value).successful
    np.testing.assert_array_equal(rig.mask_of(image_of(road)), low)
    values = rig.call(
        GetParameters, "crack_segmenter/get_parameters", names=["threshold", "model"]
    ).values
    assert (values[0].double_value, values[1].string_value) == (0.1, "crack_swift")

    assert rig.set("model", "rha_net_lite").successful
    other = Segmenter(SegmenterSettings(model="rha_net_lite", threshold=0.1)).segment(road).mask
    np.testing.assert_array_equal(rig.mask_of(image_of(road)), other)
    wait_until(
        lambda: models and json.loads(models[-1].data)["network"] == "rha_net_lite", "the model"
    )
    (about,) = rig.call(
        DescribeParameters, "crack_segmenter/describe_parameters", names=["threshold"]
    ).descriptors
    assert about.description and about.floating_point_range[0].to_value == 1


def test_a_lifecycle_manager_can_take_it_round_twice(rig, road):
    rig.start("crack_segmenter", autostart=False)

    def go(*steps):
        for step in steps:
            assert rig.call(
                ChangeState, "crack_segmenter/change_state", transition=Transition(label=step)
            ).success
        return rig.call(GetState, "crack_segmenter/get_state").current_state.label

    for _ in range(2):
        assert rig.set("threads", 1).successful
        assert go("configure", "activate") == "active"
        assert rig.mask_of(image_of(road)).any()
        assert go("deactivate") == "inactive"
        wait_until(lambda: not rig.camera.get_subscription_count(), "it to stop listening")
        assert go("cleanup") == "unconfigured"


def test_nothing_is_computed_for_nobody_and_qos_overrides_work(rig, road):
    rig.start(
        "crack_segmenter",
        [
            "-r",
            "crack/mask:=elsewhere",
            "-r",
            "crack/events:=unheard",
            "-r",
            "camera/image_raw:=mine",
        ],
        **{f"qos_overrides.{rig.namespace}/elsewhere.publisher.reliability": "best_effort"},
    )
    rig.open_camera(topic="mine")
    wait_until(
        lambda: rig.send(image_of(road)) and int(rig.status().get("received_frames", 0)) > 1,
        "frames",
    )
    status = rig.wait_for_status(DiagnosticStatus.WARN, "idle")
    assert status["latency_ms"] == "0.0" and status["idle_frames"] == status["received_frames"]
    (mask,) = rig.node.get_publishers_info_by_topic(f"{rig.namespace}/elsewhere")
    assert mask.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT


def test_the_reference_and_rviz_name_the_real_topics(running, road):
    running.open_camera()
    running.mask_of(image_of(road))
    node, page = (
        ("crack_segmenter", running.namespace),
        (REPOSITORY / "docs/reference.md").read_text(),
    )
    published = dict(running.node.get_publisher_names_and_types_by_node(*node))
    for topic, (kind,) in published.items():
        if "/crack/" in topic:
            assert (
                f"| `{topic.removeprefix(running.namespace)[1:]}` | `{kind.replace('/msg', '')}` |"
                in page
            )
    displays = yaml.safe_load((REPOSITORY / "config/crack_seg.rviz").read_text())[
        "Visualization Manager"
    ]["Displays"]
    shown = [display for display in displays if "crack/" in str(display.get("Topic"))]
    assert len(shown) == 4
    for display in shown:
        (offer,) = running.node.get_publishers_info_by_topic(
            f"{running.namespace}/{display['Topic']['Value']}"
        )
        assert offer.topic_type.split("/")[-1] in RVIZ_TYPES[display["Class"].split("/")[-1]]
        for policy in ("Reliability", "Durability"):
            wanted = display["Topic"][f"{policy} Policy"].upper().replace(" ", "_")
            assert getattr(offer.qos_profile, policy.lower()).name == wanted


def test_two_cameras_in_two_namespaces_keep_apart(running, rig, road):
    rig.start("crack_segmenter")
    running.open_camera()
    for _ in range(3):
        assert running.mask_of(image_of(road)).any()
        assert not rig.mask_of(image_of(road[:50, :60])).any()
    assert {mask.width for mask in running.masks} == {640} and {
        mask.width for mask in rig.masks
    } == {60}
