"""The time of each stage of a frame."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crack_seg_ros.benchmark.networks import timed_ms
from crack_seg_ros.cracks.measure import Crack, Pieces
from crack_seg_ros.cracks.overlay import OverlaySettings, draw_overlay
from crack_seg_ros.cracks.tracker import Tracker, TrackerSettings
from crack_seg_ros.inference.scaling import network_input
from crack_seg_ros.inference.segmenter import Segmentation, Segmenter
from crack_seg_ros.pictures.images import Pixels, decode, encode_jpeg

STEP_PX = 12  # Half a metre a second at 30 Hz and one millimetre a pixel.


def _track_and_box(tracker: Tracker, seen: Segmentation) -> object:
    tracker.update(seen)
    return [(t.current.box_xywh, t.current.confidence) for t in tracker.tracks if t.current]


def _centre_lines(seen: Segmentation) -> float:
    pieces = Pieces(seen.small_mask, seen.small_probability, seen.picture.size_wh)
    return Crack(pieces, range(1, pieces.count)).length_px if pieces.count > 1 else 0.0


def time_stages(segmenter: Segmenter, frames: Sequence[Pixels]) -> dict[str, float]:
    """Return each stage's median time in milliseconds."""
    results = [segmenter.segment(frame) for frame in frames]
    densest = max(results, key=lambda seen: np.count_nonzero(seen.small_mask)).image
    passing = [segmenter.segment(np.roll(densest, STEP_PX * n, axis=0)) for n in range(15)]
    for seen in (*results, *passing):
        seen.small_mask, seen.mask  # noqa: B018 - timed apart, so computed beforehand.
    tracker, style = Tracker(TrackerSettings(), itertools.count(1)), OverlaySettings()
    limit = segmenter.settings.max_inference_pixels
    stages = {
        "decode a JPEG": timed_ms(decode, [encode_jpeg(frame, 90) for frame in frames]),
        "scale down, to RGB": timed_ms(lambda frame: network_input(frame, limit), frames),
        "inference": timed_ms(segmenter.runtime.infer, [seen.small_rgb for seen in results]),
        "scale up, threshold": timed_ms(lambda seen: replace(seen).mask, results),
        "group, track, box (densest frame)": timed_ms(
            lambda s: _track_and_box(tracker, s), passing
        ),
        "centre lines (densest; for events and the map)": timed_ms(_centre_lines, passing),
        "overlay": timed_ms(lambda seen: draw_overlay(seen, style), results),
        "encode a JPEG": timed_ms(lambda frame: encode_jpeg(frame, 80), frames),
    }
    return {name: statistics.median(times_ms) for name, times_ms in stages.items()}
