"""From a labelled photograph to one random training crop."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.training import camera_faults
from crack_seg_ros.training.clutter import PAINTERS
from crack_seg_ros.training.recipe import DataSource, Recipe

MIN_DECOY_PX = 50
UNWARPED_SHARE = 0.35  # Interpolation softens pictures; the camera's own are sharp.


@dataclass(frozen=True)
class Photograph:
    """A decoded sample, with places to aim crops at."""

    image: Pixels
    mask: Pixels
    crack_points: Points
    decoy_points: Points
    """On long dark lines that are not labelled: joints, shadows and edges. Hard negatives."""

    @classmethod
    def of(cls, image: Pixels, mask: Pixels) -> "Photograph":
        grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (0, 0), 1.5)
        darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((15, 15), np.uint8))
        dark = darkness > max(8.0, float(darkness.mean() + 1.5 * darkness.std()))
        dark &= cv2.dilate(mask, np.ones((21, 21), np.uint8)) == 0
        _, labels, stats, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
        is_long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= MIN_DECOY_PX
        cracks, decoys = (
            np.argwhere(where)[::16, ::-1].astype(np.int16)
            for where in (mask > 127, dark & is_long[labels])
        )
        return cls(image, mask, cracks, decoys)


def random_crop(
    rng: Generator, photo: Photograph, source: DataSource, recipe: Recipe
) -> tuple[Pixels, Pixels, Pixels]:
    """Return a BGR crop, its float32 label, and 1 wherever the label is trusted."""
    image, mask, zoom = _cut(rng, photo, source, recipe)
    trusted = _trusted(mask, round(source.ignore_inside_px * zoom), source.ignore_outside_px)
    label = mask.astype(np.float32) / 255
    if rng.random() < recipe.clutter:
        for index in rng.integers(len(PAINTERS), size=rng.integers(1, 3)):
            image = PAINTERS[index](rng, image, label)
    image = _relit(rng, image)
    if rng.random() < recipe.camera_faults:
        image = _degraded(rng, image)
    return image, label, trusted


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _cut(
    rng: Generator, photo: Photograph, source: DataSource, recipe: Recipe
) -> tuple[Pixels, Pixels, float]:
    side_px = recipe.crop_px
    if rng.random() < UNWARPED_SHARE:
        zoom, angle, stretch = 1.0, int(rng.integers(4)) * np.pi / 2, 1.0
    else:
        zoom = _log_uniform(rng, source.min_scale, source.max_scale)
        angle, stretch = rng.uniform(0, 2 * np.pi), _log_uniform(rng, 0.85, 1.18)
    size = np.array(size_wh(photo.image))
    aim = rng.random()
    targets = photo.crack_points if aim < recipe.crack_share else photo.decoy_points
    if len(targets) and aim < recipe.crack_share + recipe.decoy_share:
        centre = rng.choice(targets) + rng.uniform(-0.45, 0.45, 2) * side_px / zoom
    else:
        centre = rng.uniform(0, size)
    margin = np.minimum(side_px / zoom, size) / 2
    centre = np.clip(centre, margin, size - margin).round()
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation * [stretch * rng.choice([-1, 1]), 1 / stretch] / zoom
    to_photo = np.column_stack([linear, centre - 0.5 - linear @ np.full(2, (side_px - 1) / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image, mask = (
        cv2.warpAffine(whole, to_photo, (side_px, side_px), None, flags, cv2.BORDER_REFLECT_101)
        for whole in (photo.image, photo.mask)
    )
    return image, mask, zoom


def _trusted(mask: Pixels, inside_px: int, outside_px: int) -> Pixels:
    def disc(radius_px: int) -> Pixels:
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)

    crack = (mask > 127).astype(np.uint8)
    # Only where a core remains is the rim ignored; a thin label is all core.
    core = cv2.erode(crack, disc(inside_px))
    rim = cv2.dilate(core, disc(inside_px)) - core
    surround = cv2.dilate(crack, disc(outside_px)) - crack
    return np.asarray(rim + surround == 0, np.float32)


def _relit(rng: Generator, image: Pixels) -> Pixels:
    if rng.random() < 0.12:
        return camera_faults.exposed(camera_faults.greyed(image), _log_uniform(rng, 0.6, 1.3))
    gain = _log_uniform(rng, 0.3, 0.7) if rng.random() < 0.12 else _log_uniform(rng, 0.7, 1.3)
    haze = rng.uniform(-0.1, 0.25)
    gains = gain * (1 - haze) * rng.uniform(0.93, 1.07, 3)
    return camera_faults.exposed(image, gains, _log_uniform(rng, 0.75, 1.33), 128 * gain * haze)


def _degraded(rng: Generator, image: Pixels) -> Pixels:
    if rng.random() < 0.45:
        image = camera_faults.motion_blurred(image, rng.uniform(2, 9), rng.uniform(0, np.pi))
    elif rng.random() < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.5))
    if rng.random() < 0.4:
        image = camera_faults.noisy(image, rng.uniform(2, 14), rng)
    if rng.random() < 0.4:
        image = camera_faults.jpeg_compressed(image, int(rng.integers(20, 85)))
    return image
