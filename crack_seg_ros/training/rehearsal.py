"""Fine-tuning without forgetting, and without the photographs that were first learned from.

Part of each batch is painted scenes of every kind, labelled by the starting weights.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks.base import Logits, Network
from crack_seg_ros.training import painted_cracks, shapes, surroundings
from crack_seg_ros.training.augmentation import augmented
from crack_seg_ros.training.crops import Crop, log_uniform
from crack_seg_ros.training.recipe import Recipe

WEIGHT = 4.0


def scene(rng: Generator, own: Callable[[], Crop], recipe: Recipe) -> Crop:
    """Return ground unlike the user's, often with marks that only just are cracks, or are not."""
    side_px = recipe.crop_px
    crop = surroundings.plain_ground(rng, side_px)
    kind = rng.random()
    if kind < 0.55:
        _gravel(rng, crop)
    elif kind < 0.7:
        _setts(rng, crop)
    elif kind < 0.85:
        part = own().image[: int(side_px * rng.uniform(0.25, 0.5))]
        crop.image = cv2.resize(part[:, : len(part)], (side_px, side_px))
    sound = crop.image
    for _ in range(rng.integers(4)):
        painted_cracks.ragged_crack(rng, crop)
    depth = log_uniform(rng, 0.2, 1.2)
    crop.image = cv2.addWeighted(crop.image, depth, sound, 1 - depth, 0)
    return augmented(rng, crop, own, replace(recipe, clutter=0.5, mixing=0.3, camera_faults=0.5))


def _gravel(rng: Generator, crop: Crop) -> None:
    """Scatter stones, with dark gaps between them."""
    side_px, grain_px = crop.side_px, log_uniform(rng, 2, 16)
    field = shapes.noise(rng, side_px, grain_px, grain_px / 2)
    gaps = np.clip(1 - abs(field) / rng.uniform(0.1, 0.7), 0, 1)
    gaps *= np.clip(shapes.noise(rng, side_px, 2 * grain_px) + rng.uniform(-0.5, 1), 0, 1)
    crop.dim(gaps, rng.uniform(0.1, 0.8))
    crop.dim(np.clip(field - rng.uniform(0, 1.5), 0, 1), rng.uniform(0.6, 1.8))


def _setts(rng: Generator, crop: Crop) -> None:
    """Divide the ground into cells, as cobbles or alligator cracking do."""
    borders = shapes.mesh(rng, crop.side_px, log_uniform(rng, 12, 60), rng.random())
    gaps = cv2.dilate(borders, np.ones((rng.integers(1, 5),) * 2)).astype(np.float32)
    crop.dim(shapes.softened(gaps, rng.uniform(0.6, 1.5)), rng.uniform(0.2, 0.85))


def freeze(network: Network) -> None:
    """Keep what one kind of road would skew for all: the context, and the norms' statistics."""
    for name in network.context_layers:
        network.get_submodule(name).requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()


class Memory:
    """The starting weights, as the judge of the painted scenes."""

    def __init__(self, network: Network, layers: Sequence[str]) -> None:
        self._network, self._layers = copy.deepcopy(network).requires_grad_(False), layers

    def drift(self, rgb: Tensor, output: Logits) -> Tensor:
        """Return how far `output` for the scenes `rgb` has drifted."""
        losses = []
        remembered = self._network(rgb)
        for name in self._layers:
            then, now = remembered[name].float().sigmoid(), output[name].float()
            entropy = functional.binary_cross_entropy_with_logits(now, then)
            moved = (now.sigmoid() - then).abs().sum((1, 2, 3))
            losses.append(entropy + (moved / (then.sum((1, 2, 3)) + 300)).mean() / 4)
        return WEIGHT * torch.stack(losses).sum()
