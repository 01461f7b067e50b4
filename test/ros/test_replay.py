"""The player, alone and feeding the other nodes."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rosbags.rosbag2 import Writer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from visualization_msgs.msg import Marker, MarkerArray

from crack_seg_ros.ground.transforms import TransformTree
from crack_seg_ros.pictures.encodings import decode_message, stamp_ns
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.ros import pose_input, qos
from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.ros.node_benchmark import time_node
from crack_seg_ros.sources.bag import Bag, serialised, typestore, write_bag
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.support.geometry import rigid
from helpers import read_csv, write_video

# With tf2 the mount comes from TF, and a wrong height here would show if it did not.
MOUNT = {"camera_height_m": 5.0 if pose_input.TFMessage else 0.6}


def test_an_sqlite_bag_plays_with_its_own_stamps_and_a_clock(rig, bag, tmp_path):
    write_bag(Bag(bag), tmp_path / "bag", mcap=False)
    images, clocks = (
        rig.collect(CompressedImage, "camera/image_raw/compressed"),
        rig.collect(Clock, "/clock"),
    )
    assert (
        rig.start("crack_player", source=tmp_path / "bag", rate=3, clock=True).process.wait(60) == 0
    )
    stamps_ns = [item.frame.stamp_ns for item in Bag(bag).items() if item.frame]
    assert list(map(stamp_ns, images)) == stamps_ns
    assert clocks[-1].clock.sec == stamps_ns[-1] // 10**9


def test_each_odometry_of_a_bag_keeps_its_name_and_the_likeliest_is_odom(rig, bag, tmp_path):
    with Writer(tmp_path / "bag", version=8) as writer:
        frame = next(item for item in Bag(bag).items() if item.frame)
        rows = [("/front/compressed", frame.message)]
        for x_m, topic in enumerate(("/visual/pose", "/wheel/odom")):
            rows.append((topic, messages.odometry(frame.time_ns, rigid((x_m, 0, 0), (0, 0, 0, 1)))))
        for topic, message in rows:
            connection = writer.add_connection(topic, message.__msgtype__, typestore=typestore())
            writer.write(connection, frame.time_ns, serialised(message))
    rig.collect(CompressedImage, "camera/image_raw/compressed")
    heard = [rig.collect(Odometry, topic) for topic in ("visual/pose", "wheel/odom", "odom")]
    rig.start("crack_player", source=tmp_path / "bag", loop=True)
    wait_until(lambda: all(len(each) > 2 for each in heard), "odometry")
    assert [{m.pose.pose.position.x for m in each} for each in heard] == [{0}, {1}, {1}]


def test_a_viewer_that_opens_after_the_drive_gets_the_map_so_far(rig, bag):
    rig.start("crack_segmenter", camera_timeout_s=0.5, **MOUNT)
    rig.wait_for_events()
    assert rig.start("crack_player", source=bag, rate=2).process.wait(60) == 0
    wait_until(lambda: len(rig.events) == 4, "both cracks to finish")
    markers = rig.collect(MarkerArray, "crack/markers", qos.LATCHED)
    grids = rig.collect(OccupancyGrid, "crack/map", qos.LATCHED)
    wait_until(lambda: markers and grids, "the map")
    assert sum(marker.type == Marker.LINE_LIST for marker in markers[-1].markers) == 2
    assert {-1, 0} < set(grids[-1].data)


def test_a_folder_plays_in_natural_order_past_a_bad_file(rig, tmp_path):
    for number in (1, 2, 10):
        write_image(tmp_path / f"f{number}.png", np.full((4, 6, 3), number, np.uint8))
    (tmp_path / "f3.png").write_text("not a picture")
    images = rig.collect(Image, "camera/image_raw")
    player = rig.start("crack_player", source=tmp_path, photo_hold_s=0, loop=True)
    wait_until(lambda: len(images) >= 6, "two passes")
    assert [int(decode_message(image).max()) for image in images[:6]] == [1, 2, 10] * 2
    assert np.diff([stamp_ns(image) for image in images[:6]]).min() > 0
    assert "f3.png" in player.log


def test_a_video_plays(rig, road, tmp_path):
    write_video(tmp_path / "a.mp4", [road] * 4)
    images = rig.collect(Image, "camera/image_raw")
    assert rig.start("crack_player", source=tmp_path / "a.mp4").process.wait(60) == 0
    assert np.diff(list(map(stamp_ns, images))).tolist() == [50_000_000] * 3


def test_a_looping_bag_gives_events_markers_and_a_survey_each_time(rig, bag, tmp_path):
    markers = rig.collect(MarkerArray, "crack/markers", qos.LATCHED)
    segmenter = rig.start("crack_segmenter", survey_dir=tmp_path, **MOUNT)
    rig.start("crack_player", source=bag, loop=True)
    wait_until(lambda: len(rig.events) >= 8, "two passes", 60)
    assert segmenter.stop() == 0
    for kind in ("appeared", "finished"):
        assert len({event["crack_id"] for event in rig.events[:8] if event["event"] == kind}) == 4
    for folder in (tmp_path, tmp_path / "drive-2"):
        places_m = [float(row["x_m"]) for row in read_csv(folder / "cracks.csv")]
        assert places_m == pytest.approx([0.75, 1.5], abs=0.05)
    line = next(m for array in markers for m in array.markers if m.type == Marker.LINE_LIST)
    assert line.header.frame_id == "odom" and len(line.points) % 2 == 0
    assert np.mean([point.x for point in line.points]) == pytest.approx(0.75, abs=0.1)


def test_transforms_without_ros_agree_with_tf2():
    tf2_ros = pytest.importorskip("tf2_ros", reason="needs tf2_ros")
    rng, ours, theirs = np.random.default_rng(0), TransformTree(), tf2_ros.Buffer()
    links = [("map", "odom"), ("odom", "base"), ("base", "arm"), ("arm", "camera"), ("base", "gps")]
    for parent, child in links:
        static = child in ("camera", "gps")
        for at_ns in sorted(rng.integers(10**9, 9 * 10**9, 1 if static else 12).tolist()):
            message = messages.tf(
                at_ns, parent, child, rigid(rng.normal(size=3), rng.normal(size=4))
            )
            ours.add_tf(message, static=static)
            (link,) = deserialize_message(serialised(message), pose_input.TFMessage).transforms
            (theirs.set_transform_static if static else theirs.set_transform)(link, "test")
    resolved = 0
    for at_ns in rng.integers(1, 10 * 10**9, 300).tolist():
        pair = rng.choice(
            ["map", "odom", "base", "arm", "camera", "gps"], 2, replace=False
        ).tolist()
        found, time = ours.lookup(*pair, at_ns), Time(nanoseconds=at_ns)
        assert (found is not None) == bool(theirs.can_transform(*pair, time))
        if found is not None:
            resolved += 1
            transform = theirs.lookup_transform(*pair, time).transform
            move, turn = transform.translation, transform.rotation
            expected = rigid((move.x, move.y, move.z), (turn.x, turn.y, turn.z, turn.w))
            np.testing.assert_allclose(found, expected, atol=1e-6)
    assert 100 < resolved < 300


def test_the_benchmark_measures_the_node(ros, road):
    rows = time_node([road], {}, duration_s=0.5)
    assert [row["frames_per_s"] > 0 for row in rows] == [True, True, False, True, True]
    assert rows[1]["p99_delay_ms"] >= rows[1]["median_delay_ms"] > 0
