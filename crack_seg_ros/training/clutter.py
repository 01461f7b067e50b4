"""Things that lie on roads and fool a crack detector, painted onto training crops."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.geometry import Array
from crack_seg_ros.training import shapes
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.shapes import drawn, noise, softened


def shadow(rng: Generator, crop: Crop) -> None:
    """Cast the shadow of foliage, of a wall or the robot, or of poles and branches."""
    kind, side_px = rng.random(), crop.side_px
    if kind < 0.45:
        cover = shapes.blobs(rng, side_px, log_uniform(rng, 14, 140), rng.uniform(-0.6, 0.8))
    elif kind < 0.7:
        cover = shapes.area(rng, side_px)
    else:
        lines = (shapes.wandering(rng, side_px, 60, 0.15) for _ in range(rng.integers(1, 4)))
        cover = np.maximum.reduce([drawn(side_px, line, rng.uniform(7, 28)) for line in lines])
    cover = softened(cover, rng.uniform(0.6 if kind < 0.7 else 2.2, 4.5))
    crop.dim(cover, rng.uniform(0.22, 0.75), rng.uniform(1, 1.3))


def stain(rng: Generator, crop: Crop) -> None:
    """Spill oil or water."""
    cover = shapes.blobs(rng, crop.side_px, rng.uniform(10, 70), rng.uniform(1.1, 1.9))
    crop.dim(softened(cover, rng.uniform(0.6, 2.5)), rng.uniform(0.3, 0.75))


def marking(rng: Generator, crop: Crop) -> None:
    """Paint a worn white or yellow line, or two with dark road between; cracks show through."""
    side_px = crop.side_px
    line, width_px = shapes.straight_line(rng, side_px), rng.uniform(6, 60)
    cover = drawn(side_px, line, width_px)
    if rng.random() < 0.3:
        cover -= drawn(side_px, line, width_px * rng.uniform(0.15, 0.4))
    cover *= np.clip(noise(rng, side_px, 5) + rng.uniform(1, 4), 0, 1) * (1 - crop.target(CRACK))
    bgr = np.array([1, 1, 1] if rng.random() < 0.7 else [0.3, 0.85, 1]) * rng.uniform(190, 255)
    crop.paint(cover.clip(0, 1), bgr, texture=rng.uniform(0.15, 0.5))


def joints(rng: Generator, crop: Crop) -> None:
    """Saw a close grid of joints. In a wider one, each line would look like a straight crack."""
    side_px, angle_rad = crop.side_px, shapes.heading(rng)
    width_px, cover = rng.uniform(1, 2.6) ** 2, np.zeros((side_px, side_px), np.float32)
    spacing_px = log_uniform(rng, 30, 80)
    for turn_rad in (angle_rad, angle_rad + np.pi / 2):
        line, across = shapes.straight_line(rng, side_px, turn_rad), turn_rad + np.pi / 2
        offsets_px = np.arange(-1.5 * side_px, 1.5 * side_px, spacing_px * rng.uniform(1, 1.5))
        # One zigzag, whose turns lie outside the picture.
        lines = [
            line[:: (-1) ** index] + offset_px * shapes.direction(across)
            for index, offset_px in enumerate(offsets_px)
        ]
        cover = np.maximum(cover, drawn(side_px, np.vstack(lines), width_px))
    cover *= np.clip(1 + rng.uniform(0, 0.3) * noise(rng, side_px, 4), 0, 1)
    crop.dim(softened(cover, 0.6), rng.uniform(0.2, 0.75))


def patch(rng: Generator, crop: Crop) -> None:
    """Lay darker fill: a repair, or the band of a seam."""
    side_px = crop.side_px
    if rng.random() < 0.5:
        cover = shapes.area(rng, side_px)
    else:
        band = softened(drawn(side_px, shapes.straight_line(rng, side_px), rng.uniform(16, 60)), 3)
        cover = np.clip(4 * (band + 0.15 * noise(rng, side_px, 8)) - 2, 0, 1)
    crop.dim(cover, rng.uniform(0.5, 0.85))


def lettering(rng: Generator, crop: Crop) -> None:
    """Stencil or stamp a few characters."""
    cover = np.zeros((crop.side_px,) * 2, np.uint8)
    text = "".join(map(chr, rng.integers(ord("0"), ord("z"), 8)))
    corner = rng.integers((-20, 10), crop.side_px * np.array([1, 2]) // 2).tolist()
    cv2.putText(cover, text, corner, int(rng.integers(5)), rng.uniform(0.5, 2), (255,), 2)
    share = softened(cover.astype(np.float32) / 255, 0.7) * (1 - crop.target(CRACK))
    crop.paint(share, rng.uniform(0, 70, 3) + rng.choice([0, 180]), texture=0.2)


def _litter(rng: Generator, crop: Crop, cover: Pixels, bgr: Array, texture: float = 0.15) -> None:
    cast = np.roll(cover, tuple(rng.integers(-3, 4, 2)), axis=(0, 1))
    crop.dim(softened(cast, 1.0), rng.uniform(0.35, 0.8))
    crop.paint(cover, bgr, texture)
    crop.relabel(cover, **{CRACK: 0})


def twig(rng: Generator, crop: Crop) -> None:
    """Drop a twig or a stalk, with its own shadow."""
    line = shapes.wandering(rng, min(crop.side_px, 200), 25, 0.15)
    line += rng.uniform(0, max(0, crop.side_px - 200), 2)
    bgr = np.array([rng.uniform(0.4, 0.7), rng.uniform(0.7, 0.95), 1]) * rng.uniform(110, 220)
    _litter(rng, crop, drawn(crop.side_px, line, rng.uniform(1.5, 6)), bgr)


def cable(rng: Generator, crop: Crop) -> None:
    """Lay a cable or a hose. Unlike a crack, it is smooth and catches the light."""
    line, width_px = shapes.curve(rng, crop.side_px), log_uniform(rng, 7, 24)
    bgr = rng.uniform(0, 255, 3) if rng.random() < 0.3 else np.full(3, rng.uniform(10, 60))
    _litter(rng, crop, drawn(crop.side_px, line, width_px), bgr, texture=0.02)
    gleam = drawn(crop.side_px, line + rng.uniform(-0.15, 0.15, 2) * width_px, width_px / 4)
    crop.paint(softened(gleam, 0.5 + width_px / 12), bgr + rng.uniform(50, 120), texture=0.02)


def leaves(rng: Generator, crop: Crop) -> None:
    """Scatter a few leaves."""
    cover = np.zeros((crop.side_px,) * 2, np.float32)
    for _ in range(rng.integers(1, 12)):
        length_px = rng.uniform(10, 50)
        axes = length_px, length_px * rng.uniform(0.15, 0.6)
        centre = tuple(rng.uniform(0, crop.side_px, 2))
        cv2.ellipse(cover, (centre, axes, rng.uniform(0, 180)), (1.0,), cv2.FILLED)
    bgr = np.array([0.35, rng.uniform(0.55, 1), rng.uniform(0.6, 1)]) * rng.uniform(50, 220)
    _litter(rng, crop, softened(cover, 0.7), bgr)


PAINTERS = (*[shadow] * 6, joints, stain, stain, marking, patch, lettering, twig, cable, leaves)
