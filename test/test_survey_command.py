import json
import shutil
import subprocess
import time

import numpy as np
import pytest
from rosbags.rosbag2 import Writer

from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.sources.bag import Bag, serialised, typestore, write_bag
from crack_seg_ros.sources.feed import Role
from crack_seg_ros.survey.survey import Survey
from crack_seg_ros.survey.writer import OUTPUTS
from helpers import COMMAND, crack_seg, read_csv

ON_EARTH = ("latitude", "longitude", "position_error_m")


@pytest.fixture(scope="module")
def survey(bag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    assert "2 cracks" in crack_seg("survey", bag, "--output", folder)
    return folder


def without(bag, path, *roles):
    feed = Bag(bag)
    items = [item for item in feed.items() if item.role not in roles]
    feed.items = lambda: iter(items)
    write_bag(feed, path, mcap=False)
    return path


def test_the_files_agree_with_each_other_and_with_gnss(survey):
    rows, (section,) = read_csv(survey / "cracks.csv"), read_csv(survey / "sections.csv")
    assert [float(row["x_m"]) for row in rows] == pytest.approx([0.75, 1.5], abs=0.05)
    total_m = sum(float(row["length_m"]) for row in rows)
    assert float(section["length_m"]) == pytest.approx(total_m, abs=0.002)
    assert float(section["density_m_per_m2"]) == pytest.approx(
        total_m / float(section["area_m2"]), abs=0.01
    )
    for row, feature in zip(
        rows, json.loads((survey / "cracks.geojson").read_text())["features"], strict=True
    ):
        lon_lat = np.mean(feature["geometry"]["coordinates"][0], axis=0)
        place_m = (lon_lat - (8, 50)) * metres_per_degree(50)
        assert place_m == pytest.approx([float(row["x_m"]), float(row["y_m"])], abs=0.05)


def test_a_second_run_gives_the_same_and_overwrites_nothing(bag, survey, tmp_path):
    crack_seg("survey", bag, "--output", tmp_path, "--threads", 1)
    assert "already holds a survey" in crack_seg("survey", bag, "--output", tmp_path, status=1)
    for name in OUTPUTS:
        assert (tmp_path / name).read_bytes() == (survey / name).read_bytes()


def test_odometry_and_a_mount_stand_in_for_tf(bag, survey, tmp_path):
    bare = without(bag, tmp_path / "bag", Role.TF, Role.TF_STATIC, Role.FIX)
    crack_seg("survey", bare, "--output", tmp_path, "--camera-height-m", 0.6)
    no_gnss = [row | dict.fromkeys(ON_EARTH, "") for row in read_csv(survey / "cracks.csv")]
    assert read_csv(tmp_path / "cracks.csv") == no_gnss
    features = json.loads((tmp_path / "cracks.geojson").read_text())["features"]
    assert [feature["geometry"] for feature in features] == [None, None]


def test_without_calibration_cracks_are_listed_in_pixels(bag, tmp_path):
    crack_seg("survey", without(bag, tmp_path / "bag", Role.CAMERA_INFO), "--output", tmp_path)
    rows = read_csv(tmp_path / "cracks.csv")
    assert [(row["length_m"], row["x_m"], row["type"]) for row in rows] == [("", "", "")] * 2
    assert all(float(row["length_px"]) > 250 for row in rows)


def test_it_asks_which_of_several_cameras(bag, tmp_path):
    item = next(item for item in Bag(bag).items() if item.frame)
    with Writer(tmp_path / "bag", version=8) as writer:
        for topic in ("/left/image", "/right/image", "/left/depth", "/crack/overlay/compressed"):
            connection = writer.add_connection(
                topic, item.message.__msgtype__, typestore=typestore()
            )
            writer.write(connection, item.time_ns, serialised(item.message))
    command = "survey", tmp_path / "bag", "--output", tmp_path
    assert crack_seg(*command, status=1).endswith(": /left/image, /right/image\n")
    assert "0 cracks" in crack_seg(*command, "--image-topic", "right/image")


def test_a_killed_survey_is_marked_and_the_same_command_finishes_it(tmp_path):
    crack_seg("simulate", "--output", tmp_path / "bag", "--road-length-m", 30, "--frame-rate-hz", 4)
    command = "survey", tmp_path / "bag", "--output", tmp_path, "--threads", "1"

    def stored():
        with Survey.open(tmp_path) as survey:
            return survey.cracks

    with subprocess.Popen([*COMMAND, *command], stderr=subprocess.DEVNULL) as process:
        while not ((tmp_path / "survey.db").exists() and (tmp_path / "survey.db").stat().st_size):
            time.sleep(0.02)
        while process.poll() is None and not stored():
            time.sleep(0.02)
        process.kill()
    before = stored()
    assert before and "INCOMPLETE" in crack_seg("survey", tmp_path)
    assert "Incomplete" in (tmp_path / "report.html").read_text()
    assert "already holds" in crack_seg(*command, "--threshold", 0.3, status=1)
    assert "INCOMPLETE" not in crack_seg(*command)
    assert stored()[0].id == before[0].id
    assert sorted(c.x_m for c in stored()) == pytest.approx(0.75 * np.arange(1, 41), abs=0.1)


def test_a_stored_survey_takes_another_width_scheme(survey, tmp_path):
    shutil.copy(survey / "survey.db", tmp_path)
    assert "survey its source" in crack_seg("survey", tmp_path, "--threshold", 0.3, status=1)
    crack_seg("survey", tmp_path, "--width-scheme", "ltpp")
    with Survey.open(tmp_path) as stored:
        assert stored.facts.width_scheme == "ltpp"
    for row in read_csv(tmp_path / "cracks.csv"):
        assert row["width_class"] == ("low" if float(row["mean_width_mm"]) <= 6 else "medium")
