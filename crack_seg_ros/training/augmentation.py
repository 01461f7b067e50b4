"""From plain crops to one training example: joined, cracked, cluttered, relit and spoilt."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.training import camera_faults, clutter, painted_cracks, shapes, surroundings
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.recipe import Recipe

GREY_SHARE = 0.2


def augmented(rng: Generator, crop: Crop, another: Callable[[], Crop], recipe: Recipe) -> Crop:
    """Paint on `crop`, at times with parts of a crop from `another`."""
    bare = rng.random() < recipe.mixing / 10
    if bare:
        crop = surroundings.plain_ground(rng, crop.side_px)
    if rng.random() < (0.7 if bare else recipe.painted_cracks):
        if rng.random() < 0.25:
            painted_cracks.transplant(rng, crop, another())
        else:
            painted_cracks.PAINTERS[rng.integers(len(painted_cracks.PAINTERS))](rng, crop)
    if rng.random() < recipe.mixing:
        if rng.random() < 0.8:
            surroundings.adjoin(rng, crop, another())
        else:
            surroundings.machine(rng, crop)
    if rng.random() < recipe.clutter:
        for index in rng.integers(len(clutter.PAINTERS), size=rng.integers(1, 3)):
            clutter.PAINTERS[index](rng, crop)
    crop.image = _relit(rng, crop.image)
    if rng.random() < recipe.camera_faults:
        crop.image = _degraded(rng, crop.image)
    return crop


def _relit(rng: Generator, image: Pixels) -> Pixels:
    gain = log_uniform(rng, 0.3, 0.7) if rng.random() < 0.12 else log_uniform(rng, 0.7, 1.35)
    tints = rng.uniform(0.93, 1.07, 3)
    if rng.random() < GREY_SHARE:
        image, tints = camera_faults.greyed(image), np.ones(3)
    # Haze lowers the contrast; survey vehicles' cameras stretch it.
    contrast = log_uniform(rng, 0.5, 2.2) if rng.random() < 0.25 else rng.uniform(0.8, 1.1)
    gamma = log_uniform(rng, 0.75, 1.33)
    offset = gain * (1 - contrast) * 255 * (float(image[::8, ::8].mean()) / 255) ** gamma
    return camera_faults.exposed(image, gain * contrast * tints, gamma, offset)


def _degraded(rng: Generator, image: Pixels) -> Pixels:
    kind = rng.random()
    if kind < 0.35:
        image = camera_faults.motion_blurred(image, rng.uniform(2, 9), rng.uniform(0, np.pi))
    elif kind < 0.5:
        image = shapes.softened(image, rng.uniform(0.5, 1.5))
    elif kind < 0.7:
        image = camera_faults.sharpened(image, rng.uniform(0.4, 1.5), rng.uniform(0.8, 2))
    if rng.random() < 0.15:
        image = camera_faults.banded(image, rng.uniform(0.03, 0.2), rng)
    if rng.random() < 0.35:
        image = camera_faults.noisy(image, rng.uniform(2, 12), rng)
    if rng.random() < 0.4:
        image = camera_faults.jpeg_compressed(image, int(rng.integers(20, 85)))
    return image
