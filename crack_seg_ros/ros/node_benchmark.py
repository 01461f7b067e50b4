"""The segmenter node, measured from another process that plays its camera."""

import itertools
import struct
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import psutil
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header, String

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.ros.harness import NodeProcess, Probe, wait_until
from crack_seg_ros.ros.messages import image_message, jpeg_message, vision_msgs

# Where a stamp lies in a serialised message. Patching it spares building each one anew.
STAMP, STAMP_OFFSET = struct.Struct("<iI"), 4
IN_FLIGHT = 3  # Two frames in the network and one waiting keep the node busy.
SPACING_S = 0.002  # Of two frames sent at once, the second would push the first out.
HOLD_FRAMES = 5  # Long enough for the cracks of unrelated photographs to cause events.
_runs = itertools.count()


class Bench:
    """One fresh node, with masks and events subscribed."""

    def __init__(
        self, frames: Sequence[Pixels], parameters: dict[str, Any], *, jpeg: bool = False
    ) -> None:
        self.namespace = f"/bench{next(_runs)}"
        header = Header()
        built = (jpeg_message(header, f, 90) if jpeg else image_message(header, f) for f in frames)
        self._messages = [bytearray(serialize_message(message)) for message in built]
        self._sent = itertools.count()
        self._jpeg, self._parameters = jpeg, parameters
        self._delays_ms: list[float] = []
        self._unanswered_ns = deque[int]()
        self._answered = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> "Bench":
        with ExitStack() as stack:
            self._probe = stack.enter_context(Probe(self.namespace))
            kind = CompressedImage if self._jpeg else Image
            self._camera = self._probe.node.create_publisher(kind, "camera/image_raw", 2)
            self._probe.node.create_subscription(Image, "crack/mask", self._on_mask, 10, raw=True)
            self._ignore(String, "crack/events")
            start_s = time.monotonic()
            node = stack.enter_context(
                NodeProcess("crack_segmenter", self.namespace, **self._parameters)
            )
            self._process = psutil.Process(node.process.pid)
            wait_until(self._is_answering, "the first mask")
            self.start_up_s = time.monotonic() - start_s
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def also_watch_overlay(self) -> None:
        """Subscribe to the overlay, and to detections where vision_msgs is installed."""
        self._ignore(Image, "crack/overlay")
        if vision_msgs:
            self._ignore(vision_msgs.Detection2DArray, "crack/detections")

    def _ignore(self, kind: Any, topic: str) -> None:
        self._probe.node.create_subscription(kind, topic, lambda _: None, 10, raw=True)

    def _is_answering(self) -> bool:
        if self._camera.get_subscription_count():
            self._send()
            self._answered.wait(0.05)
        return bool(self._delays_ms)

    def _next_message(self, _now_ns: int) -> bytearray:
        return self._messages[next(self._sent) // HOLD_FRAMES % len(self._messages)]

    def _send(self) -> None:
        self._unanswered_ns.append(now_ns := time.time_ns())
        message = self._next_message(now_ns)
        STAMP.pack_into(message, STAMP_OFFSET, *divmod(now_ns, 10**9))
        self._camera.publish(bytes(message))

    def _on_mask(self, content: bytes) -> None:
        seconds, nanoseconds = STAMP.unpack_from(content, STAMP_OFFSET)
        stamp_ns = seconds * 10**9 + nanoseconds
        self._delays_ms.append((time.time_ns() - stamp_ns) / 1e6)
        # An older frame was pushed out, and gets no mask.
        while self._unanswered_ns and self._unanswered_ns[0] <= stamp_ns:
            self._unanswered_ns.popleft()
        self._answered.set()

    def measure(self, duration_s: float, rate_hz: float | None = None) -> dict[str, float]:
        """Feed the node at `rate_hz`, not at all for 0, or for None as fast as it answers."""
        self._feed(1.0, rate_hz)
        self._delays_ms.clear()
        self._process.cpu_percent()
        elapsed_s = self._feed(duration_s, rate_hz)
        delays_ms = list(self._delays_ms)
        row = {"frames_per_s": len(delays_ms) / elapsed_s}
        if delays_ms and rate_hz:
            median_ms, p99_ms = np.percentile(delays_ms, [50, 99]).tolist()
            row |= {"median_delay_ms": median_ms, "p99_delay_ms": p99_ms}
        return row | {
            "cpu_percent": self._process.cpu_percent(),
            "memory_mb": self._process.memory_info().rss / 1e6,
        }

    def _feed(self, duration_s: float, rate_hz: float | None) -> float:
        start_s = time.monotonic()
        for count in itertools.count():
            if rate_hz is None:
                self._await_turn()
            else:
                due_s = start_s + (count / rate_hz if rate_hz else duration_s)
                time.sleep(max(0, due_s - time.monotonic()))
            if time.monotonic() - start_s >= duration_s:
                break
            self._send()
        return time.monotonic() - start_s

    def _await_turn(self) -> None:
        self._answered.clear()
        is_full = len(self._unanswered_ns) >= IN_FLIGHT
        self._answered.wait(0.5 if is_full else SPACING_S)


def time_node(
    frames: Sequence[Pixels], parameters: dict[str, Any], duration_s: float
) -> list[dict[str, Any]]:
    """Return one row a scenario."""
    with Bench(frames, parameters) as bench:
        rows = {"masks and events, flat out": bench.measure(duration_s)}
        rows["masks and events, flat out"]["start_up_s"] = bench.start_up_s
        rows["masks and events, 30 Hz"] = bench.measure(duration_s, 30)
        rows["idle"] = bench.measure(min(duration_s, 5), 0)
        bench.also_watch_overlay()
        rows[f"with overlay{' and detections' if vision_msgs else ''}"] = bench.measure(duration_s)
    with Bench(frames, parameters, jpeg=True) as bench:
        rows["JPEG in, flat out"] = bench.measure(duration_s)
    return [{"node": name} | row for name, row in rows.items()]
