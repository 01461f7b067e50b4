"""A video file."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2

from crack_seg_ros.pictures.images import check_frame_size
from crack_seg_ros.sources.recording import ONLY_IMAGES, Frame, Item, Role
from crack_seg_ros.support.errors import CrackSegError

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mts")
FALLBACK_FPS = 30.0


class Video:
    """Plays a video at its own frame rate."""

    image_topic = ""
    message_types = ONLY_IMAGES
    is_footage = True

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()  # FFmpeg would take a relative `rtsp:x.mp4` for an address.
        capture = self._open()
        fps = capture.get(cv2.CAP_PROP_FPS)
        self._period_ns = 1e9 / (fps if 0 < fps <= 1000 else FALLBACK_FPS)
        self.frame_count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        check_frame_size(*(int(capture.get(side)) for side in sides))

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(str(self._path), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise CrackSegError(f"{self._path} is not a readable video")
        return capture

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        capture = self._open()
        for number in itertools.count():
            more, image = capture.read()
            if not more:
                break
            at_ns = start_ns + round(number * self._period_ns)
            name, origin = f"{self._path.stem}_{number:06d}", f"{self._path}#{number}"
            yield Item(Role.IMAGE, at_ns, frame=Frame(name, origin, at_ns, image.view))
        # Some containers only estimate their length.
        if number == 0 or number < 0.9 * (self.frame_count or 0) - 2:
            raise CrackSegError(
                f"{self._path} breaks off after {number} of {self.frame_count} frames"
            )
