"""Whether checking and reopening a recorded dataset take time in proportion to its samples."""

import tempfile
import time
from pathlib import Path

import numpy as np

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.recorder import store_sample
from crack_seg_ros.dataset.selection import Candidate
from crack_seg_ros.dataset.store import open_dataset

blank = np.zeros((48, 64), np.uint8)
frame = Candidate(np.dstack([blank] * 3), blank, blank, 1, "camera", "camera", {"threshold": 0.5})
with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
    root = Path(folder)
    for count in (2_000, 20_000):
        with open_dataset(root) as writer:
            while writer.count < count:
                store_sample(writer, "run", frame, "requested")
        start_s = time.process_time()
        with open_dataset(root):
            opened_s = time.process_time()
        problems = check_dataset(root).problems
        print(
            f"{count} samples: restart {opened_s - start_s:.2f} s, "
            f"check {time.process_time() - opened_s:.2f} s, {len(problems)} problems"
        )
