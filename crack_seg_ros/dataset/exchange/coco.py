"""COCO with run-length masks, which CVAT reads and writes without loss."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from crack_seg_ros.dataset.exchange.common import (
    LABEL,
    Classes,
    Incoming,
    Outgoing,
    SizeWh,
    corners_px,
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


def wrote(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations"} <= document.keys()


def read(document: Any, classes: Classes) -> Iterator[Incoming]:
    names = {str(category["id"]): category["name"] for category in document["categories"]}
    by_image: dict[str, list[Any]] = {str(image["id"]): [] for image in document["images"]}
    if len(by_image) < len(document["images"]):
        raise CrackSegError("two of its images have the same id")
    for annotation in document["annotations"]:
        if (image_id := str(annotation["image_id"])) not in by_image:
            raise CrackSegError(f"an annotation is of image {image_id}, which is not listed")
        has_box = all((annotation.get("bbox") or [0] * 4)[2:])
        is_leftover = not (_shape(annotation) or has_box)
        if not is_leftover and classes.is_crack(names[str(annotation["category_id"])]):
            by_image[image_id].append(_shape(annotation))
    for image in document["images"]:
        yield Incoming(image["file_name"], partial(_draw, image, by_image[str(image["id"])]))


def _shape(annotation: Any) -> Any:
    shape = annotation.get("segmentation") or []
    return shape if isinstance(shape, dict) else [polygon for polygon in shape if polygon]


def _draw(image: Any, shapes: list[Any], size_wh: SizeWh) -> Pixels:
    require_size((image["width"], image["height"]), size_wh)
    mask = np.zeros(size_wh[::-1], np.uint8)
    for shape in shapes:
        if not shape:
            raise CrackSegError("an annotation has only a box; draw cracks as masks or polygons")
        mask |= filled(shape, size_wh) if isinstance(shape, list) else _from_runs(shape, size_wh)
    return mask


def filled(polygons: list[Any], size_wh: SizeWh) -> Pixels:
    """Return the 0/255 mask of polygons. One of fewer than three corners has no area."""
    outlines = [corners_px(polygon, size_wh).ravel().tolist() for polygon in polygons]
    if not (outlines := [outline for outline in outlines if len(outline) >= 6]):
        return np.zeros(size_wh[::-1], np.uint8)
    return _pixels(rle.merge(rle.frPyObjects(outlines, *size_wh[::-1])))


def _from_runs(shape: Any, size_wh: SizeWh) -> Pixels:
    """pycocotools trusts the runs to cover the image, so that is checked here."""
    require_size(tuple(shape["size"][::-1]), size_wh)
    if isinstance(counts := shape["counts"], str):
        mask = _pixels(shape)
        if rle.encode(np.asfortranarray(mask // 255))["counts"].decode() == counts:
            return mask
    elif sum(counts) == size_wh[0] * size_wh[1] and min(counts) >= 0:
        return _pixels(rle.frPyObjects(shape, *size_wh[::-1]))
    raise CrackSegError("its run lengths do not cover the image")


def _pixels(runs: Any) -> Pixels:
    return np.ascontiguousarray(rle.decode(runs) * np.uint8(255))
