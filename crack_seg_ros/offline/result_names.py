"""Names for results, so that one input's never overwrites another's, now or in a later run."""

import itertools
import json
import os
from contextlib import suppress
from pathlib import Path

from crack_seg_ros.pictures.layers import REGIONS
from crack_seg_ros.sources.feed import Frame

INDEX = "sources.jsonl"


class ResultNames:
    """Keeps an index from result to input. A clash gets `-2`, `-3` and so on after its stem."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._index = folder / INDEX
        content = self._index.read_bytes() if self._index.exists() else b""
        self._by_origin: dict[str, str] = {}
        for line in content.splitlines():
            # A line that a power cut has spoilt only costs its input the old name.
            with suppress(ValueError, KeyError, TypeError):
                row = json.loads(line)
                self._by_origin[row["source"]] = Path(row["name"]).name
        if content and not content.endswith(b"\n"):
            with self._index.open("a") as index:
                index.write("\n")
        # Files that we did not write may be someone's labels. Some disks ignore case.
        present = (
            path.stem
            for kind in ("masks", "overlays", *REGIONS)
            for path in (folder / kind).glob("*")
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
        return self._by_origin[origin]
