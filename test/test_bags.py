"""Bags as recorders leave them."""

import shutil
import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1

from crack_seg_ros.sources import open_feed, open_feeds
from crack_seg_ros.sources.bag import Bag, serialised, typestore
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.errors import CrackSegError
from footage import encoded, numbered, numbers_in
from helpers import crack_seg

ALL = list(range(20))


def row(topic, number, message):
    return topic, message.__msgtype__, number * 10**8, serialised(message)


def frames(topic="/cam/image/compressed", numbers=ALL):
    return [row(topic, n, messages.jpeg(n * 10**8, numbered(n))) for n in numbers]


def write_mcap(path, rows, **options):
    with path.open("wb") as file:
        writer, channels = Writer(file, **{"chunk_size": 3000} | options), {}
        writer.start("ros2")
        for topic, kind, time_ns, content in rows:
            if topic not in channels:
                schema = writer.register_schema(kind, "unknown", b"no --- definition")
                encoding = "json" if content.startswith(b"{") else "cdr"
                channels[topic] = writer.register_channel(topic, encoding, schema)
            writer.add_message(channels[topic], time_ns, content, time_ns)
        writer.finish()
    return path


def open_sqlite(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(
        """CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
        CREATE INDEX timestamp_idx ON messages(timestamp);
        INSERT INTO topics
        VALUES(1, '/cam/image/compressed', 'sensor_msgs/msg/CompressedImage', 'cdr');
        """
    )
    return closing(database)


def insert(database, rows):
    database.executemany("INSERT INTO messages VALUES(NULL, 1, ?, ?)", [r[2:] for r in rows])


def write_sqlite(path, rows):
    with open_sqlite(path) as database:
        insert(database, rows)
    return path


def until_it_breaks(path, reason="breaks off"):
    items = []
    with pytest.raises(CrackSegError, match=reason):
        for item in open_feed(path).items():
            items.append(item)
    return numbers_in(items)


@pytest.mark.parametrize(
    "options",
    [
        {"use_chunking": False},
        {"compression": CompressionType.NONE, "chunk_size": 10**6},
        {"compression": CompressionType.LZ4},
        {"compression": CompressionType.ZSTD},
    ],
)
@given(share=st.floats(0.3, 0.99))
def test_an_mcap_cut_anywhere_gives_its_whole_frames(tmp_path_factory, options, share):
    path = write_mcap(tmp_path_factory.mktemp("cut") / "a_0.mcap", rows := frames(), **options)
    path.write_bytes(left := path.read_bytes()[: int(share * path.stat().st_size)])
    numbers = until_it_breaks(path.parent)
    assert numbers and numbers == ALL[: len(numbers)]
    assert len(numbers) >= sum(content in left for *_, content in rows)


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", frames())
    before, _, after = path.read_bytes().partition(b"\x28\xb5\x2f\xfd")
    path.write_bytes(before + b"\x28\xb5\x2f\xfd" + after.replace(b"\x28\xb5\x2f\xfd", bytes(4), 1))
    numbers = until_it_breaks(path, "damaged")
    assert numbers == sorted(set(numbers)) and (numbers[0], numbers[-1]) == (0, 19)
    assert 15 <= len(numbers) < 20


def test_the_command_does_a_cut_bag_and_says_so_once(tmp_path):
    path = write_mcap(tmp_path / "a_0.mcap", rows := frames(), use_chunking=False)
    path.write_bytes(path.read_bytes().partition(rows[15][3])[0])
    errors = crack_seg("segment", tmp_path, "--output", tmp_path / "out", "--masks-only", status=1)
    assert errors.count("breaks off") == 1 and len(list(tmp_path.glob("out/masks/*"))) == 15


def test_a_killed_recorders_log_is_read_and_left_as_it_was(tmp_path):
    (tmp_path / "live").mkdir()
    with open_sqlite(tmp_path / "live/a_0.db3") as database:
        insert(database, frames()[:10])
        database.execute("PRAGMA journal_mode = WAL")
        insert(database, frames()[10:])
        folder = shutil.copytree(tmp_path / "live", tmp_path / "100% #1?")
    (folder / "a_0.db3-shm").unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in (folder, folder / "a_0.db3"):
        assert numbers_in(open_feed(path).items()) == ALL
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_sqlite_bag_without_its_last_page(tmp_path):
    path = write_sqlite(tmp_path / "a.db3", frames())
    path.write_bytes(left := path.read_bytes()[:-4096])
    assert until_it_breaks(path) == [
        n for n, (*_, content) in enumerate(frames()) if content in left
    ]


def test_a_damaged_sqlite_page_costs_only_its_own_frames(tmp_path):
    content = bytearray((path := write_sqlite(tmp_path / "a.db3", frames())).read_bytes())
    start = content.index(frames()[8][3]) // 4096 * 4096
    content[start : start + 4096] = bytes(4096)
    path.write_bytes(content)
    assert until_it_breaks(path) == [n for n, row in enumerate(frames()) if row[3] in content]


@pytest.mark.parametrize("metadata", [None, "", "{[", "rosbag2_bagfile_information: {}"])
def test_parts_play_in_the_order_of_their_numbers(tmp_path, metadata):
    for number in ALL:
        write_mcap(tmp_path / f"a_{number}.mcap", frames(numbers=[number]))
    if metadata is not None:
        (tmp_path / "metadata.yaml").write_text(metadata)
    assert numbers_in(open_feed(tmp_path).items()) == ALL


def test_missing_and_empty_parts_are_named_after_the_rest(tmp_path):
    for number in (0, 2):
        write_mcap(tmp_path / f"a_{number}.mcap", frames(numbers=[number]))
    (tmp_path / "a_3.mcap").touch()
    listing = "rosbag2_bagfile_information: {relative_file_paths: [a/a_0.mcap, a/a_4.mcap]}"
    (tmp_path / "metadata.yaml").write_text(listing)
    reason = r"a_1\.mcap is missing.*a_3\.mcap.*empty.*a_4\.mcap is missing"
    assert until_it_breaks(tmp_path, reason) == [0, 2]


def test_unrelated_bags_in_one_folder_stay_apart(tmp_path):
    write_mcap(tmp_path / "monday_0.mcap", frames()[:3])
    write_sqlite(tmp_path / "tuesday_0.db3", frames()[:5])
    assert [bag.frame_count for bag in open_feeds([tmp_path]).feeds] == [3, 5]


@pytest.mark.parametrize(("name", "write"), [("a_0.mcap", write_mcap), ("a_0.db3", write_sqlite)])
def test_compressed_files_and_messages_play_in_order_of_time(tmp_path, name, write):
    path = write(tmp_path / name, [(*r[:3], zstandard.compress(r[3])) for r in frames()[::-1]])
    (packed := tmp_path / f"{name}.zstd").write_bytes(zstandard.compress(path.read_bytes()))
    for source in (packed, tmp_path):
        assert numbers_in(open_feed(source).items()) == ALL
        path.unlink(missing_ok=True)


def test_topics_that_are_not_used_do_not_matter(tmp_path):
    odd = [("/log", "sensor_msgs/msg/Image", 1, b"{}"), ("/ask", "x/srv/Y_Event", 2, b"\0\1")]
    assert numbers_in(open_feed(write_mcap(tmp_path / "a", odd + frames())).items()) == ALL


@pytest.mark.parametrize("compression", [None, *rosbag1.Writer.CompressionFormat])
def test_a_ros_1_bag_whole_and_cut(tmp_path, compression):
    pose = np.eye(4)
    tf = serialised(messages.tf(0, "odom", "base", pose))
    rows = [*frames(), ("/tf", "tf2_msgs/msg/TFMessage", 10**10, tf)]
    writer = rosbag1.Writer(path := tmp_path / "a.bag")
    writer.chunk_threshold = 3000
    if compression:
        writer.set_compression(compression)
    with writer:
        kinds = {topic: kind for topic, kind, *_ in rows}
        ends = {t: writer.add_connection(t, k, msgdef="-", md5sum="0") for t, k in kinds.items()}
        for topic, kind, time_ns, content in rows:
            writer.write(ends[topic], time_ns, typestore().cdr_to_ros1(content, kind))
    items = list(open_feed(path).items())
    assert numbers_in(items) == ALL and serialised(items[-1].message) == tf
    path.write_bytes(path.read_bytes()[:-2000])
    numbers = until_it_breaks(path)
    assert len(numbers) >= 10 and numbers == ALL[: len(numbers)]


@pytest.mark.parametrize("camera", ["/depthai/color/image", "/depth_camera/image_raw/compressed"])
def test_depth_is_known_by_its_content_or_its_own_name(tmp_path, camera):
    depth = messages.image(0, numbered(0))
    depth.encoding = "16UC1"
    rows = [row("/stereo/range", 0, depth), *frames("/oak/depth/image/compressed", [0])]
    assert open_feed(write_mcap(tmp_path / "a", rows + frames(camera))).image_topic == camera


def test_an_h264_topic_plays_from_its_first_key_frame(tmp_path, caplog):
    rows = []
    with av.open(encoded(tmp_path / "a.ts", range(0, 2000, 100))) as container:
        for number, packet in zip(ALL, container.demux(), strict=False):
            message = messages.jpeg(number * 10**8, numbered(0))
            message.format, message.data = "h264", np.frombuffer(bytes(packet), np.uint8)
            rows.append(row("/cam/image/compressed", number, message))
    assert numbers_in(Bag(write_mcap(tmp_path / "a", rows)).items()) == ALL
    assert numbers_in(Bag(write_mcap(tmp_path / "b", rows[3:])).items()) == ALL[10:]
    assert "7 of 17 messages" in caplog.text


def test_several_cameras_and_all_odometry(tmp_path):
    info = messages.camera_info(0, SimulatedDrive(DriveSettings()).camera)
    rows = [*frames("/left/image", [1]), *frames("/right/image", [2])]
    rows += [row(f"/{side}/camera_info", 0, info) for side in ("left", "right")]
    rows += [row(topic, 3, messages.odometry(0, np.eye(4))) for topic in ("/ekf", "/odom")]
    path = write_mcap(tmp_path / "a.mcap", rows)
    bag = open_feed(path, all_cameras=True)
    assert bag.info_topics == {f"/{s}/image": f"/{s}/camera_info" for s in ("left", "right")}
    assert {item.topic for item in bag.items()} == {topic for topic, *_ in rows}
    assert [item.topic for item in bag.items(roles=[Role.ODOMETRY])] == ["/ekf", "/odom"]
    bag = open_feed(path, "right/image")
    assert list(bag.roles) == ["/right/image", "/right/camera_info", "/odom", "/ekf"]
