"""Ordering files, and writing them so that a kill leaves either the old content or the new."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def natural_order(path: Path) -> list[str]:
    """Return a key that sorts by name, with frame2 before frame10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a name beside `path` to write to, and rename that file into place if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Write beside `path` and rename into place. `durable` content also outlasts a power cut."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_json(path: Path, value: object) -> None:
    """Write strict, indented JSON atomically."""
    write_atomically(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())


def mount_point(folder: Path) -> Path:
    """Return where the disk that holds a folder, or would hold it, is mounted."""
    real = folder.resolve()
    return next(each for each in (real, *real.parents) if each.is_mount())
