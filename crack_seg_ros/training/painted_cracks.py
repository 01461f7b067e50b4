"""Cracks added to a crop, so that no kind of ground or picture is a sign of a sound road."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.training import shapes
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.shapes import noise, softened

STEP_PX = 3.0


def even_crack(rng: Generator, crop: Crop) -> None:
    """Open a zigzag of one exactly known width."""
    step_px, wander_rad = rng.uniform(1.7, 6) ** 2, rng.uniform(0.08, 0.5)
    line = shapes.wandering(rng, crop.side_px, step_px, wander_rad)
    cover = shapes.drawn(crop.side_px, line, log_uniform(rng, 1.5, 40)) * crop.paved()
    crop.dim(softened(cover, rng.uniform(0.5, 1)), rng.uniform(0.1, 0.55))
    crop.open_crack(cover)


def ragged_crack(rng: Generator, crop: Crop) -> None:
    """Open a crack whose width comes and goes: straight or winding, and perhaps with branches."""
    side_px, width_px = crop.side_px, log_uniform(rng, 1, 6) * int(rng.choice([1, 1, 3, 8]))
    roughness = log_uniform(rng, 0.01, 0.15) if rng.random() < 0.35 else rng.uniform(0.2, 0.6)
    trunk = _path(rng, rng.uniform(0.5, 2) * side_px, shapes.heading(rng), roughness)
    lines = [trunk - trunk.mean(axis=0) + rng.uniform(0.2, 0.8, 2) * side_px]
    for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
        branch = _path(rng, rng.uniform(0.15, 0.8) * side_px, rng.uniform(0, 2 * np.pi), 0.4)
        lines.append(branch + rng.choice(lines[rng.integers(len(lines))]))
    unmarked = np.full((side_px, side_px), 255, np.uint8)
    cv2.polylines(unmarked, [line.round().astype(np.int32) for line in lines], False, (0,))
    distance_px = cv2.distanceTransform(unmarked, cv2.DIST_L2, 5)
    swell = rng.uniform(0.05, 0.4) * noise(rng, side_px, 40 + 2 * width_px, 5 + width_px / 2)
    inside_px = width_px / 2 * cv2.exp(swell) - distance_px
    paved = crop.paved()
    depth = np.clip(1 + rng.uniform(0, 0.3) * noise(rng, side_px, 4 + width_px / 2), 0.3, 1)
    cover = np.clip(inside_px + 0.5, 0, 1) * depth * paved
    crop.dim(softened(cover, rng.uniform(0.5, 1 + width_px / 25)), rng.uniform(0.05, 0.6))
    crop.open_crack(np.clip(inside_px + 1, 0, 1) * paved)


def _path(rng: Generator, length_px: float, heading_rad: float, roughness: float) -> Points:
    """Return a line from the origin that bends at every scale."""
    steps = max(2, int(length_px / STEP_PX))
    along = np.arange(steps)
    turns = sum(
        np.interp(along / period, np.arange(steps), rng.normal(0, roughness, steps))
        for period in (1, 4, 20)
    )
    points: Points = STEP_PX * np.cumsum(shapes.direction(heading_rad + turns).T, axis=0)
    return points


def transplant(rng: Generator, crop: Crop, donor: Crop) -> None:
    """Darken the pavement as the donor's real cracks darken their own."""
    label, paved = donor.target(CRACK), crop.paved()
    near = softened(cv2.dilate(label, np.ones((3, 3), np.uint8)), 1)
    grey = cv2.cvtColor(donor.image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    around = cv2.blur(grey * (1 - near), (41, 41)) + 0.5
    around /= cv2.blur(1 - near, (41, 41)) + np.float32(0.005)
    darkness = np.clip((1 - grey / around) * near * rng.uniform(0.8, 1.4), 0, 1)
    # A crack that is no darker than its ground would leave a label on nothing.
    if float((darkness * label).sum()) > 0.12 * float(label.sum()):
        crop.dim(darkness * paved, 0)
        crop.open_crack(label * paved)
