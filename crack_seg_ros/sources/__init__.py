"""Where frames come from: photographs, videos, bags and the simulated road.

The readers of bags and videos are slow to load, so each is imported when it is needed.
"""

import logging
import mimetypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crack_seg_ros.pictures.images import holds_image, is_image_file
from crack_seg_ros.sources.bag_files import BAG_NAME, bags_in, is_bag_file
from crack_seg_ros.sources.photographs import Photographs
from crack_seg_ros.sources.recording import Recording
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import natural_order

if TYPE_CHECKING:
    from crack_seg_ros.sources.bag import Bag

SIDE_FILES = ("metadata.yaml", "Thumbs.db", "desktop.ini")
logger = logging.getLogger(__name__)


@dataclass
class Inputs:
    """The recordings at some paths, and why the others did not open."""

    recordings: list[Recording] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def open_recordings(
    paths: Sequence[Path], image_topic: str = "", *, all_cameras: bool = False
) -> Inputs:
    """Open all files and folders before any is played. Single photographs become one recording.

    A bag with several cameras needs `image_topic`, which may list some with commas between,
    or `all_cameras`.
    """
    finder = _Finder(partial(_open_bag, image_topic=image_topic, all_cameras=all_cameras))
    for path in dict.fromkeys(paths):
        finder.attempt(partial(finder.add_folder if path.is_dir() else finder.add_file, path))
    if finder.photographs:
        finder.recordings.insert(0, Photographs(finder.photographs))
    if not finder.recordings:
        raise CrackSegError("; ".join(finder.problems))
    return Inputs(finder.recordings, finder.problems)


def open_recording(path: Path, image_topic: str = "", *, all_cameras: bool = False) -> Recording:
    """Return the one bag, video, photograph or folder of photographs at `path`."""
    inputs = open_recordings([path], image_topic, all_cameras=all_cameras)
    first, *others = inputs.recordings
    if others and first.is_footage:
        raise CrackSegError(f"{path} holds {len(inputs.recordings)} videos or bags; name one")
    if others:
        logger.warning("only the photographs of %s are taken, not its videos or bags", path)
    for problem in inputs.problems:
        logger.error("%s", problem)
    return first


def _open_bag(path: Path, files: list[Path], image_topic: str, all_cameras: bool) -> "Bag":
    from crack_seg_ros.sources.bag import Bag

    bag = Bag(path, image_topic.replace(",", " ").split(), files)
    if len(bag.cameras) > 1 and not (image_topic or all_cameras):
        raise CrackSegError(
            f"{path} has several cameras. Which one? Give its image topic "
            f"(--image-topic, or the player's bag_topic): {', '.join(bag.cameras)}"
        )
    return bag


class _NoRecordingError(CrackSegError):
    """A file neither is nor claims to be an image, a video or a bag."""


class _Finder:
    def __init__(self, open_bag: Callable[[Path, list[Path]], Recording]) -> None:
        self._open_bag = open_bag
        self.photographs: list[Path] = []
        self.recordings: list[Recording] = []
        self.problems: list[str] = []

    def attempt(self, add: Callable[[], None]) -> None:
        try:
            add()
        except (CrackSegError, OSError) as error:
            self.problems.append(str(error))

    def add_file(self, path: Path) -> None:
        if not path.exists():
            raise CrackSegError(f"{path} does not exist")
        if is_image_file(path):
            self.photographs.append(path)
        elif is_bag_file(path):
            self._add_bag(path, [path])
        else:
            self._add_by_content(path)

    def add_folder(self, folder: Path) -> None:
        found_before, bags = self._count(), bags_in(folder)
        for parts in bags:
            self.attempt(partial(self._add_bag, folder if len(bags) == 1 else parts[0], parts))
        left_out = []
        for path in sorted(folder.iterdir(), key=natural_order):
            is_own = BAG_NAME.match(path.name) or path.name.startswith((".", *SIDE_FILES))
            if is_own or not path.is_file():
                continue
            try:
                if bags:  # A map or a screenshot beside a bag is not the drive.
                    raise _NoRecordingError
                self.add_file(path)
            except _NoRecordingError:
                left_out.append(path.name)
            except (CrackSegError, OSError) as error:
                self.problems.append(str(error))
        if self._count() == found_before:
            raise CrackSegError(
                f"{folder} holds no images, videos or bag (subfolders are not searched)"
            )
        if left_out:
            more = f" and {len(left_out) - 10} more" if len(left_out) > 10 else ""
            logger.warning("left out of %s: %s%s", folder, ", ".join(left_out[:10]), more)

    def _count(self) -> int:
        return len(self.photographs) + len(self.recordings) + len(self.problems)

    def _add_bag(self, path: Path, files: list[Path]) -> None:
        self.recordings.append(self._open_bag(path, files))

    def _add_by_content(self, path: Path) -> None:
        from crack_seg_ros.sources.video import Video

        video = None
        try:
            video = Video(path)
        except CrackSegError:
            if (mimetypes.guess_type(path.name)[0] or "").startswith("video/"):
                raise
        if (video is None or video.is_still) and holds_image(path):
            self.photographs.append(path)
        elif video and not (video.is_still and video.is_image_format):
            self.recordings.append(video)
        else:
            raise _NoRecordingError(f"{path} is no image, video or bag that can be read")
