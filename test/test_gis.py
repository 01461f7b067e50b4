"""Rated sections, the owner's own, and the GIS files."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.api import open_survey
from crack_seg_ros.offline.amend import Amendments
from crack_seg_ros.reports.drawing import draw
from crack_seg_ros.reports.rating import Plot, rounded_shares
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.record import CrackRecord, Stretch
from crack_seg_ros.survey.sections import Share
from crack_seg_ros.survey.survey import Survey
from helpers import crack_seg, read_csv
from made_up import HOSTILE, ROAD_BGR, SPOT_BGR, on_earth, stored

TO_UTM = pyproj.Transformer.from_crs(4326, 32632, always_xy=True).transform


def drawn(folder):
    with Survey.open(folder) as survey:
        draw(survey)
    return folder


def layer(folder, name):
    about, _, wkb, columns = pyogrio.raw.read(folder / "survey.gpkg", name)
    return dict(zip(about["fields"], columns, strict=True)), shapely.from_wkb(wkb)


def polygons(path, boxes_m, crs="EPSG:25832", **columns):
    shapes = [shapely.box(*box) for box in boxes_m]
    if crs:
        to_crs = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
        shapes = [
            shapely.Polygon([to_crs(*on_earth(*p)) for p in s.exterior.coords]) for s in shapes
        ]
    values = [np.array(column, object) for column in columns.values()]
    options = {"geometry_type": "Polygon", "crs": crs}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), values, list(columns), **options)
    return path


def test_sections_are_rated_by_limits_that_the_survey_keeps(tmp_path):
    sections = open_survey(stored(tmp_path)).sections
    assert [s.condition for s in sections] == ["fair", "fair", "good", None]
    assert [s.judged_percent for s in sections] == pytest.approx([100, 100, 100, 25], abs=0.1)
    # 3.8 m of the long crack, and two others, a quarter of a metre wide; and the alligator patch.
    assert sections[1].cracked_m2 == pytest.approx((3.8 + 2) / 4 + 0.5, abs=0.02)
    assert (sections[0].lengths_m["watch"], sections[1].lengths_m["repair"]) == (1, 1)
    Amendments({"poor_from_percent": 5, "min_judged_percent": 20}).apply(tmp_path)
    Amendments({"fair_from_percent": 0.5}).apply(tmp_path)
    assert [s.condition for s in open_survey(tmp_path).sections] == ["fair", "poor", "good", "good"]
    with pytest.raises(CrackSegError, match=r"must rise, not be 0\.5, 5, 4"):
        Amendments({"very_poor_from_percent": 4}).apply(tmp_path)


@given(st.integers(100, 5000), st.lists(st.floats(0.001, 1), min_size=1, max_size=6))
def test_the_rounded_parts_of_a_crack_add_up_to_it(length_mm, weights):
    length_m, area_m2 = length_mm / 1000, length_mm / 10_000
    stretch = Stretch("alligator", length_m, 5, "low", area_m2, [])
    crack = CrackRecord(1, 0.9, area_m2=round(area_m2, 3), stretches=(stretch,))
    parts = (Share(1, 0, *np.multiply((length_m, area_m2), w / sum(weights))) for w in weights)
    plots = rounded_shares([Plot(1, 0, 10, None, 1, 0, [part]) for part in parts], {1: crack})
    sums = np.round([plot.shares[0][2:] for plot in plots], 3).sum(axis=0)
    assert sums == pytest.approx([length_m, crack.area_m2], abs=1e-9)


@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", "EPSG:25832"), ("a.shp", "EPSG:31467"), ("a.geojson", "EPSG:4326")]
)
def test_own_sections_in_any_system_keep_their_attributes(tmp_path, name, crs):
    boxes_m = [(0, 0, 12.5, 2.5), (12.5, -5, 20, 2.5), (500, 0, 510, 2.5)]
    file = polygons(tmp_path / name, boxes_m, crs, name=[HOSTILE, "B", None], Condition=[*"xyz"])
    Amendments({}, sections=file).apply(stored(tmp_path))
    file.unlink()
    first, wide, unseen = rows = read_csv(drawn(tmp_path) / "sections.csv")
    assert (first["name"], first["own_Condition"]) == (f"'{HOSTILE}", "x")
    assert list(layer(tmp_path, "sections")[0]["name"]) == [HOSTILE, "B", None]
    assert [float(row["length_m"]) for row in rows] == pytest.approx([6.7, 4.3, 0], abs=0.02)
    assert [float(row["judged_percent"]) for row in rows] == pytest.approx([100, 33.3, 0], abs=0.5)
    assert (first["condition"], wide["condition"], unseen["condition"]) == ("fair", "", "")
    Amendments({}, no_sections=True).apply(tmp_path)
    assert len(open_survey(tmp_path).sections) == 4


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_own_sections_that_do_not_fit_are_refused(tmp_path):
    placed, local = stored(tmp_path / "placed"), stored(tmp_path / "local", fixes_to_m=0)
    (tmp_path / "point.geojson").write_text(shapely.to_geojson(shapely.Point(8, 50)))
    two = polygons(tmp_path / "two.geojson", [(0, 0, 5, 3), (5, 0, 9, 3)], "EPSG:4326")
    two.write_text(two.read_text().replace('"Feature"', '"feature"', 1))
    (tmp_path / "text.gpkg").write_text("sections")
    in_metres = polygons(tmp_path / "metres.shp", [(0, 0, 500, 2.5)], None)
    for folder, file, words in [
        (placed, polygons(tmp_path / "far.gpkg", [(900, 0, 910, 3)]), "no polygon .* touches"),
        (placed, two, "whose feature lacks"),
        (placed, in_metres, "names no coordinate system"),
        (placed, tmp_path / "point.geojson", "a Point, not a polygon"),
        (placed, tmp_path / "text.gpkg", "cannot be read"),
        (local, tmp_path / "far.gpkg", "has no GNSS"),
    ]:
        with pytest.raises(CrackSegError, match=words):
            Amendments({}, sections=file).apply(folder)
    crack_seg("survey", local, "--sections", in_metres)
    assert [row["length_m"] for row in read_csv(local / "sections.csv")] == ["11.001"]


@pytest.mark.parametrize("has_gnss", [True, False])
def test_picture_and_lines_lie_where_the_road_does(tmp_path, has_gnss):
    drawn(stored(tmp_path, 20, dark_m=(10, 17.5), fixes_to_m=99 * has_gnss, is_complete=False))

    def place(*xy_m):
        return TO_UTM(*on_earth(*xy_m)) if has_gnss else xy_m

    cracks, lines = layer(tmp_path, "cracks")
    assert lines[2].centroid.coords[0] == pytest.approx(place(15, 1.25), abs=0.005)
    seen, ground = layer(tmp_path, "seen")
    areas_m2 = [shapely.area(ground[seen["status"] == name]).sum() for name in ("judged", "dark")]
    assert areas_m2 == pytest.approx([12.5 * 2.5, 7.5 * 2.5], rel=0.002)
    assert [*layer(tmp_path, "layer_styles")[0]["f_table_name"]] == [
        *("cracks", "sections", "seen", "route")
    ]
    with rasterio.open(tmp_path / "pavement.tif") as sheet:
        assert sheet.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and sheet.overviews(1)
        assert sheet.crs.is_projected == has_gnss
        spot, road = sheet.sample([place(5.625, 1.875), place(5.625, 0.625)])
        assert np.r_[spot[::-1], road[::-1]].tolist() == pytest.approx(
            [*SPOT_BGR, *ROAD_BGR], abs=12
        )
        covered_m2 = np.count_nonzero(sheet.dataset_mask()) * sheet.res[0] ** 2
        assert covered_m2 == pytest.approx(12.5 * 2.5, rel=0.02)
        marks = [sheet.tags()["survey_complete"], *cracks["survey_complete"]]
    marks += [read_csv(path)[0]["survey_complete"] for path in tmp_path.glob("*.csv")]
    marks.append(json.loads((tmp_path / "cracks.geojson").read_text())["survey_complete"])
    assert set(map(str, marks)) == {"False"}


def test_a_long_road_goes_on_past_its_fixes_in_sheets_that_are_written_once(tmp_path, monkeypatch):
    monkeypatch.setattr("crack_seg_ros.reports.packs.MAX_EMBEDDED_BYTES", 0)
    drawn(stored(tmp_path, 150, fixes_to_m=20))
    assert [problem.kind for problem in open_survey(tmp_path).problems] == ["reckoned"]
    with rasterio.open(tmp_path / "pavement.vrt") as whole:
        (spot,) = whole.sample([TO_UTM(*on_earth(145.625, 1.875))])
    assert spot[::-1].tolist() == pytest.approx(SPOT_BGR, abs=12)
    files = [*tmp_path.glob("pavement_*.tif"), *tmp_path.glob("report_files/*")]
    written = [path.stat().st_mtime_ns for path in files]
    shutil.copy(files[0], stale := tmp_path / "pavement_0999.tif")
    drawn(tmp_path)
    assert written == [path.stat().st_mtime_ns for path in files] and not stale.exists()


def test_gdal_writes_into_a_folder_of_any_name(tmp_path):
    folder = drawn(stored(tmp_path / os.fsdecode(b"caf\xe9 a!b.zip"), 5, []))
    assert (folder / "survey.gpkg").is_file() and (folder / "pavement.tif").is_file()


def test_the_page_needs_no_gis_library(tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['rasterio', 'pyogrio', 'pyproj', 'dask']));"
        "from crack_seg_ros.cli import main; main()"
    )
    command = [sys.executable, "-c", program, "survey", stored(tmp_path)]
    assert "no GeoPackage" in subprocess.run(command, capture_output=True, text=True).stderr
    assert (tmp_path / "report.html").exists() and not (tmp_path / "survey.gpkg").exists()
