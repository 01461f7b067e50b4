"""What format 1 stored must open, whole, in every release. Never regenerate these samples."""

import shutil

import pytest

from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.survey.store import load_photos
from helpers import REPOSITORY, crack_seg, read_csv

STORED = REPOSITORY / "test" / "format_1"


def test_a_dataset_opens(tmp_path):
    root = shutil.copytree(STORED / "dataset", tmp_path / "dataset")
    assert "1 corrected, 1 model-labelled" in crack_seg("dataset", "check", root)
    (corrected,) = find_splits(root)["train"]
    assert corrected.read()[1][::-1].diagonal().all()


@pytest.mark.parametrize("table", ["cracks.csv", "sections.csv"])
def test_a_survey_opens(tmp_path, table):
    shutil.copy(STORED / "survey" / "survey.db", tmp_path)
    crack_seg("survey", tmp_path)
    rows = zip(read_csv(STORED / "survey" / table), read_csv(tmp_path / table), strict=True)
    assert all(then.items() <= now.items() for then, now in rows)
    assert len(load_photos(tmp_path)) == 2
