"""From a crack's segments to its figures."""

from typing import Any

import cv2
import numpy as np

from crack_seg_ros.cracks.centre_line import Branch, centre_branches
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array, norms
from crack_seg_ros.survey.classes import crack_type, width_class
from crack_seg_ros.survey.record import rounded_lines

MIN_RESOLVED_WIDTH_PX = 3.0
# The very widest profile is at a junction or a pebble, so the maximum is a high percentile.
MAX_WIDTH_PERCENTILE = 95
CELL_PX = 3
MAX_RASTER_CELLS = 2_000_000
BORDER_CELLS = 5


def metric_fields(segments: Array, pixel_m: float, scheme: str) -> dict[str, Any]:
    """Return the metric fields of a `CrackRecord`, and its confidence over the whole length."""
    lengths_m = norms(segments["step_m"]).astype(float)

    def mean(field: str) -> Any:
        return np.average(segments[field], axis=0, weights=lengths_m)

    branches, raster, cell_m = _joined(segments, pixel_m)
    x_m, y_m = mean("xy_m").round(3).tolist()
    mean_width_mm = round(1000 * float(mean("width_m")), 1)
    widest_mm = round(1000 * float(np.percentile(segments["width_m"], MAX_WIDTH_PERCENTILE)), 1)
    return {
        "located": True,
        "confidence": round(float(mean("confidence")), 3),
        "x_m": x_m,
        "y_m": y_m,
        "centre_lines_m": rounded_lines([branch.points for branch in branches], cell_m / 2, 3),
        "length_m": round(float(lengths_m.sum()), 3),
        "mean_width_mm": mean_width_mm,
        "max_width_mm": max(widest_mm, mean_width_mm),
        "width_resolved": bool(mean("width_px") >= MIN_RESOLVED_WIDTH_PX),
        "width_class": width_class(mean_width_mm, scheme),
        "type": crack_type(segments, branches, raster, cell_m),
    }


def _joined(segments: Array, pixel_m: float) -> tuple[list[Branch], Pixels, float]:
    """Draw the segments, which come from many frames, and trace them again as whole lines."""
    centre = segments["xy_m"].mean(axis=0)
    middles = segments["xy_m"] - centre
    axes = np.linalg.eigh(middles.T @ middles)[1][:, ::-1]  # Keeps a long crack's raster thin.
    ends = np.stack([middles - segments["step_m"] / 2, middles + segments["step_m"] / 2], 1) @ axes
    low, extent_m = ends.min(axis=(0, 1)), np.ptp(ends, axis=(0, 1))
    cell_m = max(CELL_PX * pixel_m, float(np.sqrt(extent_m.prod() / MAX_RASTER_CELLS)))
    cells = np.round((ends - low) / cell_m).astype(np.int32) + BORDER_CELLS
    raster = np.zeros(cells.max(axis=(0, 1))[::-1] + BORDER_CELLS + 1, np.uint8)
    cv2.polylines(raster, list(cells), False, (255,), 3)
    branches = [
        Branch(((b.points - BORDER_CELLS) * cell_m + low) @ axes.T + centre, b.free_ends)
        for b in centre_branches(raster)
    ]
    return branches, raster, cell_m
