"""An endless strip of asphalt along x, with cracks of known size, markings and shadows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.painting import blended, smooth_noise, stroke, wandering_line
from crack_seg_ros.support.geometry import Points, total_length

PX_PER_M = 1000
STRIP_PX = 250
"""The road is drawn in strips of this length, as the camera reaches them."""
WIDTH_PX = 1600
GRAIN_TILE_PX = 4 * STRIP_PX
CRACK_SPACING_M = 0.75
CRACK_STEP_M = 0.008
MARKING_Y_M, MARKING_WIDTH_M = 0.27, 0.06


@dataclass(frozen=True, eq=False)
class TrueCrack:
    """A crack as it really is."""

    points_m: Points
    width_m: float

    @classmethod
    def wandering(
        cls,
        seed: int,
        centre_m: tuple[float, float],
        heading_deg: float,
        length_m: float,
        width_m: float,
    ) -> "TrueCrack":
        rng, steps = np.random.default_rng(seed), round(length_m / CRACK_STEP_M)
        line = CRACK_STEP_M * wandering_line(rng, np.zeros(2), 0, steps, 0.35)
        line[:, 1] -= np.linspace(0, line[-1, 1], len(line))  # End to end, it keeps its heading.
        turned = (line - line.mean(axis=0)) @ (1, 1j) * np.exp(1j * np.radians(heading_deg))
        return cls(np.column_stack([turned.real, turned.imag]) + centre_m, width_m)

    @property
    def length_m(self) -> float:
        return total_length([self.points_m])


class Road:
    """The same seed gives the same road. Without `cracks`, there is a random one every 0.75 m."""

    def __init__(self, seed: int = 0, cracks: Sequence[TrueCrack] | None = None) -> None:
        self._seed, self._cracks = seed, cracks
        rng, size = np.random.default_rng(seed), (GRAIN_TILE_PX, WIDTH_PX)
        stones = np.clip(smooth_noise(rng, size, 5) - 1.1, 0, 0.7)
        grey = 118 + 7 * smooth_noise(rng, size, 2.5) + 5 * smooth_noise(rng, size, 7) + 55 * stones
        self._asphalt = (grey[..., None] * (1.02, 1.0, 0.98)).clip(0, 255).astype(np.uint8)
        self.strip = lru_cache(maxsize=32)(self._strip)

    def cracks_between(self, start_m: float, end_m: float) -> list[TrueCrack]:
        """Return the cracks that reach into a stretch of the road."""
        cracks = self._cracks
        if cracks is None:
            first, last = int(start_m // CRACK_SPACING_M), int(end_m // CRACK_SPACING_M) + 1
            cracks = [self._random_crack(number) for number in range(max(1, first), last + 1)]
        return [
            c for c in cracks if c.points_m[:, 0].max() > start_m and c.points_m[:, 0].min() < end_m
        ]

    def _random_crack(self, number: int) -> TrueCrack:
        rng = np.random.default_rng([self._seed, number])
        centre_m = number * CRACK_SPACING_M, rng.uniform(-0.06, 0.04)
        heading_deg, length_m = rng.uniform(0, 180), rng.uniform(0.3, 0.48)
        width_m = rng.integers(4, 13) / 1000
        return TrueCrack.wandering(
            int(rng.integers(2**31)), centre_m, heading_deg, length_m, width_m
        )

    def _strip(self, number: int) -> Pixels:
        """Return a BGR strip: its column 0 is at x = `number` strips, its middle row at y = 0."""
        first_px = number * STRIP_PX
        image = self._asphalt[:, first_px % GRAIN_TILE_PX :][:, :STRIP_PX].copy()
        x_m = (first_px + np.arange(STRIP_PX, dtype=np.float32))[None] / PX_PER_M
        y_m = (np.arange(WIDTH_PX, dtype=np.float32) - WIDTH_PX // 2)[:, None] / PX_PER_M
        dash = np.ix_(abs(y_m[:, 0] - MARKING_Y_M) < MARKING_WIDTH_M / 2, x_m[0] % 2 < 1.2)
        image[dash] = image[dash] // 3 + 180
        for crack in self.cracks_between(float(x_m.min()) - 0.05, float(x_m.max()) + 0.05):
            _open(image, crack.points_m * PX_PER_M + (-first_px, WIDTH_PX // 2), crack.width_m)
        # The soft, wavy shadow of a tree, every few metres.
        edge = np.sin(1.7 * x_m + 1.1 * y_m + self._seed) + 0.12 * np.sin(9 * y_m + 5 * x_m)
        return blended(
            image, cv2.convertScaleAbs(image, alpha=0.62), ((edge - 0.55) * 25).clip(0, 1)
        )


def _open(image: Pixels, points_px: Points, width_m: float) -> None:
    width_px = width_m * PX_PER_M
    top = max(0, int(points_px[:, 1].min() - width_px))
    rows = image[top : max(0, int(points_px[:, 1].max() + width_px) + 1)]
    if len(rows):
        cover = stroke((STRIP_PX, len(rows)), points_px - (0, top), width_px, zoom=7)
        rows[:] = blended(rows, rows // 3, cover)
