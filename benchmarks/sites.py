"""Long loops and many drives: is each crack listed once, and what does a metre cost?

PYTHONPATH=test python benchmarks/sites.py PATH/TO/drives.py [loops] [drives] [cluster]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cluster import cluster, kill_at_work
from crack_seg_ros.offline.survey import SurveySettings
from crack_seg_ros.sites.merging import Merger
from crack_seg_ros.sites.sources import Source
from crack_seg_ros.sites.survey import survey_sources
from crack_seg_ros.support.geometry import total_length
from crack_seg_ros.survey.survey import Survey
from helpers import COMMAND, module_at
from roads import Road, cracks_along

STEP_M, LOOP_M = 0.3, 200
DRIVE_M, ADVANCE_M = 4.5, 3.0
merging_s = [0.0]


def timed_merge(*arguments, merge=Merger.merge_into):
    start_s = time.process_time()
    merge(*arguments)
    merging_s[0] = time.process_time() - start_s


def surveyed(name, bags, folder, road, driven_m):
    """Survey on one core, print the figures, and return the cracks."""
    merging_s[0], start_s = 0.0, time.process_time()
    survey_sources([Source(bag) for bag in bags], folder, SurveySettings(threads=1))
    cpu_s = time.process_time() - start_s
    with Survey.open(folder) as survey:
        cracks, problems = survey.found, [problem.kind for problem in survey.problems]
    true_m = sum(total_length([crack.line_m]) for crack in road.cracks[: len(cracks)])
    megabytes = sum(file.stat().st_size for file in folder.rglob("*.*")) / 1e6
    print(
        f"{name}: {len(cracks)} cracks, {sum(c.length_m for c in cracks) / true_m - 1:+.1%} in "
        f"length; {driven_m:.0f} m in {cpu_s:.1f} CPU s, {1e3 * cpu_s / driven_m:.0f} ms/m, of "
        f"which merging {1e3 * merging_s[0] / driven_m:.0f}; {megabytes / driven_m:.2f} MB/m",
        *problems,
        flush=True,
    )
    return cracks


def loops(tools, folder):
    """Odometry gains 2 %, and on the ring also veers so that its end lies 4 m aside."""
    ring = Road(tools, 1, LOOP_M, cracks_along(LOOP_M, 2.5), is_ring=True)
    how = {"drift": 0.02, "veer_rad_m": 0.0005, "gnss_off_m": (2, -2)}
    half_m = LOOP_M / 2
    routes = {
        "round": (ring.lane(0, LOOP_M + 8, STEP_M), LOOP_M + 8, LOOP_M),
        "out and back": (
            [*ring.lane(0, half_m, STEP_M), *ring.turn(half_m), *ring.lane(half_m, 0, STEP_M)],
            *(LOOP_M, half_m),
        ),
    }
    for name, (poses, driven_m, reached_m) in routes.items():
        bag, count = ring.drive(folder / name, poses, **how), len(cracks_along(reached_m + 1, 2.5))
        surveyed(f"{name}, of {count}", [bag], folder / f"{name} survey", ring, driven_m)


def drives(tools, folder, *, on_cluster):
    """Each overlaps the next, with its own origin, light and speed, and GNSS up to 3 m apart."""
    length_m, rng = 39 * ADVANCE_M + DRIVE_M + 1, np.random.default_rng(0)
    road, bags = Road(tools, 2, length_m, cracks_along(length_m, 1.5)), []
    for number in range(40):
        start_m, name = number * ADVANCE_M, f"drive{number:02}"
        poses = road.lane(start_m, start_m + DRIVE_M, rng.uniform(0.22, STEP_M))
        how = {"origin": rng.uniform(-50, 50, 3), "gnss_off_m": rng.uniform(-1.06, 1.06, 2)}
        bags.append(road.drive(folder / name, poses, light=rng.uniform(0.7, 1.2), **how))
    for count in (4, 12, 40):
        known = len(cracks_along((count - 1) * ADVANCE_M + DRIVE_M + 1.4, 1.5))
        name, output = f"{count} drives, of {known}", folder / f"survey{count}"
        cracks = surveyed(name, bags[:count], output, road, count * DRIVE_M)
    if on_cluster:
        with cluster(folder) as (address, workers):
            options = "--output", folder / "cluster", "--scheduler", address
            with subprocess.Popen([*COMMAND, "survey", *reversed(bags), *options]):
                kill_at_work(lambda: workers)
        with Survey.open(folder / "cluster") as survey:
            print("on two workers, one killed:", "the same" if survey.found == cracks else "OTHER")


if __name__ == "__main__":
    Merger.merge_into = timed_merge
    tools, chosen = module_at(Path(sys.argv[1])), sys.argv[2:] or ["loops", "cluster"]
    with tempfile.TemporaryDirectory() as scratch:
        if "loops" in chosen:
            loops(tools, Path(scratch))
        if {"drives", "cluster"} & set(chosen):
            drives(tools, Path(scratch), on_cluster="cluster" in chosen)
