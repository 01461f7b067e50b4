"""From a trained network to a weights file: its graph, its threshold and its provenance."""

import datetime
import logging
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from crack_seg_ros import __version__
from crack_seg_ros.inference.deployed import restored, stored_tensors
from crack_seg_ros.inference.onnx_runtime import OnnxRuntime
from crack_seg_ros.inference.runtime import default_threads
from crack_seg_ros.inference.scaling import network_input
from crack_seg_ros.inference.weights import Card, Weights, save_weights
from crack_seg_ros.networks import Network, name_of
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.training.int8_graph import int8_graph
from crack_seg_ros.training.metrics import Scores
from crack_seg_ros.training.onnx_graph import float_graph, with_half_storage
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.splits import TrainingData
from crack_seg_ros.training.validation import best_level, scores_by_source

# Attention gates lose too much in 8 bits, and gain no time.
INT8_NETWORKS = ("crack_swift",)
MAX_INT8_LOSS = 0.005
CALIBRATION_FRAMES_A_SOURCE = 3  # More would widen the ranges for rare peaks.
logger = logging.getLogger(__name__)


def package(network: Network, recipe: Recipe, data: TrainingData, path: Path) -> Path:
    """Write the weights file. Its graph is 8-bit if no validation split suffers from that."""
    name, tensors = name_of(network), stored_tensors(network)
    weights = Weights(Card(name, 0.5, {}, network.options), tensors, b"")
    graph = float_graph(restored(weights))
    weights = replace(weights, graph=with_half_storage(graph))
    scores = _validated(weights, recipe, data)
    level, _ = best_level(recipe, scores)
    if name in INT8_NETWORKS:
        quick = Weights(
            replace(weights.card, graph_precision="int8"),
            tensors,
            int8_graph(graph, _calibration_frames(recipe, data)),
        )
        quick_scores = _validated(quick, recipe, data)
        loss = max(
            exact.at(level)[figure] - rough.at(level)[figure]
            for exact, rough in zip(scores, quick_scores, strict=True)
            for figure in ("f1", "f1_2px")
        )
        logger.info("8-bit inference costs at most %.4f of F1 on a validation split", loss)
        if loss <= MAX_INT8_LOSS:
            weights, scores = quick, quick_scores
    provenance = {
        "written": f"{datetime.date.today()} by crack_seg_ros {__version__}",
        "recipe": asdict(recipe),
        "training_images": [len(samples) for samples in data.train],
        "validation": [source_scores.at(level) for source_scores in scores],
    }
    card = replace(weights.card, threshold=round(level / 255, 3), provenance=provenance)
    save_weights(path, replace(weights, card=card))
    return path


def _validated(weights: Weights, recipe: Recipe, data: TrainingData) -> list[Scores]:
    return scores_by_source(OnnxRuntime(weights, default_threads()).infer, data, recipe)


def _calibration_frames(recipe: Recipe, data: TrainingData) -> list[Pixels]:
    rng = np.random.default_rng(recipe.seed)
    return [
        network_input(samples[index].read()[0], recipe.max_pixels)
        for samples in data.train
        for index in rng.permutation(len(samples))[:CALIBRATION_FRAMES_A_SOURCE]
    ]
