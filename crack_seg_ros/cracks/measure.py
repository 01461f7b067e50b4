"""Grouping a mask's pixels into cracks, and measuring them in the frame's pixels."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from crack_seg_ros.cracks.centre_line import centre_branches
from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.support.geometry import Array, Points, total_length

CELL_PX = 8
"""Grouping and tracking work on cells of this size, which is 64 times less work."""


class Pieces:
    """The separate stretches of crack in a mask. Gaps of up to about two cells are bridged."""

    def __init__(self, mask: Pixels, probability: Pixels, frame_wh: tuple[int, int]) -> None:
        self.mask, self.probability = mask, probability
        self.frame_px_per_px = np.divide(frame_wh, size_wh(mask))
        height, width = mask.shape
        cover = cv2.copyMakeBorder(mask, 0, -height % CELL_PX, 0, -width % CELL_PX, 0)
        for _ in range(CELL_PX.bit_length() - 1):  # Halving is OpenCV's fast case.
            cover = cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        bridged = cv2.dilate(cover, np.ones((2, 2), np.uint8))
        self.count, self.cell_labels = cv2.connectedComponents(bridged)
        """Piece numbers start at 1; `count` includes the background, 0."""
        rows, columns = np.nonzero(cover)
        self.cells_xy: Array = np.column_stack([columns, rows])
        self.piece_of_cell: Array = self.cell_labels[rows, columns]
        areas = cover[rows, columns] * (CELL_PX**2 / 255)
        self.rough_areas_px: Array = np.bincount(self.piece_of_cell, areas, self.count)


class Crack:
    """One crack in one frame. Each measure is computed when first read."""

    def __init__(self, pieces: Pieces, numbers: Sequence[int]) -> None:
        self._pieces = pieces
        chosen = np.zeros(pieces.count, bool)
        chosen[list(numbers)] = True
        self.cells_xy: Array = pieces.cells_xy[chosen[pieces.piece_of_cell]]
        self.rough_area_px = float(pieces.rough_areas_px[chosen].sum())

    @cached_property
    def _cut_out(self) -> tuple[Pixels, Array]:
        """Its own pixels within their box, and that box's corner, at the network's size."""
        corner = self.cells_xy.min(axis=0)
        columns, rows = (self.cells_xy - corner).T
        cells = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
        cells[rows, columns] = 255
        own: Pixels = cells.repeat(CELL_PX, axis=1).repeat(CELL_PX, axis=0)
        left, top = corner * CELL_PX
        window = self._pieces.mask[top : top + own.shape[0], left : left + own.shape[1]]
        own = cv2.bitwise_and(window, own[: window.shape[0], : window.shape[1]])
        x, y, width, height = cv2.boundingRect(own)
        return own[y : y + height, x : x + width], np.array([left + x, top + y])

    @property
    def box_xywh(self) -> tuple[float, ...]:
        """The bounding box, from the top left corner of its first pixel."""
        own, corner = self._cut_out
        return tuple((np.array([corner, size_wh(own)]) * self._pieces.frame_px_per_px).flat)

    @cached_property
    def confidence(self) -> float:
        """The mean probability of its pixels."""
        own, (left, top) = self._cut_out
        window = self._pieces.probability[top : top + own.shape[0], left : left + own.shape[1]]
        return float(cv2.mean(window, own)[0]) / 255

    @cached_property
    def centre_lines(self) -> list[Points]:
        """One polyline a branch."""
        own, corner = self._cut_out
        scale = self._pieces.frame_px_per_px
        shift = (corner + 0.5) * scale - 0.5
        return [branch.points * scale + shift for branch in centre_branches(own)]

    @property
    def area_px(self) -> float:
        return float(cv2.countNonZero(self._cut_out[0]) * self._pieces.frame_px_per_px.prod())

    @cached_property
    def length_px(self) -> float:
        """The length of all branches. A round blob has none, and counts as long as it is wide."""
        return max(total_length(self.centre_lines), float(np.sqrt(self.area_px)))

    @property
    def mean_width_px(self) -> float:
        return self.area_px / self.length_px
