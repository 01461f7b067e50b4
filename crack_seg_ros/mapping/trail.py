"""One camera's stations on the route, and the ground that lay there before it came."""

from collections import deque

import cv2
import numpy as np

from crack_seg_ros.mapping import layers
from crack_seg_ros.mapping.ground_map import Box, GroundMap, Station
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.mapping.placer import Placement
from crack_seg_ros.mapping.registration import Texture
from crack_seg_ros.support.geometry import moved, on_plane, yaw_rad

RECENT_VIEWS = 1.5
MIN_OLD_SHARE = 0.15
ALONGSIDE_STATIONS = 100


class Trail:
    def __init__(self, ground: GroundMap, camera: str) -> None:
        self._ground, self._camera = ground, camera
        self._recent: deque[tuple[int, float]] = deque()
        """Its latest stations, each with the travel until then."""
        self._travel_m = 0.0
        self.is_alongside = False
        """Whether the last `old_ground` was mostly the latest work of the robot's other cameras."""

    def station(self, placement: Placement) -> Station:
        pose, size_m = placement.map_from_base, placement.view.size_m
        x_m, y_m = pose[:2, 2].tolist()
        how = self._camera, placement.placed_by, size_m
        return Station(placement.stamp_ns, x_m, y_m, yaw_rad(pose), *how)

    def extend(self, placement: Placement) -> int:
        """Add a station to the route, and return its number."""
        number = len(self._ground.route)
        self._ground.route.append(self.station(placement))
        self._travel_m += placement.step_m
        self._recent.append((number, self._travel_m))
        while self._recent[0][1] < self._travel_m - RECENT_VIEWS * placement.view.size_m:
            self._recent.popleft()
        return number

    def old_ground(self, placement: Placement) -> Texture | None:
        """Return what the map shows around a view, but for this camera's latest work."""
        ground, view = self._ground, placement.view
        if placement.texture.is_featureless:
            return None
        box = ground.box_around(moved(placement.map_from_ground, view.outline_m))
        stride = max(1, round(view.base_from_grid[0, 0] / ground.cell_m))
        box = Box(*box[:2], *(max(stride, side - side % stride) for side in box[2:]))
        old = ground.read(layers.VERDICT, box)[::stride, ::stride] == Verdict.JUDGED
        stations = ground.read(layers.STATION, box)[::stride, ::stride]
        old[old] = ~np.isin(stations[old], [number for number, _ in self._recent])
        if old.mean() < MIN_OLD_SHARE:
            return None
        middle = int(np.sort(stations[old])[old.sum() // 2])
        is_recent = len(ground.route) - middle < ALONGSIDE_STATIONS
        self.is_alongside = is_recent and ground.route[middle].camera != self._camera
        grey = cv2.cvtColor(ground.read(layers.PICTURE, box), cv2.COLOR_BGR2GRAY)
        small = cv2.resize(grey, old.shape[::-1], interpolation=cv2.INTER_AREA)
        cell_from_px = on_plane((stride - 1) / 2, (stride - 1) / 2, scale=stride)
        return Texture.of(small, old * np.uint8(255), ground.map_from(box) @ cell_from_px)
