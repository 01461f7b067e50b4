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
from crack_seg_ros.inference.runtime import open_runtime
from crack_seg_ros.inference.torch_runtime import TorchRuntime
from crack_seg_ros.inference.weights import SUFFIX, load_weights
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training import run_folder
from crack_seg_ros.training.batches import Batches
from crack_seg_ros.training.learner import Learner
from crack_seg_ros.training.packaging import package
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.splits import TrainingData
from crack_seg_ros.training.start import starting_network
from crack_seg_ros.training.validation import best_level, scores_by_source

CHECKPOINT_EVERY_S = 30.0
BEST = "best/"


def train(
    recipe: Recipe, data: TrainingData, folder: Path, device: torch.device, workers: int = 0
) -> Path:
    """Run or resume `recipe` in `folder`, and return the file of its best weights."""
    network = fit(recipe, data, folder, device, workers)
    return package(network, recipe, data, folder / f"weights{SUFFIX}")


def fit(
    recipe: Recipe, data: TrainingData, folder: Path, device: torch.device, workers: int = 0
) -> networks.Network:
    """Return the network as it was at its best validation."""
    progress, saved = run_folder.load_checkpoint(folder, recipe)
    torch.manual_seed(recipe.seed)
    learner = Learner(starting_network(recipe, data), recipe, device)
    best = {name: tensor for name, tensor in saved.items() if name.startswith(BEST)}
    if saved:
        learner.restore(saved)
    saved_at_s, loss_sum = time.monotonic(), torch.tensor(progress.loss_sum, device=device)
    batches = _batches(recipe, data, progress.step, device, workers)
    with tqdm(total=recipe.steps, initial=progress.step, desc="training", unit="step") as bar:
        for batch in batches:
            loss_sum += learner.learn(progress.step, batch)
            progress.step += 1
            bar.update()
            validating = progress.step * recipe.validations % recipe.steps < recipe.validations
            if not validating and time.monotonic() - saved_at_s < CHECKPOINT_EVERY_S:
                continue
            progress.loss_sum = float(loss_sum)  # Only now, since this waits for the GPU.
            if not math.isfinite(progress.loss_sum):
                raise CrackSegError(
                    f"the loss is not finite by step {progress.step}; lower the learning rate"
                )
            if validating:
                row = _validate(learner, recipe, data, progress)
                loss_sum.zero_()
                bar.set_postfix(loss=row["loss"], score=row["score"])
                if row["score"] >= max(past["score"] for past in progress.history):
                    state = learner.average.state_dict()
                    best = {BEST + k: v.cpu().contiguous().clone() for k, v in state.items()}
            run_folder.save_checkpoint(folder, recipe, progress, learner.state() | best)
            saved_at_s = time.monotonic()
            if validating:
                run_folder.write_curves(folder, progress.history)
    learner.average.load_state_dict({k.removeprefix(BEST): v for k, v in best.items()})
    return learner.average


def _batches(
    recipe: Recipe, data: TrainingData, first_step: int, device: torch.device, workers: int
) -> Iterable[Tensor]:
    if first_step == recipe.steps:
        return ()
    mentor = recipe.teacher or (recipe.start_from if recipe.scenes_a_step else "")
    teacher = open_runtime(load_weights(mentor), device.type).infer if mentor else None
    batches = Batches(recipe, data.train, teacher)
    if not batches.read_all(max(1, workers)) and teacher:
        workers = 0  # Photographs that are read again need the teacher, which cannot be forked.
    steps = range(first_step, recipe.steps)
    return DataLoader(batches, None, sampler=steps, num_workers=workers, pin_memory=workers > 0)


def _validate(
    learner: Learner, recipe: Recipe, data: TrainingData, progress: run_folder.Progress
) -> dict[str, float]:
    """Append a row to the history and return it."""
    scores = scores_by_source(TorchRuntime(learner.average).infer, data, recipe)
    level, score = best_level(recipe, scores)
    steps = progress.step - (progress.history[-1]["step"] if progress.history else 0)
    row = {
        "step": progress.step,
        "loss": round(progress.loss_sum / steps, 4),
        "score": round(score, 4),
    }
    for source, source_scores in zip(recipe.data, scores, strict=True):
        figures = source_scores.at(level)
        main = source.figure if source_scores.has_cracks else "false_alarm_share"
        for name in (main, *(name for name in figures if name.endswith("_iou"))):
            row[f"{name} on {source.name}"] = figures[name]
    progress.history.append(row)
    progress.loss_sum = 0.0
    return row
