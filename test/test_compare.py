"""`crack-seg compare`."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.reports.change_page import write_change_page
from crack_seg_ros.reports.change_tables import ChangeTables
from crack_seg_ros.sites.changes import Comparison
from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.geometry import total_length
from crack_seg_ros.survey.review import Review, store_reviews
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey
from helpers import REPOSITORY, crack_seg, read_csv
from roads import Crack

SAME, SHORT, THIN = Crack(1.2), Crack(2.6, (0.25, 0.04), share=0.8), Crack(3.4, width_mm=5)
SEALED, HIDDEN, ADDED = Crack(4.1, (0.02, 0.17)), Crack(5.6), Crack(1.9, (0.02, 0.17))
BEFORE = [SAME, SHORT, THIN, SEALED, HIDDEN]
AFTER = [SAME, ADDED, replace(SHORT, share=1), replace(THIN, width_mm=9), HIDDEN]
LATER = {"origin": (-12, 30, -1.0), "gnss_off_m": (-2.4, 1.8), "light": 0.7}


@pytest.fixture(scope="module")
def survey_of(pave, tmp_path_factory):
    def survey(cracks, lane=(0, 6.2), seed=5, **how):
        street, folder = pave(seed, 7.5, cracks), tmp_path_factory.mktemp("survey")
        bag = street.drive(folder / "bag", street.lane(*lane), **how)
        survey_feed(open_feed(bag), folder, SurveySettings(threads=1), "<b>=1+1")
        return folder

    return survey


@pytest.fixture(scope="module")
def old(survey_of):
    return survey_of(BEFORE)


@pytest.fixture(scope="module")
def new(survey_of):
    return survey_of(AFTER, (0, 6.2, 0.15), black_m=(4.6, 5.8), **LATER)


def kinds(old, new):
    return [change.kind for change in Comparison(Survey.open(old), Survey.open(new)).changes]


def test_an_unchanged_road_driven_the_other_way_is_unchanged(old, survey_of):
    assert (
        kinds(old, survey_of(BEFORE, (6.8, 1, 0.28, 0.05), drift=0.02, **LATER))
        == ["unchanged"] * 5
    )


def test_each_kind_of_change_with_its_growth_and_its_section(old, new, tmp_path):
    output = crack_seg("compare", old, new, "--output", tmp_path)
    assert output.startswith("1 new, 2 grown, 1 gone, 1 not_seen, 1 unchanged")
    rows, (section,) = (
        read_csv(tmp_path / "changes.csv"),
        read_csv(tmp_path / "section_changes.csv"),
    )
    assert [(row["change"], bool(row["old_id"]), bool(row["new_id"])) for row in rows] == [
        *[("unchanged", True, True), ("new", False, True), *[("grown", True, True)] * 2],
        *[("gone", True, False), ("not_seen", True, False)],
    ]
    added_m, longer_m = total_length([ADDED.line_m]), total_length([SHORT.line_m]) / 4
    growths_m = [float(row["length_growth_m"]) for row in rows[:5]]
    assert growths_m == pytest.approx([0, added_m, longer_m, 0, -added_m], abs=0.025)
    assert float(rows[3]["width_growth_mm"]) == pytest.approx(4, abs=1)
    totals_m = [float(section[f"{kind}_m"]) for kind in ("new", "grown", "gone", "not_seen")]
    expected_m = growths_m[1], growths_m[2], -growths_m[4], float(rows[5]["old_length_m"])
    assert totals_m == pytest.approx(expected_m, abs=0.002)
    assert (tmp_path / "report.html").read_text().count("data:image/jpeg") == 12


def test_the_page_sets_before_beside_after_even_on_a_phone(old, new, open_page, tmp_path):
    comparison = Comparison(Survey.open(old), Survey.open(new))
    write_change_page(comparison, ChangeTables(comparison), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html", width=375)
    before, after = (image.bounding_box() for image in page.locator("#new img").all())
    assert before["y"] == after["y"] and before["x"] + 140 < after["x"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert (
        page.locator("dd", has_text="<b>=1+1").count()
        == page.locator("#grown article").count()
        == 2
    )


def test_a_crack_that_the_old_survey_could_not_see_is_not_new(old, new):
    assert kinds(new, old) == [*["unchanged"] * 3, "new", "not_seen", "gone"]


def test_of_another_road_nothing_is_new_or_gone(old, survey_of, tmp_path):
    other = survey_of([SAME, ADDED], (0, 3), seed=6)
    assert "no ground in common" in crack_seg("compare", old, other, "--output", tmp_path)
    assert [row["change"] for row in read_csv(tmp_path / "changes.csv")] == ["not_seen"] * 7


def test_paving_that_repeats_is_laid_over_by_its_cracks(tmp_path):
    """The simulator's asphalt is the same every metre."""
    for name, ends_m in (("old", (0, 4.1)), ("new", (4.9, 1.1))):
        drive = SimulatedDrive(DriveSettings(frame_rate_hz=4), None, ends_m)
        survey_feed(drive, tmp_path / name, SurveySettings(threads=1))
    found = kinds(tmp_path / "old", tmp_path / "new")
    assert found.count("unchanged") == 4 and set(found) == {"unchanged", "not_seen"}


def test_verdicts_carry_over_and_other_weights_are_named(old, new, tmp_path):
    shutil.copy(old / "survey.db", tmp_path)
    with closing(Store.open(tmp_path, to_write=True)) as store:
        store.save(replace(store.facts(), model_sha256="other"))
        first_id = Survey(store).cracks[0].id
        store_reviews(store, {first_id: Review("rejected", "", "a joint")})
    output = crack_seg("compare", tmp_path, new, "--output", tmp_path / "changes")
    assert "different weights" in output and "0 unchanged" in output
    row = read_csv(tmp_path / "changes" / "changes.csv")[0]
    assert (row["old_id"], row["verdict"]) == (str(first_id), "rejected")
    carried = {"id": row["new_id"], "verdict": "rejected", "type": "", "note": "a joint"}
    assert read_csv(tmp_path / "changes" / "review.csv") == [carried]


def test_it_spares_a_survey_and_names_one_without_a_map(old, new, tmp_path):
    assert "already holds survey.db" in crack_seg("compare", old, new, "--output", new, status=1)
    format_1 = REPOSITORY / "test" / "format_1" / "survey"
    assert "has no map" in crack_seg("compare", format_1, new, "--output", tmp_path, status=1)
