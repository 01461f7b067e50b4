"""A sample made ready to cut crops from: its labels, how far each is trusted, and where to aim."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.dataset.layouts import LABELLED, Sample
from crack_seg_ros.inference.scaling import enlarged, network_input
from crack_seg_ros.pictures.images import Pixels, shrunk, size_wh
from crack_seg_ros.pictures.layers import CRACK, HALF_LEVEL, PAVEMENT, REGIONS, Layers
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.training.recipe import DataSource

LAYERS = (CRACK, *REGIONS)
MIN_DECOY_PX = 50
PAVED_AROUND_CRACKS_PX = 12
TEACHER_NOISE_LEVEL = 8
PLANTS_HSV = np.array([21, 42, 0]), np.array([75, 255, 255])

Infer = Callable[[Pixels], Layers]


@dataclass(frozen=True)
class Photograph:
    """At the size that the network sees."""

    image: Pixels
    planes: Pixels
    """For each of `LAYERS`, two channels of 0 to 255: its target, and the trust in that."""
    crack_points: Points
    decoy_points: Points
    """On long dark lines that are not labelled: joints, shadows and edges. Hard negatives."""


def prepared(
    sample: Sample, source: DataSource, max_pixels: int, teacher: Infer | None = None
) -> Photograph:
    """Read a sample. A teacher fills in what its labels leave open, and may soften the rest."""
    whole, mask = sample.read()
    image = shrunk(whole, max_pixels)
    labels = {
        name: (shrunk(target, max_pixels), shrunk(trust, max_pixels))
        for name, (target, trust) in _labels(sample, source, whole, mask).items()
    }
    mask, labelled = labels[CRACK]
    labels[CRACK] = mask, cv2.min(labelled, _without_rims(mask, source))
    if teacher and (source.teacher_share or not all(t.all() for _, t in labels.values())):
        for name, opinion in _opinions(teacher, image).items():
            share = source.teacher_share if name == CRACK else 0
            labels[name] = _taught(*labels[name], opinion, share)
    planes = cv2.merge([plane for name in LAYERS for plane in labels[name]])
    return Photograph(image, planes, _points(mask >= HALF_LEVEL), _decoys(image, mask, labelled))


def _labels(
    sample: Sample, source: DataSource, image: Pixels, mask: Pixels
) -> dict[str, tuple[Pixels, Pixels]]:
    """Return each layer's target and trust."""
    nowhere, everywhere = np.zeros_like(mask), np.full_like(mask, 255)
    labelled = sample.read_layer(LABELLED, image)
    labelled = everywhere if labelled is None else labelled
    labels = {CRACK: (mask, labelled)} | dict.fromkeys(REGIONS, (nowhere, nowhere))
    if source.pavement == "all":
        labels[PAVEMENT] = labelled, cv2.max(labelled, _verges(image, labelled))
    elif source.pavement == "none":
        labels[PAVEMENT] = nowhere, labelled
    else:
        labels[PAVEMENT] = everywhere, cv2.dilate(mask, _disc(PAVED_AROUND_CRACKS_PX))
    for name in REGIONS:
        if (drawn := sample.read_layer(name, image)) is not None:
            labels[name] = drawn, everywhere
    return labels


def _verges(image: Pixels, labelled: Pixels) -> Pixels:
    """Return the plants beyond a labelled lane. Without them, all beside a road passes for road."""
    if labelled.all():
        return np.zeros_like(labelled)
    hsv = cv2.cvtColor(cv2.blur(image, (9, 9)), cv2.COLOR_BGR2HSV)
    square = np.ones((21, 21), np.uint8)
    plants = cv2.morphologyEx(cv2.inRange(hsv, *PLANTS_HSV), cv2.MORPH_CLOSE, square)
    plants = cv2.subtract(plants, cv2.dilate(labelled, square, iterations=4))
    plants[len(plants) // 2 :] = 0  # Near the camera, yellow lines are as wide as bushes.
    return cv2.morphologyEx(plants, cv2.MORPH_OPEN, square)


def _disc(radius_px: int) -> Pixels:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def _without_rims(mask: Pixels, source: DataSource) -> Pixels:
    crack = (mask >= HALF_LEVEL).astype(np.uint8)
    # Only where a core remains is the rim ignored; a thin label is all core.
    core = cv2.erode(crack, _disc(source.ignore_inside_px))
    rim = cv2.dilate(core, _disc(source.ignore_inside_px)) - core
    surround = cv2.dilate(crack, _disc(source.ignore_outside_px)) - crack
    return np.asarray(rim + surround == 0, np.uint8) * np.uint8(255)


def _opinions(teacher: Infer, image: Pixels) -> Layers:
    """Return the teacher's layers, averaged over the picture and its mirror image."""
    rgb = network_input(image, 0)
    plain, mirrored = teacher(rgb), teacher(cv2.flip(rgb, 1))
    opinions = {}
    for name in plain:
        first, second = (enlarged(layers[name], size_wh(image)) for layers in (plain, mirrored))
        mean = cv2.addWeighted(first, 0.5, cv2.flip(second, 1), 0.5, 0)
        opinions[name] = cv2.threshold(mean, TEACHER_NOISE_LEVEL, 0, cv2.THRESH_TOZERO)[1]
    return opinions


def _taught(target: Pixels, trust: Pixels, opinion: Pixels, share: float) -> tuple[Pixels, Pixels]:
    own = trust.astype(np.float32) * ((1 - share) / 255)
    return cv2.blendLinear(target, opinion, own, 1 - own), np.full_like(trust, 255)


def _points(where: Pixels) -> Points:
    return np.column_stack(np.divmod(np.flatnonzero(where)[::16], where.shape[1])[::-1])


def _decoys(image: Pixels, mask: Pixels, labelled: Pixels) -> Points:
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (0, 0), 1.5)
    darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((15, 15), np.uint8))
    mean, deviation = (float(np.ravel(value)[0]) for value in cv2.meanStdDev(darkness))
    dark = (darkness > max(8.0, mean + 1.5 * deviation)) & (labelled > 0)
    dark &= cv2.dilate(mask, np.ones((21, 21), np.uint8)) == 0
    _, parts, stats, _ = cv2.connectedComponentsWithStats(dark.astype(np.uint8))
    is_long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) >= MIN_DECOY_PX
    return _points(dark & is_long.take(parts))
