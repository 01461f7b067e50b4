"""People's corrections, back into a recorded dataset."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from crack_seg_ros.dataset.exchange import coco, folders, label_studio, labelme
from crack_seg_ros.dataset.exchange.common import Classes, Incoming, label_files
from crack_seg_ros.dataset.exchange.names import SampleNames
from crack_seg_ros.dataset.manifest import CORRECTED, ManifestEntry, sample_path
from crack_seg_ros.dataset.store import locked, replace_masks
from crack_seg_ros.pictures.images import encode, read_grey, size_wh
from crack_seg_ros.support.errors import CrackSegError

MALFORMED = (
    *(LookupError, TypeError, ValueError, AttributeError, RuntimeError, OverflowError),
    *(zipfile.BadZipFile, zlib.error),
)


@dataclass
class Outcome:
    corrected: int = 0
    unchanged: int = 0
    """Labels that equal the model's prediction, and so show no sign of review."""
    unmatched: list[str] = field(default_factory=list)


def import_labels(
    root: Path,
    source: Path,
    *,
    accept_unchanged: bool = False,
    accept_blank: bool = False,
    crack_classes: Sequence[str] = (),
) -> Outcome:
    """Check every label first, then apply them all. Each label replaced is kept in `replaced/`."""
    outcome = Outcome()
    with locked(root) as entries:
        with _blamed_on(str(source)):
            labels = list(_read(source, Classes(crack_classes)))
        names = SampleNames(entries)
        pngs: dict[str, bytes] = {}
        annotated, blanked = 0, []
        for label in labels:
            matches = names.find(label.name)
            outcome.unmatched += [] if matches else [label.name]
            for entry in matches:
                probability = read_grey(sample_path(root, "probabilities", entry.stem))
                with _blamed_on(f"the label of {label.name}"):
                    mask = label.draw(size_wh(probability))
                annotated += bool(mask.any())
                predicted = probability >= round(255 * entry.model.get("threshold", 0.5))
                if np.array_equal(mask > 0, predicted) and not accept_unchanged:
                    outcome.unchanged += 1
                elif pngs.setdefault(entry.stem, png := encode(mask, ".png")) != png:
                    raise CrackSegError(f"{source} has two different labels for {entry.stem}")
                elif not mask.any() and read_grey(sample_path(root, "masks", entry.stem)).any():
                    blanked.append(entry)
        if labels and len(outcome.unmatched) == len(labels):
            raise CrackSegError(
                f"no label in {source} fits a sample; the first is {labels[0].name}"
            )
        if not accept_blank:
            _refuse_empty_export(source, annotated, blanked)
        changed = [replace(e, label_status=CORRECTED) for e in entries if e.stem in pngs]
        replace_masks(root, changed, pngs)
    outcome.corrected = len(pngs)
    return outcome


def _refuse_empty_export(source: Path, annotated: int, blanked: list[ManifestEntry]) -> None:
    """Tools list an image that nobody has opened just as they list one without cracks."""
    corrected = sum(entry.label_status == CORRECTED for entry in blanked)
    if (blanked and not annotated) or corrected > annotated:
        raise CrackSegError(
            f"{source} has cracks in {annotated or 'none'} of its images, and would blank "
            f"{len(blanked)} labels, {corrected} of them corrected; nothing was imported. "
            "If those images really have no cracks, add --accept-blank"
        )


@contextmanager
def _blamed_on(what: str) -> Iterator[None]:
    try:
        yield
    except CrackSegError as error:
        raise CrackSegError(f"{what}: {error}; nothing was imported") from None
    except KeyError as error:
        raise CrackSegError(f"{what} lacks the field {error}; nothing was imported") from None
    except MALFORMED as error:
        raise CrackSegError(f"{what} is malformed ({error!r}); nothing was imported") from None


def _read(source: Path, classes: Classes) -> Iterator[Incoming]:
    """Tools put JSON files of their own beside the labels; those are passed over."""
    files, has_documents = list(label_files(source)), False
    for file in (file for file in files if file.path.suffix.lower() == ".json"):
        try:
            document = json.loads(file.read())
        except ValueError as error:
            raise CrackSegError(f"{file.path} is not JSON ({error})") from None
        for tool in (label_studio, labelme, coco):
            if tool.wrote(document):
                has_documents = True
                yield from tool.read(document, classes)
                break
    if not has_documents:
        if not (masks := list(folders.read(files, classes))):
            raise CrackSegError("it has no masks, and no COCO, Label Studio or labelme JSON")
        yield from masks
