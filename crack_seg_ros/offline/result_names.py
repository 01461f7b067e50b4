"""Names for results, so that one input's never overwrites another's, now or in a later run."""

import itertools
import json
import os
from pathlib import Path

from crack_seg_ros.sources.recording import Frame
from crack_seg_ros.support.errors import CrackSegError

INDEX = "sources.jsonl"


class ResultNames:
    """Keeps an index from result to input. A clash gets `-2`, `-3` and so on after its stem."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._index = folder / INDEX
        lines = self._index.read_bytes().splitlines() if self._index.exists() else []
        try:
            self._by_origin = {row["source"]: row["name"] for row in map(json.loads, lines)}
        except (ValueError, KeyError, TypeError):
            raise CrackSegError(f"{self._index} is damaged; choose another --output") from None
        # Files that we did not write may be someone's labels. Some disks ignore case.
        present = (
            path.stem for kind in ("masks", "overlays") for path in (folder / kind).glob("*")
        )
        self._taken = {name.casefold() for name in (*present, *self._by_origin.values())}

    def claim(self, frame: Frame) -> str:
        """Return the stem for a frame's results: the same as last time, if it was here before."""
        origin = os.path.normpath(frame.origin)
        if origin not in self._by_origin:
            names = itertools.chain([frame.name], (f"{frame.name}-{n}" for n in itertools.count(2)))
            name = next(name for name in names if name.casefold() not in self._taken)
            self._by_origin[origin] = name
            self._taken.add(name.casefold())
            with self._index.open("a") as index:
                index.write(json.dumps({"name": name, "source": origin}) + "\n")
        return str(self._by_origin[origin])
