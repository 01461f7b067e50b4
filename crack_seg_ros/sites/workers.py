"""Runs independent jobs on this machine's cores or on a Dask cluster, through one interface."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any, TypeVar

from tqdm import tqdm

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain

CONNECT_S = 15
ATTEMPTS = 2
Job = TypeVar("Job")
logger = logging.getLogger(__name__)


class Workers(ExitStack):
    """Nothing is started or connected before there are jobs that need it."""

    def __init__(self, scheduler: str = "", cores: int = 0) -> None:
        super().__init__()
        self.scheduler, self.cores = scheduler, cores or len(os.sched_getaffinity(0))
        self._executor: Executor | None = None

    def failures(
        self, work: Callable[[Job], None], jobs: Sequence[Job], unit: str
    ) -> Iterator[tuple[Job, str]]:
        """Do all the jobs, showing progress, and yield each that fails with the reason."""
        if not jobs:
            return
        is_alone = not self.scheduler and min(len(jobs), self.cores) == 1
        with tqdm(total=len(jobs), unit=unit) as progress:
            if is_alone:
                reasons = ((job, _attempt(work, job)) for job in jobs)
            else:
                executor = self._started()
                futures = {executor.submit(_attempt, work, job): job for job in jobs}
                reasons = ((futures[done], _outcome(done)) for done in as_completed(futures))
            for job, reason in reasons:
                progress.update()
                if reason:
                    yield job, reason

    def _started(self) -> Executor:
        if not self._executor:
            self._executor = self._cluster() if self.scheduler else _Processes(self.cores)
            self.callback(self._executor.shutdown, wait=False)
        return self._executor

    def _cluster(self) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise CrackSegError("--scheduler needs Dask: pip install distributed") from None
        try:
            client = self.enter_context(Client(self.scheduler, timeout=CONNECT_S))
        except (OSError, ValueError) as error:
            raise CrackSegError(f"no Dask scheduler at {self.scheduler}: {error}") from None
        if not client.nthreads():
            logger.warning("%s has no workers yet; waiting for one", self.scheduler)
        executor: Executor = client.get_executor(pure=False)
        return executor


def _attempt(work: Callable[[Job], None], job: Job) -> str:
    try:
        work(job)
    except Exception as error:
        return explain(error)
    return ""


def _outcome(future: Any) -> str:
    try:
        return str(future.result())
    except Exception as error:
        return f"its worker was lost ({explain(error)})"


class _Processes(ThreadPoolExecutor):
    """Each process is a pool of its own, since one death breaks a whole pool."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._busy: set[int] = set()
        self._has_ended = False

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **_: Any) -> Any:
        return super().submit(self._in_process, fn, *arguments)

    def _in_process(self, *call: Any, attempts: int = ATTEMPTS) -> Any:
        thread = threading.get_ident()
        if thread not in self._pools:
            context = multiprocessing.get_context("spawn")  # Threads and runtimes do not fork.
            self._pools[thread] = ProcessPoolExecutor(1, context, _serve)
        self._busy.add(thread)
        try:
            return self._pools[thread].submit(*call).result()
        except BrokenProcessPool:
            del self._pools[thread]
            if attempts == 1 or self._has_ended:
                raise
            logger.warning("a worker was lost; %s starts again", call[-1])
            return self._in_process(*call, attempts=attempts - 1)
        finally:
            self._busy.discard(thread)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Stop at once, even in the middle of a job."""
        self._has_ended = True
        super().shutdown(False, cancel_futures=cancel_futures)
        for thread, pool in list(self._pools.items()):
            if thread in self._busy:
                for process in list(pool._processes.values()):  # Public from Python 3.14.
                    process.kill()
            pool.shutdown()


def _serve() -> None:
    """Leave Ctrl-C to the command, and do not outlive it."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a killed process would leak.
    threading.Thread(target=end_with_parent, daemon=True).start()
