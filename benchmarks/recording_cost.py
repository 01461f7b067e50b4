"""The segmenter's rate with and without a recorder.

Usage: python benchmarks/recording_cost.py FOLDER_OF_PHOTOGRAPHS
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import cv2

from crack_seg_ros.dataset.manifest import read_manifest
from crack_seg_ros.ros.harness import NodeProcess, private_ros, wait_until
from crack_seg_ros.ros.node_benchmark import Bench
from crack_seg_ros.sources import open_feed

frames = [
    cv2.resize(item.frame.read(), (640, 480)) for item in open_feed(Path(sys.argv[1])).items()
]
with private_ros(), Bench(frames, {}) as bench:
    costs = []
    for _ in range(9):
        alone = bench.measure(2)["frames_per_s"]
        with (
            tempfile.TemporaryDirectory() as folder,
            NodeProcess("crack_recorder", bench.namespace, dataset_dir=folder) as recorder,
        ):
            wait_until(lambda: "listening" in recorder.log, "the recorder")
            feed = bench.measure(2)["frames_per_s"]
            stored = len(read_manifest(Path(folder)))
        print(f"{alone:.0f} frames/s alone, {feed:.0f} while {stored} samples were stored")
        costs.append(1 - feed / alone)
print(f"median cost {median(costs):.0%}")
