"""`crack-seg train`."""

import argparse
from dataclasses import replace
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.inference.runtime import DEVICES, default_threads, require_cuda
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.recipe import DataSource, Recipe, read_recipe
from crack_seg_ros.training.splits import TrainingData, find_training_data
from crack_seg_ros.training.validation import scores_by_source

# Large crops, or it forgets how to see beyond their borders.
FINE_TUNING = {"learning_rate": 0.0005, "steps": 2000, "crop_px": 384, "batch_size": 4}
COMPARED = ("f1", "f1_2px", "area_ratio", "false_alarm_share", "tile_alarm_share", "pavement_iou")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="RECIPE|DATASET")
    parser.add_argument(
        "--output", required=True, type=Path, metavar="DIR", help="The same command resumes here."
    )
    parser.add_argument(
        "--data-root", type=Path, default=Path(), help="Where a recipe's paths start."
    )
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--threads", type=int, default=0, help="CPU threads; 0 leaves it to torch.")
    options.add_settings(parser, Recipe)


def run(arguments: argparse.Namespace) -> int:
    recipe = _recipe(arguments)
    data = find_training_data(recipe, arguments.data_root)

    import cv2
    import torch  # Slow, so only after the recipe and the data have passed.

    from crack_seg_ros.training.loop import train

    if arguments.device == "cuda":
        require_cuda()
    on_gpu = arguments.device != "cpu" and torch.cuda.is_available()
    if arguments.threads > 0:
        torch.set_num_threads(arguments.threads)
    cv2.setNumThreads(0)
    workers = (arguments.threads or default_threads()) if on_gpu else 0
    path = train(recipe, data, arguments.output, torch.device("cuda" if on_gpu else "cpu"), workers)
    print(f"weights: {path}\ncurves: {path.with_name('curves.png')}")
    if recipe.start_from:
        _print_before_and_after(recipe, data, path)
    return 0


def _print_before_and_after(recipe: Recipe, data: TrainingData, path: Path) -> None:
    figures = []
    for model in (recipe.start_from, str(path)):
        segmenter = Segmenter(SegmenterSettings(model=model))
        all_scores = scores_by_source(segmenter.runtime.infer, data, recipe)
        figures.append([scores.at(segmenter.level) for scores in all_scores])
    for source, before, after in zip(recipe.data, *figures, strict=True):
        rows = [(name, before.get(name, ""), after[name]) for name in COMPARED if name in after]
        options.print_table([(f"{source.name}, validation", "before", "after"), *rows])


def _recipe(arguments: argparse.Namespace) -> Recipe:
    source, given = arguments.source, options.given(arguments, Recipe)
    if source.is_dir():
        defaults = FINE_TUNING if given.get("start_from") else {}
        recipe = Recipe.from_mapping(
            {"data": (DataSource(str(source.absolute())),)} | defaults | given
        )
    elif source.is_file():
        recipe = replace(read_recipe(source), **given)
    else:
        raise CrackSegError(f"{source} is neither a recipe nor a dataset folder")
    if recipe.start_from:
        card = load_weights(recipe.start_from).card
        if given.get("network", card.network) != card.network:
            raise CrackSegError(f"{recipe.start_from} is a {card.network}, not a {recipe.network}")
        # Fine-tuned weights still carry the terms of the data that they first learned from.
        inherited = card.provenance["recipe"]["terms"]
        terms = recipe.terms if inherited in recipe.terms else f"{recipe.terms} {inherited}".strip()
        recipe = replace(recipe, network=card.network, terms=terms)
    return recipe
