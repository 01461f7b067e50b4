"""A survey as `report.html`. The summary is written here; scripts draw the map and the lists."""

import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from crack_seg_ros.mapping.ground_map import TILE_CELLS, TileKey
from crack_seg_ros.mapping.layers import PICTURE
from crack_seg_ros.reports.contents import Contents, Row
from crack_seg_ros.reports.packs import FOLDER, Packs, as_base64
from crack_seg_ros.reports.palette import PALETTE
from crack_seg_ros.reports.pyramid import LEVELS, PACK_TILES, Pyramid
from crack_seg_ros.reports.summary import caveats, summarise
from crack_seg_ros.reports.templates import write_page
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.survey.classes import TYPES, WIDTH_CLASSES
from crack_seg_ros.survey.photo import Photo

UNIT_DEG = 1e-8  # About a millimetre.
LEAFLET_M_PER_DEG = 111_195.0
PHOTOS_A_PACK, CRACKS_A_PACK = 20, 200


def write_report(contents: Contents, pyramid: Pyramid, folder: Path) -> None:
    """Write the page atomically, after the packs that it loads."""
    survey, summary = contents.survey, summarise(contents)
    ((size_bytes,),) = survey.store.rows(
        "SELECT total(length(data)) + (SELECT total(length(jpeg)) FROM photos) "
        "FROM tiles WHERE layer = ?",
        [PICTURE],
    )
    data = _PageData(contents, pyramid, packs := Packs(folder, size_bytes))
    photos = ((crack, survey.photo(crack.id)) for crack in summary.largest)
    write_page(
        folder / "report.html",
        "report.html",
        survey=survey,
        summary=summary,
        caveats=caveats(contents),
        limits=contents.limits,
        is_on_earth=contents.placing.is_on_earth,
        has_own_sections=bool(contents.own_sections),
        gallery=[(crack, as_base64(photo.jpeg)) for crack, photo in photos if photo],
        data=data.whole(),
        packs=packs.embedded,
        palette=PALETTE,
        types=TYPES,
        width_classes=WIDTH_CLASSES,
    )
    packs.remove_stale()


class _PageData:
    """Places are whole units from an origin. A map in local metres is laid on the equator."""

    def __init__(self, contents: Contents, pyramid: Pyramid, packs: Packs) -> None:
        self._contents, self._pyramid, self._packs = contents, pyramid, packs
        self._survey, self._placing = contents.survey, contents.placing
        start_m = self._survey.route[0][1:3] if self._survey.route else (0, 0)
        (self._origin,) = self._placing.points(np.array([start_m], float))
        self._unit = UNIT_DEG * (1 if self._placing.is_on_earth else LEAFLET_M_PER_DEG)

    def whole(self) -> dict[str, Any]:
        contents, shapes = self._contents, self._placing.shapes
        unjudged = zip(
            contents.unjudged_m, shapes([s for _, s in contents.unjudged_m]), strict=True
        )
        return {
            "about": self._survey.facts.about,
            "origin": self._origin.tolist() if self._placing.is_on_earth else None,
            "unitDeg": UNIT_DEG,
            "cellM": contents.cell_m,
            "packTiles": PACK_TILES,
            "packFolder": FOLDER,
            "mosaic": self._mosaic(),
            "route": [self._units(shapely.get_coordinates(s)) for s in shapes(contents.route_m)],
            "unjudged": [(why, self._rings(shape)) for (why, _), shape in unjudged],
            "ownColumns": list(contents.own_columns.values()),
            "sections": _table(contents.section_rows),
            "outlines": [self._rings(section.outline) for section in contents.sections],
            "cracks": _table(self._cracks()),
        }

    def _units(self, points: Points) -> list[int]:
        units: list[int] = (
            np.rint((points - self._origin) / self._unit).astype(int).ravel().tolist()
        )
        return units

    def _rings(self, shape: shapely.Geometry) -> list[list[int]]:
        rings = shapely.get_rings(shapely.get_parts(shape))
        return [self._units(shapely.get_coordinates(ring)) for ring in rings]

    def _cracks(self) -> list[Row]:
        contents, found, rows = self._contents, self._survey.found, []
        for start in range(0, len(found), CRACKS_A_PACK):
            cracks = found[start : start + CRACKS_A_PACK]
            lines = {c.id: [*map(self._units, contents.crack_lines.get(c.id, ()))] for c in cracks}
            pack = self._packs.add(f"lines{start}", zlib.crc32(repr(lines).encode()), lines.copy)
            photo_packs = self._photos([crack.id for crack in cracks])
            for crack in cracks:
                flat = [number for line in lines[crack.id] for number in line]
                x, y = flat[::2], flat[1::2]
                extras = {
                    "found_type": crack.type,
                    "sections": contents.sections_by_crack.get(crack.id, []),
                    "box": [min(x), min(y), max(x), max(y)] if flat else None,
                    "lines": pack,
                    "photo": photo_packs.get(crack.id),
                }
                rows.append(contents.crack_rows[crack.id] | extras)
        return rows

    def _photos(self, ids: list[int]) -> dict[int, str]:
        """Return the pack of each crack that has a photograph."""
        names: dict[int, str] = {}
        for start in range(0, len(ids), PHOTOS_A_PACK):
            photos = {
                i: p for i in ids[start : start + PHOTOS_A_PACK] if (p := self._survey.photo(i))
            }
            checksum = zlib.crc32(b"".join(b"%d%b" % (i, p.jpeg) for i, p in photos.items()))
            name = self._packs.add(f"photos{ids[start]}", checksum, partial(_plain_photos, photos))
            names |= dict.fromkeys(photos, name)
        return names

    def _mosaic(self) -> list[list[Any]]:
        """For each level, its packs: name, the range of their tiles, and that range's corners."""
        found, corners_m = [], [np.empty((0, 2))]
        for level, keys, checksum in self._pyramid.packs():
            name = "road{}-{}-{}".format(level, *keys[0])
            name = self._packs.add(name, checksum, partial(self._tiles, level, keys))
            # The coarsest packs are too large to be placed as one piece.
            for part in [keys] if level < LEVELS - 1 else [[key] for key in keys]:
                low, high = np.min(part, axis=0), np.max(part, axis=0) + 1
                corners = np.array([low, (high[0], low[1]), (low[0], high[1]), high])
                corners_m.append(corners * TILE_CELLS * PACK_TILES**level * self._contents.cell_m)
                found.append((level, [name, *low.tolist(), *(high - low).tolist()]))
        levels: list[list[Any]] = [[] for _ in range(LEVELS)]
        placed = self._placing.points(np.vstack(corners_m)).reshape(-1, 4, 2)
        for (level, pack), corners in zip(found, placed, strict=True):
            levels[level].append([*pack, self._units(corners)])
        return levels

    def _tiles(self, level: int, keys: list[TileKey]) -> list[Any]:
        tiles = ((key, self._pyramid.tile(level, key)) for key in keys)
        return [(*key, as_base64(t.jpeg), as_base64(t.mask_png())) for key, t in tiles if t.jpeg]


def _plain_photos(photos: dict[int, Photo]) -> dict[int, Any]:
    return {i: (as_base64(p.jpeg), as_base64(p.mask_png), p.pixel_m) for i, p in photos.items()}


def _table(rows: list[Row]) -> dict[str, Any]:
    return {"columns": list(rows[0]) if rows else [], "rows": [[*row.values()] for row in rows]}
