"""Photographs as a recording."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.sources.feed import ONLY_IMAGES, Frame, Item, Role


class Photographs:
    """Plays each file as `repeats` frames `period_s` apart, or once at its own offset."""

    image_topic = ""
    message_types = ONLY_IMAGES
    is_footage = False

    def __init__(self, paths: list[Path], offsets_ns: Sequence[int] = ()) -> None:
        self.paths, self._offsets_ns = paths, offsets_ns
        self.frame_count: int | None = len(paths)
        self.period_s, self.repeats = 1.0, 1

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        for number in range(len(self.paths) * self.repeats):
            path = self.paths[number // self.repeats]
            even_ns = round(number * self.period_s * 1e9)
            at_ns = start_ns + (self._offsets_ns[number] if self._offsets_ns else even_ns)
            frame = Frame(path.stem, str(path.absolute()), at_ns, partial(Picture.of_file, path))
            yield Item(Role.IMAGE, at_ns, frame=frame)
