"""What was wrong with a drive's inputs, in words for the log, `/diagnostics` and the report."""

import logging
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Literal

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    kind: str
    """A short name; a survey keeps the latest text of each kind."""
    text: str
    level: Literal["note", "warning", "fault"] = "warning"
    """A note was put right; after a warning places may be off; a fault cost the millimetres."""
    frames: int = 0
    """How many of the frames that were looked at had it."""


class Problems:
    """Counts each kind, and logs it once, unless it is `expected`."""

    def __init__(self, earlier: Iterable[Problem] = (), expected: Container[str] = ()) -> None:
        self._expected = expected
        self.by_kind = {problem.kind: problem for problem in earlier}
        self.current: list[Problem] = []

    def note(self, problems: Iterable[Problem]) -> None:
        """Take those of one frame."""
        self.current = list(problems)
        for problem in self.current:
            known = self.by_kind.get(problem.kind)
            if not known and problem.kind not in self._expected:
                logger.log(logging.INFO if problem.level == "note" else logging.WARN, problem.text)
            self.by_kind[problem.kind] = replace(problem, frames=1 + (known.frames if known else 0))
