"""Every command, start-up included, on a usual input and on one ten times its size.

The inputs are simulated: drives at 1 m/s and 10 Hz, and photographs of 12 megapixels.
Usage: python benchmarks/commands.py [USUAL_METRES]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import cv2

from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive

CAMERA = "--camera-height-m 0.6 --camera-pitch-deg 90 --camera-fov-deg 56"
COMMANDS = (
    "--version",
    "segment photos/0.jpg --output one",
    "segment photos --output photo_masks --masks-only",
    "segment photos --output photo_results",
    "segment bag --output bag_masks --masks-only",
    "segment bag --output bag_results",
    "survey bag --output first",
    "survey drifting_bag --output second",
    f"survey video.mp4 --output filmed {CAMERA}",
    "survey first",
    "survey first second --output merged",
    "compare first second --output changes",
    "dataset record set bag --all",
    "dataset check set",
    *(
        command
        for tool in ("cvat", "label-studio", "labelme", "masks")
        for command in (
            f"dataset export set --format {tool} --output {tool}",
            f"dataset import set {tool} --accept-unchanged --accept-blank",
        )
    ),
    "dataset split set --by place --place-m 2 --gap-m 0.1",
    "evaluate set --split train",
    "train set --start-from crack_swift --steps 20 --validations 1 --output tuned",
)
CALLS = ("from crack_seg_ros.api import open_survey; open_survey('first')",)


def timed(*arguments):
    """Return seconds and peak megabytes."""
    start_s = time.monotonic()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([sys.executable, *arguments], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert not status, log.read().decode()[-1000:]
    return time.monotonic() - start_s, usage.ru_maxrss / 1e3


def crack_seg(command):
    return timed("-m", "crack_seg_ros", *command.split())


def write_inputs(length_m):
    drive = f"simulate --road-length-m {length_m} --speed-m-s 1 --frame-rate-hz 10"
    crack_seg(f"{drive} --output bag")
    crack_seg(f"{drive} --output drifting_bag --odometry-drift 0.002")
    os.mkdir("photos")
    video = cv2.VideoWriter("video.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 480))
    items = SimulatedDrive(DriveSettings(10, length_m, 1)).items()
    for number, image in enumerate(item.frame.read() for item in items if item.frame):
        video.write(image)
        if number % 20 == 0:
            cv2.imwrite(f"photos/{number}.jpg", cv2.resize(image, (4000, 3000)))
    video.release()


if __name__ == "__main__":
    usual_m = int(sys.argv[1]) if sys.argv[1:] else 10
    for length_m in (usual_m, 10 * usual_m):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            # Apart, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_inputs, length_m).result()
            for command in (*COMMANDS, *CALLS):
                took_s, peak_mb = timed("-c", command) if command in CALLS else crack_seg(command)
                print(f"{length_m:4} m {took_s:6.1f} s {peak_mb:5.0f} MB  {command}", flush=True)
