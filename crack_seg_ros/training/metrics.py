"""Accuracy figures at all 256 thresholds at once, from histograms of the probability map."""

from collections import defaultdict
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from crack_seg_ros.dataset.layouts import LABELLED, Sample
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.pictures.images import Pixels

Curve = NDArray[Any]
"""One value for each level 0..255; a pixel is crack at a level when its probability reaches it."""

TOLERANCE = np.ones((5, 5), np.uint8)  # Two pixels in every direction.
FALSE_ALARM_PIXELS = 50
TILE_PX = 160


def _reaching(probability: Pixels, where: Pixels | None = None) -> Curve:
    histogram = cv2.calcHist([probability], [0], where, [256], [0, 256]).ravel()
    return np.cumsum(histogram[::-1], dtype=np.float64)[::-1]


def _ratio(part: Curve, whole: Curve | float) -> Curve:
    ratio: Curve = np.divide(part, whole, out=np.zeros(256), where=np.asarray(whole) > 0)
    return ratio


class Scores:
    """Sums over images. docs/models.md defines the figures."""

    def __init__(self) -> None:
        self._counts = np.zeros((4, 256))
        self._real = self._pixels = 0
        self._paper_f1, self._cracked_images = np.zeros(256), 0
        self._alarms, self._clean_images = np.zeros(256), 0
        self.tile_alarms, self.clean_tiles = np.zeros(256), 0
        self._overlaps: dict[str, Curve] = defaultdict(lambda: np.zeros(2))

    def add(self, probability: Pixels, truth: Pixels, labelled: Pixels | None = None) -> None:
        """Count one uint8 probability map against its 0/255 label, where `labelled` is 255."""
        if labelled is not None:
            probability, truth = cv2.min(probability, labelled), cv2.min(truth, labelled)
        near_truth = cv2.dilate(truth, TOLERANCE)
        hit, found = _reaching(probability, truth), _reaching(probability)
        found_near = _reaching(probability, near_truth)
        real_near = _reaching(cv2.dilate(probability, TOLERANCE), truth)
        real = cv2.countNonZero(truth)
        self._counts += (hit, found, found_near, real_near)
        self._real += real
        self._pixels += truth.size
        if real:
            self._paper_f1 += _ratio(2 * found_near, found_near + found + real - hit)
            self._cracked_images += 1
        else:
            self._alarms += found >= FALSE_ALARM_PIXELS
            self._clean_images += 1
        self._add_clean_tiles(probability, near_truth)

    def add_sample(self, sample: Sample, seen: Segmentation, truth: Pixels) -> None:
        """Count every layer of `seen`, honouring the folders beside the sample's mask."""
        labelled = sample.read_layer(LABELLED, seen.image)
        self.add(seen.probability, truth, labelled)
        labelled = np.full_like(truth, 255) if labelled is None else labelled
        for name in seen.small_regions:
            self._add_region(name, seen.region(name), sample.read_layer(name, seen.image), labelled)

    def _add_region(self, name: str, found: Pixels, truth: Pixels | None, labelled: Pixels) -> None:
        count = cv2.countNonZero
        self._overlaps[f"{name}_share"] += np.array(
            [count(cv2.min(found, labelled)), count(labelled)]
        )
        if truth is not None:
            both, either = cv2.min(found, truth), cv2.max(found, truth)
            self._overlaps[f"{name}_iou"] += np.array([count(both), count(either)])

    def _add_clean_tiles(self, probability: Pixels, near_truth: Pixels) -> None:
        for top in range(0, probability.shape[0] - TILE_PX + 1, TILE_PX):
            for left in range(0, probability.shape[1] - TILE_PX + 1, TILE_PX):
                tile = np.s_[top : top + TILE_PX, left : left + TILE_PX]
                if not near_truth[tile].any():
                    self.tile_alarms += _reaching(probability[tile]) >= FALSE_ALARM_PIXELS
                    self.clean_tiles += 1

    def curves(self) -> dict[str, Curve]:
        """Return each figure by threshold level."""
        hit, found, found_near, real_near = self._counts
        real, pixels = self._real, self._pixels
        union = found + real - hit
        precision_2px, recall_2px = _ratio(found_near, found), _ratio(real_near, real)
        return {
            "f1": _ratio(2 * hit, found + real),
            "miou": (_ratio(hit, union) + _ratio(pixels - union, pixels - hit)) / 2,
            "f1_2px": _ratio(2 * precision_2px * recall_2px, precision_2px + recall_2px),
            "f1_rha_paper": _ratio(self._paper_f1, self._cracked_images),
            "area_ratio": _ratio(found, real),
            "false_alarm_share": _ratio(self._alarms, self._clean_images),
            "tile_alarm_share": _ratio(self.tile_alarms, self.clean_tiles),
            "precision": _ratio(hit, found),
            "recall": _ratio(hit, real),
            "pixel_accuracy": _ratio(pixels - union + hit, pixels),
        }

    def at(self, level: int) -> dict[str, float]:
        """Return the figures at one threshold level."""
        figures = {name: curve[level] for name, curve in self.curves().items()}
        figures |= {name: part / max(whole, 1) for name, (part, whole) in self._overlaps.items()}
        return {name: round(float(value), 4) for name, value in figures.items()}

    @property
    def has_cracks(self) -> bool:
        """Whether any label held a crack; without one, F1 says nothing."""
        return self._real > 0
