"""A drawn drive at 15 m/s and 30 Hz: a 1080p camera 1.3 m up, tilted 30 degrees, that nods.

Usage: python benchmarks/car.py FOLDER_OF_ASPHALT_PHOTOGRAPHS [METRES] [SEED]
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.sources.bag import frame_item
from crack_seg_ros.sources.feed import CAMERA_FRAME, USUAL_TYPES, Item, Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.drive import START_NS
from crack_seg_ros.sources.simulation.road import TrueCrack
from crack_seg_ros.support.geometry import on_plane, planar
from crack_seg_ros.survey.survey import Survey

PIXEL_M, HALF_WIDTH_M, STEP_M, NOD_DEG = 0.002, 2.5, 0.5, 0.5
MATRIX = np.array([[1400, 0, 959.5], [0, 1400, 539.5], [0, 0, 1]])


class Car:
    image_topic, is_footage, message_types = Role.IMAGE.value, True, USUAL_TYPES

    def __init__(self, photographs, length_m, seed=0):
        rng, self.frame_count = np.random.default_rng(seed), int(length_m / STEP_M)
        self._from_road = on_plane(0, -HALF_WIDTH_M, scale=PIXEL_M)
        self._road = _asphalt(sorted(photographs.iterdir())[16], length_m + 12, rng)
        self.cracks = [
            TrueCrack.wandering(
                *(number, (x_m, rng.uniform(-0.3, 0.3)), (90, 0, 45)[number % 3]),
                *(rng.uniform(0.7, 1.1), rng.uniform(0.01, 0.018)),
            )
            for number, x_m in enumerate(np.arange(3, length_m - 1, 2.1))
        ]
        shade = np.zeros(self._road.shape[:2], np.uint8)
        for crack in self.cracks:
            points = (crack.points_m + np.array([0, HALF_WIDTH_M])) / PIXEL_M
            thickness = round(crack.width_m / PIXEL_M) - 1
            cv2.polylines(shade, [points.round().astype(np.int32)], False, 255, thickness)
        self._road[shade > 0] //= 4

    def items(self):
        camera = Camera((1920, 1080), MATRIX, np.zeros(5))
        mount = messages.tf(START_NS, "base_link", CAMERA_FRAME, mounted(0, 0, 1.3, 30, 0))
        yield Item(Role.TF_STATIC, START_NS, mount)
        for number in range(self.frame_count):
            at_ns, x_m = START_NS + number * 10**9 // 30, number * STEP_M
            yield Item(Role.TF, at_ns, messages.tf(at_ns, "odom", "base_link", planar(x_m, 0, 0)))
            yield Item(Role.CAMERA_INFO, at_ns, messages.camera_info(at_ns, camera))
            from_world = np.linalg.inv(mounted(x_m, 0, 1.3, 30 + NOD_DEG * np.sin(x_m), 0))
            left = round(x_m / PIXEL_M)
            to_frame = MATRIX @ from_world[:3, [0, 1, 3]] @ self._from_road @ on_plane(left, 0)
            ahead = self._road[:, left : left + round(10 / PIXEL_M)]
            image = cv2.warpPerspective(ahead, to_frame, camera.size_wh, borderValue=(120,) * 3)
            yield frame_item(messages.jpeg(at_ns, image), at_ns, f"car_{number}", "")

    def misses(self, found):
        """Return what is not one crack for each true one, within 10 cm and 10 % of its length."""
        left, lacking = list(found), []
        for true in self.cracks:
            x_m, y_m = true.points_m.mean(axis=0)
            near = [c for c in left if c.located and np.hypot(c.x_m - x_m, c.y_m - y_m) < 0.1]
            if near and abs(near[0].length_m / true.length_m - 1) < 0.1:
                left.remove(near[0])
            else:
                lacking.append(f"none of {true.length_m:.2f} m at ({x_m:.2f}, {y_m:.2f})")
        return [(c.x_m, c.y_m, c.length_m) for c in left] + lacking


def _asphalt(path, length_m, rng, side=125):
    """Patches of one photograph, so that the ground never repeats."""
    photo = cv2.resize(cv2.imread(str(path)), None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    photo = cv2.addWeighted(photo, 1, cv2.GaussianBlur(photo, (0, 0), 8), -1, 120)

    def patch():
        top, left = rng.integers(len(photo) - side, size=2)
        return np.rot90(photo[top : top + side, left : left + side], rng.integers(4))

    columns, rows = (round(side_m / PIXEL_M / side) for side_m in (length_m, 2 * HALF_WIDTH_M))
    return np.vstack([np.hstack([patch() for _ in range(columns)]) for _ in range(rows)])


if __name__ == "__main__":
    car = Car(Path(sys.argv[1]), *map(int, sys.argv[2:] or [40]))
    items = list(car.items())
    car.items = lambda: iter(items)
    with tempfile.TemporaryDirectory() as folder:
        start_s = time.process_time()
        survey_feed(car, Path(folder), SurveySettings())
        frame_ms = 1e3 * (time.process_time() - start_s) / car.frame_count
        survey = Survey.open(folder)
        megabytes = (Path(folder) / "survey.db").stat().st_size / 1e6
    print(f"{len(survey.cracks)} cracks of {len(car.cracks)}; wrong: {car.misses(survey.cracks)}")
    errors_mm = [
        min(survey.cracks, key=lambda c: abs(c.x_m - true.points_m[:, 0].mean())).mean_width_mm
        - 1000 * true.width_m
        for true in car.cracks
    ]
    print(f"widths {min(errors_mm):+.1f} to {max(errors_mm):+.1f} mm")
    print(f"{frame_ms:.0f} ms of CPU a frame")
    print(f"{100 * megabytes / (car.frame_count * STEP_M):.0f} MB per 100 m")
