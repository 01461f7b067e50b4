"""Gives a video or a folder of photographs its real times, and positions from GPX or EXIF."""

import bisect
import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from crack_seg_ros.ground.earth import Fix
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.ground.scale import scale_problems
from crack_seg_ros.pictures.exif import Capture, read_capture
from crack_seg_ros.sources.feed import USUAL_TYPES, Feed, Item, Role
from crack_seg_ros.sources.gpx import TrackPoint, read_track, since_1970_ns
from crack_seg_ros.sources.photographs import Photographs
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.support.errors import CrackSegError

SECOND_NS = 10**9
MIN_UNCOVERED_S = 3.0
SET_THE_START = "Give the real time of the first frame with --start-time"
logger = logging.getLogger(__name__)


class Tracked:
    """Footage on the real clock, with the fixes of its time in between."""

    image_topic = ""
    is_footage = True

    def __init__(
        self, frames: Feed, start_ns: int, track: Sequence[TrackPoint], track_name: str
    ) -> None:
        self._frames, self._start_ns, self._track_name = frames, start_ns, track_name
        self._track = track[bisect.bisect_left(track, (start_ns,)) :]
        self.frame_count = frames.frame_count
        self.message_types = frames.message_types | {Role.FIX: USUAL_TYPES[Role.FIX]}
        self.problems: list[Problem] = []

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        waiting = deque(self._track)
        for item in self._frames.items(self._start_ns):
            while waiting and waiting[0].time_ns <= item.time_ns:
                point = waiting.popleft()
                yield Item(Role.FIX, point.time_ns, _as_fix(point), topic=self._track_name)
            yield item

    def doubts(self, fixes: Sequence[Fix], camera_height_m: float) -> list[Problem]:
        """Return what speaks against the track, given where the survey put its fixes."""
        return self.problems + scale_problems(fixes, camera_height_m)


def with_track(feed: Feed, gpx: Path | None = None, start_time: str = "") -> Feed:
    """Return a recording ready for a survey. A bag has its own times and fixes."""
    start_ns = since_1970_ns(start_time, "--start-time") if start_time else None
    if isinstance(feed, Photographs):
        return _photographs(feed, gpx, start_ns)
    if feed.image_topic:
        if gpx or start_time:
            logger.warning("--gpx and --start-time do not apply to a bag")
        return feed
    from crack_seg_ros.sources.video import Video

    assert isinstance(feed, Video)
    if not (start_ns := start_ns or feed.start_ns) and gpx:
        raise CrackSegError(f"the video does not say when it was made. {SET_THE_START}")
    if not gpx:
        return Tracked(feed, start_ns or 0, [], "")
    assert start_ns
    return _along(feed, start_ns, round(feed.length_s * SECOND_NS), gpx)


def _photographs(folder: Photographs, gpx: Path | None, start_ns: int | None) -> Feed:
    captures = {path: _capture(path) for path in folder.paths}
    if not gpx and not any(capture.lon_lat for capture in captures.values()):
        raise CrackSegError(
            "a survey needs a bag, a video, or overlapping photographs with EXIF positions or "
            "--gpx; `crack-seg segment` measures single photographs"
        )
    timed = {path: capture.time_ns for path, capture in captures.items() if capture.time_ns}
    if gpx and not timed:
        raise CrackSegError(f"the photographs have no EXIF times to find them in {gpx} by")
    paths = sorted(timed, key=timed.__getitem__) if len(timed) == len(captures) else folder.paths
    times_ns = _rising([captures[path].time_ns for path in paths])
    offsets_ns = [time_ns - times_ns[0] for time_ns in times_ns]
    frames, start_ns = Photographs(paths, offsets_ns), start_ns or times_ns[0]
    if gpx:
        return _along(frames, start_ns, offsets_ns[-1], gpx)
    places = zip(offsets_ns, (captures[path].lon_lat for path in paths), strict=True)
    track = [TrackPoint(start_ns + at_ns, *lon_lat) for at_ns, lon_lat in places if lon_lat]
    return Tracked(frames, start_ns, track, "EXIF")


def _capture(path: Path) -> Capture:
    try:
        return read_capture(path)
    except (CrackSegError, OSError):  # It is named when its frame is read.
        return Capture(None, False, None)


def _rising(times_ns: list[int | None]) -> list[int]:
    """EXIF often has whole seconds; those that share a time, or lack one, are spread after it."""
    runs: list[list[int]] = []
    for time_ns in times_ns:
        if runs and (time_ns or 0) <= runs[-1][0]:
            runs[-1][1] += 1
        else:
            runs.append([time_ns or SECOND_NS, 1])
    ends_ns = [*(start_ns for start_ns, _ in runs[1:]), runs[-1][0] + runs[-1][1] * SECOND_NS]
    return [
        start_ns + (end_ns - start_ns) * index // count
        for (start_ns, count), end_ns in zip(runs, ends_ns, strict=True)
        for index in range(count)
    ]


def _along(frames: Feed, start_ns: int, length_ns: int, gpx: Path) -> Tracked:
    """A length of 0 is unknown."""
    track, end_ns = read_track(gpx), start_ns + length_ns
    first_ns, last_ns = track[0].time_ns, track[-1].time_ns
    late_ns, early_ns = start_ns - last_ns, first_ns - end_ns if length_ns else 0
    if max(late_ns, early_ns) > 0:
        gap = f"begin {_span(late_ns)} after" if late_ns > 0 else f"end {_span(early_ns)} before"
        raise CrackSegError(
            f"the frames ({_clock(start_ns)} to {_clock(end_ns)}) {gap} the track in {gpx} "
            f"({_clock(first_ns)} to {_clock(last_ns)}). {SET_THE_START}"
        )
    tracked = Tracked(frames, start_ns, track, gpx.name)
    uncovered_s = (max(0, first_ns - start_ns) + max(0, end_ns - last_ns)) / SECOND_NS
    if uncovered_s > MIN_UNCOVERED_S:
        text = (
            f"{gpx.name} does not cover {uncovered_s:.0f} s of the {length_ns / SECOND_NS:.0f} s "
            "that were filmed; if the camera's clock is wrong, so are the places: see --start-time"
        )
        tracked.problems.append(Problem("track_short", text))
    return tracked


def _span(length_ns: int) -> str:
    return f"{length_ns / SECOND_NS:.0f} s ({timedelta(seconds=round(length_ns / SECOND_NS))})"


def _clock(time_ns: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(time_ns // SECOND_NS))


def _as_fix(point: TrackPoint) -> Any:
    fix = messages.fix(*point[:3])
    fix.position_covariance[[0, 4]], fix.position_covariance_type = point.sigma_m**2, 2
    return fix
