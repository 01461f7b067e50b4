"""Where frames come from: photographs, videos, bags and the simulated road.

The readers of bags and videos are slow to load, so each is imported when it is needed.
"""

import logging
import mimetypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from crack_seg_ros.pictures.images import holds_image, is_image_file
from crack_seg_ros.sources.bag_files import BAG_NAME, bags_in, is_bag_file
from crack_seg_ros.sources.feed import Feed
from crack_seg_ros.sources.photographs import Photographs
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import natural_order

SIDE_FILES = (".", "metadata.yaml", "Thumbs.db", "desktop.ini")
OpenBag = Callable[[Path, list[Path]], Feed]
logger = logging.getLogger(__name__)


@dataclass
class Inputs:
    """The recordings at some paths, and why the others did not open."""

    feeds: list[Feed] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (CrackSegError, OSError) as error:
            self.problems.append(str(error))


def open_feeds(
    paths: Sequence[Path], image_topic: str = "", *, all_cameras: bool = False
) -> Inputs:
    """Open everything before any is played, and raise an error only if nothing opens.

    Each folder's photographs are one recording, as are all those that are named one by one.
    A bag with several cameras needs `all_cameras`, or `image_topic`: one, or some with commas.
    """
    open_bag = partial(_open_bag, image_topic=image_topic, all_cameras=all_cameras)
    inputs, distinct = Inputs(), dict.fromkeys(paths)
    others = _add_files(inputs, [path for path in distinct if not path.is_dir()], open_bag)
    inputs.problems += [f"{path} is no image, video or bag that can be read" for path in others]
    for folder in filter(Path.is_dir, distinct):
        with inputs.noting_problems():
            _add_folder(inputs, folder, open_bag)
    if not inputs.feeds:
        raise CrackSegError("; ".join(inputs.problems))
    return inputs


def open_feed(path: Path, image_topic: str = "", *, all_cameras: bool = False) -> Feed:
    """Return the one bag, video, photograph or folder of photographs at `path`."""
    inputs = open_feeds([path], image_topic, all_cameras=all_cameras)
    first, *others = inputs.feeds
    if others and first.is_footage:
        raise CrackSegError(f"{path} holds {len(inputs.feeds)} videos or bags; name one")
    if others:
        logger.warning("only the photographs of %s are taken, not its videos", path)
    for problem in inputs.problems:
        logger.error("%s", problem)
    return first


def _add_folder(inputs: Inputs, folder: Path, open_bag: OpenBag) -> None:
    bags = bags_in(folder)
    for parts in bags:
        with inputs.noting_problems():
            inputs.feeds.append(open_bag(folder if len(bags) == 1 else parts[0], parts))
    files = [
        path
        for path in sorted(folder.iterdir(), key=natural_order)
        if path.is_file() and not (BAG_NAME.match(path.name) or path.name.startswith(SIDE_FILES))
    ]
    # A map or a screenshot beside a bag is not the drive.
    left_out = [path.name for path in (files if bags else _add_files(inputs, files, open_bag))]
    if not bags and len(left_out) == len(files):
        raise CrackSegError(
            f"{folder} holds no images, videos or bag (subfolders are not searched)"
        )
    if left_out:
        more = f" and {len(left_out) - 10} more" if len(left_out) > 10 else ""
        logger.warning("left out of %s: %s%s", folder, ", ".join(left_out[:10]), more)


def _add_files(inputs: Inputs, files: list[Path], open_bag: OpenBag) -> list[Path]:
    """Return those that neither are nor claim to be an image, a video or a bag."""
    start = len(inputs.feeds)
    photographs: list[Path] = []
    others: list[Path] = []
    for path in files:
        with inputs.noting_problems():
            if not path.exists():
                raise CrackSegError(f"{path} does not exist")
            if is_image_file(path):
                photographs.append(path)
            elif is_bag_file(path):
                inputs.feeds.append(open_bag(path, [path]))
            elif video := _video_at(path):
                inputs.feeds.append(video)
            else:
                (photographs if holds_image(path) else others).append(path)
    if photographs:
        inputs.feeds.insert(start, Photographs(photographs))
    return others


def _video_at(path: Path) -> Feed | None:
    from crack_seg_ros.sources.video import Video

    claims_video = (mimetypes.guess_type(path.name)[0] or "").startswith("video/")
    try:
        video = Video(path)
    except CrackSegError:
        if claims_video:
            raise
        return None
    return None if video.is_still and not claims_video else video  # FFmpeg opens images too.


def _open_bag(path: Path, files: list[Path], image_topic: str, all_cameras: bool) -> Feed:
    from crack_seg_ros.sources.bag import Bag

    bag = Bag(path, image_topic.replace(",", " ").split(), files)
    if len(bag.cameras) > 1 and not (image_topic or all_cameras):
        raise CrackSegError(
            f"{path} has several cameras. Which one? Give its image topic "
            f"(--image-topic, or the player's bag_topic): {', '.join(bag.cameras)}"
        )
    return bag
