"""COCO with run-length masks, which CVAT reads and writes without loss."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.dataset.exchange.common import (
    LABEL,
    Incoming,
    Outgoing,
    SizeWh,
    require_crack,
    require_size,
)
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically


def write(samples: Iterable[Outgoing], folder: Path) -> None:
    images, annotations = [], []
    for number, sample in enumerate(samples, 1):
        sample.copy("images", folder / "images" / "default" / sample.name)
        mask = sample.mask()
        height, width = mask.shape
        images.append({"id": number, "file_name": sample.name, "width": width, "height": height})
        if area := cv2.countNonZero(mask):
            annotations.append(
                {
                    "id": number,
                    "image_id": number,
                    "category_id": 1,
                    "iscrowd": 1,  # CVAT takes a mask for polygons without it.
                    "area": area,
                    "bbox": cv2.boundingRect(mask),
                    "segmentation": {"size": [height, width], "counts": _run_lengths(mask)},
                }
            )
    document = {
        "info": {"description": "crack_seg_ros"},
        "licenses": [],
        "categories": [{"id": 1, "name": LABEL, "supercategory": ""}],
        "images": images,
        "annotations": annotations,
    }
    write_atomically(
        folder / "annotations" / "instances_default.json", json.dumps(document).encode()
    )


def _run_lengths(mask: Pixels) -> list[int]:
    """Runs go down the columns, and the first is of background."""
    changes = np.flatnonzero(np.diff(mask.T.ravel() > 0, prepend=False))
    return list(np.diff([0, *changes, mask.size]).tolist())


def read(document: Any) -> Iterator[Incoming]:
    names = {category["id"]: category["name"] for category in document["categories"]}
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        require_crack(names[annotation["category_id"]])
        by_image[annotation["image_id"]].append(annotation["segmentation"])
    for image in document["images"]:
        yield Incoming(image["file_name"], partial(_draw, image, by_image[image["id"]]))


def _draw(image: Any, segmentations: list[Any], size_wh: SizeWh) -> Pixels:
    require_size((image["width"], image["height"]), size_wh)
    mask = np.zeros(size_wh[::-1], np.uint8)
    for shape in segmentations:
        if not shape:
            raise CrackSegError("an annotation has only a box; draw cracks as masks or polygons")
        if isinstance(shape, list):
            for polygon in shape:  # COCO counts from a pixel's corner, OpenCV from its centre.
                corners = np.round(16 * (np.reshape(polygon, (-1, 2)) - 0.5)).astype(np.int32)
                cv2.fillPoly(mask, [corners], (255,), shift=4)
            continue
        require_size(tuple(shape["size"][::-1]), size_wh)
        runs = _unpacked(shape["counts"]) if isinstance(shape["counts"], str) else shape["counts"]
        if sum(runs) != mask.size or min(runs) < 0:
            raise CrackSegError(f"its runs cover {sum(runs)} pixels, not {mask.size}")
        mask |= np.resize(np.array([0, 255], np.uint8), len(runs)).repeat(runs).reshape(size_wh).T
    return mask


def _unpacked(text: str) -> list[int]:
    """Read COCO's short form: signed numbers in 5-bit digits, later ones as differences."""
    runs: list[int] = []
    value = bits = 0
    for digit in (ord(character) - ord("0") for character in text):
        value, bits = value | (digit & 0x1F) << bits, bits + 5
        if not digit & 0x20:
            value -= (1 << bits) if digit & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
