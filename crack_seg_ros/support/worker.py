"""A thread that works through a short queue, in which new work pushes out the oldest."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from crack_seg_ros.support.failures import Failures

Job = TypeVar("Job")

IDLE_S = 0.5
STUCK_S = 15.0


class Worker(Generic[Job]):
    """A job that fails is counted and explained, and the next one is taken."""

    def __init__(
        self,
        name: str,
        work: Callable[[Job], None],
        capacity: int,
        when_idle: Callable[[], None] = lambda: None,
        niceness: int = 0,
    ) -> None:
        self._name, self._work, self._when_idle = name, work, when_idle
        self._jobs: deque[Job] = deque(maxlen=capacity)
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._alive_at_s = time.monotonic()
        self.dropped = 0
        self.failures = Failures(name)
        self._thread = threading.Thread(target=self._run, args=[niceness], name=name, daemon=True)
        self._thread.start()

    def put(self, job: Job) -> None:
        with self._changed:
            self.dropped += len(self._jobs) == self._jobs.maxlen
            self._jobs.append(job)
            self._changed.notify()

    @property
    def backlog(self) -> int:
        return len(self._jobs)

    @property
    def problem(self) -> str:
        """A job that does not end, or one that has just failed; else nothing."""
        busy_s = time.monotonic() - self._alive_at_s
        if busy_s > STUCK_S:
            return f"{self._name}: stuck for {busy_s:.0f} s"
        return self.failures.recent

    def pause(self, remaining_s: Callable[[], float]) -> None:
        """From within a job: sleep for a time that may change meanwhile, or until stopped."""
        while (wait_s := remaining_s()) > 0 and not self._stopping.wait(min(wait_s, IDLE_S)):
            self._alive_at_s = time.monotonic()

    def stop(self, *, drain: bool) -> None:
        """Return when the job in hand is done, and with `drain`, those waiting too."""
        with self._changed:
            self._stopping.set()
            self._changed.notify()
        self._thread.join()
        while drain and self._jobs:  # Here, since a nice thread cannot take its priority back.
            self._step()

    def _run(self, niceness: int) -> None:
        os.nice(niceness)  # On Linux, for this thread alone.
        while not self._stopping.is_set():
            self._step()

    def _step(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._stopping.is_set(), IDLE_S)
            taken = [self._jobs.popleft()] if self._jobs else []
        self._alive_at_s = time.monotonic()
        try:
            self._work(taken.pop()) if taken else self._when_idle()
        except Exception as error:
            self.failures.add(error)
