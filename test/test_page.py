"""`report.html` in a real browser."""

import io
from decimal import Decimal

import numpy as np
import PIL.Image
import pytest

from crack_seg_ros.offline.amend import Amendments
from crack_seg_ros.reports.drawing import draw
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.review import Review
from crack_seg_ros.survey.survey import Survey
from helpers import read_csv
from made_up import HOSTILE, ROAD_BGR, SPOT_BGR, on_earth, scattered, stored

DESKTOP, PHONE = 1280, 390
both_sizes = pytest.mark.parametrize("width", [DESKTOP, PHONE])


def drawn(folder):
    with Survey.open(folder) as survey:
        draw(survey, gis=False)
    return folder / "report.html"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return drawn(stored(tmp_path_factory.mktemp("small")))


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return drawn(stored(tmp_path_factory.mktemp("long"), 20_000, scattered(20_000)))


def listed(page, card="#cracks"):
    return page.locator(f"{card} tbody td:first-child").all_inner_texts()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def on_map(page, x_m, y_m):
    """Return where a place is, in the map's pixels."""
    lon, lat = on_earth(x_m, y_m).tolist()
    return page.evaluate("place => ({...surveyMap.map.latLngToContainerPoint(place)})", [lat, lon])


def colour_at(page, x_m, y_m):
    page.wait_for_function(
        "() => !document.querySelector('.leaflet-tile:not(.leaflet-tile-loaded)')"
    )
    picture = PIL.Image.open(io.BytesIO(page.locator("#map").screenshot())).convert("RGB")
    return np.array(picture.getpixel(tuple(on_map(page, x_m, y_m).values()))[::-1])


@both_sizes
def test_the_summary_agrees_with_the_tables_and_text_stays_text(open_page, small, width):
    page, sections = open_page(small, width), read_csv(small.with_name("sections.csv"))
    assert page.inner_text("h1") == HOSTILE and not page.evaluate("window.taken") and fits(page)

    def total(column):
        return f"{sum(Decimal(row[column]) for row in sections):.3f}"

    totals = page.locator("#by-type tfoot td").all_inner_texts()[1:]
    assert totals == [total(f"{name}_m") for name in ("low", "medium", "high", "length")]
    work = [text.split()[0] for text in page.locator("#work td:last-child").all_inner_texts()]
    assert work == [*map(total, ("seal_m", "repair_m", "alligator_m2", "watch_m"))]
    assert "worst section is number 2" in page.inner_text(".lead")
    assert "Too little was judged to rate 1 section" in page.inner_text(".lead")


@both_sizes
def test_map_sections_list_and_photograph_are_linked(open_page, small, width):
    page = open_page(small, width)
    page.click("#sections [data-section='1'] button")
    assert listed(page) == ["1", "2"]
    page.wait_for_function("() => surveyMap.drawn.size >= 2")
    page.click("#map", position=on_map(page, 2.0, 1.55))
    assert page.inner_text("#crack-title") == "Crack 1"
    assert page.get_attribute("#cracks [aria-current=true]", "data-crack") == "1"
    page.click("#filters [type=reset]")
    page.click("#cracks [data-crack='4'] button")
    assert page.get_attribute("#sections [aria-current=true]", "data-section") == "2"
    box = page.locator("#map").bounding_box()
    middle = {"x": box["width"] / 2, "y": box["height"] / 2}
    assert on_map(page, 16, 1.25) == pytest.approx(middle, abs=2)
    assert colour_at(page, 15.625, 1.875) == pytest.approx(SPOT_BGR, abs=12)
    assert colour_at(page, 15.625, 0.9) == pytest.approx(ROAD_BGR, abs=12)
    assert page.inner_text("#photo .ruler") == "10 cm" and not page.is_visible("#photo .mask")
    page.check("#with-mask")
    page.wait_for_selector("#photo .mask")


def test_a_review_by_keyboard_outlasts_a_reload_and_applies(open_page, tmp_path):
    page = open_page(drawn(stored(tmp_path)))
    page.get_by_role("button", name="Width (mm)").press("Enter")
    assert listed(page) == ["1", "5", "3", "2", "4"]
    page.select_option("#filters [name=width]", "medium")
    assert listed(page) == ["2", "4"]
    page.get_by_role("button", name="crack 4", exact=True).press("Enter")
    while page.evaluate("document.activeElement.id") != "rejected":
        page.keyboard.press("Tab")
    for key in ("Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.insert_text(HOSTILE)
    page.press("#previous", "Enter")
    page.select_option("#retype", "block")
    page.reload()
    with page.expect_download() as download:
        page.press("#unsaved button", "Enter")
    assert read_csv(download.value.path())[1]["note"] == f"'{HOSTILE}"
    Amendments({}, download.value.path()).apply(tmp_path)
    with Survey.open(tmp_path) as survey:
        assert survey.reviews == {2: Review(type="block"), 4: Review("rejected", note=HOSTILE)}
    page.goto(drawn(tmp_path).as_uri())
    assert listed(page) == ["1", "2", "3", "5"] and not page.is_visible("#unsaved")
    page.select_option("#filters [name=verdict]", "rejected")
    assert page.inner_text("#cracks tbody td:last-child") == HOSTILE


@both_sizes
@pytest.mark.parametrize(
    ("how", "words", "has_map"),
    [
        ({"length_m": 0, "cracks": [], "about": {}, "is_complete": False}, "Incomplete", False),
        ({"length_m": 0, "cracks": [CrackRecord(7, 0.9, length_px=310)]}, "in pixels", False),
        ({"cracks": []}, "No cracks were found on that ground", True),
        ({"fixes_to_m": 0}, "There is no GNSS", True),
    ],
)
def test_it_says_what_it_lacks_and_shows_the_rest(open_page, tmp_path, width, how, words, has_map):
    page = open_page(drawn(stored(tmp_path, **how)), width)
    assert words in page.inner_text("body") and fits(page) and page.is_visible("#map") == has_map
    assert len(listed(page)) == len(read_csv(tmp_path / "cracks.csv"))
    assert ("OpenStreetMap" in page.text_content("#map")) == (has_map and "fixes_to_m" not in how)
    if listed(page):
        page.wait_for_selector("#photo img")


@both_sizes
def test_20_km_load_and_draw_only_what_is_looked_at(open_page, long, width):
    page = open_page(long, width)
    assert "20,000 cracks" in page.inner_text(".lead") and fits(page)
    loaded = []
    page.on("request", lambda request: request.url.startswith("file") and loaded.append(request))
    page.fill("#filters [name=text]", "15000")
    page.click("#cracks [data-crack='15000'] button")
    page.click("#filters [type=reset]")
    x_m = float(read_csv(long.with_name("cracks.csv"))[14_999]["x_m"])
    assert colour_at(page, x_m, 0.1) == pytest.approx(ROAD_BGR, abs=12)
    assert 0 < len(loaded) < 10 and page.evaluate("surveyMap.drawn.size") < 200
    assert page.locator("*").count() < 2000


def test_it_prints_every_row_of_a_short_survey(open_page, tmp_path):
    page = open_page(drawn(stored(tmp_path, 40, scattered(40))))
    page.evaluate("addEventListener('beforeprint', () => window.rows = crackList.body.rows.length)")
    assert page.pdf(format="A4").startswith(b"%PDF")
    assert (page.evaluate("window.rows"), len(listed(page))) == (40, 15)
