"""The photographs of rejected cracks as a dataset, labelled without them, to fine-tune on."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from crack_seg_ros.dataset.manifest import CORRECTED, MODEL_LABELLED, ManifestEntry, read_manifest
from crack_seg_ros.dataset.recorder import new_run, place_fields
from crack_seg_ros.dataset.store import open_dataset
from crack_seg_ros.pictures.images import Pixels, decode, encode
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import planar
from crack_seg_ros.survey.photo import MARGIN_PX, MAX_PIXELS
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.survey import Survey


def export_rejected(survey: Survey, root: Path) -> int:
    """Add those that the dataset lacks, and return how many.

    Where the network marked other cracks in a photograph too, its label stays model-labelled.
    """
    if not survey.rejected:
        raise CrackSegError("the survey has no rejected cracks; reject some with --review")
    run, model = new_run(), {"sha256": survey.facts.model_sha256}
    with open_dataset(root) as writer:
        before, known = writer.count, {entry.image_sha256 for entry in read_manifest(root)}
        for crack in survey.rejected:
            photo = survey.photo(crack.id)
            if not (photo and photo.mask_png):
                continue
            mask = _without(crack, decode(photo.mask_png, grey=True))
            pictures = {"images": decode(photo.jpeg), "masks": mask, "probabilities": mask}
            pngs = {kind: encode(picture, ".png") for kind, picture in pictures.items()}
            if (digest := hashlib.sha256(pngs["images"]).hexdigest()) in known:
                continue
            where = None if crack.x_m is None else planar(crack.x_m, crack.y_m or 0, 0)
            entry = ManifestEntry(
                *(writer.next_stem(run), run, 0, "", "", f"{survey.store.folder}#{crack.id}"),
                pose=place_fields(survey.facts.world_frame, where, None).get("pose"),
                fix=None,
                model=model,
                reason="rejected",
                image_sha256=digest,
                label_status=MODEL_LABELLED if mask.any() else CORRECTED,
            )
            writer.add(entry, pngs)
        return writer.count - before


def _without(crack: CrackRecord, mask: Pixels) -> Pixels:
    """Erase the parts of a photograph's mask that the crack's centre lines run through."""
    x, y, width, height = crack.box_xywh_px
    corner = np.maximum(0, np.array([x, y]) - MARGIN_PX)
    whole_px = np.prod(np.array([x + width, y + height]) + MARGIN_PX - corner)
    # The frame's edge may have cut the photograph, so the scale of a shrunk one is a lower bound.
    scale = 1 if mask.size < 0.98 * MAX_PIXELS else min(1, (mask.size / whole_px) ** 0.5)
    path = np.zeros_like(mask)
    for stretch in np.linspace(scale, min(1, 1.2 * scale), 5):
        lines = [((line - corner) * stretch).astype(np.int32) for line in crack.centre_lines_px]
        cv2.polylines(path, lines, False, 255, 5)
    _, parts = cv2.connectedComponents(mask)
    return np.where(np.isin(parts, parts[path > 0]), 0, mask).astype(np.uint8)
