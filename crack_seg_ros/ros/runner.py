"""What every node's process needs: ROS set up and torn down, logging, a loop that stays up."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions

from crack_seg_ros.ros import clock
from crack_seg_ros.ros.diagnostics import Health, publish_diagnostics
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import Failures, explain

# Python's default of 5 ms would let bookkeeping keep the network's thread waiting that long.
SWITCH_INTERVAL_S = 0.0005
STOP_CHECK_S = 0.25
logger = logging.getLogger(__name__)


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


@contextmanager
def ros_running() -> Iterator[None]:
    """Keep ROS up. It ignores signals, so that a stopping node can still publish."""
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


def _always_answering(serve: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Turn a service's error into a refusal. rclpy's own raise too, as on a wrong transition."""

    def answer(request: Any, response: Any) -> Any:
        try:
            return serve(request, response)
        except Exception as error:
            logger.warning("refused a request: %s", explain(error))
            refusal = type(response)()  # Its `success` is false.
            if hasattr(refusal, "message"):
                refusal.message = explain(error)
            return refusal

    return answer


def spin(node: Any, stop: threading.Event, examine: Callable[[], Health] | None = None) -> None:
    """Serve a node until `stop`, whatever its callbacks raise; then close and destroy it."""
    failures = Failures("cannot handle a message")
    if examine:
        publish_diagnostics(node, examine, failures)
    for service in node.services:
        service.callback = _always_answering(service.callback)
    # `use_sim_time` may be set at any time. And Python sees a signal only between waits.
    clock.wall_timer(node, STOP_CHECK_S, lambda: clock.leave_clock_unread(node))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        try:
            executor.spin_once()
        except Exception as error:
            failures.add(error)
    try:
        node.close()
    finally:
        executor.shutdown()  # Left to the garbage collector, it can end in a traceback.
        node.destroy_node()
