"""Cracks added to a crop, so that no kind of ground or picture is a sign of a sound road."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.training import shapes
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.shapes import noise, softened

STEP_PX = 3.0


def even_crack(rng: Generator, crop: Crop) -> None:
    """Open a line of one exactly known width: a zigzag, all but straight, or a smooth curve."""
    width_px = log_uniform(rng, 1.5, 12 if rng.random() < 0.5 else 40)
    if width_px < 12 and rng.random() < 0.25:  # A wider one would be a cable.
        line = shapes.curve(rng, crop.side_px)
    else:
        step_px, wander_rad = rng.uniform(1.7, 7) ** 2, log_uniform(rng, 0.025, 0.5)
        line = shapes.wandering(rng, crop.side_px, step_px, wander_rad)
    cover = shapes.drawn(crop.side_px, line, width_px) * crop.paved()
    crop.dim(softened(cover, rng.uniform(0.5, 1.2)), rng.uniform(0.1, 0.55))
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
    marked = np.zeros((side_px, side_px), np.uint8)
    cv2.polylines(marked, [line.round().astype(np.int32) for line in lines], False, (1,))
    _open(rng, crop, marked, width_px, dusty=roughness > 0.2 and width_px < 6)


def alligator_cracks(rng: Generator, crop: Crop) -> None:
    """Open a net of cracks. Unlike joints between setts, they wander, and the ground runs on."""
    side_px, cell_px = crop.side_px, log_uniform(rng, 30, 150)
    borders = shapes.mesh(rng, side_px, cell_px, rng.uniform(0.3, 0.9))
    sway_px, squash = rng.uniform(0.015, 0.06) * cell_px, rng.uniform(0.5, 1)
    y, x = cv2.split(np.indices(borders.shape, np.float32).transpose(1, 2, 0))
    x, y = (along + sway_px * noise(rng, side_px, cell_px / 2, 10) for along in (x * squash, y))
    marked = cv2.remap(borders * 255, x, y, cv2.INTER_LINEAR) > 64
    marked &= noise(rng, side_px, 2 * cell_px) > rng.uniform(-2.5, 0)
    _open(rng, crop, marked.view(np.uint8), log_uniform(rng, 1, cell_px / 12), dusty=False)


def _open(rng: Generator, crop: Crop, marked: Pixels, width_px: float, dusty: bool) -> None:
    """Widen the `marked` centre lines into cracks. Some `dusty` ones are paler than the road."""
    side_px = crop.side_px
    distance_px = cv2.distanceTransform(1 - marked, cv2.DIST_L2, 5)
    swell = rng.uniform(0.05, 0.4) * noise(rng, side_px, 40 + 2 * width_px, 5 + width_px / 2)
    inside_px = width_px / 2 * cv2.exp(swell) - distance_px
    paved = crop.paved()
    depth = np.clip(1 + rng.uniform(0, 0.3) * noise(rng, side_px, 4 + width_px / 2), 0.3, 1)
    cover = np.clip(inside_px + 0.5, 0, 1) * depth * paved
    gain = rng.uniform(1.4, 2) if dusty and rng.random() < 0.2 else rng.uniform(0.05, 0.6)
    crop.dim(softened(cover, rng.uniform(0.5, 1 + width_px / 25)), gain)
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


PAINTERS = (*[even_crack] * 6, *[ragged_crack] * 3, alligator_cracks)
