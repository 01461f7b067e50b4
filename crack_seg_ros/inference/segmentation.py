"""What a network made of one frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from crack_seg_ros.inference.scaling import enlarged, network_input
from crack_seg_ros.pictures.images import Pixels, check_frame_size, size_wh
from crack_seg_ros.pictures.layers import CRACK, HALF_LEVEL, PAVEMENT, REGIONS, Layers
from crack_seg_ros.pictures.picture import Picture


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Cracks count only on pavement. Each picture is computed when first read."""

    picture: Picture
    small_rgb: Pixels
    """What the network saw."""
    small_crack: Pixels
    """Its crack layer, on and off the pavement."""
    level: int
    """The threshold, on the probability's scale of 255."""
    small_regions: Layers = field(default_factory=dict)
    """The further layers that the weights have."""

    @property
    def image(self) -> Pixels:
        """The frame itself."""
        return self.picture.whole

    @cached_property
    def probability(self) -> Pixels:
        """Probability of a crack x 255, at the frame's size."""
        crack = enlarged(self.small_crack, self.picture.size_wh)
        return crack if self._is_all(PAVEMENT) else cv2.min(crack, self.pavement)

    @cached_property
    def small_probability(self) -> Pixels:
        """The same at the network's size."""
        if self._is_unscaled:
            return self.probability
        crack = self.small_crack
        return crack if self._is_all(PAVEMENT) else cv2.min(crack, self.small_pavement)

    @cached_property
    def mask(self) -> Pixels:
        """255 on cracks and 0 elsewhere, at the frame's size."""
        return _thresholded(self.probability, self.level)

    @cached_property
    def small_mask(self) -> Pixels:
        """The same at the network's size."""
        return self.mask if self._is_unscaled else _thresholded(self.small_probability, self.level)

    @cached_property
    def pavement(self) -> Pixels:
        """255 on pavement and 0 elsewhere, at the frame's size."""
        return self._region(PAVEMENT, self.picture.size_wh)

    @cached_property
    def small_pavement(self) -> Pixels:
        """The same at the network's size."""
        if self._is_unscaled:
            return self.pavement
        return self._region(PAVEMENT, size_wh(self.small_crack))

    def region(self, name: str) -> Pixels:
        """Return a layer of `REGIONS` as 0 or 255, at the frame's size."""
        return self.pavement if name == PAVEMENT else self._region(name, self.picture.size_wh)

    @property
    def _is_unscaled(self) -> bool:
        return size_wh(self.small_crack) == self.picture.size_wh

    def uniform_level(self, name: str) -> int | None:
        """Return 0 or 255 if a layer of `REGIONS` is known to be that everywhere."""
        return 255 if self._is_all(name) else None if name in self.small_regions else 0

    def _is_all(self, name: str) -> bool:
        return bool(np.min(self.small_regions.get(name, REGIONS[name])) >= HALF_LEVEL)

    def _region(self, name: str, wanted_wh: tuple[int, int]) -> Pixels:
        if (level := self.uniform_level(name)) is not None:
            return np.full(wanted_wh[::-1], level, np.uint8)
        return _thresholded(enlarged(self.small_regions[name], wanted_wh), HALF_LEVEL)


def _thresholded(probability: Pixels, level: int) -> Pixels:
    return cv2.threshold(probability, level - 1, 255, cv2.THRESH_BINARY)[1]


def segmented(
    image: Pixels | Picture,
    infer: Callable[[Pixels], Layers],
    max_pixels: int,
    level: int = HALF_LEVEL,
) -> Segmentation:
    """Run a runtime's `infer` on a BGR or grey frame of any size."""
    picture = image if isinstance(image, Picture) else Picture(image)
    check_frame_size(*picture.size_wh)
    rgb = network_input(picture.reduced(max_pixels), max_pixels)
    layers = infer(rgb)
    return Segmentation(picture, rgb, layers.pop(CRACK), level, layers)
