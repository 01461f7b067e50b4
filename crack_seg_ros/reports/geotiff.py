"""The road from above as cloud-optimised GeoTIFF, north up, in sheets that follow the road."""

import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import rasterio

from crack_seg_ros.inference.runtime import default_threads
from crack_seg_ros.mapping.ground_map import TILE_CELLS, Box
from crack_seg_ros.mapping.layers import PICTURE
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.reports.contents import COMPLETE, Contents
from crack_seg_ros.reports.grid import Grid, written_by_gdal
from crack_seg_ros.reports.pyramid import Pyramid, Tile
from crack_seg_ros.reports.templates import render
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.support.geometry import Array
from crack_seg_ros.survey.tile_codec import JPEG_QUALITY, decode_layer

MAX_SHEET_PIXELS = 12_000_000
SMALL_SHEET_PIXELS = 8_000_000
MIN_FILLED_SHARE = 0.25  # Of a larger sheet. Without it, a slanting road would cost its square.
OUR_FILE = re.compile(r"pavement(_\d+\.tif|\.tif|\.vrt)")
COG_OPTIONS = {
    "compress": "JPEG",
    "quality": JPEG_QUALITY,
    "blocksize": 256,
    "overview_resampling": "AVERAGE",
    "sparse_ok": True,
    "num_threads": "ALL_CPUS",
}
TILE_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


class Sheet(NamedTuple):
    box: Box
    """In pixels east and south of the grid's origin."""
    tiles: Array


def write_geotiffs(contents: Contents, pyramid: Pyramid, grid: Grid, folder: Path) -> None:
    """Write each sheet atomically, unless it is up to date, and an index if there are several."""
    cell_m, boxes = contents.cell_m, dict[str, Box]()
    corners_m = (np.reshape(pyramid.keys, (-1, 1, 2)) + TILE_CORNERS) * TILE_CELLS * cell_m
    placed_m = grid.metres(contents.placing.points(corners_m.reshape(-1, 2)))
    corners_px = placed_m.reshape(-1, 4, 2) / (cell_m, -cell_m)
    sheets = list(_sheets(corners_px)) if pyramid.keys else []
    for number, (box, tiles) in enumerate(sheets, 1):
        path = folder / (f"pavement_{number:04d}.tif" if len(sheets) > 1 else "pavement.tif")
        state = [pyramid.checksums[pyramid.keys[i]] for i in tiles], box, grid.crs
        checksum = zlib.crc32(corners_px[tiles].round(1).tobytes() + repr(state).encode())
        tags = {COMPLETE: str(contents.survey.facts.is_complete), "content": f"{checksum:08x}"}
        if not (used := _box_if_tagged(path, tags)):
            picture = _mosaic(pyramid, tiles, corners_px[tiles] - box[:2], box)
            x, y, width, height = cv2.boundingRect(cv2.extractChannel(picture, 3))
            if not width:
                continue
            used = Box(box.left + x, box.top + y, width, height)
            picture = picture[y : y + height, x : x + width]
            _write(path, picture, _transform(used, cell_m), grid.crs, tags)
        boxes[path.name] = used
    names = set(boxes)
    if boxes and len(sheets) > 1:
        whole = _box_around(corners_px)
        where = {"crs": grid.crs, "transform": _transform(whole, cell_m).to_gdal()}
        index_xml = render("index.vrt", whole=whole, sheets=boxes.items(), **where)
        write_atomically(folder / "pavement.vrt", index_xml.encode())
        names.add("pavement.vrt")
    for path in folder.iterdir():
        if OUR_FILE.fullmatch(path.name) and path.name not in names:
            path.unlink()


def _box_around(corners_px: Array) -> Box:
    low, high = np.floor(corners_px.min(axis=(0, 1))), np.ceil(corners_px.max(axis=(0, 1)))
    return Box(*low.astype(int).tolist(), *(high - low).astype(int).tolist())


