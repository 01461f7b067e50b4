"""A recorded dataset, out to a label tool or another trainer."""

from pathlib import Path

from tqdm import tqdm

from crack_seg_ros.dataset.exchange import coco, folders, label_studio, labelme
from crack_seg_ros.dataset.exchange.common import Outgoing
from crack_seg_ros.dataset.manifest import ManifestEntry, read_manifest
from crack_seg_ros.support.errors import CrackSegError

WRITERS = {
    "cvat": coco.write,
    "label-studio": label_studio.write,
    "labelme": labelme.write,
    "masks": folders.write,
    "camcrack": folders.write_camcrack,
}


def export_dataset(
    root: Path, format_name: str, folder: Path, only: str | None = None
) -> list[ManifestEntry]:
    """Write the samples, or those of one label status, to a new folder; return their entries."""
    entries = [entry for entry in read_manifest(root) if only in (None, entry.label_status)]
    if not entries:
        raise CrackSegError(f"{root} has no {only or 'recorded'} samples")
    if folder.exists() and any(folder.iterdir()):
        raise CrackSegError(
            f"{folder} is not empty, and may hold corrections; choose a new --output"
        )
    WRITERS[format_name](tqdm([Outgoing(root, entry) for entry in entries], unit="sample"), folder)
    return entries
