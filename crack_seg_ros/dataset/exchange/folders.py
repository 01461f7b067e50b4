"""Plain folders of images and masks, and CamCrack789's variant of them."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from crack_seg_ros.dataset.exchange.common import (
    Classes,
    Incoming,
    LabelFile,
    Outgoing,
    SizeWh,
    require_size,
)
from crack_seg_ros.dataset.exchange.legend import Legend
from crack_seg_ros.dataset.layouts import IMAGE_WORD, MASK_WORD, words_in
from crack_seg_ros.dataset.manifest import UNUSED
from crack_seg_ros.dataset.masks import decode_mask
from crack_seg_ros.pictures.images import Pixels, declared_size_wh, is_image_file, opened
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

CLASS_WORD = re.compile(r"segmentationclass|\w+annot")  # As VOC and CamVid name their folders.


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


def read(files: list[LabelFile], classes: Classes) -> Iterator[Incoming]:
    """Take the pictures in the likeliest folders: those of classes, of masks, or not of images."""
    pictures = [file for file in files if is_image_file(file.path)]

    def under(word: re.Pattern[str]) -> list[LabelFile]:
        return [f for f in pictures if any(map(word.fullmatch, words_in(f.path.parent)))]

    photographs = set(under(IMAGE_WORD))
    # Beside labels in XML or text, such as YOLO's, the pictures are photographs.
    has_text = any(file.path.suffix in (".xml", ".txt") for file in files)
    others = [file for file in pictures if file not in photographs] or (
        [] if has_text else pictures
    )
    legend = Legend.among(files)
    decode = partial(legend.cracks_in, classes=classes) if legend else _OneClass()
    for file in under(CLASS_WORD) or under(MASK_WORD) or others:
        yield Incoming(file.path.name, partial(_draw, file, decode))


def _draw(file: LabelFile, decode: Callable[[bytes], Pixels], size_wh: SizeWh) -> Pixels:
    content = file.read()
    require_size(declared_size_wh(content), size_wh)
    return decode(content)


class _OneClass:
    """Decodes masks without a legend. One may show only a pothole; its colour gives it away."""

    def __init__(self) -> None:
        self._paints: set[Any] = set()

    def __call__(self, content: bytes) -> Pixels:
        with opened(io.BytesIO(content)) as image:
            colours = image.convert("RGB").getcolors(2) or []
        self._paints |= {colour for _, colour in colours} - {(0, 0, 0), (255, 255, 255)}
        if len(self._paints) > 1:
            raise CrackSegError(
                f"the masks have several colours, {' and '.join(map(str, sorted(self._paints)))}; "
                "use one for crack, or add a labelmap.txt that names them"
            )
        return decode_mask(content)
