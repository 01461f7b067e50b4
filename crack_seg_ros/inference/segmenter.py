"""Frames to masks. The node and the offline commands share this, so their masks are the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from crack_seg_ros.inference.layers import HALF_LEVEL, PAVEMENT, REGIONS
from crack_seg_ros.inference.runtime import CPU_RUNTIMES, DEVICES, open_runtime
from crack_seg_ros.inference.scaling import DEFAULT_MAX_PIXELS, enlarged, network_input
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.pictures.images import MAX_FRAME_PIXELS, Pixels, check_frame_size, size_wh
from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    model: str = setting("crack_swift", "A shipped model's name, or a path to weights.", live=True)
    device: str = setting("auto", "Where to infer; auto takes a GPU that works.", choices=DEVICES)
    cpu_runtime: str = setting(
        "auto",
        "The library that infers on the CPU; auto takes the faster.",
        choices=("auto", *CPU_RUNTIMES),
    )
    threshold: float = setting(
        0.0, "Probability from which a pixel is crack; 0 takes the model's own.", (0, 1), live=True
    )
    max_inference_pixels: int = setting(
        DEFAULT_MAX_PIXELS,
        "Larger frames are scaled down for the network; 0 means never.",
        (0, MAX_FRAME_PIXELS),
        live=True,
    )
    threads: int = setting(0, "CPU threads for the network; 0 takes one a core, up to 4.", (0, 256))


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One frame's result. What has the frame's size is computed when first read."""

    image: Pixels
    small_rgb: Pixels
    """What the network saw."""
    small_probability: Pixels
    level: int
    """The threshold, on the probability's scale of 255."""
    small_regions: Mapping[str, Pixels] = field(default_factory=dict)
    """Probability x 255 of each further layer that the weights have, at the network's size."""

    @cached_property
    def probability(self) -> Pixels:
        """Probability x 255, at the frame's size."""
        return enlarged(self.small_probability, size_wh(self.image))

    @cached_property
    def mask(self) -> Pixels:
        """0 or 255, at the frame's size."""
        return _thresholded(self.probability, self.level)

    @cached_property
    def small_mask(self) -> Pixels:
        """0 or 255, at the network's size."""
        if size_wh(self.small_probability) == size_wh(self.image):
            return self.mask
        return _thresholded(self.small_probability, self.level)

    @cached_property
    def pavement(self) -> Pixels:
        """255 on pavement and 0 elsewhere, at the frame's size."""
        return self.region(PAVEMENT)

    @cached_property
    def small_pavement(self) -> Pixels:
        """The same at the network's size."""
        return self._region(PAVEMENT, size_wh(self.small_probability))

    def region(self, name: str) -> Pixels:
        """Return a layer of `REGIONS` as 0 or 255, at the frame's size."""
        return self._region(name, size_wh(self.image))

    def _region(self, name: str, wanted_wh: tuple[int, int]) -> Pixels:
        if name not in self.small_regions:
            return np.full(wanted_wh[::-1], REGIONS[name].default_level, np.uint8)
        return _thresholded(enlarged(self.small_regions[name], wanted_wh), HALF_LEVEL)


def _thresholded(probability: Pixels, level: int) -> Pixels:
    return cv2.threshold(probability, level - 1, 255, cv2.THRESH_BINARY)[1]


class Segmenter:
    """A loaded model. The threshold and the scaling follow `settings` if that is replaced."""

    def __init__(self, settings: SegmenterSettings | None = None) -> None:
        self.settings = settings = settings or SegmenterSettings()
        weights = load_weights(settings.model)
        self.card, self.sha256 = weights.card, weights.sha256
        self.runtime = open_runtime(
            weights, settings.device, settings.threads, settings.cpu_runtime
        )

    @property
    def level(self) -> int:
        """The threshold in effect, on the probability's scale of 255."""
        return max(1, round(255 * (self.settings.threshold or self.card.threshold)))

    @property
    def credit(self) -> dict[str, object]:
        """What to store with a mask, to say what drew it."""
        threshold = round(self.level / 255, 3)
        return {"network": self.card.network, "sha256": self.sha256, "threshold": threshold}

    def segment(self, image: Pixels) -> Segmentation:
        """Segment a uint8 BGR or grey image of any size."""
        check_frame_size(*size_wh(image))
        rgb = network_input(image, self.settings.max_inference_pixels)
        return Segmentation(image, rgb, self.runtime.infer(rgb), self.level)
