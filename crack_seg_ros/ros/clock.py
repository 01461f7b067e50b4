"""Wall time for timers, and simulated time that costs nothing until it is read."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rosgraph_msgs.msg import Clock as ClockMessage


def wall_timer(node: Any, period_s: float, callback: Callable[[], None]) -> Any:
    """Return a timer that also runs while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class _Unserved(ReentrantCallbackGroup):  # type: ignore[misc]
    """The executor does not wait for what is in this group."""

    def can_execute(self, _entity: Any) -> bool:
        return False


def _clock_subscriptions(node: Any) -> list[Any]:
    return [each for each in node.subscriptions if each.msg_type is ClockMessage]


def leave_clock_unread(node: Any) -> None:
    """Keep `/clock` from waking the executor, as a simulator does 1000 times a second."""
    for subscription in _clock_subscriptions(node):
        # In Fast DDS, an unread message would also wake whoever waits for the topic's events.
        for entity in (subscription, *subscription.event_handlers):
            entity.callback_group = _Unserved()


def now(node: Any) -> Any:
    """Return the node's time, after reading the newest message on `/clock` if it follows that."""
    for subscription in _clock_subscriptions(node):
        with subscription.handle:
            if taken := subscription.handle.take_message(ClockMessage, False):
                subscription.callback(taken[0])
    return node.get_clock().now()
