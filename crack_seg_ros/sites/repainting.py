"""Paints a sheet onto the site's map."""

import cv2
import numpy as np

from crack_seg_ros.mapping.ground_map import START, TILE_CELLS, Box, GroundMap, Layers
from crack_seg_ros.mapping.layers import (
    LAYERS,
    LOOKS,
    PICTURE,
    QUALITY,
    STATION,
    VERDICT,
    WIDTH,
    WIDTH_PX,
    Verdict,
)
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.sites.mosaic import Mosaic, corners
from crack_seg_ros.sites.tracing import SAME_LINE_CELLS
from crack_seg_ros.sites.warp import Warp
from crack_seg_ros.support.geometry import Planar, moved
from crack_seg_ros.survey.survey import Survey

TILE_WH = TILE_CELLS, TILE_CELLS
# In levels of quality, of which half the pixel size is worth 20.
CRACK_BONUS = 40
"""A crack that one drive saw stays, unless another had a much better view of sound ground."""
SEAM_PENALTY = 25
"""A seam along a crack could lose it, so the first to show a crack keeps the ground beside it."""


def repaint(ground: GroundMap, survey: Survey, warp: Warp) -> None:
    """Add a sheet's route and cells to the map, and put its tiles on the shelf."""
    first_station = len(ground.route)
    points_m = np.array([station[1:3] for station in survey.route]).reshape(-1, 2)
    moves = zip(survey.route, warp(points_m).tolist(), warp.turn_rad(points_m), strict=True)
    for station, (x_m, y_m), turn_rad in moves:
        yaw_rad = float(np.angle(np.exp(1j * (station.yaw_rad + turn_rad))))
        ground.route.append(station._replace(x_m=x_m, y_m=y_m, yaw_rad=yaw_rad))
    if survey.route:
        ground.route[first_station] = ground.route[first_station]._replace(placed_by=START)
    if not survey.facts.cell_m:
        return
    mosaic, cover = Mosaic(survey), survey.cover
    reached_m = warp(cover.centres_m)[:, None] + 1.5 * cover.side_m * (corners((1, 1)))
    keys = np.unique(reached_m.reshape(-1, 2) // (TILE_CELLS * ground.cell_m), axis=0).astype(int)
    # Neighbours share the sheet's tiles, so they are painted one after the other.
    for column, row in keys[np.lexsort((keys // 4).T)].tolist():
        box = Box.of_tile((column, row))
        corners_m = warp.back(moved(ground.map_from(box), corners(TILE_WH)))
        sheet_from_cell = _perspective(corners_m)
        quality = mosaic.warped(QUALITY, sheet_from_cell, TILE_WH)
        if cv2.countNonZero(quality):
            patch = _patch(mosaic, sheet_from_cell, quality, ground.read(WIDTH, box))
            patch[STATION] += first_station
            ground.paint(box, patch)
            ground.tidy()
    ground.shelve()


def _perspective(corners_m: Pixels) -> Planar:
    """Return what takes a tile's corners to these. Tiles share corners, and so leave no seam."""
    own, near_origin_m = corners(TILE_WH), corners_m - corners_m[0]
    fit = cv2.getPerspectiveTransform(own.astype(np.float32), near_origin_m.astype(np.float32))
    return np.asarray(fit + np.outer([*corners_m[0], 0], fit[2]))


def _patch(mosaic: Mosaic, sheet_from_cell: Planar, quality: Pixels, widths: Pixels) -> Layers:
    patch = {WIDTH: mosaic.warped(WIDTH, sheet_from_cell, TILE_WH)}
    blank = set() if patch[WIDTH].any() else {CRACK, WIDTH_PX, LOOKS}
    for name in LAYERS.keys() - {PICTURE, QUALITY, WIDTH} - blank:
        patch[name] = mosaic.warped(name, sheet_from_cell, TILE_WH)
    patch[PICTURE] = mosaic.warped(PICTURE, sheet_from_cell, TILE_WH, cv2.INTER_LINEAR)
    bonus = CRACK_BONUS * _beside(patch[WIDTH]) * (patch[VERDICT] == Verdict.JUDGED)
    weighed = (quality + bonus - SEAM_PENALTY * _beside(widths)).clip(1, 255)
    return patch | {QUALITY: weighed.astype(np.uint8) * (quality > 0)}


def _beside(widths: Pixels) -> Pixels:
    reach = np.ones((2 * SAME_LINE_CELLS + 1,) * 2, np.uint8)
    return cv2.dilate((widths > 0).view(np.uint8), reach).astype(np.int16)
