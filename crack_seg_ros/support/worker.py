"""A thread that works through a short queue, in which new work pushes out the oldest."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from crack_seg_ros.support.errors import CrackSegError

Job = TypeVar("Job")

IDLE_S = 0.5
LOG_EVERY_S = 5.0
logger = logging.getLogger(__name__)


class Worker(Generic[Job]):
    """A job that fails is counted and explained, and the next one is taken."""

    def __init__(
        self,
        name: str,
        work: Callable[[Job], None],
        capacity: int,
        when_idle: Callable[[], None] = lambda: None,
    ) -> None:
        self._name, self._work, self._when_idle = name, work, when_idle
        self._jobs: deque[Job] = deque(maxlen=capacity)
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._log_at_s: dict[str, float] = {}
        self.dropped = self.failed = 0
        self.last_failure = ""
        self.last_failed_at_s = float("-inf")
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def put(self, job: Job) -> None:
        with self._changed:
            self.dropped += len(self._jobs) == self._jobs.maxlen
            self._jobs.append(job)
            self._changed.notify()

    @property
    def backlog(self) -> int:
        return len(self._jobs)

    def pause(self, duration_s: float) -> None:
        """From within a job: sleep, unless the worker is being stopped."""
        self._stopping.wait(duration_s)

    def stop(self, *, drain: bool) -> None:
        """Return when the job in hand is done, and with `drain`, those waiting too."""
        with self._changed:
            if not drain:
                self._jobs.clear()
            self._stopping.set()
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while self._jobs or not self._stopping.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._stopping.is_set(), IDLE_S)
                taken = [self._jobs.popleft()] if self._jobs else []
            try:
                self._work(taken.pop()) if taken else self._when_idle()
            except Exception as error:
                self._report(error)

    def _report(self, error: Exception) -> None:
        self.failed += 1
        self.last_failure, self.last_failed_at_s = str(error), time.monotonic()
        # Throttled by wording, so that a second fault is not hidden behind a frequent first.
        wording = "".join(filter(str.isalpha, self.last_failure))[:40]
        if self.last_failed_at_s >= self._log_at_s.get(wording, 0):
            self._log_at_s = dict(list(self._log_at_s.items())[-20:])
            self._log_at_s[wording] = self.last_failed_at_s + LOG_EVERY_S
            expected = isinstance(error, CrackSegError | OSError)
            logger.warning(
                "%s (%d so far): %s", self._name, self.failed, error, exc_info=not expected
            )
