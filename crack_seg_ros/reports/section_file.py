"""Reads the owner's polygons from any file that GDAL reads."""

import math
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely

from crack_seg_ros.reports.own_sections import OwnSection
from crack_seg_ros.support.errors import CrackSegError

MAX_SECTIONS = 200_000
WGS_84 = "EPSG:4326"
JSON_POLYGON = re.compile(rb'"coordinates"\s*:(?:\s*\[){3}')
POLYGONAL = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)


class SectionFile:
    """Opened before a survey is made, so that a bad file costs no time."""

    def __init__(self, path: Path) -> None:
        self.path = path = path.absolute()  # GDAL would take some names for addresses.
        if not path.exists():
            raise CrackSegError(f"{path} does not exist")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore"
                )  # That heights are dropped, rings closed, and so on.
                about, _, shapes, columns = pyogrio.raw.read(
                    path, self._layer(), force_2d=True, max_features=MAX_SECTIONS + 1
                )
        except (RuntimeError, UnicodeError) as error:
            raise CrackSegError(f"{path} cannot be read as a GIS file: {error}") from None
        self._crs = pyproj.CRS(about["crs"]) if about["crs"] else None
        fields = zip(about["fields"], columns, about["dtypes"], strict=True)
        plain = {name: _plain(*column) for name, *column in fields if name.upper() != "WKT"}
        shapes = [] if shapes is None else shapes
        # A spreadsheet leaves empty rows behind.
        rows = [
            row
            for row, shape in enumerate(shapes)
            if shape or any(str(values[row] or "").strip() for values in plain.values())
        ]
        self._outlines = self._polygons([shapes[row] for row in rows])
        self._attributes = [{name: values[row] for name, values in plain.items()} for row in rows]

    def _layer(self) -> str | None:
        layers = [(name, kind) for name, kind in pyogrio.list_layers(self.path) if kind]
        names = [name for name, kind in layers if "Point" not in kind and "Line" not in kind]
        if len(names) > 1 and "sections" not in names:
            raise CrackSegError(
                f"{self.path} has several layers of polygons ({', '.join(names)}); "
                "name one of them sections, or save it as a file of its own"
            )
        return "sections" if "sections" in names else next(iter(names), None)

    def _polygons(self, wkb: list[bytes | None]) -> Any:
        if not wkb:
            raise CrackSegError(f"{self.path} holds no polygons")
        if len(wkb) > MAX_SECTIONS:
            raise CrackSegError(f"{self.path} is past the limit of {MAX_SECTIONS:,} sections")
        # GDAL passes over a misspelt feature in silence.
        if self._is_json() and len(JSON_POLYGON.findall(self.path.read_bytes())) > len(wkb):
            raise CrackSegError(f'{self.path} has polygons whose feature lacks "type": "Feature"')
        shapes = shapely.from_wkb(wkb, on_invalid="ignore")
        for number, shape in enumerate(shapes, 1):
            if shapely.get_type_id(shape) not in POLYGONAL or shape.is_empty:
                kind = "no shape that can be read" if not shape else f"a {shape.geom_type}"
                raise CrackSegError(f"{self.path}: feature {number} has {kind}, not a polygon")
            if not shape.is_valid:  # As where a hand-drawn outline crosses itself.
                shapes[number - 1] = shapely.make_valid(shape).buffer(0)
                if shapes[number - 1].is_empty:
                    raise CrackSegError(f"{self.path}: feature {number} has no area")
        return shapes

    def sections(self, is_on_earth: bool) -> list[OwnSection]:
        """Return them in WGS 84 or, for a survey without a place on Earth, in its own metres."""
        crs, outlines = self._crs, self._outlines
        is_local = crs is None or crs.is_engineering
        if is_on_earth and is_local and crs is None and self._may_be_degrees():
            crs, is_local = pyproj.CRS(WGS_84), False
        if is_on_earth and is_local:
            raise CrackSegError(
                f"{self.path} names no coordinate system on Earth; is its .prj file missing?"
            )
        if is_on_earth:
            outlines = self._in_wgs_84(crs)
            area_of = pyproj.Geod(ellps="WGS84").geometry_area_perimeter
            areas_m2 = [abs(area_of(shape.normalize())[0]) for shape in outlines]
        elif is_local or self._is_json():  # GeoJSON cannot say that it is in local metres.
            areas_m2 = shapely.area(outlines).tolist()
        else:
            raise CrackSegError(
                f"{self.path} lies on the Earth, but the survey has no GNSS to place it there; "
                "draw the polygons in the survey's own metres, as in its survey.gpkg"
            )
        return list(map(OwnSection, outlines, areas_m2, self._attributes))

    def _is_json(self) -> bool:
        return self.path.suffix.lower() in (".geojson", ".json")

    def _may_be_degrees(self) -> bool:
        return bool((abs(shapely.total_bounds(self._outlines)) <= (180, 90, 180, 90)).all())

    def _in_wgs_84(self, crs: Any) -> Any:
        if crs.is_geographic and not self._may_be_degrees():
            raise CrackSegError(
                f"{self.path} claims longitude and latitude, but its numbers are not; "
                "save it with its real coordinate system"
            )
        try:
            to_degrees = pyproj.Transformer.from_crs(crs, WGS_84, always_xy=True).transform
            return shapely.transform(
                self._outlines,
                lambda xy: np.column_stack(to_degrees(xy[:, 0], xy[:, 1], errcheck=True)),
            )
        except pyproj.exceptions.ProjError as error:
            raise CrackSegError(f"{self.path} cannot be taken to WGS 84: {error}") from None


def _plain(column: Any, declared: str) -> list[Any]:
    """Return values that JSON holds. Whole numbers with gaps have been read as floats."""

    def plain(value: Any) -> Any:
        if isinstance(value, float):
            if not math.isfinite(value):
                return None
            return value if declared.startswith("float") else np.dtype(declared).type(value).item()
        return value if isinstance(value, str | int | None) else str(value)

    return [plain(value) for value in column.tolist()]
