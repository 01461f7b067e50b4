"""Wall time for timers, and simulated time that costs nothing until it is read."""

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rosgraph_msgs.msg import Clock as ClockMessage

from crack_seg_ros.ros.polling import Polled, take_waiting


def wall_timer(node: Any, period_s: float, callback: Callable[[], None]) -> Any:
    """Return a timer that also runs while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _clock_subscriptions(node: Any) -> list[Any]:
    return [each for each in node.subscriptions if each.msg_type is ClockMessage]


def leave_clock_unread(node: Any) -> None:
    """Keep `/clock` from waking the executor, as a simulator does 1000 times a second."""
    for subscription in _clock_subscriptions(node):
        # In Fast DDS, an unread message would also wake whoever waits for the topic's events.
        for entity in (subscription, *subscription.event_handlers):
            entity.callback_group = Polled()


def now(node: Any) -> Any:
    """Return the node's time, after reading the newest message on `/clock` if it follows that."""
    for subscription in _clock_subscriptions(node):
        for message, _ in take_waiting(subscription):
            subscription.callback(message)
    return node.get_clock().now()
