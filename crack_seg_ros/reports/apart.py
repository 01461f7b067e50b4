"""Draws a node's survey in a process of its own, which takes neither its memory nor its turn."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain

INTERIM, FINAL = "interim", "final"
NICENESS = 10


class Drawer:
    """An interim drawing gives way to everything else, and has no GIS files."""

    def __init__(self) -> None:
        self._interim: subprocess.Popen[str] | None = None

    def draw(self, folder: Path) -> None:
        from crack_seg_ros.survey.store import Store

        with closing(Store.open(folder)) as store:
            kind = FINAL if store.facts().is_complete else INTERIM
        command = [sys.executable, "-m", __name__, kind, str(folder)]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            if kind == INTERIM:
                self._interim = process
            why, _ = process.communicate()
        if process.returncode not in (0, -signal.SIGTERM):
            raise CrackSegError(why.strip() or f"it ended with status {process.returncode}")

    def abandon_interim(self) -> None:
        """Call it from any thread, so that the final drawing need not wait."""
        if process := self._interim:
            process.terminate()


def _main(kind: str, folder: str) -> int:
    os.setpgrp()  # It finishes even if the node is interrupted or killed meanwhile.
    os.nice(NICENESS if kind == INTERIM else 0)
    try:
        from crack_seg_ros.reports.drawing import draw
        from crack_seg_ros.survey.survey import Survey

        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Leaves no half-written file.
        with Survey.open(folder) as survey:
            draw(survey, gis=kind == FINAL)
    except Exception as error:
        print(explain(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
