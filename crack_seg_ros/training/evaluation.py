"""Scoring a model on labelled photographs, and showing where it goes wrong."""

import heapq
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from crack_seg_ros.dataset.layouts import LABELLED, Sample
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.pictures.images import Pixels, size_wh, write_image
from crack_seg_ros.training import camera_faults as faults
from crack_seg_ros.training.metrics import Scores

HIT_BGR, FALSE_ALARM_BGR, MISS_BGR = (0, 220, 0), (0, 0, 255), (255, 60, 0)

CONDITIONS: dict[str, Callable[[Pixels], Pixels]] = {
    "motion blur, 5 px": lambda image: faults.motion_blurred(image, 5, np.pi / 2),
    "dim light, 40 %": lambda image: faults.exposed(image, 0.4),
    "noise, sigma 8": lambda image: faults.noisy(image, 8, np.random.default_rng(0)),
    "JPEG, quality 40": lambda image: faults.jpeg_compressed(image, 40),
    "grey scale": faults.greyed,
    "half scale": lambda image: cv2.resize(
        image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    ),
    "double scale": lambda image: cv2.resize(image, None, fx=2, fy=2),
}


def _labelled(sample: Sample, image: Pixels) -> Pixels:
    labelled = sample.read_layer(LABELLED, image)
    return np.ones(image.shape[:2], bool) if labelled is None else labelled > 0


def evaluate(
    segmenter: Segmenter, samples: Sequence[Sample], worst_count: int
) -> tuple[Scores, list[Sample]]:
    """Return the scores, and the samples with the most wrong pixels for their size."""
    scores, wrong_shares = Scores(), {}
    for sample in tqdm(samples, unit="image"):
        image, truth = sample.read()
        seen = segmenter.segment(image)
        scores.add_sample(sample, seen, truth)
        wrong_shares[sample] = float(np.mean((seen.mask != truth) & _labelled(sample, image)))
    return scores, heapq.nlargest(worst_count, wrong_shares, key=wrong_shares.__getitem__)


def robustness(segmenter: Segmenter, samples: Sequence[Sample]) -> dict[str, float]:
    """Return `f1_2px` under each condition, always against the labels at their own size."""
    scores = {name: Scores() for name in CONDITIONS}
    for sample in tqdm(samples, desc="robustness", unit="image"):
        image, truth = sample.read()
        labelled = sample.read_layer(LABELLED, image)
        for name, spoil in CONDITIONS.items():
            probability = segmenter.segment(spoil(image)).probability
            scores[name].add(cv2.resize(probability, size_wh(truth)), truth, labelled)
    return {name: each.at(segmenter.level)["f1_2px"] for name, each in scores.items()}


def write_mistakes(segmenter: Segmenter, sample: Sample, path: Path) -> None:
    """Write the photograph beside a copy with hits green, false alarms red and misses blue."""
    image, truth = sample.read()
    counts, marked = _labelled(sample, image), image.copy()
    found, real = (segmenter.segment(image).mask > 0) & counts, (truth > 0) & counts
    marked[found & real] = HIT_BGR
    marked[found & ~real] = FALSE_ALARM_BGR
    marked[~found & real] = MISS_BGR
    write_image(path, np.hstack([image, marked]))


def write_precision_recall(scores: Scores, level: int, path: Path) -> None:
    """Plot precision against recall, with the threshold in use marked."""
    from matplotlib.figure import Figure  # Slow to import.

    curves = scores.curves()
    recall, precision, has_hits = curves["recall"], curves["precision"], curves["recall"] > 0
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot(recall[has_hits], precision[has_hits])
    label = f"threshold {level / 255:.2f}: F1 {curves['f1'][level]:.3f}"
    axes.plot(recall[level], precision[level], "o", label=label)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    axes.grid()
    axes.legend(loc="lower left")
    figure.savefig(path)
