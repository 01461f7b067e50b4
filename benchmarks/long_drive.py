"""Whether a survey's time per metre and its memory grow with the drive, or with a stop.

Each drive runs in a process of its own. Drawing the road is not counted. It takes several minutes.
Usage: python benchmarks/long_drive.py [METRES] [ALLIGATOR_METRES]
"""

import itertools
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.sources.simulation.road import TrueCrack
from crack_seg_ros.survey.survey import Survey

SETTINGS = DriveSettings(frame_rate_hz=5, speed_m_s=1.0)
MESH_M = 0.125


def alligator(start_m, end_m):
    """Return a net of cracks over the whole width in view."""

    def corner(column, row):
        wobble = np.random.default_rng([column + 100, row + 3]).uniform(-0.25, 0.25, 2)
        return MESH_M * (np.array([column, row]) + wobble)

    def edge(column, row, right, up):
        line = np.linspace(corner(column, row), corner(column + right, row + up), 8)
        line[1:-1] += np.random.default_rng([column + 100, row + 3, up]).normal(0, 0.004, (6, 2))
        return TrueCrack(line, 0.006)

    columns = range(int(start_m // MESH_M) - 1, int(end_m // MESH_M) + 2)
    return [
        edge(column, row, right, up)
        for column, row in itertools.product(columns, range(-2, 3))
        for right, up in [(1, 0), (0, 1)][: 1 + (row < 2)]
    ]


def measure(name, waypoints_m):
    drive, drawing_s = SimulatedDrive(SETTINGS, None, waypoints_m), 0.0
    if name == "alligator":
        drive.road.cracks_between = alligator
    render = drive.renderer.render

    def timed_render(pose):
        nonlocal drawing_s
        start_s, image = time.thread_time(), render(pose)
        drawing_s += time.thread_time() - start_s
        return image

    drive.renderer.render, metres = timed_render, waypoints_m[-1]
    with tempfile.TemporaryDirectory() as folder:
        start_s = time.process_time()
        survey_feed(drive, Path(folder), SurveySettings(threads=1))
        metre_ms = 1e3 * (time.process_time() - start_s - drawing_s) / metres
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        survey, disk_mb = Survey.open(folder), (Path(folder) / "survey.db").stat().st_size / 1e6
    print(
        f"{name}, {metres:g} m: {len(survey.cracks)} cracks, {len(survey.route)} views, "
        f"{sum(crack.area_m2 or 0 for crack in survey.cracks):.1f} m2 of alligator, "
        f"{metre_ms:.0f} ms of CPU a metre, {peak_mb:.0f} MB, {disk_mb:.2f} MB on disk",
        flush=True,
    )


if __name__ == "__main__":
    long_m = float(sys.argv[1]) if sys.argv[1:] else 2000
    alligator_m = float(sys.argv[2]) if sys.argv[2:] else 200
    for drive in (
        ("short", (0, 20)),
        ("ten-minute stop", (0, *[10] * 301, 20)),
        ("alligator", (0, 20)),
        ("long", (0, long_m)),
        ("alligator", (0, alligator_m)),
    ):
        with ProcessPoolExecutor(1) as pool:
            pool.submit(measure, *drive).result()
