"""Segments filed by place, so that a frame's work does not grow with the drive."""

from collections import defaultdict
from itertools import product

import numpy as np

from crack_seg_ros.support.geometry import Array
from crack_seg_ros.survey.segments import NO_SEGMENTS

Tile = tuple[int, int]


class Tiles:
    """Square tiles of ground, each with the segments whose middle lies in it."""

    def __init__(self, side_m: float) -> None:
        self._side_m = side_m
        self._segments: dict[Tile, Array] = {}
        self._tiles_of_crack: dict[int, set[Tile]] = defaultdict(set)

    def take(self, low_m: Array, high_m: Array) -> Array:
        """Remove and return everything in the tiles that touch a box."""
        low, high = (np.floor(corner / self._side_m).astype(int) for corner in (low_m, high_m))
        tiles = product(range(low[0], high[0] + 1), range(low[1], high[1] + 1))
        return np.concatenate([self._segments.pop(tile, NO_SEGMENTS) for tile in tiles])

    def put(self, segments: Array) -> None:
        """File segments, in tiles that `take` has emptied."""
        keys = np.floor(segments["xy_m"] / self._side_m) @ (1, 1j)
        for key in np.unique(keys):
            tile = int(key.real), int(key.imag)
            self._segments[tile] = own = segments[keys == key]
            for crack_id in np.unique(own["crack_id"]).tolist():
                self._tiles_of_crack[crack_id].add(tile)

    def of_crack(self, crack_id: int) -> Array:
        """Return one crack's segments."""
        parts = [self._segments.get(t, NO_SEGMENTS) for t in sorted(self._tiles_of_crack[crack_id])]
        return np.concatenate([NO_SEGMENTS, *(p[p["crack_id"] == crack_id] for p in parts)])

    def rename(self, old_id: int, new_id: int) -> None:
        """Give one crack's segments to another."""
        for tile in self._tiles_of_crack.pop(old_id, set()) & self._segments.keys():
            ids = self._segments[tile]["crack_id"]
            ids[ids == old_id] = new_id
            self._tiles_of_crack[new_id].add(tile)
