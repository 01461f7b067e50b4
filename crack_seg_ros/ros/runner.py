"""What every node's process needs: ROS set up and torn down, logging, wall-time timers."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from crack_seg_ros.support.errors import CrackSegError

# Python's default of 5 ms would let bookkeeping keep the network's thread waiting that long.
SWITCH_INTERVAL_S = 0.0005
STOP_CHECK_S = 0.25


class _ToRosLog(logging.Handler):
    def __init__(self, node: Any) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties each line of code to one severity.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def log_through(node: Any) -> None:
    """Send the whole package's logging to a node's logger."""
    package = logging.getLogger("crack_seg_ros")
    package.handlers, package.propagate = [_ToRosLog(node)], False
    package.setLevel(logging.INFO)


def wall_timer(node: Any, period_s: float, callback: Callable[[], None]) -> Any:
    """Return a timer that also runs while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


@contextmanager
def ros_running() -> Iterator[None]:
    """Keep ROS up. It ignores signals, so that a stopping node can still publish."""
    cv2.setNumThreads(1)  # Its pool would compete with the network's.
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except (
        rclpy_implementation.RCLError,
        rclpy_implementation.UnknownROSArgsError,
        rclpy_implementation.RCLInvalidROSArgsError,
    ) as error:
        raise CrackSegError(f"cannot start ROS: {error}") from None
    try:
        yield
    except InvalidTopicNameException as error:
        raise CrackSegError(str(error)) from None
    finally:
        rclpy.shutdown()


def spin(node: Any, stop: threading.Event) -> None:
    """Serve a node until `stop`, then destroy it."""
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    wall_timer(node, STOP_CHECK_S, lambda: None)  # Python sees a signal only between waits.
    try:
        while not stop.is_set():
            executor.spin_once()
    finally:
        node.close()
        executor.shutdown()  # Left to the garbage collector, it can end in a traceback.
        node.destroy_node()
