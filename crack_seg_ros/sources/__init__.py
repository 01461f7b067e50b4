"""Where frames come from: photographs, videos, bags and the simulated road."""

from pathlib import Path

from crack_seg_ros.pictures.images import IMAGE_SUFFIXES
from crack_seg_ros.sources.photographs import Photographs, photographs_in
from crack_seg_ros.sources.recording import Recording
from crack_seg_ros.sources.video import VIDEO_SUFFIXES, Video
from crack_seg_ros.support.errors import CrackSegError

BAG_SUFFIXES = (".mcap", ".db3")


def open_recordings(paths: list[Path], image_topic: str = "") -> list[Recording]:
    """Open them all before any is played. Single photographs become one recording."""
    photos = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]
    rest = sorted(set(paths) - set(photos), key=paths.index)
    others = [open_recording(path, image_topic) for path in rest]
    return [Photographs(photos), *others] if photos else others


def open_recording(path: Path, image_topic: str = "") -> Recording:
    """Return the bag, video, photograph or folder of photographs at `path`."""
    if not path.exists():
        raise CrackSegError(f"{path} does not exist")
    suffix = path.suffix.lower()
    if (path / "metadata.yaml").is_file() or (path.is_file() and suffix in BAG_SUFFIXES):
        from crack_seg_ros.sources.bag import Bag  # Its type store is slow to load.

        return Bag(path, image_topic)
    if path.is_dir():
        if unfinished := [file for file in path.iterdir() if file.suffix in BAG_SUFFIXES]:
            raise CrackSegError(f"{path} has no metadata.yaml; name the file {min(unfinished)}")
        return Photographs(photographs_in(path))
    if suffix in IMAGE_SUFFIXES:
        return Photographs([path])
    if suffix in VIDEO_SUFFIXES:
        return Video(path)
    known = " ".join([*sorted(IMAGE_SUFFIXES), *VIDEO_SUFFIXES, *BAG_SUFFIXES])
    raise CrackSegError(f"{path} is no image, video or bag; the known endings are {known}")
