"""The page's pictures and lines, in packs that it loads only when they are looked at.

A page on disk may load scripts but no other data, so a pack is a script. Those of a small survey
are in the page itself, which can then be sent alone.
"""

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crack_seg_ros.support.files import write_atomically

FOLDER = "report_files"
MAX_EMBEDDED_BYTES = 12_000_000
OUR_FILE = re.compile(r"[a-z]+[-\d]+-[0-9a-f]{8}\.js")


def as_base64(content: bytes | None) -> str | None:
    return base64.b64encode(content).decode() if content else None


class Packs:
    def __init__(self, survey_folder: Path, size_bytes: int) -> None:
        self._folder = survey_folder / FOLDER
        self._embeds = size_bytes <= MAX_EMBEDDED_BYTES
        self._files: set[str] = set()
        self.embedded: dict[str, Any] = {}

    def add(self, name: str, checksum: int, content: Callable[[], Any]) -> str:
        """Return the name to load it by. One that is on disk already is not made again."""
        name = f"{name}-{checksum:08x}"
        if self._embeds:
            self.embedded[name] = content()
            return name
        self._files.add(file := f"{name}.js")
        if not (self._folder / file).exists():
            text = json.dumps(content(), separators=(",", ":"))
            write_atomically(self._folder / file, f'receivePack("{name}",{text})'.encode())
        return name

    def remove_stale(self) -> None:
        for path in self._folder.glob("*.js"):
            if path.name not in self._files and OUR_FILE.fullmatch(path.name):
                path.unlink(missing_ok=True)
