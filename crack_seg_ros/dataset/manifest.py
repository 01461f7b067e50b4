"""A recorded dataset's folder, and `manifest.jsonl`, which has one line a sample."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

FORMAT_VERSION = 1
MANIFEST = "manifest.jsonl"
STAGING = ".staging"
# In the order in which they are put in place: an image never exists without its mask.
KINDS = ("probabilities", "masks", "images")
MODEL_LABELLED, CORRECTED = "model-labelled", "corrected"
UNUSED = "unused"
"""The split of a sample that lies too near another split."""
SPLITS = ("train", "val", "test", UNUSED)
MAX_SAMPLES = 1_000_000
MAX_MANIFEST_BYTES = 1000 * MAX_SAMPLES
SAFE_STEM = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class ManifestEntry:
    """One sample; docs/datasets.md describes the fields."""

    stem: str
    run: str
    stamp_ns: int
    camera: str
    frame_id: str
    source: str | None
    pose: dict[str, Any] | None
    fix: dict[str, float] | None
    model: dict[str, Any]
    reason: str
    image_sha256: str
    label_status: str = MODEL_LABELLED
    split: str | None = None
    format_version: int = FORMAT_VERSION

    def line(self) -> bytes:
        return (json.dumps(asdict(self), allow_nan=False) + "\n").encode()


def is_recorded(root: Path) -> bool:
    return (root / MANIFEST).is_file()


def require_recorded(root: Path) -> None:
    if not is_recorded(root):
        raise CrackSegError(f"{root} is not a recorded dataset: it has no {MANIFEST}")


def sample_path(root: Path, kind: str, stem: str) -> Path:
    return root / kind / f"{stem}.png"


def staged_entries(root: Path) -> list[ManifestEntry]:
    """Return the samples that are being put in place, or were when their writer was killed."""
    entries = []
    for path in sorted((root / STAGING).glob("*.json")):
        with suppress(FileNotFoundError):  # Its writer has just finished.
            entries += [parse_entry(line, str(path)) for line in path.read_bytes().splitlines()]
    return entries


def read_manifest(root: Path) -> list[ManifestEntry]:
    """Return the whole samples' entries."""
    path = root / MANIFEST
    require_recorded(root)
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise CrackSegError(f"{path} is past the limit of {MAX_MANIFEST_BYTES:,} bytes")
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    if len(lines) > MAX_SAMPLES:
        raise CrackSegError(f"{path} is past the limit of {MAX_SAMPLES:,} samples")
    if lines and not lines[-1].endswith(b"\n"):
        written = lines[-1].rstrip(b"\0")
        if any(entry.line().startswith(written) for entry in staged_entries(root)):
            lines.pop()  # Cut short by a full disk or a power cut; the next writer completes it.
    return [
        parse_entry(line, f"{path}, line {n}") for n, line in enumerate(lines, 1) if line.strip()
    ]


def parse_entry(line: bytes, where: str) -> ManifestEntry:
    try:
        values = json.loads(line, parse_constant=int)  # It refuses NaN, as writing does.
        if float(values["format_version"]) != FORMAT_VERSION:
            raise CrackSegError(
                f"{where}: dataset format {values['format_version']}, but this release reads "
                f"format {FORMAT_VERSION}; upgrade crack_seg_ros"
            )
        entry = ManifestEntry(**values)
        if not SAFE_STEM.fullmatch(entry.stem):
            raise ValueError(f"{entry.stem!r} is no file name")
        if entry.label_status not in (MODEL_LABELLED, CORRECTED):
            raise ValueError(f"{entry.label_status!r} is no label status")
        if not isinstance(threshold := entry.model.get("threshold", 0), int | float):
            raise ValueError(f"{threshold!r} is no threshold")
        if entry.split not in (None, *SPLITS):
            raise ValueError(f"{entry.split!r} is no split; use {', '.join(SPLITS)} or null")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CrackSegError(f"{where} is no manifest entry: {error}") from None
    return entry


def rewrite_manifest(root: Path, entries: list[ManifestEntry]) -> None:
    """Replace the manifest. The caller holds the dataset's lock."""
    write_atomically(root / MANIFEST, b"".join(entry.line() for entry in entries), durable=True)
