"""People's corrections, back into a recorded dataset."""

import itertools
import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from crack_seg_ros.dataset.exchange import coco, folders, label_studio, labelme
from crack_seg_ros.dataset.exchange.common import Incoming, label_files
from crack_seg_ros.dataset.layouts import NAME_AFFIX
from crack_seg_ros.dataset.manifest import CORRECTED, Entry, rewrite_manifest, sample_path
from crack_seg_ros.dataset.store import locked
from crack_seg_ros.pictures.images import encode, is_image_file, read_grey, size_wh
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically


@dataclass
class Outcome:
    corrected: int = 0
    unchanged: int = 0
    """Labels that equal the model's prediction, and so show no sign of review."""
    unmatched: list[str] = field(default_factory=list)


def import_labels(root: Path, source: Path, *, accept_unchanged: bool = False) -> Outcome:
    """Check every label first, then apply them all. Each label replaced is kept in `replaced/`."""
    outcome = Outcome()
    with locked(root) as entries:
        by_name = _by_name(entries)
        pngs: dict[str, bytes] = {}
        with _blamed_on(str(source)):
            labels = list(_read(source))
        for label in labels:
            stem = PureWindowsPath(label.name).stem  # It splits at either kind of slash.
            matches = by_name.get(stem) or by_name.get(NAME_AFFIX.sub("", stem), [])
            if len({entry.source for entry in matches}) > 1:
                raise CrackSegError(
                    f"{label.name} fits samples from several files; name it by sample"
                )
            outcome.unmatched += [] if matches else [label.name]
            for entry in matches:
                probability = read_grey(sample_path(root, "probabilities", entry.stem))
                with _blamed_on(f"the label of {label.name}"):
                    mask = label.draw(size_wh(probability))
                predicted = probability >= round(255 * entry.model.get("threshold", 0.5))
                if np.array_equal(mask > 0, predicted) and not accept_unchanged:
                    outcome.unchanged += 1
                elif pngs.setdefault(entry.stem, png := encode(mask, ".png")) != png:
                    raise CrackSegError(f"{source} has two different labels for {entry.stem}")
        if labels and len(outcome.unmatched) == len(labels):
            raise CrackSegError(
                f"no label in {source} fits a sample; the first is {labels[0].name}"
            )
        for stem, png in pngs.items():
            _replace_mask(root, stem, png)
        rewrite_manifest(
            root, [replace(e, label_status=CORRECTED) if e.stem in pngs else e for e in entries]
        )
    outcome.corrected = len(pngs)
    return outcome


@contextmanager
def _blamed_on(what: str) -> Iterator[None]:
    try:
        yield
    except CrackSegError as error:
        raise CrackSegError(f"{what}: {error}; nothing was imported") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
        OverflowError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise CrackSegError(f"{what} is malformed ({error!r}); nothing was imported") from None


def _read(source: Path) -> Iterator[Incoming]:
    files = list(label_files(source))
    documents = [file for file in files if file.path.suffix.lower() == ".json"]
    for file in documents:
        document = json.loads(file.read())
        if isinstance(document, list):
            yield from label_studio.read(document)
        elif "shapes" in document:
            yield from labelme.read(document)
        elif "annotations" in document:
            yield from coco.read(document)
        else:
            raise CrackSegError(f"{file.path} is not from CVAT, Label Studio or labelme")
    if not documents:
        if not (masks := list(folders.read(files))):
            raise CrackSegError("it has no masks and no JSON labels")
        yield from masks


def _by_name(entries: list[Entry]) -> dict[str, list[Entry]]:
    """A label may bear a sample's name, or that of the photograph that it was recorded from."""
    by_name = defaultdict(list)
    for entry in entries:
        if entry.source and is_image_file(Path(entry.source)):
            by_name[Path(entry.source).stem].append(entry)
    return by_name | {entry.stem: [entry] for entry in entries}


def _replace_mask(root: Path, stem: str, png: bytes) -> None:
    path = sample_path(root, "masks", stem)
    if (old := path.read_bytes()) != png:
        places = (root / "replaced" / f"{stem}.{number}.png" for number in itertools.count(1))
        write_atomically(next(place for place in places if not place.exists()), old, durable=True)
        write_atomically(path, png, durable=True)
