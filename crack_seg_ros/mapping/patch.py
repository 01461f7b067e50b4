"""One view as a patch of the map's cells, ready to be painted."""

from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.cracks.centre_line import centre_branches
from crack_seg_ros.cracks.widths import widths_px
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping import layers
from crack_seg_ros.mapping.ground_map import Box, GroundMap, Layers
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.mapping.registration import sampled, sampled_at
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK, REGIONS
from crack_seg_ros.support.geometry import (
    Array,
    Planar,
    Points,
    moved,
    norms,
    segment_ends,
    unit_normals,
)
from crack_seg_ros.support.nearby import Nearest

QUALITY_SHARES = {Verdict.JUDGED: 1, Verdict.NOT_PAVEMENT: 0.9, Verdict.BLURRED: 0.2}
"""What a verdict leaves of a view's quality. Any other leaves just enough to be painted."""
KEPT_OF_255 = np.array([255 * QUALITY_SHARES.get(Verdict(n), 0.02) for n in Verdict], np.uint8)
SHOWS_CRACKS = np.isin(np.arange(256), (Verdict.JUDGED, Verdict.BLURRED)).astype(np.uint8) * 255


@dataclass(frozen=True)
class Footprint:
    """The part of a view that is surveyed, in the robot's frame."""

    view: View
    quality: Pixels
    """On the view's grid."""
    outline_m: Points

    @classmethod
    def of(cls, view: View, corridor_width_m: float) -> "Footprint":
        if not corridor_width_m:
            return cls(view, view.grid_quality, view.outline_m)
        reach_m = np.array([np.inf, corridor_width_m / 2])
        y_m = (
            np.arange(len(view.grid_quality)) * view.base_from_grid[1, 1]
            + view.base_from_grid[1, 2]
        )
        quality = view.grid_quality * (abs(y_m) <= reach_m[1])[:, None]
        return cls(view, quality, view.outline_m.clip(-reach_m, reach_m))

    @property
    def core_m(self) -> Points:
        """The outline, cut to the width that most of its length has."""
        y_m = self.outline_m[:, 1]
        rows = np.count_nonzero(self.quality, axis=1)
        wide = np.flatnonzero(rows >= 0.9 * rows.max())[[0, -1]]
        low_m, high_m = wide * self.view.base_from_grid[1, 1] + self.view.base_from_grid[1, 2]
        return np.column_stack([self.outline_m[:, 0], y_m.clip(low_m, high_m)])


def view_patch(
    ground: GroundMap,
    footprint: Footprint,
    map_from_ground: Planar,
    seen: Segmentation,
    verdicts: Pixels,
    handicap: Pixels | None,
) -> tuple[Box, Layers]:
    """Return where a view lies and what it shows. Each layer is resampled only once."""
    view = footprint.view
    box = ground.box_around(moved(map_from_ground, footprint.outline_m))
    grid_from_cell = np.linalg.solve(map_from_ground @ view.base_from_grid, ground.map_from(box))

    def from_grid(values: Array, how: int) -> Array:
        return cv2.warpPerspective(
            values, grid_from_cell, box[2:], flags=how | cv2.WARP_INVERSE_MAP
        )

    shares = from_grid(view.grid_shares, cv2.INTER_LINEAR)
    verdict = sampled(verdicts, shares, cv2.INTER_NEAREST)
    kept = cv2.LUT(verdict, np.resize(KEPT_OF_255, 256))
    quality = footprint.quality
    if handicap is not None:
        quality = cv2.subtract(quality, sampled(handicap, view.grid_shares))
    quality = cv2.multiply(from_grid(quality, cv2.INTER_NEAREST), kept, scale=1 / 255)
    patch = {
        layers.QUALITY: quality,
        layers.VERDICT: verdict,
        layers.PICTURE: cv2.cvtColor(sampled(seen.small_rgb, shares), cv2.COLOR_RGB2BGR),
    }
    for name in REGIONS:
        if (level := seen.uniform_level(name)) is not None:
            patch[name] = np.full_like(quality, level)
        else:
            patch[name] = sampled(seen.small_regions[name], shares) // 128 * np.uint8(255)
    if cv2.countNonZero(seen.small_mask):
        probability = sampled(seen.small_probability, shares)
        is_crack = (probability >= seen.level) & (quality > 0)
        mask: Pixels = cv2.LUT(verdict, SHOWS_CRACKS) * is_crack
        if cv2.countNonZero(mask):
            patch[CRACK] = probability & mask
            patch[layers.LOOKS] = cv2.dilate(mask & 1, np.ones((3, 3), np.uint8))
            patch |= _width_layers(mask, shares, seen, ground.cell_m)
    return box, patch


def _width_layers(mask: Pixels, shares: Array, seen: Segmentation, cell_m: float) -> Layers:
    """Measure in the frame itself, at its full size, at right angles to the crack on the ground."""
    left, top, width, height = cv2.boundingRect(mask)
    branches = centre_branches(mask[top : top + height, left : left + width])
    if not branches:
        return {}
    starts, ends = segment_ends([branch.points + np.array([left, top]) for branch in branches])
    middles, normals = (starts + ends) / 2, unit_normals(ends - starts)
    sides = np.stack([middles - normals / 2, middles + normals / 2]).astype(np.float32)
    first_px, second_px = (sampled_at(shares, side) * seen.picture.size_wh - 0.5 for side in sides)
    px_per_cell = norms(second_px - first_px).clip(1e-3)
    typical_px = cv2.countNonZero(mask) / norms(ends - starts).sum() * np.median(px_per_cell)
    across = (second_px - first_px) / px_per_cell[:, None]
    width_px = widths_px(seen.image, seen.mask, (first_px + second_px) / 2, across, typical_px)
    cells: Array = cv2.findNonZero(mask).reshape(-1, 2)
    nearest = Nearest(middles).to(cells)[1]
    result: Layers = {}
    for name, values in (
        (layers.WIDTH, width_px / px_per_cell * cell_m / layers.WIDTH_UNIT_M),
        (layers.WIDTH_PX, 10 * width_px),
    ):
        result[name] = np.zeros(mask.shape, layers.LAYERS[name].dtype)
        layer = result[name]
        layer[cells[:, 1], cells[:, 0]] = values.round().clip(1, np.iinfo(layer.dtype).max)[nearest]
    return result


def area_patch(ground: GroundMap, points_m: Points, verdict: Verdict) -> tuple[Box, Layers]:
    """Return the hull of some points as ground that was not judged. Any view beats it."""
    box = ground.box_around(points_m)
    corners = np.round(moved(np.linalg.inv(ground.map_from(box)), points_m)).astype(np.int32)
    quality = np.zeros((box.height, box.width), np.uint8)
    cv2.fillConvexPoly(quality, cv2.convexHull(corners), (1,))
    return box, {layers.QUALITY: quality, layers.VERDICT: quality * np.uint8(verdict)}
