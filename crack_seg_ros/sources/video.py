"""A video file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crack_seg_ros.pictures.images import check_frame_size
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.sources.feed import ONLY_IMAGES, Frame, Item, Role
from crack_seg_ros.support.errors import BadFrameError, CrackSegError

FALLBACK_FPS = 30
# In these, the length is written down; in others FFmpeg guesses it from what the file holds.
DECLARES_LENGTH = ("mov", "matroska", "avi", "flv", "asf")
TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file.
# Cameras write tags that are not UTF-8, which older releases of PyAV refuse unless told.
ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if "metadata_errors" in dir(InputContainer) else {}
)
FIRST_SET_CLOCK = datetime(2001, 1, 1, tzinfo=timezone.utc)


def upright(picture: av.VideoFrame) -> Picture:
    """Return a decoded frame as upright BGR."""
    if picture.is_corrupt:
        raise BadFrameError("the frame is damaged")
    turned = np.rot90(picture.to_ndarray(format="bgr24"), round(picture.rotation / 90))
    return Picture(np.ascontiguousarray(turned))


class Video:
    """Plays each frame at its own time, counted from the first."""

    image_topic = ""
    message_types = ONLY_IMAGES
    is_footage = True

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        with self._opened() as (container, stream):
            check_frame_size(stream.codec_context.width, stream.codec_context.height)
            self._period_s = 1 / float(stream.guessed_rate or FALLBACK_FPS)
            self.length_s = _declared_length_s(container, stream)
            estimate = round(self.length_s * float(stream.average_rate or 0))
            self.frame_count = min(filter(None, (stream.frames, estimate)), default=None)
            """An estimate, where the container does not list its frames."""
            self.start_ns = _start_ns(stream.metadata | container.metadata)
            """When the camera says that it began, since 1970."""
            self.is_still = sum(bool(p.size) for p in islice(container.demux(stream), 2)) < 2

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        # A playlist could otherwise make FFmpeg open other files, or addresses.
        options = {"protocol_whitelist": "none"}
        try:
            with (
                open(os.open(self._path, os.O_RDONLY), "rb") as file,  # Its name may not be UTF-8.
                av.open(file, "r", container_options=options, **ANY_TAGS) as container,
            ):
                streams = [
                    s for s in container.streams.video if s.codec_context and s.codec_context.width
                ]
                streams = [s for s in streams if s.codec_context.name not in TEXT_CODECS]
                if not streams:
                    raise CrackSegError(f"{self._path} is not a readable video: it has no pictures")
                cover = av.stream.Disposition.attached_pic
                yield (
                    container,
                    max(streams, key=lambda s: (cover not in s.disposition, s.codec_context.width)),
                )
        except (av.FFmpegError, OSError) as error:
            raise CrackSegError(f"{self._path} is not a readable video: {error.strerror}") from None

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        for number, (at_s, picture) in enumerate(self._timed(self._pictures())):
            at_ns = start_ns + round(at_s * 10**9)
            name, origin = f"{self._path.stem}_{number:06d}", f"{self._path}#{number}"
            frame = Frame(name, origin, at_ns, partial(upright, picture))
            yield Item(Role.IMAGE, at_ns, frame=frame)

    def _timed(self, pictures: Iterator[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Where the file has no times, or its clock starts again, frames follow at its rate."""
        at_s, last_s = -self._period_s, None
        for picture in pictures:
            own_s = None if picture.pts is None else picture.time
            step_s = 0 if own_s is None or last_s is None else own_s - last_s
            at_s, last_s = at_s + (step_s if step_s > 0 else self._period_s), own_s
            yield at_s, picture

    def _pictures(self) -> Iterator[av.VideoFrame]:
        count, reached_s, is_damaged = 0, 0.0, False
        with self._opened() as (container, stream):
            stream.codec_context.thread_type = "AUTO"
            # The whole file's length may be that of its sound.
            sound = () if stream.duration else container.streams.audio
            with suppress(av.FFmpegError):
                for packet in container.demux(stream, *sound):
                    if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                        end_s = float((ticks + (packet.duration or 0)) * packet.time_base)
                        reached_s = max(reached_s, end_s)
                    if packet.stream is not stream:
                        continue
                    # MPEG-TS also marks the whole frame before a join; its decoder knows better.
                    is_cut = packet.is_corrupt and container.format.name != "mpegts"
                    is_damaged |= is_cut
                    try:
                        pictures = [] if is_cut else stream.decode(packet)
                    except av.FFmpegError:  # A stream may well begin between two key frames.
                        pictures, is_damaged = [], is_damaged or count > 0
                    for picture in pictures:
                        if container.format.name == "avi":  # It stores only the times to decode at.
                            picture.pts = picture.dts
                        count += 1
                        yield picture
        if not count or reached_s < self.length_s - max(0.25, 2 * self._period_s):
            total = f" of {self.frame_count}" if self.frame_count else ""
            raise CrackSegError(f"{self._path} breaks off after {count}{total} frames")
        if is_damaged:
            raise CrackSegError(f"{self._path} breaks off or is damaged; {count} frames were read")


def _declared_length_s(container: InputContainer, stream: av.VideoStream) -> float:
    if not container.format.name.startswith(DECLARES_LENGTH):
        return 0.0
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    return (container.duration or 0) / av.time_base


def _start_ns(tags: dict[str, str]) -> int | None:
    try:
        start = datetime.fromisoformat(tags["creation_time"].removesuffix("Z"))
    except (KeyError, ValueError):
        return None
    start = start.replace(tzinfo=start.tzinfo or timezone.utc)
    return round(start.timestamp() * 1e6) * 1000 if start > FIRST_SET_CLOCK else None
