"""Reads a stored map from anywhere and at any angle, decoding only the layers that are needed."""

from functools import lru_cache

import cv2
import numpy as np

from crack_seg_ros.mapping.ground_map import Box, GroundMap
from crack_seg_ros.mapping.layers import LAYERS, PICTURE, VERDICT, WIDTH, Verdict
from crack_seg_ros.mapping.registration import Texture
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Planar, Points, moved, on_plane
from crack_seg_ros.survey.survey import Survey

KEPT_LAYERS = 150


class Mosaic:
    def __init__(self, survey: Survey) -> None:
        assert survey.facts.cell_m
        self.grid = GroundMap(survey.facts.cell_m)
        self._layer = lru_cache(KEPT_LAYERS)(survey.layer)

    def read(self, name: str, box: Box) -> Pixels:
        cells: Pixels = np.empty(
            (box.height, box.width, *LAYERS[name].channels), LAYERS[name].dtype
        )
        for key, in_tile, in_box in box.parts():
            cells[in_box] = self._layer(name, key)[in_tile]
        return cells

    def box_under(self, map_from_px: Planar, size_wh: tuple[int, int]) -> Box:
        """Return the cells that a raster covers."""
        return self.grid.box_around(moved(map_from_px, corners(size_wh)), 2 * self.grid.cell_m)

    def warped(
        self, name: str, map_from_px: Planar, size_wh: tuple[int, int], how: int = cv2.INTER_NEAREST
    ) -> Pixels:
        """Return a layer on another raster."""
        box = self.box_under(map_from_px, size_wh)
        cell_from_px = np.linalg.solve(self.grid.map_from(box), map_from_px)
        flags = how | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(self.read(name, box), cell_from_px, size_wh, flags=flags)

    def texture(self, box: Box, pixel_m: float) -> Texture:
        """Return the grain of the judged ground in a box."""
        scale = self.grid.cell_m / pixel_m
        grey = cv2.cvtColor(self.read(PICTURE, box), cv2.COLOR_BGR2GRAY)
        judged = (self.read(VERDICT, box) == Verdict.JUDGED) * np.uint8(255)
        grey, judged = (
            cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for each in (grey, judged)
        )
        offset = (1 / scale - 1) / 2
        map_from_px = self.grid.map_from(box) @ on_plane(offset, offset, scale=1 / scale)
        return Texture.of(grey, (judged == 255) * np.uint8(255), map_from_px)

    def cracks_on(self, map_from_px: Planar, size_wh: tuple[int, int]) -> Pixels:
        return np.asarray(self.warped(WIDTH, map_from_px, size_wh) > 0, np.uint8)


def corners(size_wh: tuple[int, int]) -> Points:
    """Return the outer corners of a raster, whose pixels have their middles on whole numbers."""
    return np.asarray(np.multiply([(0, 0), (1, 0), (1, 1), (0, 1)], size_wh) - 0.5)
