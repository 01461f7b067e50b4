"""What is known about one crack: the content of its events and of its row in a survey."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.support.geometry import Points, simplified

Lines = list[list[list[float]]]
"""Polylines as JSON holds them."""


@dataclass(frozen=True)
class CrackRecord:
    """Pixel fields describe its best sighting. Metric ones are None unless it is `located`."""

    id: int
    confidence: float
    box_xywh_px: list[float]
    centre_lines_px: Lines
    length_px: float
    mean_width_px: float
    located: bool = False
    x_m: float | None = None
    y_m: float | None = None
    centre_lines_m: Lines | None = None
    length_m: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    width_resolved: bool | None = None
    width_class: str | None = None
    type: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def rounded_lines(lines: list[Points], tolerance: float, decimals: int) -> Lines:
    """Return polylines with no more points or digits than they need."""
    return [np.round(simplified(line, tolerance), decimals).tolist() for line in lines]


def pixel_fields(crack: Crack) -> dict[str, Any]:
    """Return the fields of a `CrackRecord` that one sighting gives."""
    return {
        "confidence": round(crack.confidence, 3),
        "box_xywh_px": [round(float(value), 1) for value in crack.box_xywh],
        "centre_lines_px": rounded_lines(crack.centre_lines, 1.0, 1),
        "length_px": round(crack.length_px, 1),
        "mean_width_px": round(crack.mean_width_px, 2),
    }
