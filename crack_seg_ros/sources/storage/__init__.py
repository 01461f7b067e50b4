"""The files of a bag, as recorders leave them: whole, split, compressed or cut off."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import zstandard

from crack_seg_ros.sources.storage.mcap_part import McapPart
from crack_seg_ros.sources.storage.part import ZSTD_MAGIC, Part
from crack_seg_ros.sources.storage.ros1_part import Ros1Part
from crack_seg_ros.sources.storage.sqlite_part import SqlitePart
from crack_seg_ros.support.errors import CrackSegError

PARTS: dict[bytes, type[Part]] = {
    b"\x89MCAP": McapPart,
    b"SQLite format 3": SqlitePart,
    b"#ROSBAG": Ros1Part,
}


def open_part(path: Path) -> Part:
    """Open one file, whatever its name says."""
    try:
        return _opened(path)
    except Exception as error:  # Each storage library has errors of its own.
        raise CrackSegError(f"{path} is not a readable bag: {error}") from None


def _opened(path: Path) -> Part:
    with path.open("rb") as file:
        head = file.read(16)
    if head.startswith(ZSTD_MAGIC):
        plain = tempfile.NamedTemporaryFile(prefix="crack_seg_")  # noqa: SIM115
        with zstandard.open(path) as packed, suppress(zstandard.ZstdError):
            shutil.copyfileobj(packed, plain)
        plain.flush()
        part = _opened(Path(plain.name))
        part.unpacked = plain
        return part
    for magic, kind in PARTS.items():
        if head.startswith(magic):
            return kind(path)
    raise ValueError("it is neither MCAP, SQLite nor a ROS 1 bag" if head else "it is empty")
