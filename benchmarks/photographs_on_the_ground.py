"""Lays a set's test photographs on the simulated road, at 1 mm a pixel, and drives over them.

The survey's total length is compared with what the same network gives on the flat photographs.
Usage: python benchmarks/photographs_on_the_ground.py DATASET [COUNT]
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.sources.simulation.road import PX_PER_M, STRIP_PX, WIDTH_PX
from crack_seg_ros.survey.survey import Survey

SPACING_PX = 750


def flat_length_m(photos):
    settings, segmenter, total_px = SurveySettings(confirm_frames=1), Segmenter(), 0
    for photo in photos:
        pipeline = Pipeline(settings)
        events = pipeline.take(Locator(settings).shot("", 0), segmenter.segment(photo))
        total_px += sum(event.record.length_px for event in events)
    return total_px / PX_PER_M


def ground_of(photos):
    """Each is turned so that the camera sees it upright, on grain of its own colour."""
    blocks, rng = [], np.random.default_rng(0)
    for photo in photos:
        turned = np.rot90(photo, -1)[::-1]
        height, width = turned.shape[:2]
        block = np.empty((WIDTH_PX, SPACING_PX, 3), np.float32)
        block[:] = np.median(photo, axis=(0, 1))
        block += cv2.GaussianBlur(rng.normal(0, 12, block.shape[:2]), (0, 0), 1)[..., None]
        top, left = (WIDTH_PX - height) // 2, (SPACING_PX - width) // 2
        block[top : top + height, left : left + width] = turned
        blocks.append(block.clip(0, 255).astype(np.uint8))
    ground = np.hstack(blocks)
    for x in range(SPACING_PX, ground.shape[1], SPACING_PX):  # A hard seam would be a joint.
        ground[:, x - 90 : x + 90] = cv2.blur(ground[:, x - 90 : x + 90], (81, 1))
    return np.pad(ground, [(0, 0), (3 * STRIP_PX, 6 * STRIP_PX), (0, 0)], "edge")


def driven(photos):
    """Yield each manner of driving with its survey's total length."""
    ground, end_m = ground_of(photos), len(photos) * SPACING_PX / PX_PER_M
    for name, speed_m_s, waypoints_m in (
        ("slowly", 0.3, (0, end_m)),
        ("fast", 3.0, (0, end_m + 0.3)),
        ("twice", 1.0, (0, end_m, 0)),
    ):
        settings = DriveSettings(frame_rate_hz=10, speed_m_s=speed_m_s, odometry_drift=0.005)
        drive = SimulatedDrive(settings, (), waypoints_m, jpeg=True)
        drive.road.strip = lambda n: ground[:, (n + 3) * STRIP_PX :][:, :STRIP_PX]
        with tempfile.TemporaryDirectory() as folder:
            survey_feed(drive, Path(folder), SurveySettings())
            with Survey.open(folder) as survey:
                length_m = sum(crack.length_m or 0 for crack in survey.cracks)
                yield name, length_m, survey.judged_share


if __name__ == "__main__":
    samples = find_splits(Path(sys.argv[1]))["test"]
    step = max(1, len(samples) // int(sys.argv[2])) if sys.argv[2:] else 1
    chosen = [sample.read()[0] for sample in samples[::step]]
    flat_m = flat_length_m(chosen)
    print(f"{len(chosen)} photographs, flat: {flat_m:.1f} m")
    for how, total_m, share in driven(chosen):
        print(f"{how}: {total_m:.1f} m, {total_m / flat_m - 1:+.1%}; {share:.0%} judged")
