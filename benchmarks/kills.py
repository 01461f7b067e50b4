"""Kill recording, importing and surveying at random moments, and check what they leave.

    python benchmarks/kills.py [--record 70] [--import 70] [--survey 60] [--seed 0]

Each command is killed between its first write and the time that it usually takes to finish.
"""

import argparse
import csv
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

COMMAND = [sys.executable, "-m", "crack_seg_ros"]


def run(*arguments, unless=None):
    """Return the output of a command that must succeed, unless its error says `unless`."""
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    is_excused = unless and unless in result.stderr
    assert result.returncode == 0 or is_excused, f"{arguments}: {result.stderr}"
    return result.stdout


class Victim:
    """A command that has begun to write: `has_begun` tells when."""

    def __init__(self, arguments, has_begun):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [*COMMAND, *map(str, arguments)]
        self._process = subprocess.Popen(command, start_new_session=True, **quiet)
        while not has_begun() and self._process.poll() is None:
            time.sleep(0.002)

    def finish(self):
        """Let it run, and return how many seconds that took."""
        start_s = time.monotonic()
        assert self._process.wait() == 0
        return time.monotonic() - start_s

    def kill(self):
        """Kill it with its workers, and return whether it was still running."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        assert self._process.wait() in (0, -signal.SIGKILL)
        return self._process.returncode != 0


def committed(dataset):
    """Return the manifest's whole lines."""
    return (dataset / "manifest.jsonl").read_bytes().split(b"\n")[:-1]


def masks_of(folder):
    return {path.name: cv2.imread(str(path), 0).tobytes() for path in folder.glob("*.png")}


def small_photographs(folder, count):
    folder.mkdir()
    for number in range(count):
        noise = np.random.default_rng(number).integers(100, 160, (64, 96, 3), np.uint8)
        cv2.imwrite(str(folder / f"p{number}.png"), noise)
    return folder


def feed(work, rng):
    """Every line that was in the manifest stays, and every sample is whole."""
    dataset = work / "set"
    command = "dataset", "record", dataset, small_photographs(work / "photos", 20), "--all"
    run(*command)

    def start():
        before = len(committed(dataset))
        return Victim(command, lambda: len(committed(dataset)) > before)

    usual_s = start().finish()
    while True:
        victim = start()
        time.sleep(rng.uniform(0, usual_s))
        seen = committed(dataset)
        was_killed = victim.kill()
        run("dataset", "check", dataset)
        assert committed(dataset)[: len(seen)] == seen
        is_staged = any(dataset.glob(".staging/*"))
        yield was_killed and ("within a sample" if is_staged else "between samples")


def importing(work, rng):
    """All labels are old or all are new, and the old ones are kept either way."""
    clean, dataset, labels = work / "clean", work / "set", work / "labels"
    run("dataset", "record", clean, small_photographs(work / "photos", 60), "--all")
    labels.mkdir()
    for number, name in enumerate(old := masks_of(clean / "masks")):
        cv2.imwrite(str(labels / name), np.eye(64, 96, number, np.uint8) * 255)

    def start():
        shutil.rmtree(dataset, ignore_errors=True)
        shutil.copytree(clean, dataset)
        return Victim(("dataset", "import", dataset, labels), (dataset / "replaced").exists)

    usual_s = start().finish()
    while True:
        victim = start()
        time.sleep(rng.uniform(0, usual_s))
        was_killed = victim.kill()
        run("dataset", "check", dataset)
        run("dataset", "split", dataset, "--val-share", 0, "--test-share", 0)  # The next writer.
        (status,) = {json.loads(line)["label_status"] for line in committed(dataset)}
        if status == "corrected":
            assert masks_of(dataset / "masks") == masks_of(labels)
            assert Counter(masks_of(dataset / "replaced").values()) == Counter(old.values())
        else:
            assert masks_of(dataset / "masks") == old
        yield was_killed and ("all applied" if status == "corrected" else "none applied")


def surveying(work, rng):
    """The survey opens as it was left, and the same command finishes it with the same cracks."""
    bag, folder = work / "drive", work / "survey"
    run("simulate", "--output", bag, "--road-length-m", 8, "--frame-rate-hz", 5)
    command = "survey", bag, "--output", folder

    def start():
        shutil.rmtree(folder, ignore_errors=True)
        return Victim(command, (folder / "survey.db").exists)

    def lengths_m():
        rows = csv.DictReader((folder / "cracks.csv").read_text("utf-8-sig").splitlines())
        return sorted(float(row["length_m"]) for row in rows)

    usual_s, whole = start().finish(), lengths_m()
    while True:
        victim = start()
        time.sleep(rng.uniform(0, usual_s))
        if not victim.kill():
            continue
        said = run("survey", folder, unless="no frame")
        state = "empty" if not said else "resumed" if "INCOMPLETE" in said else "complete"
        if state != "complete":
            run(*command)
        np.testing.assert_allclose(lengths_m(), whole, rtol=0.05)
        yield state


def main():
    jobs = {"record": (feed, 70), "import": (importing, 70), "survey": (surveying, 60)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name, (_, count) in jobs.items():
        parser.add_argument(f"--{name}", type=int, default=count, metavar="KILLS")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    for name, (job, _) in jobs.items():
        with tempfile.TemporaryDirectory() as work:
            kills = filter(None, job(Path(work), random.Random(options["seed"])))
            outcomes = Counter(next(kills) for _ in range(options[name]))
        print(f"{name}: {outcomes.total()} kills, nothing lost: {dict(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
