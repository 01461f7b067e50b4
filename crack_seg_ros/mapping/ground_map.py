"""A raster of the ground with named layers, in tiles. Only those near the robot stay in memory."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from crack_seg_ros.mapping.layers import (
    LAYERS,
    LOOKS,
    QUALITY,
    STATION,
    VERDICT,
    WIDTH,
    Verdict,
)
from crack_seg_ros.mapping.overview import Overview
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Planar, Points, on_plane

TILE_CELLS = 256
IDLE_PAINTINGS = 6  # A tile that so many views have not needed leaves memory.
START = "start"  # Marks where each merged drive begins: the step there was not driven.

TileKey = tuple[int, int]
"""Column and row. Columns run along x and rows along y; tile (0, 0) starts at the origin."""
Layers = dict[str, Pixels]


class Station(NamedTuple):
    """Where the robot was when a view was painted. All of them, in order, are the route."""

    time_ns: int
    x_m: float
    y_m: float
    yaw_rad: float
    camera: str = ""
    placed_by: str = "pose"
    """`map` (ground seen before), `picture` (the last view), `pose`, `guess` or `START`."""
    view_m: float = 1.0
    """The shorter side of the ground in view."""


class Box(NamedTuple):
    """A rectangle of cells."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def of_tile(cls, key: TileKey, margin: int = 0) -> "Box":
        side = TILE_CELLS + 2 * margin
        return cls(key[0] * TILE_CELLS - margin, key[1] * TILE_CELLS - margin, side, side)

    def parts(self) -> Iterator[tuple[TileKey, tuple[slice, ...], tuple[slice, ...]]]:
        """Yield each tile that it touches, with the shared cells' slices in the tile and in it."""
        for (row, *rows), (column, *columns) in product(
            _spans(self.top, self.height), _spans(self.left, self.width)
        ):
            yield (column, row), (rows[0], columns[0]), (rows[1], columns[1])


def _spans(start: int, length: int) -> Iterator[tuple[int, slice, slice]]:
    for index in range(start // TILE_CELLS, (start + length - 1) // TILE_CELLS + 1):
        edge = index * TILE_CELLS
        low, high = max(start, edge), min(start + length, edge + TILE_CELLS)
        yield index, slice(low - edge, high - edge), slice(low - start, high - start)


class Shelf(Protocol):
    """Where tiles are kept while they are not in memory."""

    def get(self, key: TileKey) -> Layers | None: ...

    def put(self, key: TileKey, tile: Layers) -> None: ...


class GroundMap:
    """Without a shelf, ground that is left behind is forgotten."""

    def __init__(self, cell_m: float, shelf: Shelf | None = None) -> None:
        self.cell_m, self._shelf = cell_m, shelf
        self.route: list[Station] = []
        self.overview = Overview()
        self._tiles: dict[TileKey, Layers] = {}
        self._needed_at: dict[TileKey, int] = {}
        self._unshelved: set[TileKey] = set()
        self._clock = 0

    def box_around(self, points_m: Points, margin_m: float = 0.0) -> Box:
        low = np.floor((points_m.min(axis=0) - margin_m) / self.cell_m).astype(int)
        high = np.ceil((points_m.max(axis=0) + margin_m) / self.cell_m).astype(int)
        return Box(*low.tolist(), *(high - low).clip(1).tolist())

    def map_from(self, box: Box) -> Planar:
        """Return the transform from a box's (column, row) to the cell's centre in metres."""
        x_m, y_m = (box.left + 0.5) * self.cell_m, (box.top + 0.5) * self.cell_m
        return on_plane(x_m, y_m, scale=self.cell_m)

    def read(self, name: str, box: Box) -> Pixels:
        """Return a copy of one layer."""
        cells = _blank(name, box.width, box.height)
        for key, in_tile, in_box in box.parts():
            if tile := self._tile(key):
                cells[in_box] = tile[name][in_tile]
        return cells

    def paint(self, box: Box, patch: Mapping[str, Pixels]) -> set[TileKey]:
        """Take a patch's cells where their quality is the better. Return where cracks changed.

        Layers that the patch lacks become 0 there, and its looks add to those so far.
        """
        changed = set()
        for key, in_tile, in_box in box.parts():
            quality = patch[QUALITY][in_box]
            if not cv2.countNonZero(quality):
                continue
            tile = self._tile(key) or self._tiles.setdefault(key, blank_tile())
            better = cv2.compare(quality, tile[QUALITY][in_tile], cv2.CMP_GT)
            widths = [tile[WIDTH][in_tile], *([patch[WIDTH][in_box]] if WIDTH in patch else [])]
            if any(cv2.norm(each, cv2.NORM_INF, better) for each in widths):
                changed.add(key)
            for name, layer in tile.items():
                cells = layer[in_tile]
                if name == LOOKS:
                    if name in patch:
                        cv2.add(cells, patch[name][in_box], cells)
                elif name in patch:
                    cv2.copyTo(patch[name][in_box], better, cells)
                else:
                    cv2.subtract(cells, cells, cells, better)
            self._unshelved.add(key)
        return changed

    def retract(self, box: Box, stations: list[int], verdict: Verdict) -> set[TileKey]:
        """Undo what some stations painted around a box, and return the tiles."""
        keys = {key for key, _, _ in box.parts()}
        for key in sorted(keys):
            if tile := self._tile(key):
                undone = np.isin(tile[STATION], stations) & (tile[QUALITY] > 0)
                for name in tile.keys() - {STATION}:
                    tile[name][undone] = {VERDICT: verdict, QUALITY: bool(verdict)}.get(name, 0)
                self._unshelved.add(key)
        return keys

    def shelve(self) -> None:
        """Bring the shelf up to date."""
        for key in sorted(self._unshelved):
            self._put_away(key)

    def tidy(self) -> None:
        """Let go of the tiles that have not been needed lately. Call it after each view."""
        self._clock += 1
        for key in [k for k, at in self._needed_at.items() if at < self._clock - IDLE_PAINTINGS]:
            self._put_away(key)
            del self._needed_at[key]
            self._tiles.pop(key, None)

    def _put_away(self, key: TileKey) -> None:
        if key in self._unshelved:
            self.overview.put(key, self._tiles[key])
            if self._shelf is not None:
                self._shelf.put(key, self._tiles[key])
        self._unshelved.discard(key)

    def _tile(self, key: TileKey) -> Layers | None:
        shelf = self._shelf
        if key not in self._needed_at and shelf is not None and (tile := shelf.get(key)):
            self._tiles[key] = tile
        self._needed_at[key] = self._clock
        return self._tiles.get(key)


def _blank(name: str, width: int, height: int) -> Pixels:
    return np.zeros((height, width, *LAYERS[name].channels), LAYERS[name].dtype)


def blank_tile() -> Layers:
    return {name: _blank(name, TILE_CELLS, TILE_CELLS) for name in LAYERS}
