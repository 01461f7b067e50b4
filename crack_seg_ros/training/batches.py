"""A run's fresh crops. They depend only on seed and step, so a resumed run sees the same."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import psutil
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset
from tqdm import tqdm

from crack_seg_ros.dataset.layouts import Sample
from crack_seg_ros.training import rehearsal
from crack_seg_ros.training.augmentation import augmented
from crack_seg_ros.training.crops import Crop, cut
from crack_seg_ros.training.photographs import Infer, Photograph, prepared
from crack_seg_ros.training.recipe import Recipe

CACHE_SHARE = 0.4  # Of the memory that is free at the start.


class Batches(Dataset[Tensor]):
    """Step number to uint8 crops (N, H, W, C): blue, green, red, then a `Crop`'s planes."""

    def __init__(
        self, recipe: Recipe, samples_by_source: Sequence[Sequence[Sample]], teacher: Infer | None
    ) -> None:
        self._recipe, self._samples_by_source, self._teacher = recipe, samples_by_source, teacher
        shares = np.array([source.share for source in recipe.data])
        self._shares = shares / shares.sum()
        self._cache: dict[tuple[int, int], Photograph] = {}
        self._spare_bytes = CACHE_SHARE * psutil.virtual_memory().available

    def read_all(self, threads: int) -> bool:
        """Read every sample, so that a bad file stops the run now. Tell whether all are cached."""
        keys = [(i, n) for i, part in enumerate(self._samples_by_source) for n in range(len(part))]
        with ThreadPoolExecutor(threads) as pool:
            # No result is kept, or those that the cache has no room for would pile up here.
            done = pool.map(lambda key: bool(self._photograph(*key)), keys)
            for _ in tqdm(done, "reading", len(keys), unit="image"):
                pass
        return len(self._cache) == len(keys)

    def _photograph(self, source: int, number: int) -> Photograph:
        if cached := self._cache.get((source, number)):
            return cached
        recipe, sample = self._recipe, self._samples_by_source[source][number]
        photo = prepared(sample, recipe.data[source], recipe.max_pixels, self._teacher)
        if self._spare_bytes > 0:
            self._cache[source, number] = photo
            self._spare_bytes -= photo.image.nbytes + photo.planes.nbytes
        return photo

    def _plain_crop(self, rng: Generator, by_share: bool) -> Crop:
        source = int(rng.choice(len(self._shares), p=self._shares if by_share else None))
        photo = self._photograph(source, int(rng.integers(len(self._samples_by_source[source]))))
        return cut(rng, photo, self._recipe.data[source], self._recipe)

    def __getitem__(self, step: int) -> Tensor:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step])
        main, other = (partial(self._plain_crop, rng, by_share) for by_share in (True, False))
        fresh = max(1, (recipe.batch_size - recipe.scenes_a_step) // recipe.echoes)
        crops = [augmented(rng, main(), other, recipe) for _ in range(fresh)]
        crops += [rehearsal.scene(rng, other, recipe) for _ in range(recipe.scenes_a_step)]
        channels = 3 + crops[0].planes.shape[2]
        batch = np.empty((len(crops), recipe.crop_px, recipe.crop_px, channels), np.uint8)
        for crop, row in zip(crops, batch, strict=True):
            cv2.mixChannels(
                [crop.image, crop.planes], [row], np.arange(channels).repeat(2).tolist()
            )
        return torch.from_numpy(batch)
