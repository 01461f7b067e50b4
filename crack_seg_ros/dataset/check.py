"""Whether a recorded dataset is whole, and what is in it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from crack_seg_ros.cracks.overlay import OverlaySettings, draw_overlay
from crack_seg_ros.dataset.manifest import (
    CORRECTED,
    KINDS,
    ManifestEntry,
    read_manifest,
    sample_path,
    staged_entries,
)
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.pictures.images import (
    Pixels,
    declared_size_wh,
    is_image_file,
    read_grey,
    read_image,
    size_wh,
)
from crack_seg_ros.pictures.layers import HALF_LEVEL
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.support.errors import CrackSegError

SHEET_COLUMNS, SHEET_SAMPLES = 6, 36
TILE_WH = (256, 192)


@dataclass
class Findings:
    whole: list[ManifestEntry] = field(default_factory=list)
    crack_shares: list[float] = field(default_factory=list)
    """Of each whole sample's pixels."""
    problems: list[str] = field(default_factory=list)


def check_dataset(root: Path) -> Findings:
    """Read every sample. It may run beside a recorder."""
    # In this order, a sample that is being added is in at least one of the later two lists.
    files = [p for kind in KINDS for p in (root / kind).glob("*") if is_image_file(p)]
    unfinished = {entry.stem: entry for entry in staged_entries(root)}
    entries = [unfinished.get(entry.stem, entry) for entry in read_manifest(root)]
    counts = Counter(entry.stem for entry in entries)
    findings = Findings()
    findings.problems += [
        f"{stem} is in the manifest {n} times" for stem, n in counts.items() if n > 1
    ]
    strays = (path for path in files if path.stem not in counts and path.stem not in unfinished)
    findings.problems += [f"{path} is not in the manifest" for path in sorted(strays)]
    for entry in tqdm(entries, unit="sample"):
        try:
            findings.crack_shares.append(_crack_share(root, entry))
            findings.whole.append(entry)
        except (CrackSegError, OSError) as error:
            findings.problems.append(f"{entry.stem}: {error}")
    return findings


def _crack_share(root: Path, entry: ManifestEntry) -> float:
    content = sample_path(root, "images", entry.stem).read_bytes()
    if hashlib.sha256(content).hexdigest() != entry.image_sha256:
        raise CrackSegError("its image is not the one that was recorded")
    mask, probability = (
        read_grey(sample_path(root, k, entry.stem)) for k in ("masks", "probabilities")
    )
    if not declared_size_wh(content) == size_wh(mask) == size_wh(probability):
        raise CrackSegError("its image, mask and probability differ in size")
    if cv2.countNonZero(cv2.inRange(mask, np.array(1), np.array(254))):
        raise CrackSegError("its mask has levels other than 0 and 255")
    crack_pixels = cv2.countNonZero(mask)
    # A prediction is its probability map cut at one level.
    level = (
        cv2.minMaxLoc(probability, mask)[0]
        if crack_pixels
        else 255 * entry.model.get("threshold", 1) + 1
    )
    if entry.label_status != CORRECTED and np.count_nonzero(probability >= level) != crack_pixels:
        raise CrackSegError(
            "its mask is not the model's; if you edited it, import it as a correction"
        )
    return crack_pixels / mask.size


def contact_sheet(root: Path, entries: list[ManifestEntry]) -> Pixels:
    """Return an even choice of samples: corrected labels green, the model's red."""
    chosen = [
        entries[i] for i in np.unique(np.linspace(0, len(entries) - 1, SHEET_SAMPLES, dtype=int))
    ]
    tiles = [_tile(root, entry) for entry in chosen]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % SHEET_COLUMNS)
    return np.vstack(
        [np.hstack(tiles[i : i + SHEET_COLUMNS]) for i in range(0, len(tiles), SHEET_COLUMNS)]
    )


def _tile(root: Path, entry: ManifestEntry) -> Pixels:
    image = read_image(sample_path(root, "images", entry.stem))
    mask = read_grey(sample_path(root, "masks", entry.stem))
    style = OverlaySettings(overlay_colour="green" if entry.label_status == CORRECTED else "red")
    overlay = draw_overlay(Segmentation(Picture(image), image, mask, HALF_LEVEL), style)
    tile = cv2.resize(overlay, TILE_WH, interpolation=cv2.INTER_AREA)
    tile = cv2.copyMakeBorder(tile, 0, 18, 0, 2, cv2.BORDER_CONSTANT)
    caption, corner = f"{entry.stem[-6:]} {entry.reason}", (3, TILE_WH[1] + 13)
    cv2.putText(
        tile, caption, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA
    )
    return tile
