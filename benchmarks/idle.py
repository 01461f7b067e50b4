"""The CPU time of a segmenter that gets no frames, beside topics that never stop.

Usage: python benchmarks/idle.py
"""

import importlib.util
import time

import psutil
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from crack_seg_ros.ros.harness import NodeProcess, Probe, private_ros, wait_until

DURATION_S = 5


def clock_message(stamp):
    return Clock(clock=stamp)


def tf_message(stamp):
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    transform = TransformStamped(child_frame_id="base_link")
    transform.header.stamp, transform.header.frame_id = stamp, "odom"
    return TFMessage(transforms=[transform])


cases = [("/clock", clock_message, 1), ("/clock", clock_message, 1000)]
if importlib.util.find_spec("tf2_msgs"):
    cases += [("/tf", tf_message, 200), ("/tf", tf_message, 1000)]

with private_ros(), Probe() as probe, NodeProcess("crack_segmenter", use_sim_time=True) as node:
    probe.collect(String, "crack/events")
    process = psutil.Process(node.process.pid)
    for topic, message_at, rate_hz in cases:
        publisher = probe.node.create_publisher(type(message_at(Time().to_msg())), topic, 10)
        wait_until(publisher.get_subscription_count, "the segmenter")
        time.sleep(2)
        process.cpu_percent()
        start_s = time.monotonic()
        for number in range(1, DURATION_S * rate_hz + 1):
            time.sleep(max(0, start_s + number / rate_hz - time.monotonic()))
            publisher.publish(message_at(Time(nanoseconds=time.time_ns()).to_msg()))
        print(f"{topic} at {rate_hz} Hz: {process.cpu_percent():.1f} % of a core")
        probe.node.destroy_publisher(publisher)
