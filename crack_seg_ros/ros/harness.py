"""Running our nodes as processes and watching them over DDS: for the demo, benchmarks and tests."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from crack_seg_ros.ros.fast_dds import use_our_profile
from crack_seg_ros.support.errors import CrackSegError

EXIT_TIMEOUT_S = 20


@contextmanager
def private_ros() -> Iterator[None]:
    """Start ROS in a domain of our own on this host, where no robot hears our made-up frames."""
    own_domain = 1 + os.getpid() % 100
    own_domain += str(own_domain) == os.environ.get("ROS_DOMAIN_ID")
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ |= {"ROS_DOMAIN_ID": str(own_domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    use_our_profile()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.shutdown()


def wait_until(condition: Callable[[], object], what: str, timeout_s: float = 30) -> None:
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline_s:
            raise CrackSegError(f"gave up waiting for {what} after {timeout_s:g} s")
        time.sleep(0.005)


class NodeProcess:
    """One of our executables, started as `ros2 run` would, behind the command `prefix`."""

    def __init__(
        self,
        executable: str,
        namespace: str = "/",
        ros_args: Sequence[str] = (),
        prefix: Sequence[str] = (),
        **parameters: object,
    ) -> None:
        program = f"import sys, crack_seg_ros.cli.entry_points as e; sys.exit(e.{executable}())"
        command = [*prefix, sys.executable, "-c", program]
        command += ["--ros-args", "-r", f"__ns:={namespace}", *ros_args]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={value}"]
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(command, stdout=self._log, stderr=subprocess.STDOUT)

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        """Return its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(EXIT_TIMEOUT_S)
        finally:
            self.process.kill()

    def __enter__(self) -> "NodeProcess":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.stop() > 0 or error:
            print(self.log, file=sys.stderr)


class Probe:
    """A node that spins in a thread of its own."""

    def __init__(self, namespace: str = "/") -> None:
        self.node = rclpy.create_node("probe", namespace=namespace, start_parameter_services=False)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._running = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        while self._running:
            self._executor.spin_once(timeout_sec=0.1)

    def collect(self, kind: Any, topic: str, qos: QoSProfile | int = 100) -> list[Any]:
        """Return a list that grows with the topic's messages."""
        received: list[Any] = []
        self.node.create_subscription(kind, topic, lambda message: received.append(message), qos)
        return received

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self._running = False
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
