"""The folder of one training run: its checkpoint and its curves."""

import csv
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.training.recipe import Recipe

CHECKPOINT = "checkpoint.safetensors"


@dataclass
class Progress:
    """How far a run has come."""

    step: int = 0
    loss_sum: float = 0.0
    """Since the last validation."""
    history: list[dict[str, float]] = field(default_factory=list)
    """One row a validation: step, loss, score, then each source's figure."""


def save_checkpoint(
    folder: Path, recipe: Recipe, progress: Progress, tensors: dict[str, Tensor]
) -> None:
    """Replace the checkpoint atomically."""
    metadata = {"recipe": json.dumps(asdict(recipe)), "progress": json.dumps(asdict(progress))}
    write_atomically(folder / CHECKPOINT, safetensors.torch.save(tensors, metadata))


def load_checkpoint(folder: Path, recipe: Recipe) -> tuple[Progress, dict[str, Tensor]]:
    """Return what to resume from; nothing in a new folder. Another run's folder is refused."""
    path = folder / CHECKPOINT
    if not path.exists():
        if any(folder.glob("*.safetensors")):
            raise CrackSegError(f"{folder} already holds weights; choose another --output")
        return Progress(), {}
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata()
    except safetensors.SafetensorError as error:
        raise CrackSegError(f"{path} is damaged ({error}); remove it to start again") from None
    saved, wanted = json.loads(metadata["recipe"]), json.loads(json.dumps(asdict(recipe)))
    if changed := [name for name in saved if saved[name] != wanted.get(name)]:
        raise CrackSegError(
            f"{folder} holds a run with another {', '.join(changed)}; choose another --output"
        )
    return Progress(**json.loads(metadata["progress"])), safetensors.torch.load_file(path)


def write_curves(folder: Path, history: list[dict[str, float]]) -> None:
    """Write `curves.csv` and `curves.png`."""
    from matplotlib.figure import Figure  # Slow to import.

    names = list(history[0])
    with (folder / "curves.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        writer.writerows(history)
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, validation = figure.subplots(1, 2)
    for name in names[1:]:
        axes = loss if name == "loss" else validation
        axes.plot(*([row[key] for row in history] for key in ("step", name)), ".-", label=name)
    loss.set(title="Training loss", xlabel="step")
    validation.set(title="Validation", xlabel="step")
    for text in validation.legend().get_texts():
        text.set_parse_math(False)  # Folder names are not formulas.
    figure.savefig(folder / "curves.png")
