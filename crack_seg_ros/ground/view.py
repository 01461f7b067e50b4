"""One frame's view of the ground plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crack_seg_ros.ground.camera import Camera
from crack_seg_ros.support.geometry import Array, Matrix, Points, norms

# Nearer the horizon, one degree of error in the pitch moves a point by more than 8 % of its range.
MIN_DEPRESSION_DEG = 15.0
GRID_SIDE = 17


@dataclass(frozen=True, eq=False)
class View:
    """Takes a frame's pixels to x and y in the world frame."""

    camera: Camera
    frame_wh: tuple[int, int]
    world_from_base: Matrix
    base_from_camera: Matrix
    ground_z_m: float = 0.0

    def to_world(self, points_px: Points) -> Points:
        """Return where pixels meet the ground; NaN for those near or above the horizon."""
        return self._hits(self._rays(points_px), MIN_DEPRESSION_DEG)

    def _rays(self, points_px: Points) -> Array:
        rays: Array = self.camera.rays(points_px, self.frame_wh) @ self.base_from_camera[:3, :3].T
        return rays

    def _hits(self, rays: Array, min_depression_deg: float) -> Points:
        origin = self.base_from_camera[:3, 3]
        steep = -rays[:, 2] >= norms(rays) * np.tan(np.radians(min_depression_deg))
        drops = np.where(steep & (origin[2] > self.ground_z_m), -rays[:, 2], np.nan)
        in_base = origin + rays * ((origin[2] - self.ground_z_m) / drops)[:, None]
        in_world: Points = in_base @ self.world_from_base[:2, :3].T + self.world_from_base[:2, 3]
        return in_world

    @cached_property
    def _grid_px(self) -> Points:
        shares = np.mgrid[0 : 1 : GRID_SIDE * 1j, 0 : 1 : GRID_SIDE * 1j].reshape(2, -1).T
        grid: Points = shares * self.frame_wh - 0.5
        return grid

    @cached_property
    def sees_ground(self) -> bool:
        """Whether enough of the picture is usable ground."""
        return bool(np.isfinite(self.to_world(self._grid_px)[:, 0]).sum() > 2 * GRID_SIDE)

    @cached_property
    def outline_m(self) -> Points:
        """The border of the ground that is used, in order."""
        grid = self._grid_px.reshape(GRID_SIDE, GRID_SIDE, 2)
        outer = np.vstack([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
        # Border points that look too high slide towards the best pixel until they are usable.
        shares = np.linspace(0, 1, 33)[:, None, None]
        tried = self.to_world((outer + shares * (self.best_px - outer)).reshape(-1, 2))
        tried = tried.reshape(len(shares), len(outer), 2)
        outline: Points = tried[np.isfinite(tried[..., 0]).argmax(axis=0), np.arange(len(outer))]
        return outline

    @cached_property
    def best_px(self) -> Array:
        """Where cracks are seen best: near the camera, with room around them in the picture."""
        inner = self._grid_px.reshape(GRID_SIDE, GRID_SIDE, 2)[3:-3, 3:-3].reshape(-1, 2)
        rays = self._rays(inner)
        best: Array = inner[np.argmin(rays[:, 2] / np.linalg.norm(rays, axis=1))]
        return best

    @cached_property
    def _best_corners_m(self) -> Points:
        return self._hits(self._rays(self.best_px + np.array([[0, 0], [1, 0], [0, 1]])), 1.0)

    @property
    def best_m(self) -> Array:
        """The ground under `best_px`."""
        return np.asarray(self._best_corners_m[0])

    @cached_property
    def pixel_m(self) -> float:
        """The ground size of a pixel there."""
        return float(np.sqrt(abs(np.linalg.det(self._best_corners_m[1:] - self.best_m))))
