"""Failures that a node outlives."""

import logging
import time

from crack_seg_ros.support.errors import CrackSegError

RECENT_S = 5.0
logger = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """Return the cause in one message; an error that was not written for users gets its type."""
    return str(error) if is_expected(error) else f"{type(error).__name__}: {error}"


def is_expected(error: BaseException) -> bool:
    """Whether the user can put it right, and so needs no traceback."""
    return isinstance(error, CrackSegError | OSError)


class Failures:
    """Counts those of one task, and logs each kind now and then."""

    def __init__(self, task: str) -> None:
        self._task = task
        self._quiet_until_s: dict[str, float] = {}
        self._last_at_s = float("-inf")
        self.count = 0
        self.last = ""

    @property
    def recent(self) -> str:
        """The last one if it is only seconds old, or else nothing."""
        is_recent = time.monotonic() - self._last_at_s < RECENT_S
        return f"{self._task}: {self.last}" if is_recent else ""

    def add(self, error: Exception) -> None:
        self.count, self.last, self._last_at_s = self.count + 1, explain(error), time.monotonic()
        # Throttled by wording, so that a second fault is not hidden behind a frequent first.
        wording = "".join(filter(str.isalpha, self.last))[:40]
        if self._last_at_s >= self._quiet_until_s.get(wording, 0):
            self._quiet_until_s = dict(list(self._quiet_until_s.items())[-20:])
            self._quiet_until_s[wording] = self._last_at_s + RECENT_S
            trace = None if is_expected(error) else error
            logger.warning("%s (%d so far): %s", self._task, self.count, self.last, exc_info=trace)
