"""What format 1 stored must open, whole, in every release. Never regenerate these samples."""

import shutil
from pathlib import Path

import pytest

from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.survey.survey import Survey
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
    assert (tmp_path / "survey.db").read_bytes() == (STORED / "survey/survey.db").read_bytes()


def test_a_survey_is_upgraded_whole_and_beside_its_original(tmp_path):
    original = Path(shutil.copy(STORED / "survey" / "survey.db", tmp_path)).read_bytes()

    def content():
        with Survey.open(tmp_path) as survey:
            photos = [survey.photo(crack.id).jpeg for crack in survey.cracks]
            return survey.facts, survey.cracks, survey.sections, survey.fixes, survey.route, photos

    before = content()
    assert all(before) and before[0].is_complete and len(before[-1]) == 2
    crack_seg("survey", tmp_path, "--width-scheme", "astm")
    assert (tmp_path / "survey.format1.db").read_bytes() == original
    assert (tmp_path / "survey.db").read_bytes() != original and content() == before
