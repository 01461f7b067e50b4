"""Random lines and areas for the painters, in a square of `side_px`."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.painting import smooth_noise, stroke, wandering_line
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.training.crops import log_uniform


def direction(angle_rad: float | Points) -> Points:
    """Return a unit vector."""
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def heading(rng: Generator) -> float:
    """Return an angle; roads favour the picture's own axes."""
    return rng.uniform(0, np.pi) if rng.random() < 0.6 else int(rng.integers(2)) * np.pi / 2


def straight_line(rng: Generator, side_px: int, angle_rad: float | None = None) -> Points:
    """Return a line right across the square."""
    reach = 2 * side_px * direction(heading(rng) if angle_rad is None else angle_rad)
    line: Points = rng.uniform(0, side_px, 2) + np.stack([-reach, reach])
    return line


def wandering(rng: Generator, side_px: int, step_px: float, wander_rad: float) -> Points:
    """Return a line of 0.4 to 1.6 sides that zigzags about a heading."""
    steps = max(2, int(rng.uniform(0.4, 1.6) * side_px / step_px))
    line = step_px * wandering_line(rng, np.zeros(2), rng.uniform(0, 2 * np.pi), steps, wander_rad)
    placed: Points = line - line.mean(axis=0) + rng.uniform(0.15, 0.85, 2) * side_px
    return placed


def curve(rng: Generator, side_px: int) -> Points:
    """Return a smooth line, as a cable lies."""
    bends = cv2.resize(rng.normal(0, 0.5, (5, 1)), (1, 80), interpolation=cv2.INTER_CUBIC)
    line = np.cumsum(direction(rng.uniform(0, 2 * np.pi) + bends[:, 0]).T, axis=0) * side_px / 45
    placed: Points = line - line.mean(axis=0) + rng.uniform(0.15, 0.85, 2) * side_px
    return placed


def drawn(side_px: int, line: Points, width_px: float) -> Pixels:
    """Return the float32 share of each pixel that a line covers."""
    return stroke((side_px, side_px), line, width_px, 2 if width_px < 8 else 1)


def noise(rng: Generator, side_px: int, *grains_px: float) -> Pixels:
    """Return smooth float32 noise, each further grain at half the strength of the last."""
    field = smooth_noise(rng, (side_px, side_px), grains_px[0])
    return field + 0.5 * noise(rng, side_px, *grains_px[1:]) if grains_px[1:] else field


def blobs(rng: Generator, side_px: int, grain_px: float, level: float) -> Pixels:
    """Return islands; the higher `level`, the fewer."""
    return (noise(rng, side_px, grain_px, grain_px / 4) > level).astype(np.float32)


def mesh(rng: Generator, side_px: int, cell_px: float, regularity: float) -> Pixels:
    """Return the borders of cells, one pixel wide: random cells at 0, even ones towards 1."""
    corners = np.mgrid[0:side_px:cell_px, 0:side_px:cell_px].reshape(2, -1)
    centres = corners + cell_px * (0.5 + (1 - regularity) * rng.uniform(-1, 1, corners.shape))
    unmarked = np.ones((side_px, side_px), np.uint8)
    unmarked[tuple(centres.astype(int) % side_px)] = 0
    cells = cv2.distanceTransformWithLabels(unmarked, cv2.DIST_L2, 5)[1].astype(np.float32)
    return (cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0).view(np.uint8)


def softened(cover: Pixels, sigma_px: float) -> Pixels:
    """Blur an edge."""
    return cv2.GaussianBlur(cover, (2 * int(2.5 * sigma_px) + 1,) * 2, sigma_px)


def area(rng: Generator, side_px: int) -> Pixels:
    """Return one side of a line, a band or a box, with clean or ragged edges."""
    cover = np.zeros((side_px, side_px), np.float32)
    size = rng.choice([0.25, 0.6, 3], 2, p=[0.2, 0.3, 0.5]) * rng.uniform(0.6, 1.2, 2) * side_px
    angle_rad = heading(rng) + int(rng.integers(2)) * np.pi
    centre = rng.uniform(0.2, 0.8, 2) * side_px + size[0] / 2 * direction(angle_rad)
    corners = cv2.boxPoints((tuple(centre), tuple(size), np.degrees(angle_rad)))
    cv2.fillConvexPoly(cover, corners.astype(np.int32), (1.0,))
    if rng.random() < 0.6:
        reach_px = int(log_uniform(rng, 5, 50))
        ragged: Pixels = cv2.blur(cover, (reach_px,) * 2)
        ragged += 0.13 * noise(rng, side_px, 1.5 * reach_px, 5)
        cover = (ragged > 0.5).astype(np.float32)
    return softened(cover, rng.uniform(0.5, 1.5))
