"""A Dask scheduler and workers on loopback, and the means to kill a worker at its job."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(find, timeout_s=120):
    deadline_s = time.monotonic() + timeout_s
    while not (found := find()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return found


@contextmanager
def cluster(folder, workers=2):
    """Yield the scheduler's address and the workers' processes."""
    with ExitStack() as running:

        def start(*arguments):
            command = [*DASK, *arguments, *LOOPBACK]
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return psutil.Process(process.pid)

        def address():
            with suppress(OSError, ValueError):
                return json.loads(file.read_text())["address"]

        start("scheduler", "--port", "0", "--scheduler-file", file := folder / "scheduler.json")
        options = "--nthreads", "1", "--no-nanny", "--local-directory", folder
        yield wait_for(address), [start("worker", address(), *options) for _ in range(workers)]


def kill_at_work(processes):
    """Kill the first of some processes that is seen writing a sheet."""

    def at_work():
        for process in processes():
            if any(".partial" in file.path for file in process.open_files()):
                return process
        return None

    wait_for(at_work).kill()
