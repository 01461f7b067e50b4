"""From a crack's segments to its figures, as a whole and stretch by stretch."""

from collections import Counter
from typing import Any

import numpy as np
from shapely.ops import linemerge

from crack_seg_ros.mapping.ground_map import GroundMap
from crack_seg_ros.support.geometry import Array, Points, norms, touching_groups
from crack_seg_ros.support.nearby import pairs_within
from crack_seg_ros.survey.classes import line_type, width_class
from crack_seg_ros.survey.record import Stretch, rounded_lines
from crack_seg_ros.survey.segments import lengths_m, middles_m

MIN_RESOLVED_WIDTH_PX = 3.0
# The very widest profile is at a junction or a pebble, so the maximum is a high percentile.
MAX_WIDTH_PERCENTILE = 95
STRETCH_M = 1.0
SNAP_CELLS = 2.5


def metric_fields(segments: Array, ground: GroundMap, scheme: str) -> dict[str, Any]:
    """Return the metric fields of a `CrackRecord`, and its confidence over the whole length."""
    weights = lengths_m(segments)

    def mean(values: Array) -> Any:
        return np.average(values.astype(float), axis=0, weights=weights)

    lines_m = _lines(segments, ground.cell_m)
    parts = _parts(segments)
    stretches = [
        _stretch(part, lines_m if len(parts) == 1 else _lines(part, ground.cell_m), ground, scheme)
        for part in parts
    ]
    length_m_by_type: Counter[str] = Counter()
    for stretch in stretches:
        length_m_by_type[stretch.type] += round(1000 * stretch.length_m)
    x_m, y_m = mean(middles_m(segments)).round(3).tolist()
    mean_width_mm = round(1000 * float(mean(segments["width_m"])), 1)
    widest_mm = round(1000 * float(np.percentile(segments["width_m"], MAX_WIDTH_PERCENTILE)), 1)
    looks = float(mean(segments["looks"]))
    return {
        "located": True,
        # Views of the same spot are far from independent, so the doubt shrinks only by the root.
        "confidence": round(1 - (1 - float(mean(segments["probability"]))) / looks**0.5, 3),
        "looks": round(looks, 1),
        "x_m": x_m,
        "y_m": y_m,
        "centre_lines_m": rounded_lines(lines_m, ground.cell_m / 2, 3),
        "length_m": round(sum(stretch.length_m for stretch in stretches), 3),
        "area_m2": round(sum(stretch.area_m2 for stretch in stretches), 3) or None,
        "mean_width_mm": mean_width_mm,
        "max_width_mm": max(widest_mm, mean_width_mm),
        "width_resolved": bool(mean(segments["width_px"]) >= MIN_RESOLVED_WIDTH_PX),
        "width_class": width_class(mean_width_mm, scheme),
        "type": length_m_by_type.most_common(1)[0][0],
        "stretches": tuple(stretches),
    }


def _parts(segments: Array) -> list[Array]:
    """Cut along and across the crack's own main axis."""
    centred_m = middles_m(segments) - segments["start_m"].mean(axis=0)
    axes = np.linalg.eigh(centred_m.T @ centred_m)[1]
    along_m = centred_m @ (axes * np.where(axes.sum(axis=0) < 0, -1, 1))
    along_m -= along_m.min(axis=0)
    extent_m = along_m.max(axis=0) + 1e-6
    counts = np.round(extent_m / STRETCH_M).clip(1)
    codes = np.floor(along_m / extent_m * counts) @ (1, counts[0])
    order = np.argsort(codes, kind="stable")
    return np.split(segments[order], np.flatnonzero(np.diff(codes[order])) + 1)


def _stretch(segments: Array, lines_m: list[Points], ground: GroundMap, scheme: str) -> Stretch:
    weights = lengths_m(segments)
    width_mm = round(1000 * float(np.average(segments["width_m"], weights=weights)), 1)
    area_m2, kind = float(segments["area_m2"].sum()), "alligator"
    if not area_m2:
        stations, index = np.unique(segments["station"], return_inverse=True)
        headings_rad = np.array([ground.route[n].yaw_rad for n in stations.tolist()])[index]
        kind = line_type(lines_m, segments["step_m"], headings_rad)
    return Stretch(
        *(kind, round(float(weights.sum()), 3), width_mm, width_class(width_mm, scheme)),
        *(round(area_m2, 4), rounded_lines(lines_m, ground.cell_m / 2, 3)),
    )


def _lines(segments: Array, cell_m: float) -> list[Points]:
    """String segments into one polyline a branch, across the edges of tiles."""
    starts, ends = segments["start_m"], segments["start_m"] + segments["step_m"]
    firsts = np.flatnonzero(np.r_[True, norms(starts[1:] - ends[:-1]) > cell_m / 100])
    lasts = np.r_[firsts[1:], len(segments)] - 1
    lines = [np.vstack([starts[a : b + 1], ends[b]]) for a, b in zip(firsts, lasts, strict=True)]
    if len(lines) == 1:
        return lines
    tips = np.vstack([starts[firsts], ends[lasts]])
    pairs = pairs_within(SNAP_CELLS * cell_m, tips, tips)
    snapped = tips[touching_groups(len(tips), pairs)].reshape(2, -1, 2).transpose(1, 0, 2)
    kept = []
    for line, line_tips in zip(lines, snapped, strict=True):
        if len(line) > 4 or not np.array_equal(*line_tips):
            kept.append(np.vstack([line_tips[0], line[1:-1], line_tips[1]]))
    if not kept:
        return lines
    merged = linemerge([line.tolist() for line in kept])
    return [np.array(line.coords) for line in getattr(merged, "geoms", [merged])]
