"""Label Studio's brush labels: bit-packed runs over a mask's RGBA bytes."""

import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from crack_seg_ros.dataset.exchange.coco import filled
from crack_seg_ros.dataset.exchange.common import (
    LABEL,
    Classes,
    Incoming,
    Outgoing,
    SizeWh,
    require_size,
)
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

CONFIG = f"""<View>
  <Image name="image" value="$image" zoom="true" zoomControl="true"/>
  <BrushLabels name="label" toName="image"><Label value="{LABEL}" background="red"/></BrushLabels>
</View>
"""
LONGEST_RUN = 2**16
NO_REGION = ("choices", "textarea", "rating", "taxonomy", "relation")


def write(samples: Iterable[Outgoing], folder: Path) -> None:
    tasks = []
    for sample in samples:
        sample.copy("images", folder / "images" / sample.name)
        mask = sample.mask()
        brush = {
            "id": sample.entry.stem,
            "type": "brushlabels",
            "from_name": "label",
            "to_name": "image",
            "original_width": mask.shape[1],
            "original_height": mask.shape[0],
            "image_rotation": 0,
            "value": {"format": "rle", "rle": _packed(mask), "brushlabels": [LABEL]},
        }
        start = {
            "model_version": sample.entry.label_status,
            "result": [brush] if mask.any() else [],
        }
        data = {"image": f"/data/local-files/?d=images/{sample.name}", "sample": sample.name}
        tasks.append({"data": data, "predictions": [start]})
    write_atomically(folder / "tasks.json", json.dumps(tasks).encode())
    write_atomically(folder / "labeling_config.xml", CONFIG.encode())


def _packed(mask: Pixels) -> list[int]:
    flat = mask.ravel()
    starts = np.flatnonzero(np.diff(flat, prepend=~flat[:1]))
    # The count of values, then each less one: the bits of a value, and of four sizes of run.
    bits = [f"{4 * flat.size:032b}{7:05b}" + f"{15:04b}" * 4]
    for value, length in zip(flat[starts].tolist(), 4 * np.diff([*starts, flat.size]), strict=True):
        for left in range(length, 0, -LONGEST_RUN):
            bits.append(f"100{min(left, LONGEST_RUN) - 1:016b}{value:08b}")
    return list(np.packbits(np.frombuffer("".join(bits).encode(), np.uint8) & 1).tolist())


def wrote(document: Any) -> bool:
    return isinstance(document, list) and all(isinstance(t, dict) and "data" in t for t in document)


def read(tasks: Any, classes: Classes) -> Iterator[Incoming]:
    """Take each task's latest submitted annotation. Predictions are nobody's corrections."""
    for task in tasks:
        name = task["data"].get("sample") or unquote(task["data"]["image"])
        done = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
        if done:
            latest = sorted(done, key=lambda each: each.get("updated_at", ""))[-1]
            yield Incoming(name, partial(_draw, latest["result"], classes))


def _draw(results: list[Any], classes: Classes, size_wh: SizeWh) -> Pixels:
    mask = np.zeros(size_wh[::-1], np.uint8)
    for result in results:
        kind, value = result["type"], result.get("value", {})
        if kind in NO_REGION:
            continue
        if kind not in ("brushlabels", "polygonlabels"):
            raise CrackSegError(f"it has a {kind} region; draw cracks with a brush or as polygons")
        if not value[kind]:
            raise CrackSegError("it has a region without a label")
        if not any(map(classes.is_crack, value[kind])):
            continue
        require_size((result["original_width"], result["original_height"]), size_wh)
        if kind == "polygonlabels":
            per_cent = np.array(value["points"], float).reshape(-1, 2)
            mask |= filled([per_cent * size_wh / 100], size_wh)
        else:
            mask[_unpacked(value["rle"], 4 * mask.size)[3::4].reshape(mask.shape) > 127] = 255
    return mask


def _unpacked(packed: list[int], count: int) -> Pixels:
    bits = io.BytesIO((np.unpackbits(np.frombuffer(bytes(packed), np.uint8)) + ord("0")).tobytes())

    def take(width: int) -> int:
        return int(bits.read(width), 2)

    if (declared := take(32)) != count:
        raise CrackSegError(f"its brush has {declared} values, not {count}")
    value_bits, run_bits = take(5) + 1, [take(4) + 1 for _ in range(4)]
    values, done = np.zeros(count, np.uint8), 0
    while done < count:
        is_repeat, length = take(1), take(run_bits[take(2)]) + 1
        run = take(value_bits) if is_repeat else [take(value_bits) for _ in range(length)]
        values[done : done + length], done = run, done + length
    return values
