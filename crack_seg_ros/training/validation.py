"""Judging weights on the validation splits, and choosing their threshold."""

from collections.abc import Iterable, Sequence

import numpy as np

from crack_seg_ros.dataset.layouts import Sample
from crack_seg_ros.inference.segmentation import segmented
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.training.metrics import Scores
from crack_seg_ros.training.photographs import Infer
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.splits import TrainingData

FALSE_ALARM_COST = 0.25  # Of F1, were every crack-free tile or picture to raise an alarm.
WIDTH_BIAS_COST = 0.25  # Likewise, were the masks twice as wide as labels that are trusted.
LOWEST_LEVEL, HIGHEST_LEVEL = 26, 230


def scores_by_source(infer: Infer, data: TrainingData, recipe: Recipe) -> list[Scores]:
    """Score a runtime's `infer` on each validation split, at its pictures' native size."""

    def scores_of(samples: Iterable[Sample]) -> Scores:
        scores = Scores()
        for sample in samples:
            image, mask = sample.read()
            scores.add_sample(sample, segmented(image, infer, recipe.max_pixels), mask)
        return scores

    return [scores_of(samples) for samples in data.val]


def best_level(recipe: Recipe, all_scores: Sequence[Scores]) -> tuple[int, float]:
    """Return the one threshold level that serves all sources best, and the score there."""
    merit = np.zeros(256)
    for source, scores in zip(recipe.data, all_scores, strict=True):
        curves = scores.curves()
        quiet = 1 - FALSE_ALARM_COST * curves["false_alarm_share"]
        found = curves[source.figure] if scores.has_cracks else quiet
        if scores.has_cracks and source.figure == "f1":
            found = found - WIDTH_BIAS_COST * abs(curves["area_ratio"] - 1)
        merit += source.share * found
    merit /= sum(source.share for source in recipe.data)
    # Pooled, because in a set with few crack-free tiles, one speck would move the threshold.
    alarms = sum(scores.tile_alarms for scores in all_scores)
    merit -= FALSE_ALARM_COST * alarms / max(1, sum(s.clean_tiles for s in all_scores))
    level = max(_levels(recipe), key=merit.__getitem__)
    return level, float(merit[level])


def _levels(recipe: Recipe) -> list[int]:
    if recipe.scenes_a_step:  # It was chosen on many roads, and the user's are only one kind.
        return [round(255 * load_weights(recipe.start_from).card.threshold)]
    # Among equals, the level nearest to one half.
    return sorted(range(LOWEST_LEVEL, HIGHEST_LEVEL + 1), key=lambda level: abs(level - 128))
