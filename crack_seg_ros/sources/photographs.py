"""Photographs as a recording."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from crack_seg_ros.pictures.images import is_image_file, read_image
from crack_seg_ros.sources.recording import ONLY_IMAGES, Frame, Item, Role
from crack_seg_ros.support.errors import CrackSegError


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def photographs_in(folder: Path) -> list[Path]:
    """Return a folder's images by name, with frame2 before frame10."""
    paths = sorted(filter(is_image_file, folder.iterdir()), key=_natural_order)
    if not paths:
        raise CrackSegError(f"{folder} holds no images (subfolders are not searched)")
    return paths


class Photographs:
    """Plays each file as `repeats` frames `period_s` apart."""

    image_topic = ""
    message_types = ONLY_IMAGES
    is_footage = False

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.frame_count: int | None = len(self._paths)
        self.period_s, self.repeats = 1.0, 1

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        for number in range(len(self._paths) * self.repeats):
            path = self._paths[number // self.repeats]
            at_ns = start_ns + round(number * self.period_s * 1e9)
            frame = Frame(path.stem, str(path.absolute()), at_ns, partial(read_image, path))
            yield Item(Role.IMAGE, at_ns, frame=frame)
