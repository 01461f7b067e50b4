"""Subscriptions whose messages wait in the middleware, serialised, until they are asked for."""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup


class Polled(ReentrantCallbackGroup):  # type: ignore[misc]
    """The executor does not wake for what is in this group."""

    def can_execute(self, _entity: Any) -> bool:
        return False


def take_waiting(subscription: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield each message that waits, with what the middleware knows of it."""
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, False):
            yield taken
