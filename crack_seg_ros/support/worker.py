"""Threads that work through a short queue, in which new work pushes out the oldest."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from crack_seg_ros.support.failures import Failures

Job = TypeVar("Job")

IDLE_S = 0.5
STUCK_S = 15.0


class Worker(Generic[Job]):
    """A job that fails is counted and explained, and the next one is taken.

    It has up to `threads` jobs in hand, and no more than `limit` says at the time.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[Job], None],
        capacity: int,
        when_idle: Callable[[], None] | None = None,
        niceness: int = 0,
        threads: int = 1,
        limit: Callable[[], int] = lambda: 1,
    ) -> None:
        self._name, self._work, self._when_idle, self._limit = name, work, when_idle, limit
        self._jobs: deque[Job] = deque(maxlen=capacity)
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._busy_since_s: dict[int, float] = {}
        """By thread, in the order in which they took their jobs."""
        self.dropped = 0
        self.failures = Failures(name)
        self._threads = [
            threading.Thread(target=self._run, args=[niceness], name=name, daemon=True)
            for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def put(self, job: Job) -> None:
        with self._changed:
            self.dropped += len(self._jobs) == self._jobs.maxlen
            self._jobs.append(job)
            self._changed.notify_all()

    @property
    def backlog(self) -> int:
        return len(self._jobs)

    @property
    def problem(self) -> str:
        """A job that does not end, or one that has just failed; else nothing."""
        with self._changed:
            busy_s = max((time.monotonic() - s for s in self._busy_since_s.values()), default=0)
        if busy_s > STUCK_S:
            return f"{self._name}: stuck for {busy_s:.0f} s"
        return self.failures.recent

    def await_turn(self) -> None:
        """From within a job: wait until those that were taken before it are done."""
        with self._changed:
            self._changed.wait_for(lambda: next(iter(self._busy_since_s)) == threading.get_ident())

    def pause(self, remaining_s: Callable[[], float]) -> None:
        """From within a job: sleep for a time that may change meanwhile, or until stopped."""
        while (wait_s := remaining_s()) > 0 and not self._stopping.wait(min(wait_s, IDLE_S)):
            self._busy_since_s[threading.get_ident()] = time.monotonic()

    def stop(self, *, drain: bool) -> None:
        """Return when the jobs in hand are done, and with `drain`, those waiting too."""
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        while drain and self._jobs:  # Here, since a nice thread cannot take its priority back.
            self._step()

    def _run(self, niceness: int) -> None:
        os.nice(niceness)  # On Linux, for this thread alone.
        while not self._stopping.is_set():
            self._step()

    def _may_take(self) -> bool:
        return bool(self._jobs) and len(self._busy_since_s) < self._limit()

    def _step(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._may_take() or self._stopping.is_set(), IDLE_S)
            work = (
                partial(self._work, self._jobs.popleft()) if self._may_take() else self._when_idle
            )
            if not work:
                return
            self._busy_since_s[threading.get_ident()] = time.monotonic()
        try:
            work()
        except Exception as error:
            self.failures.add(error)
        with self._changed:
            del self._busy_since_s[threading.get_ident()]
            self._changed.notify_all()