def _sheets(corners_px: Array) -> Iterator[Sheet]:
    """Halve the tiles until each half fills a sheet well enough."""
    waiting = [np.arange(len(corners_px))]
    while waiting:
        tiles = waiting.pop()
        box = _box_around(corners_px[tiles])
        well_filled = len(tiles) * TILE_CELLS**2 / MIN_FILLED_SHARE
        if box.width * box.height <= np.clip(well_filled, SMALL_SHEET_PIXELS, MAX_SHEET_PIXELS):
            yield Sheet(box, tiles)
        elif len(tiles) > 1:  # A single one is that large only where two placings tear it apart.
            along = corners_px[tiles, :, int(box.height > box.width)].mean(axis=1)
            waiting += np.array_split(tiles[np.argsort(along)], 2)[::-1]


def _mosaic(pyramid: Pyramid, tiles: Array, corners_px: Array, box: Box) -> Pixels:
    sheet = np.zeros((box.height, box.width, 4), np.uint8)
    cells = sheet.view(np.int32)  # OpenCV copies one number through a mask far faster than four.
    stored = (pyramid.tile(0, pyramid.keys[index]) for index in tiles)
    with ThreadPoolExecutor(default_threads()) as pool:
        for part, rgba, pictured in pool.map(_warped, stored, corners_px):
            cv2.copyTo(rgba.view(np.int32), pictured, cells[part])
    return sheet


def _warped(stored: Tile, corners_px: Array) -> tuple[Any, Pixels, Pixels]:
    """Return a tile's part of the sheet, its picture there, and where that shows ground."""
    jpeg, pictured = stored
    tile = cv2.cvtColor(decode_layer(PICTURE, jpeg or None), cv2.COLOR_BGR2RGBA)
    left, top, width, height = _box_around(corners_px[None])
    # Pixels are numbered by their centres. A rim of one more closes the seams between tiles.
    ends = (TILE_CORNERS * TILE_CELLS + 0.5, corners_px - (left, top) - 0.5)
    warp = np.linalg.lstsq(np.column_stack([ends[0], np.ones(4)]), ends[1], rcond=None)[0].T
    tile, pictured = (
        cv2.copyMakeBorder(a, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for a in (tile, pictured)
    )
    return (
        np.s_[top : top + height, left : left + width],
        cv2.warpAffine(tile, warp, (width, height), borderMode=cv2.BORDER_REPLICATE),
        cv2.warpAffine(pictured, warp, (width, height), flags=cv2.INTER_NEAREST),
    )


def _transform(box: Box, cell_m: float) -> rasterio.Affine:
    return rasterio.Affine(cell_m, 0, box.left * cell_m, 0, -cell_m, -box.top * cell_m)


def _box_if_tagged(path: Path, tags: dict[str, str]) -> Box | None:
    with suppress(rasterio.RasterioIOError, UnicodeError), rasterio.open(path.absolute()) as sheet:
        if tags.items() <= sheet.tags().items():
            left, top = sheet.bounds.left / sheet.res[0], -sheet.bounds.top / sheet.res[0]
            return Box(round(left), round(top), sheet.width, sheet.height)
    return None


def _write(
    path: Path, rgba: Pixels, transform: rasterio.Affine, crs: str, tags: dict[str, str]
) -> None:
    height, width, _ = rgba.shape
    size = {"width": width, "height": height, "count": 4, "dtype": "uint8"}
    with (
        rasterio.Env(COG_TMP_COMPRESSION="NONE"),
        written_by_gdal(path) as partial,
        rasterio.open(
            partial, "w", "COG", crs=crs, transform=transform, **size, **COG_OPTIONS
        ) as sheet,
    ):
        sheet.colorinterp = [
            rasterio.enums.ColorInterp[n] for n in ("red", "green", "blue", "alpha")
        ]
        sheet.write(rgba.transpose(2, 0, 1))
        sheet.update_tags(**tags)
