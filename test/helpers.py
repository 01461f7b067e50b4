"""What several test files need."""

import csv
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import cv2
import jsonschema
import numpy as np

from crack_seg_ros.dataset.recorder import place_fields, store_sample
from crack_seg_ros.dataset.selection import Candidate
from crack_seg_ros.dataset.store import open_dataset
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.support.geometry import planar
from crack_seg_ros.support.resources import share_dir

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "crack_seg_ros"]
NOISE = np.random.default_rng(0)
EVENT_SCHEMA = json.loads((share_dir() / "config" / "event.schema.json").read_text())


def crack_seg(*arguments, status=0):
    """Run the real command, and return its standard output or, if it is to fail, its errors."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr if status else result.stdout


def module_at(path):
    spec = importlib.util.spec_from_file_location(f"outside_{path.stem}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse_event(text):
    event = json.loads(text)
    jsonschema.validate(event, EVENT_SCHEMA)
    assert event.keys() == EVENT_SCHEMA["properties"].keys()
    return event


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def write_video(path, frames):
    codec = cv2.VideoWriter_fourcc(*("mp4v" if path.suffix == ".mp4" else "MJPG"))
    video = cv2.VideoWriter(str(path), codec, 20, (640, 480))
    for frame in frames:
        video.write(frame)
    video.release()


def strip(length_px, width_px, angle_deg, centre=(320.2, 240.3)):
    """Return a 640x480 mask with one straight crack."""
    y, x = np.mgrid[:480, :640]
    turned = (x - centre[0] + 1j * (y - centre[1])) * np.exp(-1j * np.radians(angle_deg))
    inside = (abs(turned.real) < length_px / 2) & (abs(turned.imag) < width_px / 2)
    return inside.astype(np.uint8) * 255


def as_seen(mask, image=None):
    """Return what a perfect network would make of a frame."""
    image = cv2.cvtColor(200 - mask // 2, cv2.COLOR_GRAY2BGR) if image is None else image
    return Segmentation(Picture(image), image, mask, 128)


def overlap(first, second):
    """Return two masks' F1."""
    first, second = first > 0, second > 0
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def candidate(probability, number=0, x_m=None, image=None, source=None):
    """Return a frame for the recorder; by default its image is noise, unlike any other's."""
    if image is None:
        image = NOISE.integers(256, size=(*probability.shape, 3), dtype=np.uint8)
    mask, model = np.uint8(probability >= 128) * 255, {"threshold": 0.502}
    place = place_fields("odom", None if x_m is None else planar(x_m, 0, 0), None)
    return Candidate(
        image, mask, probability, number * 10**8, "/cam", "cam", model, source, **place
    )


def recorded(root, masks, run="run"):
    """Add samples one metre apart to a dataset, and return their stems."""
    with open_dataset(root) as writer:
        frames = (
            candidate(m, n, float(n), source=f"/photos/p{n}.jpg") for n, m in enumerate(masks)
        )
        return [store_sample(writer, run, frame, "requested") for frame in frames]
