"""Judging weights on the validation splits, and choosing their threshold."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from crack_seg_ros.dataset.layouts import Sample
from crack_seg_ros.inference.scaling import probability_at_frame_size
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.training.metrics import Scores
from crack_seg_ros.training.recipe import Recipe

FALSE_ALARM_COST = 0.25  # Of F1, were every crack-free tile to raise an alarm.
WIDTH_BIAS_COST = 0.25  # Likewise, were the masks twice as wide as labels that are trusted.
LOWEST_LEVEL, HIGHEST_LEVEL = 26, 230


def scores_of(
    infer: Callable[[Pixels], Pixels], samples: Iterable[Sample], max_pixels: int
) -> Scores:
    """Score a runtime's `infer` on samples, at their native size."""
    scores = Scores()
    for sample in samples:
        image, mask = sample.read()
        scores.add(probability_at_frame_size(infer, image, max_pixels), mask)
    return scores


def best_level(recipe: Recipe, scores_by_source: Sequence[Scores]) -> tuple[int, float]:
    """Return the one threshold level that serves all sources best, and the score there."""
    merit = np.zeros(256)
    for source, scores in zip(recipe.data, scores_by_source, strict=True):
        curves = scores.curves()
        found = curves[source.figure] if scores.has_cracks else 1
        if scores.has_cracks and source.figure == "f1":
            found = found - WIDTH_BIAS_COST * abs(curves["area_ratio"] - 1)
        merit += source.share * found
    merit /= sum(source.share for source in recipe.data)
    # Pooled, because in a set with few crack-free tiles, one speck would move the threshold.
    alarms = sum(scores.tile_alarms for scores in scores_by_source)
    merit -= FALSE_ALARM_COST * alarms / max(1, sum(s.clean_tiles for s in scores_by_source))
    # Among equals, the level nearest to one half.
    levels = sorted(range(LOWEST_LEVEL, HIGHEST_LEVEL + 1), key=lambda level: abs(level - 128))
    level = max(levels, key=merit.__getitem__)
    return level, float(merit[level])
