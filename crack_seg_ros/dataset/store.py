"""Changing a dataset so that each change is whole or absent, whenever the writer dies.

New files are written to a staging folder, and their manifest lines last. Those are the point of no
return: with them, whoever next opens the dataset finishes the job; without, the files are dropped.
"""

import fcntl
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crack_seg_ros.dataset import manifest
from crack_seg_ros.dataset.manifest import (
    KINDS,
    MANIFEST,
    MAX_SAMPLES,
    STAGING,
    ManifestEntry,
    sample_path,
)
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically

MB = 10**6
LOCK = ".lock"


class DatasetBusyError(CrackSegError):
    """Another process is writing to the dataset."""


@contextmanager
def locked(root: Path) -> Iterator[list[ManifestEntry]]:
    """Hold a recorded dataset for writing, finish what a kill interrupted, and give its entries."""
    manifest.require_recorded(root)
    with (root / LOCK).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DatasetBusyError(f"{root} is in use by another recorder or import") from None
        yield _recover(root)


def _recover(root: Path) -> list[ManifestEntry]:
    entries = manifest.read_manifest(root)
    if staged := {entry.stem: entry for entry in manifest.staged_entries(root)}:
        for stem in staged:
            _put_in_place(root, stem)
        entries = [staged.pop(entry.stem, entry) for entry in entries] + list(staged.values())
        manifest.rewrite_manifest(root, entries)
    shutil.rmtree(root / STAGING, ignore_errors=True)
    return entries


def replace_masks(root: Path, entries: list[ManifestEntry], png_by_stem: dict[str, bytes]) -> None:
    """Give samples new masks and manifest lines, all or none. The caller holds the lock."""
    for stem, png in png_by_stem.items():
        path = sample_path(root, "masks", stem)
        if (old := path.read_bytes() if path.exists() else None) == png:
            continue
        if old:
            places = (root / "replaced" / f"{stem}.{number}.png" for number in itertools.count(1))
            place = next(p for p in places if not p.exists() or p.read_bytes() == old)
            write_atomically(place, old, durable=True)
        write_atomically(root / STAGING / f"{stem}.masks", png, durable=True)
    lines = b"".join(entry.line() for entry in entries)
    write_atomically(root / STAGING / "import.json", lines, durable=True)
    _recover(root)


def _put_in_place(root: Path, stem: str) -> None:
    for kind in KINDS:
        if (staged := root / STAGING / f"{stem}.{kind}").exists():
            (root / kind).mkdir(exist_ok=True)
            staged.rename(sample_path(root, kind, stem))


class DatasetWriter:
    """Appends to a dataset whose lock is held; `open_dataset` gives one."""

    def __init__(
        self, root: Path, entries: list[ManifestEntry], quota_mb: int, min_free_mb: int
    ) -> None:
        self.root, self._quota_mb, self._min_free_mb = root, quota_mb, min_free_mb
        self._lock = (root / LOCK).stat()
        self.count = len(entries)
        files = [
            file for kind in KINDS if (root / kind).is_dir() for file in os.scandir(root / kind)
        ]
        self.size_bytes = sum(file.stat().st_size for file in files)
        self._taken = {entry.stem for entry in entries} | {Path(file.name).stem for file in files}
        self._numbers = itertools.count(self.count + 1)

    @property
    def is_in_place(self) -> bool:
        """Whether `root` still leads to the folder that was locked; its disk may have gone."""
        try:
            return os.path.samestat(self._lock, (self.root / LOCK).stat())
        except OSError:
            return False

    def next_stem(self, run: str) -> str:
        return next(s for s in (f"{run}_{n:06d}" for n in self._numbers) if s not in self._taken)

    def add(self, entry: ManifestEntry, png_by_kind: dict[str, bytes]) -> None:
        """Store one sample, or raise an error and harm none."""
        if not self.is_in_place:
            raise CrackSegError(f"{self.root} has gone; is its disk mounted?")
        size_bytes = sum(map(len, png_by_kind.values()))
        self._check_room(size_bytes)
        staging = self.root / STAGING
        if any(staging.glob("*")):  # Left by an error in the last call.
            self.count = len(_recover(self.root))
        for kind, content in png_by_kind.items():
            write_atomically(staging / f"{entry.stem}.{kind}", content, durable=True)
        write_atomically(staging / f"{entry.stem}.json", entry.line(), durable=True)
        with (self.root / MANIFEST).open("a+b", buffering=0) as file:
            # An editor may have dropped the last newline.
            last = os.pread(file.fileno(), 1, max(0, file.tell() - 1))
            line = (b"" if last in b"\n" else b"\n") + entry.line()
            _put_in_place(self.root, entry.stem)
            if file.write(line) != len(line):
                raise CrackSegError(f"the disk of {self.root} is full")
            os.fsync(file.fileno())
        (staging / f"{entry.stem}.json").unlink()
        self.count, self.size_bytes = self.count + 1, self.size_bytes + size_bytes

    def _check_room(self, size_bytes: int) -> None:
        if self.count >= MAX_SAMPLES:
            raise CrackSegError(f"{self.root} has reached the limit of {MAX_SAMPLES:,} samples")
        if self._quota_mb and self.size_bytes + size_bytes > self._quota_mb * MB:
            raise CrackSegError(f"{self.root} has reached its quota_mb of {self._quota_mb}")
        free_mb = (shutil.disk_usage(self.root).free - size_bytes) // MB
        if free_mb < self._min_free_mb:
            raise CrackSegError(
                f"the disk of {self.root} is full: it would be left with {max(free_mb, 0)} MB, "
                f"and min_free_mb is {self._min_free_mb}"
            )


@contextmanager
def open_dataset(root: Path, quota_mb: int = 0, min_free_mb: int = 0) -> Iterator[DatasetWriter]:
    """Create a dataset or carry on with one. Someone else's images and masks are left alone."""
    if not manifest.is_recorded(root) and any((root / kind).exists() for kind in KINDS):
        raise CrackSegError(f"{root} has images or masks but no {MANIFEST}; choose another folder")
    root.mkdir(parents=True, exist_ok=True)
    (root / MANIFEST).touch()
    with locked(root) as entries:
        yield DatasetWriter(root, entries, quota_mb, min_free_mb)
