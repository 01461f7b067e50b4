"""What a survey costs the node on the simulated drive at 0.5 m/s: delay, CPU and top rate."""

import tempfile
import time

import numpy as np
import psutil
from sensor_msgs.msg import Image

from crack_seg_ros.ros.harness import NodeProcess, Probe, private_ros, wait_until
from crack_seg_ros.ros.node_benchmark import STAMP, STAMP_OFFSET, Bench
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive

WARM_UP_FRAMES, FRAMES = 60, 360
MOUNT = {"camera_height_m": 0.6, "camera_pitch_deg": 90.0, "camera_fov_deg": 56.0}


def measure(namespace, **parameters):
    """Return the time from each frame's arrival here to its mask's, and the node's load."""
    frames_s, masks_s = {}, {}
    with Probe(namespace) as probe:
        for topic, times_s in (("camera/image_raw", frames_s), ("crack/mask", masks_s)):

            def note(content, times_s=times_s):
                times_s[STAMP.unpack_from(content, STAMP_OFFSET)] = time.monotonic()

            probe.node.create_subscription(Image, topic, note, 10, raw=True)
        with (
            NodeProcess("crack_segmenter", namespace, camera_height_m=0.6, **parameters) as node,
            NodeProcess("crack_player", namespace),
        ):
            wait_until(lambda: len(masks_s) >= WARM_UP_FRAMES, "the first masks")
            process = psutil.Process(node.process.pid)
            process.cpu_percent()
            wait_until(lambda: len(masks_s) >= WARM_UP_FRAMES + FRAMES, "the masks")
            load = (
                f"{process.cpu_percent():.0f} % of a core, {process.memory_info().rss / 1e6:.0f} MB"
            )
    stamps = sorted(masks_s.keys() & frames_s.keys())[WARM_UP_FRAMES:]
    delays_ms = [1e3 * (masks_s[stamp] - frames_s[stamp]) for stamp in stamps]
    sent = sum(stamps[0] <= stamp <= stamps[-1] for stamp in frames_s)
    median_ms, p99_ms = np.percentile(delays_ms, [50, 99])
    return f"{len(stamps)} masks of {sent}; median {median_ms:.1f} ms, 99 % {p99_ms:.1f} ms; {load}"


def only_surveying(folder):
    with (
        NodeProcess("crack_segmenter", "/only", camera_height_m=0.6, survey_dir=folder) as node,
        NodeProcess("crack_player", "/only"),
    ):
        time.sleep(5)
        process = psutil.Process(node.process.pid)
        return (
            f"{process.cpu_percent(20):.0f} % of a core, {process.memory_info().rss / 1e6:.0f} MB"
        )


class Driving(Bench):
    """Sends the frame for the time of day, so the robot's speed does not depend on the rate."""

    def _next_message(self, now_ns):
        self._start_ns = getattr(self, "_start_ns", now_ns)
        return self._messages[(now_ns - self._start_ns) * 30 // 10**9]


def top_rate(frames, **parameters):
    with Driving(frames, parameters) as bench:
        return f"{bench.measure(8)['frames_per_s']:.0f} frames/s"


if __name__ == "__main__":
    drive = SimulatedDrive(DriveSettings(road_length_m=6))
    frames = [item.frame.read() for item in drive.items() if item.frame]
    with private_ros(), tempfile.TemporaryDirectory() as folder:
        print("masks alone:", measure("/alone"))
        print("surveying:", measure("/surveying", survey_dir=f"{folder}/a"))
        print("only surveying:", only_surveying(f"{folder}/b"))
        print("flat out:", top_rate(frames))
        print("flat out, surveying:", top_rate(frames, survey_dir=f"{folder}/c", **MOUNT))
