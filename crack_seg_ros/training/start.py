"""The network that a run starts from."""

from pathlib import Path

import safetensors.torch
import torch

from crack_seg_ros import networks
from crack_seg_ros.inference.deployed import restored
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.pictures.layers import PAVEMENT, REGIONS
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.splits import TrainingData

RARE_LOGIT = -3.0  # Cracks cover a few per cent of a road; starting there saves the first steps.


def starting_network(recipe: Recipe, data: TrainingData) -> networks.Network:
    """Return `start_from` or fresh weights, with a layer for each region that has labels."""
    start = restored(load_weights(recipe.start_from)) if recipe.start_from else None
    name = networks.name_of(start) if start else recipe.network
    options = dict(start.options) if start else {}
    if networks.architecture(name).learns_regions:
        known = {*options.get("regions", ()), *_labelled_regions(recipe, data)}
        options["regions"] = [region for region in REGIONS if region in known]
    network = networks.build(name, **options)
    if start:
        network.load_state_dict(start.state_dict(), strict=False)  # New regions start afresh.
        for region in {*options.get("regions", ())} - {*start.options.get("regions", ())}:
            last = network.get_submodule(f"regions.{region}")[-1]  # type: ignore[index]
            torch.nn.init.zeros_(last.weight)  # It begins by saying what its absence meant.
            torch.nn.init.constant_(last.bias, -RARE_LOGIT if REGIONS[region] else RARE_LOGIT)
        return network
    assert network.head.bias is not None
    torch.nn.init.constant_(network.head.bias, RARE_LOGIT)
    if recipe.pretrained:
        _load_backbone(network, Path(recipe.pretrained).expanduser())
    return network


def _labelled_regions(recipe: Recipe, data: TrainingData) -> set[str]:
    regions = {name for name in REGIONS for part in data.train if part[0].layer_path(name)}
    return regions | {PAVEMENT for source in recipe.data if source.pavement == "none"}


def _load_backbone(network: networks.Network, path: Path) -> None:
    try:
        tensors, backbone = safetensors.torch.load_file(path), network.get_submodule("backbone")
        backbone.load_state_dict({name: tensors[name] for name in backbone.state_dict()})
    except (AttributeError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        name = networks.name_of(network)
        raise CrackSegError(f"{path} is no backbone for {name}: {str(error)[:200]}") from None
