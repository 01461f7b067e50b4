"""Things that lie on roads and fool a crack detector, painted onto training crops.

Each painter takes a square BGR crop and its float32 label, and returns the new crop. What hides
the road also erases the label beneath it, in place.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.pictures.painting import blended, smooth_noise, stroke, wandering_line
from crack_seg_ros.support.geometry import Points


def _straight_line(rng: Generator, side_px: int) -> Points:
    angle = rng.uniform(0, np.pi) if rng.random() < 0.6 else rng.integers(2) * np.pi / 2
    reach = 2 * side_px * np.array([np.cos(angle), np.sin(angle)])
    line: Points = rng.uniform(0, side_px, 2) + np.stack([-reach, reach])
    return line


def _wandering(rng: Generator, side_px: int, step_px: float, wander_rad: float) -> Points:
    steps = max(2, int(rng.uniform(0.4, 1.6) * side_px / step_px))
    line = step_px * wandering_line(rng, np.zeros(2), rng.uniform(0, 2 * np.pi), steps, wander_rad)
    placed: Points = line - line.mean(axis=0) + rng.uniform(0.15, 0.85, 2) * side_px
    return placed


def _blobs(rng: Generator, image: Pixels, grain_px: float, level: float) -> Pixels:
    size = size_wh(image)
    field = smooth_noise(rng, size, grain_px) + 0.3 * smooth_noise(rng, size, grain_px / 4)
    return (field > level).astype(np.float32)


def _softened(cover: Pixels, sigma_px: float) -> Pixels:
    return cv2.GaussianBlur(cover, (0, 0), sigma_px)


def _dimmed(image: Pixels, cover: Pixels, gain: float, blue_gain: float = 1.0) -> Pixels:
    return blended(image, cv2.transform(image, np.diag([gain * blue_gain, gain, gain])), cover)


def _covered(image: Pixels, bgr: Pixels, cover: Pixels, texture: float) -> Pixels:
    paint = cv2.transform(image, np.column_stack([texture * np.eye(3), (1 - texture) * bgr]))
    return blended(image, paint, cover)


def shadow(rng: Generator, image: Pixels, _label: Pixels) -> Pixels:
    """Cast the shadow of foliage, of a wall, or of a pole or cable."""
    kind, side_px = rng.random(), image.shape[0]
    if kind < 0.4:
        cover = _blobs(rng, image, rng.uniform(20, 120), rng.uniform(-0.5, 0.8))
    elif kind < 0.7:
        cover = stroke(size_wh(image), _straight_line(rng, side_px), rng.uniform(30, 150))
    else:
        cover = stroke(size_wh(image), _wandering(rng, side_px, 60, 0.15), rng.uniform(4, 25))
    cover = _softened(cover, rng.uniform(0.6 if kind < 0.7 else 1.8, 4))
    return _dimmed(image, cover, rng.uniform(0.3, 0.75), rng.uniform(1, 1.25))


def stain(rng: Generator, image: Pixels, _label: Pixels) -> Pixels:
    """Spill oil or water."""
    cover = _blobs(rng, image, rng.uniform(10, 60), rng.uniform(1.0, 1.8))
    return _dimmed(image, _softened(cover, rng.uniform(0.6, 2.5)), rng.uniform(0.3, 0.75))


def marking(rng: Generator, image: Pixels, label: Pixels) -> Pixels:
    """Paint a worn white or yellow line, or two with dark road between; cracks show through."""
    line, width_px = _straight_line(rng, image.shape[0]), rng.uniform(6, 60)
    cover = stroke(size_wh(image), line, width_px)
    if rng.random() < 0.3:
        cover -= stroke(size_wh(image), line, width_px * rng.uniform(0.15, 0.4))
    cover *= np.clip(smooth_noise(rng, size_wh(image), 5) + rng.uniform(1, 4), 0, 1) * (1 - label)
    bgr = np.array([1, 1, 1] if rng.random() < 0.7 else [0.3, 0.85, 1]) * rng.uniform(190, 255)
    return _covered(image, bgr, cover, texture=rng.uniform(0.15, 0.5))


def joint(rng: Generator, image: Pixels, _label: Pixels) -> Pixels:
    """Saw a straight joint, or two that cross."""
    width_px, gain = rng.uniform(1, 2.8) ** 2, rng.uniform(0.2, 0.75)
    for _ in range(rng.integers(1, 3)):
        cover = stroke(size_wh(image), _straight_line(rng, image.shape[0]), width_px)
        cover *= np.clip(1 + rng.uniform(0, 0.3) * smooth_noise(rng, size_wh(image), 4), 0, 1)
        image = _dimmed(image, _softened(cover, 0.6), gain)
    return image


def patch(rng: Generator, image: Pixels, _label: Pixels) -> Pixels:
    """Lay a straight band of darker fill, with ragged edges."""
    size = size_wh(image)
    cover = _softened(stroke(size, _straight_line(rng, size[0]), rng.uniform(12, 50)), 3)
    cover = np.clip(4 * (cover + 0.15 * smooth_noise(rng, size, 8)) - 2, 0, 1)
    return _dimmed(image, cover, rng.uniform(0.45, 0.85))


def lettering(rng: Generator, image: Pixels, label: Pixels) -> Pixels:
    """Stencil or stamp a few characters."""
    cover = np.zeros(label.shape, np.uint8)
    text = "".join(map(chr, rng.integers(ord("0"), ord("z"), 8)))
    corner = rng.integers((-20, 10), image.shape[0] * np.array([1, 2]) // 2).tolist()
    cv2.putText(cover, text, corner, int(rng.integers(5)), rng.uniform(0.5, 2), (255,), 2)
    share = _softened(cover.astype(np.float32) / 255, 0.7) * (1 - label)
    return _covered(image, rng.uniform(0, 70, 3) + rng.choice([0, 180]), share, texture=0.2)


def _litter(rng: Generator, image: Pixels, label: Pixels, cover: Pixels, bgr: Pixels) -> Pixels:
    cast = np.roll(cover, tuple(rng.integers(-3, 4, 2)), axis=(0, 1))
    image = _dimmed(image, _softened(cast, 1.0), rng.uniform(0.35, 0.8))
    label *= 1 - cover
    return _covered(image, bgr, cover, texture=0.15)


def twig(rng: Generator, image: Pixels, label: Pixels) -> Pixels:
    """Drop a twig or a stalk, with its own shadow."""
    line = _wandering(rng, image.shape[0] * 2 // 3, 25, 0.15)
    bgr = np.array([rng.uniform(0.4, 0.7), rng.uniform(0.7, 0.95), 1]) * rng.uniform(110, 220)
    return _litter(rng, image, label, stroke(size_wh(image), line, rng.uniform(1.5, 6)), bgr)


def leaves(rng: Generator, image: Pixels, label: Pixels) -> Pixels:
    """Scatter a few leaves."""
    cover = np.zeros(label.shape, np.float32)
    for _ in range(rng.integers(1, 6)):
        length_px = rng.uniform(10, 50)
        axes = length_px, length_px * rng.uniform(0.15, 0.6)
        centre = tuple(rng.uniform(0, image.shape[0], 2))
        cv2.ellipse(cover, (centre, axes, rng.uniform(0, 180)), (1.0,), cv2.FILLED)
    bgr = np.array([0.35, rng.uniform(0.55, 1), rng.uniform(0.6, 1)]) * rng.uniform(50, 220)
    return _litter(rng, image, label, _softened(cover, 0.7), bgr)


def crack(rng: Generator, image: Pixels, label: Pixels) -> Pixels:
    """Open a crack of exactly known width, so that looking painted is no sign of clutter."""
    line = _wandering(
        rng, 3 * image.shape[0] // 2, rng.uniform(1.7, 5) ** 2, rng.uniform(0.15, 0.5)
    )
    cover = stroke(size_wh(image), line, np.exp(rng.uniform(np.log(1.5), np.log(40))))
    np.maximum(label, cover, out=label)
    return _dimmed(image, _softened(cover, 0.6), rng.uniform(0.1, 0.55))


PAINTERS: tuple[Callable[[Generator, Pixels, Pixels], Pixels], ...] = (
    *(shadow, shadow, shadow, joint, joint, crack, crack, crack),
    *(stain, marking, patch, lettering, twig, leaves),
)
