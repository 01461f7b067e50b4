"""What the formats share."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crack_seg_ros.dataset.manifest import ManifestEntry, sample_path
from crack_seg_ros.pictures.images import Pixels, read_grey
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

LABEL = "crack"
MAX_FILE_BYTES = 2**30

SizeWh = tuple[int, int]


@dataclass(frozen=True)
class Outgoing:
    """A sample to export. A format's `write` takes these and the output folder."""

    root: Path
    entry: ManifestEntry

    @property
    def name(self) -> str:
        return f"{self.entry.stem}.png"

    def mask(self) -> Pixels:
        return read_grey(sample_path(self.root, "masks", self.entry.stem))

    def copy(self, kind: str, target: Path) -> None:
        write_atomically(target, sample_path(self.root, kind, self.entry.stem).read_bytes())


@dataclass(frozen=True)
class Incoming:
    """A label to import. A format's `read` yields these."""

    name: str
    """Its image's file name, as the tool knows it."""
    draw: Callable[[SizeWh], Pixels]
    """Returns the 0/255 mask, given the sample's true size."""


@dataclass(frozen=True)
class LabelFile:
    path: PurePosixPath
    read: Callable[[], bytes]


def label_files(source: Path) -> Iterator[LabelFile]:
    """Yield the files of a folder or a zip archive, or the one file given.

    An archive is only ever read into memory, so the paths in it cannot lead anywhere.
    """
    if not source.exists():
        raise CrackSegError(f"{source} does not exist")
    if source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
        archive = zipfile.ZipFile(source)
        found = [
            (i.filename, i.file_size, partial(archive.read, i))
            for i in archive.infolist()
            if not i.is_dir()
        ]
    else:
        base, paths = (source, source.rglob("*")) if source.is_dir() else (source.parent, [source])
        found = [
            (str(p.relative_to(base)), p.stat().st_size, partial(Path.read_bytes, p))
            for p in paths
            if p.is_file()
        ]
    for name, size_bytes, read in sorted(found, key=lambda file: file[0]):
        if size_bytes > MAX_FILE_BYTES:
            raise CrackSegError(f"{name} is past the limit of {MAX_FILE_BYTES:,} bytes")
        path = PurePosixPath(name.replace("\\", "/"))
        if not any(part.startswith(".") and part != ".." for part in path.parts):
            yield LabelFile(path, read)


class Classes:
    """Which of a tool's classes are cracks. Unless the user names them, any other is refused."""

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._named = {name.strip().casefold() for name in named}

    def is_crack(self, label: str) -> bool:
        if str(label).strip().casefold() in (self._named or (LABEL, f"{LABEL}s")):
            return True
        if self._named:
            return False
        raise CrackSegError(
            f"it has the class {label!r}; name the classes that are cracks with --crack-class, "
            "and the others are left out"
        )


def corners_px(points: Any, size_wh: SizeWh) -> NDArray[np.float64]:
    """Return a shape's points as (n, 2). They may stray over the image's edge, but not far."""
    corners = np.array(points, float).reshape(-1, 2)
    if not (is_sane := np.all(np.abs(corners) <= 3 * max(size_wh), axis=1)).all():
        x, y = corners[~is_sane][0]
        raise CrackSegError(f"a shape has the point ({x:g}, {y:g}), which is nowhere in the image")
    return corners


def require_size(drawn_wh: SizeWh, true_wh: SizeWh) -> None:
    if tuple(map(float, drawn_wh)) != true_wh:
        raise CrackSegError("it is {}x{}, but its image is {}x{}".format(*drawn_wh, *true_wh))
