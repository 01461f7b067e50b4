"""What a calibrated camera sees of the simulated road."""

import cv2
import numpy as np

from crack_seg_ros.ground.camera import Camera
from crack_seg_ros.ground.view import View
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.sources.simulation.road import PX_PER_M, STRIP_PX, WIDTH_PX, Road
from crack_seg_ros.support.geometry import Matrix

NOISE_LEVELS = 5
FAR_AWAY_M = 1000.0


class Renderer:
    def __init__(self, road: Road, camera: Camera, base_from_camera: Matrix) -> None:
        self._road = road
        width, height = camera.size_wh
        view = View(camera, base_from_camera)
        pixels = np.mgrid[:height, :width][::-1].reshape(2, -1).T
        ground_m = np.nan_to_num(view.to_ground((pixels + 0.5) / camera.size_wh), nan=FAR_AWAY_M)
        self._ground_m = ground_m.reshape(height, width, 2).astype(np.float32)
        self._outline_m = cv2.convexHull(ground_m[ground_m[:, 0] < FAR_AWAY_M].astype(np.float32))[
            :, 0
        ]
        self._rng = np.random.default_rng(0)
        self._noise = self._rng.integers(NOISE_LEVELS, size=(2 * height, width, 3), dtype=np.uint8)
        self._strips, self._window = range(0), np.empty(0)

    def render(self, world_from_base: Matrix) -> Pixels:
        """Return the BGR picture from one pose of the robot."""
        to_road_px = world_from_base[:2, [0, 1, 3]] * PX_PER_M
        seen_px = self._outline_m @ to_road_px[0, :2] + to_road_px[0, 2]
        strips = range(int(seen_px.min() - 2) // STRIP_PX, int(seen_px.max() + 2) // STRIP_PX + 1)
        if strips != self._strips:
            self._strips, self._window = strips, np.hstack([self._road.strip(n) for n in strips])
        to_road_px[:, 2] += -strips[0] * STRIP_PX, WIDTH_PX // 2
        places = cv2.transform(self._ground_m, to_road_px)
        image = cv2.remap(self._window, places, None, cv2.INTER_LINEAR, borderValue=(120,) * 3)
        first_row = self._rng.integers(len(image))
        return cv2.add(image, self._noise[first_row : first_row + len(image)])
