"""The segmenter under a looping bag with 1 % corrupt frames, from a camera that keeps restarting.

Usage: python benchmarks/soak.py [MINUTES]
"""

import signal
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from std_msgs.msg import String

from crack_seg_ros.ros.harness import NodeProcess, Probe, private_ros
from crack_seg_ros.sources.bag import write_bag
from crack_seg_ros.sources.simulation.drive import HEIGHT_M, DriveSettings, SimulatedDrive


class FaultyDrive(SimulatedDrive):
    def items(self, start_ns=0):
        for item in super().items(start_ns):
            if item.frame and item.frame.name.endswith("50"):
                item.message.data = item.message.data[:5000]
            yield item


with tempfile.TemporaryDirectory() as folder, private_ros(), Probe() as probe:
    bag = Path(folder, "bag")
    write_bag(FaultyDrive(DriveSettings(road_length_m=10, frame_rate_hz=15), jpeg=True), bag)
    diagnostics = probe.collect(DiagnosticArray, "/diagnostics")
    for kind, topic in ((Image, "crack/mask"), (String, "crack/events")):
        probe.node.create_subscription(kind, topic, lambda _: None, 10, raw=True)
    with NodeProcess("crack_segmenter", camera_height_m=HEIGHT_M) as segmenter:
        process = psutil.Process(segmenter.process.pid)
        for minute in range(1, 1 + (int(sys.argv[1]) if sys.argv[1:] else 30)):
            diagnostics.clear()
            with NodeProcess("crack_player", source=bag, loop=True) as camera:
                time.sleep(60)
                camera.stop(signal.SIGKILL if minute % 2 else signal.SIGINT)
            rows = [
                {pair.key: pair.value for pair in each.status[0].values} for each in diagnostics
            ]
            print(
                f"minute {minute}: {process.memory_info().rss / 1e6:.0f} MB,",
                f"latency {median(float(row['latency_ms']) for row in rows):.1f} ms,",
                "{received_frames} frames, {bad_frames} bad, {cracks} cracks".format(**rows[-1]),
                flush=True,
            )
        print("exit status", segmenter.stop(), "tracebacks", segmenter.log.count("Traceback"))
