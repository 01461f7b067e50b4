"""What the formats share."""

import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from crack_seg_ros.dataset.manifest import Entry, sample_path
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
    entry: Entry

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
    if source.suffix.lower() == ".zip":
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
        if not path.name.startswith("."):
            yield LabelFile(path, read)


def require_crack(label: str) -> None:
    """Refuse to guess what a shape of another class means."""
    if label.strip().lower() not in (LABEL, f"{LABEL}s"):
        raise CrackSegError(f"a shape is labelled {label!r}; only {LABEL!r} can be imported")


def require_size(drawn_wh: SizeWh, true_wh: SizeWh) -> None:
    if drawn_wh != true_wh:
        raise CrackSegError("it is {!r}x{!r}, but its image is {}x{}".format(*drawn_wh, *true_wh))
