"""Lengths and widths from predicted masks, against those from a dataset's own labels.

Usage: python benchmarks/measurement_error.py DATASET
"""

import sys
from pathlib import Path

import numpy as np

from crack_seg_ros.cracks.measure import Crack, Pieces
from crack_seg_ros.cracks.widths import widths_px
from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.support.geometry import norms, segment_ends, unit_normals


def measures(image, mask):
    """Return the total length, the mask's mean width, and the dark profile's, in pixels."""
    pieces = Pieces(mask, mask, size_wh(mask))
    crack = Crack(pieces, range(1, pieces.count))
    if pieces.count == 1 or not crack.centre_lines:
        return 0, 0, 0
    starts, ends = segment_ends(crack.centre_lines)
    profile_px = widths_px(
        image, mask, (starts + ends) / 2, unit_normals(ends - starts), crack.mean_width_px
    )
    return (
        crack.length_px,
        crack.mean_width_px,
        np.average(profile_px, weights=norms(ends - starts)),
    )


segmenter, rows = Segmenter(), []
for sample in find_splits(Path(sys.argv[1]))["test"]:
    image, truth = sample.read()
    rows.append([measures(image, segmenter.segment(image).mask), measures(image, truth)])
found, labelled = np.array(rows).transpose(1, 2, 0)
for name, ours, theirs in (
    ("length", found[0], labelled[0]),
    ("mask width", found[1], labelled[1]),
    ("profile width", found[2], labelled[1]),
):
    error = ours / theirs - 1
    print(
        f"{name}: median error {np.median(error):+.1%} ({np.median(ours - theirs):+.1f} px), "
        f"median absolute {np.median(abs(error)):.1%}, "
        f"90th percentile {np.quantile(abs(error), 0.9):.1%}"
    )
