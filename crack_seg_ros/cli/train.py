"""`crack-seg train`."""

import argparse
from dataclasses import replace
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.inference.runtime import DEVICES, default_threads, require_cuda
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.recipe import DataSource, Recipe, read_recipe
from crack_seg_ros.training.splits import find_training_data

FINE_TUNING = {"learning_rate": 0.002, "steps": 2000}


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
    return 0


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
