"""The stuff of the crack map: pieces of centre line a few millimetres long, on the ground."""

import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.support.geometry import Array, norms, segment_ends, unit_normals, yaw_rad
from crack_seg_ros.survey.widths import widths_px

SEGMENT = np.dtype(
    [
        ("xy_m", "f8", 2),  # Its middle.
        ("step_m", "f4", 2),  # From its start to its end.
        ("width_m", "f4"),
        ("width_px", "f4"),
        ("confidence", "f4"),
        ("heading_rad", "f4"),  # The robot's, when it was seen.
        ("odometer_m", "f4"),  # Likewise.
        ("off_best_m", "f4"),  # How far it lay from the best part of that view.
        ("keyframe", "i4"),
        ("section", "i4"),
        ("crack_id", "i4"),
    ]
)
NO_SEGMENTS = np.zeros(0, SEGMENT)


def project(crack: Crack, seen: Segmentation, view: View) -> Array:
    """Return the segments of one sighting, with the fields that it alone decides."""
    if not crack.centre_lines:
        return NO_SEGMENTS
    starts_px, ends_px = segment_ends(crack.centre_lines)
    middles_px = (starts_px + ends_px) / 2
    width_px = widths_px(seen.image, seen.mask, starts_px, ends_px, crack.mean_width_px)
    to_edge_px = unit_normals(ends_px - starts_px) * width_px[:, None] / 2
    starts, ends, lefts, rights = np.split(
        view.to_world(
            np.vstack([starts_px, ends_px, middles_px - to_edge_px, middles_px + to_edge_px])
        ),
        4,
    )
    steps, across = ends - starts, rights - lefts
    # A tilted camera shears the ground, so only the part at right angles to the crack is width.
    area_m2 = abs(steps[:, 0] * across[:, 1] - steps[:, 1] * across[:, 0])
    segments = np.zeros(len(starts), SEGMENT)
    segments["xy_m"], segments["step_m"] = (starts + ends) / 2, steps
    segments["width_m"], segments["width_px"] = area_m2 / norms(steps).clip(1e-9), width_px
    segments["confidence"] = crack.confidence
    segments["heading_rad"] = yaw_rad(view.world_from_base)
    segments["off_best_m"] = norms(segments["xy_m"] - view.best_m)
    return segments.compress(np.isfinite(area_m2) & (norms(steps) > 0))
