"""Plain folders of images and masks, and CamCrack789's variant of them."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from crack_seg_ros.dataset.exchange.common import (
    Incoming,
    LabelFile,
    Outgoing,
    SizeWh,
    require_size,
)
from crack_seg_ros.dataset.layouts import MASK_WORD, words_in
from crack_seg_ros.dataset.manifest import UNUSED
from crack_seg_ros.dataset.masks import decode_mask
from crack_seg_ros.pictures.images import Pixels, declared_size_wh, is_image_file
from crack_seg_ros.support.files import write_atomically


def write(samples: Iterable[Outgoing], folder: Path) -> None:
    for sample in samples:
        for kind in ("images", "masks"):
            sample.copy(kind, folder / kind / sample.name)


def write_camcrack(samples: Iterable[Outgoing], folder: Path) -> None:
    """It has two splits, so `val` and `test` both go to `valid`."""
    rows = ["number,sample,split,label_status"]
    used = (sample for sample in samples if sample.entry.split != UNUSED)
    for number, sample in enumerate(used, 1):
        entry = sample.entry
        split = "valid" if entry.split in ("val", "test") else "train"
        sample.copy("images", folder / split / "image" / f"image-{number}.png")
        sample.copy("masks", folder / split / "seg_gt" / f"target-{number}.png")
        rows.append(f"{number},{entry.stem},{split},{entry.label_status}")
    write_atomically(folder / "samples.csv", "\n".join([*rows, ""]).encode())


def read(files: list[LabelFile]) -> Iterator[Incoming]:
    """Take the pictures in a masks folder if there is one, and otherwise all."""
    pictures = [file for file in files if is_image_file(file.path)]
    masks = [f for f in pictures if any(map(MASK_WORD.fullmatch, words_in(f.path.parent)))]
    for file in masks or pictures:
        yield Incoming(file.path.name, partial(_draw, file))


def _draw(file: LabelFile, size_wh: SizeWh) -> Pixels:
    content = file.read()
    require_size(declared_size_wh(content), size_wh)
    return decode_mask(content)
