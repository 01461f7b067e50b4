"""The map at a glance, around the robot: seen, sound or cracked."""

from itertools import product

import cv2
import numpy as np

from crack_seg_ros.mapping.layers import VERDICT, Verdict
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK

SQUARES_A_TILE = 16
REACH_TILES = 24
MAX_TILES = 10_000
NOT_JUDGED = -1


class Overview:
    """Each square is -1 if not judged, 0 if sound, and else its crack's probability in per cent."""

    def __init__(self) -> None:
        self._tiles: dict[tuple[int, int], Pixels] = {}
        self.revision = 0

    def put(self, key: tuple[int, int], tile: dict[str, Pixels]) -> None:
        step = len(tile[CRACK]) // SQUARES_A_TILE
        middles = (slice(step // 2, None, step),) * 2
        squares = np.where(tile[VERDICT][middles] == Verdict.JUDGED, 0, NOT_JUDGED).astype(np.int8)
        if cv2.countNonZero(tile[CRACK]):
            worst = cv2.dilate(tile[CRACK], np.ones((step, step), np.uint8))[middles]
            squares[worst > 0] = np.ceil(worst[worst > 0] / 2.55)
        self._tiles.pop(key, None)
        self._tiles[key] = squares
        if len(self._tiles) > MAX_TILES:
            del self._tiles[next(iter(self._tiles))]
        self.revision += 1

    def latest(self) -> tuple[tuple[int, int], Pixels]:
        """Return the ground around the tile that was painted last, and its first tile."""
        middle = next(reversed(self._tiles))
        spans = (range(index - REACH_TILES, index + REACH_TILES + 1) for index in middle)
        keys = np.array([key for key in product(*spans) if key in self._tiles])
        left, top = keys.min(axis=0).tolist()
        width, height = (np.ptp(keys, axis=0) + 1) * SQUARES_A_TILE
        squares = np.full((height, width), NOT_JUDGED, np.int8)
        for column, row in keys.tolist():
            x, y = (column - left) * SQUARES_A_TILE, (row - top) * SQUARES_A_TILE
            squares[y : y + SQUARES_A_TILE, x : x + SQUARES_A_TILE] = self._tiles[column, row]
        return (left, top), squares
