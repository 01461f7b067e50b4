"""What `crack-seg survey` is given."""

import hashlib
import mimetypes
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crack_seg_ros.pictures.images import is_image_file
from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.bag_files import BAG_NAME, bags_in
from crack_seg_ros.sources.feed import Feed, Role
from crack_seg_ros.sources.tracks import Tracked, with_track
from crack_seg_ros.survey.store import FILE_NAME

SAMPLES, SAMPLE_BYTES = 32, 4096


@dataclass(frozen=True)
class Source:
    """What any process needs to open a recording."""

    path: Path
    image_topic: str = ""
    gpx: Path | None = None
    start_time: str = ""

    def open(self) -> Feed:
        """Of a bag's several cameras, all that are calibrated play."""
        feed = open_feed(self.path, self.image_topic, all_cameras=True)
        if not self.image_topic and len(getattr(feed, "cameras", ())) > 1:
            calibrated = ",".join(getattr(feed, "info_topics", ()))
            feed = open_feed(self.path, calibrated)
        return with_track(feed, self.gpx, self.start_time)


def is_survey(path: Path) -> bool:
    return (path / FILE_NAME).is_file()


def expanded(path: Path) -> list[Path]:
    """Return the videos and bags of a folder that holds them, or else the path itself."""
    if not path.is_dir() or is_survey(path):
        return [path]
    bags, entries = bags_in(path), sorted(path.glob("[!.]*"))
    if len(bags) == 1 or any(len(parts) > 1 for parts in bags):
        return [path]
    videos = [e for e in entries if (mimetypes.guess_type(e.name)[0] or "").startswith("video/")]
    inner = [entry for entry in entries if entry.is_dir() and bags_in(entry)]
    return [*(parts[0] for parts in bags), *videos, *inner] or [path]


def fingerprint(path: Path) -> str:
    """Return what tells a file, or a folder's bag or photographs, from others, by samples."""
    files, digest = [path], hashlib.sha256()
    if path.is_dir():
        files = [f for f in sorted(path.iterdir()) if BAG_NAME.match(f.name) or is_image_file(f)]
    for file in files:
        with file.open("rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            digest.update(size.to_bytes(8, "big"))
            for number in range(SAMPLES):
                digest.update(os.pread(opened.fileno(), SAMPLE_BYTES, size * number // SAMPLES))
    return digest.hexdigest()[:16]


class Outline(NamedTuple):
    """What planning needs of a source, which can then be closed."""

    source: Source
    frames: int
    has_calibration: bool
    identity: tuple[str, ...]

    @classmethod
    def of(cls, source: Source, feed: Feed) -> "Outline":
        how = source.image_topic
        if isinstance(feed, Tracked):
            how = f"{source.gpx and fingerprint(source.gpx)} {source.start_time}"
        identity = source.path.name, fingerprint(source.path), how
        has_calibration = Role.CAMERA_INFO in feed.message_types
        return cls(source, feed.frame_count or 0, has_calibration, identity)
