"""Finding photographs and their masks in the folder layouts that published sets use."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from crack_seg_ros.dataset import manifest
from crack_seg_ros.dataset.manifest import MAX_SAMPLES
from crack_seg_ros.dataset.masks import read_mask
from crack_seg_ros.pictures.images import Pixels, is_image_file, read_grey, read_image, size_wh
from crack_seg_ros.support.errors import CrackSegError

LABELLED = "labelled"
"""The folder whose pictures are white where a crack mask can be trusted."""
MAX_FOLDER_DEPTH = 3
SPLIT_WORD = re.compile(r"(train|val|test)(ing|id|idation)?(crop|data|set)?")
IMAGE_WORD = re.compile(r"(jpeg)?(image|img|photo)s?")
MASK_WORD = re.compile(r"(mask|lab|label|gt|seg|groundtruth|truth|annotation|target)s?")
NAME_AFFIX = re.compile(r"^(image|target)-|_(mask|gt|lab|label)$", re.IGNORECASE)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    """A photograph and its label."""

    image_path: Path
    mask_path: Path

    def read(self) -> tuple[Pixels, Pixels]:
        """Return the BGR image and its 0/255 mask."""
        image = read_image(self.image_path)
        return image, self._fitting(image, read_mask(self.mask_path), self.mask_path)

    def layer_path(self, name: str) -> Path | None:
        """Return its file in the folder `name` beside the masks, such as `labelled`, if any."""
        folder = self.mask_path.parent.parent / name
        paths = (folder / f"{own.stem}.png" for own in (self.mask_path, self.image_path))
        return next((p for p in paths if p not in vars(self).values() and p.is_file()), None)

    def read_layer(self, name: str, image: Pixels) -> Pixels | None:
        """Return that file as 0/255. Unlike a crack's mask, it may be mostly white."""
        if not (path := self.layer_path(name)):
            return None
        levels = read_grey(path)
        return self._fitting(image, (levels > levels.max() // 2) * np.uint8(255), path)

    def _fitting(self, image: Pixels, mask: Pixels, path: Path) -> Pixels:
        if size_wh(image) != size_wh(mask):
            raise CrackSegError(
                "{} is {}x{} but its mask {} is {}x{}".format(
                    self.image_path, *size_wh(image), path, *size_wh(mask)
                )
            )
        return mask


def words_in(folder: PurePath) -> list[str]:
    """Return the words that say what a folder holds: `train_lab` has `train` and `lab`."""
    return re.findall("[a-z]+", str(folder).lower())


def find_splits(root: Path, *, use_model_labels: bool = False) -> dict[str, list[Sample]]:
    """Return the samples of `train`, `val` and `test`; those in no named split are `train`."""
    if not root.is_dir():
        raise CrackSegError(f"{root} is not a folder")
    if manifest.is_recorded(root):
        return _recorded_splits(root, use_model_labels)
    images: dict[str, list[Path]] = defaultdict(list)
    masks: dict[str, list[Path]] = defaultdict(list)
    unnamed: dict[str, list[Path]] = defaultdict(list)
    for folder, files in _folders_with_pictures(root, MAX_FOLDER_DEPTH):
        words = words_in(folder.relative_to(root))
        split = next((m[1] for word in words if (m := SPLIT_WORD.fullmatch(word))), "train")
        if any(map(MASK_WORD.fullmatch, words)):
            masks[split] += files
        elif any(map(IMAGE_WORD.fullmatch, words)):
            images[split] += files
        else:
            unnamed[split] += files
    for split, files in unnamed.items():
        if images[split] and masks[split]:
            continue  # Overlays, figures and the like.
        if not images[split] and not masks[split]:  # One folder: name.jpg with name.png.
            masks[split] = [path for path in files if _looks_like_mask(path)]
        taken = set(masks[split])
        (masks if images[split] else images)[split] += [f for f in files if f not in taken]
    splits = {split: _paired(images[split], masks[split]) for split in sorted({*images, *masks})}
    if not splits:
        raise CrackSegError(f"{root} holds no images; docs/datasets.md lists the layouts")
    return splits


def _recorded_splits(root: Path, use_model_labels: bool) -> dict[str, list[Sample]]:
    entries = manifest.read_manifest(root)
    # Once a dataset is split, later samples may be neighbours of any split's.
    default = manifest.UNUSED if any(entry.split for entry in entries) else "train"
    splits = defaultdict(list)
    for entry in entries:
        if use_model_labels or entry.label_status == manifest.CORRECTED:
            paths = (manifest.sample_path(root, kind, entry.stem) for kind in ("images", "masks"))
            splits[entry.split or default].append(Sample(*paths))
    if not splits:
        raise CrackSegError(
            f"{root} has no corrected labels among its {len(entries)} samples; import some with "
            "`crack-seg dataset import`, or train on the model's own with --use-model-labels"
        )
    if waiting := sum(not entry.split for entry in entries) if default != "train" else 0:
        logger.warning("%d samples are newer than the split and left out; split again", waiting)
    splits.pop(manifest.UNUSED, None)
    return dict(splits)


def _looks_like_mask(path: Path) -> bool:
    if affix := NAME_AFFIX.search(path.stem):
        return affix[0].lower() != "image-"
    has_own_mask = path.with_stem(f"{path.stem}_mask").exists()
    return path.suffix.lower() in (".png", ".mat") and not has_own_mask


def _folders_with_pictures(folder: Path, depth: int) -> Iterator[tuple[Path, list[Path]]]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
    if len(entries) > MAX_SAMPLES:
        raise CrackSegError(f"{folder} is past the limit of {MAX_SAMPLES:,} files")
    files = [path for path in entries if is_image_file(path) or path.suffix.lower() == ".mat"]
    if files:
        yield folder, files
    for path in entries:
        if depth and not is_image_file(path) and path.is_dir():
            yield from _folders_with_pictures(path, depth - 1)


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        other = named.setdefault(NAME_AFFIX.sub("", path.stem), path)
        if other != path:
            raise CrackSegError(f"{other} and {path} share a name, so their pairing is ambiguous")
    return named


def _paired(image_paths: list[Path], mask_paths: list[Path]) -> list[Sample]:
    images, masks = _by_name(image_paths), _by_name(mask_paths)
    unpaired = [f"{path} has no mask" for name, path in images.items() if name not in masks]
    unpaired += [f"{path} has no image" for name, path in masks.items() if name not in images]
    if unpaired:
        more = [f"and {len(unpaired) - 10} more"] if len(unpaired) > 10 else []
        raise CrackSegError("\n  ".join(["unpaired files:", *unpaired[:10], *more]))
    return [Sample(path, masks[name]) for name, path in images.items()]
