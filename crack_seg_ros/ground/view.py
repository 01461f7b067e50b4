"""What a mounted camera sees of the ground, in the robot's frame, where the ground is z = 0."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from crack_seg_ros.ground.camera import Camera
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array, Matrix, Planar, Points, moved, norms, on_plane

# Nearer the horizon, one degree of error in the pitch moves a point by more than 8 % of its range.
MIN_DEPRESSION_DEG = 15.0
MAX_COARSENING = 3.5
"""Ground is near enough while a pixel covers at most this many times what the finest one does."""
SAMPLES_A_SIDE = 48
GRID_POINTS = 160 * 160


@dataclass(frozen=True, eq=False)
class View:
    """Places in the picture are shares of its width and height, and so hold at any scale."""

    camera: Camera
    base_from_camera: Matrix

    def to_ground(self, shares: Points) -> Points:
        """Return where places meet the ground; NaN for those near or above the horizon."""
        rays = self.camera.rays(shares) @ self.base_from_camera[:3, :3].T
        origin = self.base_from_camera[:3, 3]
        steep = -rays[:, 2] >= norms(rays) * np.tan(np.radians(MIN_DEPRESSION_DEG))
        drops = np.where(steep & (origin[2] > 0), -rays[:, 2], np.nan)
        return np.asarray(origin[:2] + rays[:, :2] * (origin[2] / drops)[:, None])

    @cached_property
    def _samples(self) -> tuple[Points, Points, Array]:
        """Over the ground that is near enough: places, ground points, and each pixel's sides."""
        side = slice(0, 1, SAMPLES_A_SIDE * 1j)
        shares = np.mgrid[side, side].reshape(2, -1).T
        ground_m = self.to_ground(shares)
        steps = np.diag(1 / np.array(self.camera.size_wh))
        sides_m = np.column_stack([norms(self.to_ground(shares + s) - ground_m) for s in steps])
        coarsest_m = np.nan_to_num(sides_m.max(axis=1), nan=np.inf)
        near = np.isfinite(coarsest_m) & (coarsest_m <= MAX_COARSENING * coarsest_m.min())
        return shares[near], ground_m[near], sides_m[near]

    @property
    def sees_ground(self) -> bool:
        """Whether enough of the picture is usable ground."""
        return len(self._samples[0]) > SAMPLES_A_SIDE**2 / 10

    @cached_property
    def top_share(self) -> float:
        """No ground above this part of the picture's height is used."""
        return float(self._samples[0][:, 1].min())

    @cached_property
    def outline_m(self) -> Points:
        """The convex border of the ground that is used."""
        hull = cv2.convexHull(self._samples[1].astype(np.float32))
        return hull[:, 0].astype(float)

    @cached_property
    def centre_m(self) -> Points:
        return np.asarray(self._samples[1].mean(axis=0))

    @cached_property
    def size_m(self) -> float:
        """The shorter side of the ground that is used."""
        return float(min(cv2.minAreaRect(self.outline_m.astype(np.float32))[1]))

    def pixel_m(self, frame_wh: tuple[int, int]) -> float:
        """Return the ground size of a pixel in the better part of a frame of that size."""
        sides_m = self._samples[2] * np.divide(self.camera.size_wh, frame_wh)
        return float(np.sqrt(np.percentile(sides_m.prod(axis=1), 30)))

    @cached_property
    def base_from_grid(self) -> Planar:
        """The grid is a coarse raster of the ground in view, fixed to the robot."""
        step_m = np.sqrt(np.ptp(self.outline_m, axis=0).prod() / GRID_POINTS)
        left, top = self.outline_m.min(axis=0) - 2 * step_m
        return on_plane(left, top, scale=step_m)

    @cached_property
    def grid_shares(self) -> Array:
        """Where each point of the grid is in the picture."""
        far_corner = moved(np.linalg.inv(self.base_from_grid), self.outline_m.max(axis=0))
        width, height = (far_corner + 4).astype(int).tolist()
        rays_from_ground = np.linalg.inv(self.base_from_camera)[:3, [0, 1, 3]]
        return self.camera.shares(rays_from_ground @ self.base_from_grid, (width, height))

    @cached_property
    def grid_in_view(self) -> Pixels:
        """255 on the points of the grid that show usable ground."""
        inside = np.zeros(self.grid_shares.shape[:2], np.uint8)
        corners = moved(np.linalg.inv(self.base_from_grid), self.outline_m)
        cv2.fillConvexPoly(inside, np.round(corners).astype(np.int32), (255,))
        return cv2.bitwise_and(inside, cv2.inRange(self.grid_shares, np.zeros(2), np.ones(2)))

    @cached_property
    def grid_quality(self) -> Pixels:
        """How well each point is seen, 64 to 255, on one scale for all cameras; 0 if it is not.

        Half the pixel size is worth 20 levels. The frame's edges, where a network lacks context,
        cost up to 40.
        """
        places_px = self.grid_shares * self.camera.size_wh
        along, across = np.array(np.gradient(places_px, self.base_from_grid[0, 0], axis=(0, 1)))
        px_per_m2 = abs(along[..., 0] * across[..., 1] - along[..., 1] * across[..., 0])
        off_centre = ((2 * self.grid_shares - 1) ** 4).sum(axis=2).clip(0, 1)
        quality = 10 * np.log2(px_per_m2.clip(1)) - 40 * off_centre
        return np.where(self.grid_in_view, quality.clip(64, 255), 0).astype(np.uint8)
