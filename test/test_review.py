"""Verdicts on cracks, from a CSV file."""

import json

import pyogrio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.api import open_survey
from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.offline.amend import Amendments
from crack_seg_ros.reports.review_file import read_reviews
from crack_seg_ros.reports.spreadsheet import as_text, from_text
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.review import Review
from helpers import crack_seg, read_csv
from made_up import CRACKS, stored


def test_every_file_follows_a_review_and_it_can_be_taken_back(tmp_path):
    folder, file, dataset = stored(tmp_path / "survey"), tmp_path / "r.csv", tmp_path / "dataset"
    before = open_survey(folder)
    file.write_text("id,verdict,type,note\n4,rejected,,=joint <b>\n5,accepted,block,@A1\n")
    said = crack_seg("survey", folder, "--review", file, "--export-rejected", dataset)
    assert "4 cracks, 10.00 m" in said and "1 rejected cracks added" in said
    assert [row["id"] for row in read_csv(folder / "cracks.csv")] == [*"1235"]
    assert [row["note"] for row in read_csv(folder / "rejected.csv")] == ["'=joint <b>"]
    section = read_csv(folder / "sections.csv")[1]
    assert [section[name] for name in ("repair_m", "block_m", "alligator_m2")] == [
        "0.0",
        "1.0",
        "0.0",
    ]
    assert len(json.loads((folder / "cracks.geojson").read_text())["features"]) == 4
    (notes,) = pyogrio.raw.read(folder / "survey.gpkg", "cracks", columns=["note"])[3]
    assert list(notes) == [None, None, None, "@A1"]
    crack_seg("dataset", "check", dataset)
    (sample,) = find_splits(dataset)["train"]
    image, mask = sample.read()
    assert image.min() < 100 and not mask.any()

    reviews = open_survey(folder).reviews
    for own in ("cracks.csv", "rejected.csv"):
        Amendments({}, folder / own).apply(folder)
    assert open_survey(folder).reviews == reviews
    file.write_text("id,verdict,type,note\n4,,,\n5,,alligator,\n")
    Amendments({}, file).apply(folder)
    assert open_survey(folder) == before


@pytest.mark.parametrize(
    "content",
    [
        "id,verdict,note\n3,rejected,Größe; 5 €\n".encode("utf-8-sig"),
        'Review, May\r\n\r\nNote;Verdict ; ID\r\n"Größe; 5 €";Rejected;3,0\r\n;;\r\n'.encode(
            "cp1252"
        ),
        "id\tlength_m\tverdict\tnote\r003\t1.0\trejected\tGröße; 5 €".encode("utf-16"),
    ],
)
def test_it_reads_what_spreadsheets_save(tmp_path, content):
    (file := tmp_path / "r.csv").write_bytes(content)
    earlier = {3: Review("accepted", "block")}
    assert read_reviews(file, CRACKS, earlier) == {3: Review("rejected", "block", "Größe; 5 €")}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("9,rejected", "line 3: the survey has no crack with the id '9'"),
        ("1.000,rejected", "no crack with the id '1.000'"),
        ("2,no", "'no' is no verdict"),
        ("2,,pothole", "'pothole' is no type"),
        ("1,accepted", "says otherwise of crack 1"),
        ("2,,,wide, deep", "more cells than the header"),
        ('2,,,"open\n3,rejected', "unexpected end of data"),
    ],
)
def test_a_file_with_a_bad_row_changes_nothing(tmp_path, rows, words):
    (file := tmp_path / "r.csv").write_text(f"id,verdict,type,note\n1,rejected\n{rows}\n")
    with pytest.raises(CrackSegError, match=words):
        Amendments({}, file).apply(stored(tmp_path))
    assert not open_survey(tmp_path).reviews


@given(st.text("'=+-@ \ta1", max_size=5))
def test_text_is_never_a_formula_and_comes_back_whole(text):
    assert not as_text(text).lstrip().startswith((*"=+-@",)) and from_text(as_text(text)) == text
