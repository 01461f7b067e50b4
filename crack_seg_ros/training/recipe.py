"""A recipe: everything that decides a training run's result."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from crack_seg_ros.inference.scaling import DEFAULT_MAX_PIXELS
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class DataSource(Settings):
    """One dataset in a recipe, and how far its labels are trusted."""

    path: str = setting("", "Dataset folder; a relative one starts at --data-root.")
    files: str = setting("", "A regular expression; only images whose names start so are used.")
    pavement: str = setting(
        "unknown",
        "Without a `pavement/` folder: how much of what is labelled is pavement.",
        choices=("unknown", "all", "none"),
    )
    upright: bool = setting(False, "Its pictures look forward, so crops are seldom turned over.")
    teacher_share: float = setting(
        0.0, "How much of each crack label is replaced by the teacher's opinion.", (0, 1)
    )
    share: float = setting(1.0, "Its weight among the crops and in validation.", (0.001, 1000))
    min_scale: float = setting(0.6, "Smallest random zoom.", (0.1, 1))
    max_scale: float = setting(1.6, "Largest random zoom.", (1, 8))
    ignore_inside_px: int = setting(
        0, "For generous labels: the loss ignores this much of a wide label's rim.", (0, 16)
    )
    ignore_outside_px: int = setting(
        0, "For loosely placed labels: the loss ignores this much around them.", (0, 16)
    )
    figure: str = setting("f1", "What validation maximises.", choices=("f1", "f1_2px"))

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            re.compile(self.files)
        except re.error as error:
            raise CrackSegError(f"files is no regular expression: {error}") from None

    @property
    def name(self) -> str:
        """What curves and reports call it."""
        return f"{Path(self.path).name} {self.files}".strip()


@dataclass(frozen=True)
class Recipe(Settings):
    """The network, the schedule and the data."""

    network: str = setting("crack_swift", "Architecture to train; `start_from` overrides it.")
    start_from: str = setting("", "Model name or weights file to fine-tune; empty starts afresh.")
    rehearsal: float = setting(
        0.5, "With `start_from`: share of crops that keep it from forgetting.", (0, 0.9)
    )
    pretrained: str = setting("", "For `teacher`: the model.safetensors of timm's convnext_tiny.")
    teacher: str = setting("", "Model name or weights file that fills in and softens the labels.")
    steps: int = setting(3000, "Optimiser steps.", (1, 100_000_000))
    batch_size: int = setting(16, "Crops a step.", (2, 4096))
    echoes: int = setting(1, "Times that each crop is used, if a GPU outruns its CPUs.", (1, 64))
    crop_px: int = setting(160, "Side of a crop; a multiple of 32.", (32, 4096))
    learning_rate: float = setting(0.004, "Peak rate, after a short warm-up.", (1e-7, 1))
    weight_decay: float = setting(0.05, "Decoupled decay of convolution weights.", (0, 10))
    crack_weight: float = setting(1.0, "Weight of crack pixels in the cross-entropy.", (0.01, 1000))
    dice_weight: float = setting(1.0, "Weight of the Dice loss; the papers use none.", (0, 100))
    crack_share: float = setting(0.7, "Share of crops placed on a crack.", (0, 1))
    decoy_share: float = setting(0.1, "Share placed on a dark line that is no crack.", (0, 1))
    slanted_share: float = setting(
        0.25, "Share of warped crops seen as by a forward camera.", (0, 1)
    )
    mixing: float = setting(0.2, "Share of crops with other ground or a machine in them.", (0, 1))
    painted_cracks: float = setting(
        0.15, "Share of crops with a painted or borrowed crack.", (0, 1)
    )
    clutter: float = setting(0.4, "Share of crops with painted shadows, joints and such.", (0, 1))
    camera_faults: float = setting(0.35, "Share of crops blurred, noisy or compressed.", (0, 1))
    max_pixels: int = setting(
        DEFAULT_MAX_PIXELS, "Larger photographs are scaled down.", (0, 64_000_000)
    )
    validations: int = setting(10, "Times to validate, evenly spread.", (1, 10_000))
    seed: int = setting(0, "Seeds the starting weights and every crop.", (0, 2**31))
    use_model_labels: bool = setting(
        False, "Also learn from recorded samples that nobody corrected."
    )
    terms: str = setting("", "Terms of the training data, stored with the weights.")
    data: tuple[DataSource, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.crop_px % 32:
            raise CrackSegError(f"crop_px must be a multiple of 32, not {self.crop_px}")

    @property
    def scenes_a_step(self) -> int:
        """How many of a batch's crops are rehearsed; they come last."""
        return int(self.batch_size * self.rehearsal) if self.start_from else 0


def read_recipe(path: Path) -> Recipe:
    """Return the recipe in a YAML file."""
    try:
        values = yaml.safe_load(path.read_bytes())
        data = values.get("data") if isinstance(values, dict) else None
        if not (data and isinstance(data, list) and all(isinstance(d, dict) for d in data)):
            raise CrackSegError("a recipe needs `data`: a list of entries, each with a `path`")
        return Recipe.from_mapping({**values, "data": tuple(map(DataSource.from_mapping, data))})
    except (CrackSegError, yaml.YAMLError) as error:
        raise CrackSegError(f"{path}: {error}") from None
