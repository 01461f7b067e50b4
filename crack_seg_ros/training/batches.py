"""A run's batches. Each depends only on the seed and its step, so a resumed run sees the same."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from crack_seg_ros.dataset.layouts import Sample
from crack_seg_ros.pictures.images import shrunk
from crack_seg_ros.training.augmentation import Photograph, random_crop
from crack_seg_ros.training.recipe import Recipe

CACHE_BYTES = 2 * 2**30


class Batches(Dataset[tuple[Tensor, ...]]):
    """Step number to uint8 BGR crops (N, H, W, 3), labels (N, H, W) and trust (N, H, W)."""

    def __init__(self, recipe: Recipe, samples_by_source: Sequence[Sequence[Sample]]) -> None:
        self._recipe = recipe
        self._samples_by_source = samples_by_source
        shares = np.array([source.share for source in recipe.data])
        self._shares = shares / shares.sum()
        self._cache: dict[Sample, Photograph] = {}
        self._cached_bytes = 0

    def photograph(self, sample: Sample) -> Photograph:
        """Return a sample at the size that the network sees, from memory while that lasts."""
        if sample in self._cache:
            return self._cache[sample]
        image, mask = (shrunk(whole, self._recipe.max_pixels) for whole in sample.read())
        photo = Photograph.of(image, mask)
        if self._cached_bytes < CACHE_BYTES:
            self._cache[sample] = photo
            self._cached_bytes += image.nbytes + mask.nbytes
        return photo

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step])
        crops = []
        for index in rng.choice(len(recipe.data), recipe.batch_size, p=self._shares).tolist():
            samples = self._samples_by_source[index]
            photo = self.photograph(samples[int(rng.integers(len(samples)))])
            crops.append(random_crop(rng, photo, recipe.data[index], recipe))
        return tuple(torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))
