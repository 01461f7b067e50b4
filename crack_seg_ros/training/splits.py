"""Which samples a run trains on and which it validates on. It never touches `test`."""

import re
from dataclasses import dataclass
from pathlib import Path

from crack_seg_ros.dataset.layouts import Sample, find_splits
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.recipe import Recipe

HELD_OUT_SHARE = 0.1
MAX_VALIDATION_SAMPLES = 300


@dataclass(frozen=True)
class TrainingData:
    """One list of samples for each of the recipe's sources."""

    train: list[list[Sample]]
    val: list[list[Sample]]


def find_training_data(recipe: Recipe, data_root: Path) -> TrainingData:
    """Read each source's splits. One without `val` gives up the last tenth of `train`."""
    data = TrainingData([], [])
    for source in recipe.data:
        folder = data_root / Path(source.path).expanduser()
        splits = find_splits(folder, use_model_labels=recipe.use_model_labels)
        train, val = (
            [s for s in splits.get(split, []) if re.match(source.files, s.image_path.name)]
            for split in ("train", "val")
        )
        if not val:
            # One block, because neighbouring files are often neighbouring frames.
            held_out = max(1, round(len(train) * HELD_OUT_SHARE))
            train, val = train[:-held_out], train[-held_out:]
        if not train:
            raise CrackSegError(f"{folder} needs one image to train on and one to validate on")
        data.train.append(train)
        data.val.append(val[:: 1 + (len(val) - 1) // MAX_VALIDATION_SAMPLES])
    return data
