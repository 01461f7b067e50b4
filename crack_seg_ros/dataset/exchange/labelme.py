"""labelme: one JSON file beside each image, with shapes of type `mask`."""

import base64
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw

from crack_seg_ros.dataset.exchange.common import (
    LABEL,
    Classes,
    Incoming,
    Outgoing,
    SizeWh,
    corners_px,
    require_size,
)
from crack_seg_ros.pictures.images import Pixels, decode, encode
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_json

LINE_WIDTH_PX = 10  # As labelme's own converters draw lines.
FEWEST_POINTS = {"polygon": 3, "line": 2, "linestrip": 2}


def write(samples: Iterable[Outgoing], folder: Path) -> None:
    for sample in samples:
        sample.copy("images", folder / sample.name)
        mask = sample.mask()
        # One shape a stretch of crack, since labelme can delete a mask but not edit it.
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        shapes: list[dict[str, Any]] = []
        for number in range(1, count):
            x, y, width, height = stats[number, :4].tolist()
            own = (labels[y : y + height, x : x + width] == number).astype(np.uint8)
            shapes.append(
                {
                    "label": LABEL,
                    "shape_type": "mask",
                    "points": [[x, y], [x + width - 1, y + height - 1]],  # Both are inside.
                    "mask": base64.b64encode(encode(own * 255, ".png")).decode(),
                    "group_id": None,
                    "description": "",
                    "flags": {},
                }
            )
        image = {"imagePath": sample.name, "imageData": None}
        size = {"imageHeight": mask.shape[0], "imageWidth": mask.shape[1]}
        document = {"version": "5.5.0", "flags": {}, "shapes": shapes, **image, **size}
        write_json(folder / f"{sample.entry.stem}.json", document)


def wrote(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read(document: Any, classes: Classes) -> Iterator[Incoming]:
    yield Incoming(document["imagePath"], partial(_draw, document, classes))


def _draw(document: Any, classes: Classes, true_wh: SizeWh) -> Pixels:
    require_size((document["imageWidth"], document["imageHeight"]), true_wh)
    canvas = PIL.Image.new("L", true_wh)
    pen = PIL.ImageDraw.Draw(canvas)
    for shape in document["shapes"]:
        kind = shape.get("shape_type") or "polygon"
        points = [(x, y) for x, y in corners_px(shape.get("points") or [], true_wh).tolist()]
        is_leftover = len(set(points)) < FEWEST_POINTS.get(kind, 1)
        if is_leftover or not classes.is_crack(shape["label"]):
            continue
        if kind == "mask":
            patch = decode(base64.b64decode(shape["mask"]), grey=True) > 0
            canvas.paste(255, (int(points[0][0]), int(points[0][1])), PIL.Image.fromarray(patch))
        elif kind == "polygon":
            pen.polygon(points, 255, 255)
        elif kind in ("line", "linestrip"):
            pen.line(points, 255, LINE_WIDTH_PX)
        else:
            raise CrackSegError(f"it has a {kind}; draw cracks as masks, polygons or lines")
    return np.array(canvas)
