"""One training run, from a recipe to a weights file."""

import math
import time
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm import tqdm

from crack_seg_ros import networks
from crack_seg_ros.inference.torch_runtime import TorchRuntime
from crack_seg_ros.inference.weights import SUFFIX, load_weights
from crack_seg_ros.networks.deployed import restored
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training import run_folder
from crack_seg_ros.training.batches import Batches
from crack_seg_ros.training.learner import Learner
from crack_seg_ros.training.packaging import package
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.splits import TrainingData
from crack_seg_ros.training.validation import best_level, scores_of

CHECKPOINT_EVERY_S = 30.0
RARE_LOGIT = -3.0  # Cracks cover a few per cent of a road; starting there saves the first steps.
BEST = "best/"


def train(
    recipe: Recipe, data: TrainingData, folder: Path, device: torch.device, workers: int = 0
) -> Path:
    """Run or resume `recipe` in `folder`, and return the file of its best weights."""
    progress, saved = run_folder.load_checkpoint(folder, recipe)
    torch.manual_seed(recipe.seed)
    learner = Learner(_starting_network(recipe), recipe, device)
    best = {name: tensor for name, tensor in saved.items() if name.startswith(BEST)}
    if saved:
        learner.restore(saved)
    saved_at_s = time.monotonic()
    batches = _batches(recipe, data, progress.step, workers)
    with tqdm(total=recipe.steps, initial=progress.step, desc="training", unit="step") as bar:
        for batch in batches:
            progress.loss_sum += float(learner.learn(progress.step, batch))
            if not math.isfinite(progress.loss_sum):
                raise CrackSegError(
                    f"the loss is not finite at step {progress.step}; lower the learning rate"
                )
            progress.step += 1
            bar.update()
            validating = progress.step * recipe.validations % recipe.steps < recipe.validations
            if validating:
                row = _validate(learner, recipe, data, progress)
                bar.set_postfix(loss=row["loss"], score=row["score"])
                if row["score"] >= max(past["score"] for past in progress.history):
                    state = learner.average.state_dict()
                    best = {BEST + k: v.cpu().contiguous().clone() for k, v in state.items()}
            if validating or time.monotonic() - saved_at_s > CHECKPOINT_EVERY_S:
                run_folder.save_checkpoint(folder, recipe, progress, learner.state() | best)
                saved_at_s = time.monotonic()
            if validating:
                run_folder.write_curves(folder, progress.history)
    learner.average.load_state_dict({k.removeprefix(BEST): v for k, v in best.items()})
    return package(learner.average, recipe, data, folder / f"weights{SUFFIX}")


def _starting_network(recipe: Recipe) -> networks.Network:
    if recipe.start_from:
        weights = load_weights(recipe.start_from)
        return restored(weights.card.network, weights.tensors)
    network = networks.build(recipe.network)
    assert network.head.bias is not None
    torch.nn.init.constant_(network.head.bias, RARE_LOGIT)
    return network


def _batches(
    recipe: Recipe, data: TrainingData, first_step: int, workers: int
) -> Iterable[tuple[Tensor, ...]]:
    if first_step == recipe.steps:
        return ()
    batches = Batches(recipe, data.train)
    # A bad file should stop the run now, not hours in.
    for sample in tqdm([s for part in data.train for s in part], desc="reading", unit="image"):
        batches.photograph(sample)
    return DataLoader(batches, None, sampler=range(first_step, recipe.steps), num_workers=workers)


def _validate(
    learner: Learner, recipe: Recipe, data: TrainingData, progress: run_folder.Progress
) -> dict[str, float]:
    """Append a row to the history and return it."""
    infer = TorchRuntime(learner.average).infer
    with learner.mixed_precision:
        scores = [scores_of(infer, samples, recipe.max_pixels) for samples in data.val]
    level, score = best_level(recipe, scores)
    steps = progress.step - (progress.history[-1]["step"] if progress.history else 0)
    row = {
        "step": progress.step,
        "loss": round(progress.loss_sum / steps, 4),
        "score": round(score, 4),
    }
    for source, source_scores in zip(recipe.data, scores, strict=True):
        figure = source.figure if source_scores.has_cracks else "tile_alarm_share"
        row[f"{figure} on {Path(source.path).name}"] = source_scores.at(level)[figure]
    progress.history.append(row)
    progress.loss_sum = 0.0
    return row
