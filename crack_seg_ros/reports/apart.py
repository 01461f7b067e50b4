"""Draws a node's survey in a process of its own, which takes neither its memory nor its turn."""

import os
import subprocess
import sys
from pathlib import Path

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain
from crack_seg_ros.survey.survey import Survey

NICENESS = 10


def redraw(folder: Path) -> None:
    """The process has its own session, so it also finishes if the node is killed meanwhile."""
    result = subprocess.run(
        [sys.executable, "-m", __name__, folder],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    if result.returncode:
        raise CrackSegError(result.stdout.strip() or f"it ended with status {result.returncode}")


def _main(folder: str) -> int:
    from crack_seg_ros.reports.drawing import draw

    try:
        with Survey.open(folder) as survey:
            if not survey.facts.is_complete:
                os.nice(NICENESS)
            draw(survey, gis=survey.facts.is_complete)
    except Exception as error:
        print(explain(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
