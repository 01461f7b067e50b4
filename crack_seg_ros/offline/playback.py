"""Runs a recording through the network, and gives each frame what is known about it."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from tqdm import tqdm

from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.locators import Locators
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.inference.runtime import default_threads
from crack_seg_ros.inference.segmenter import Segmentation, Segmenter, SegmenterSettings
from crack_seg_ros.mapping.horizon import segment_ground
from crack_seg_ros.sources.feed import Feed, Frame, Role
from crack_seg_ros.support.errors import BadFrameError, CrackSegError
from crack_seg_ros.support.geometry import Matrix

# Frames wait for the pose that follows them, and the first ones for a calibration that is late.
POSE_WAIT_NS, START_WAIT_NS = 1_200_000_000, 10 * 10**9
MAX_WAITING_FRAMES, MAX_WAITING_BYTES = 150, 400 * 10**6
FRAMES_AHEAD = 4
"""It does not depend on the cores, since what is wanted depends on how far ahead that is asked."""
NICENESS = 5  # Of the workers. The caller takes frames one by one, and so sets the pace.
logger = logging.getLogger(__name__)

Prepare = Callable[[Frame], Callable[[Segmentation], None]]
Waiting = deque[tuple[Frame, str, int]]
"""Frames, each with its camera and its arrival time."""


@dataclass(frozen=True)
class Step:
    frame: Frame
    shot: Shot
    seen: Segmentation
    wanted: bool
    number: int
    """How many frames of the recording lie up to here, this one included."""


class Engine:
    """A model with its worker threads. Whole frames in parallel beat one frame split up."""

    def __init__(self, settings: SegmenterSettings, *, is_quiet: bool = False) -> None:
        self.is_quiet = is_quiet
        """Whether to show no progress, as one of several jobs."""
        self.workers = settings.threads or default_threads()
        self.segmenter = Segmenter(replace(settings, threads=1))


class Playback:
    """One pass over a recording. Bad frames are logged, counted and passed over."""

    def __init__(self, feed: Feed, engine: Engine, ground: GroundSettings) -> None:
        self._feed, self._engine = feed, engine
        info_topics = getattr(feed, "info_topics", {})
        self._locators = Locators(ground, feed.image_topic, info_topics)
        self.frames = self.bad_frames = 0
        """Of those that were decoded."""
        self.broke_off = ""
        """Why the recording ended early, if it did."""

    def steps(
        self,
        prepare: Prepare | None = None,
        wants: Callable[[str, int, Matrix | None], bool] | None = None,
        *,
        top_share: Callable[[str], float] | None = None,
        needs_whole: Callable[[Segmentation], object] = lambda _: True,
        skip: int = 0,
        last: int | None = None,
    ) -> Iterator[Step]:
        """Yield each good frame, past the first `skip` and up to number `last`.

        With `top_share`, only wanted frames are decoded, and segmented only below that share.
        What `prepare` returns for a frame is called on a worker thread.
        """

        def work(
            frame: Frame, top: float, then: Callable[[Segmentation], None] | None
        ) -> Segmentation:
            seen = segment_ground(self._engine.segmenter, frame.open(), top)
            if then:
                then(seen)
            if needs_whole(seen):
                _ = seen.image  # Decoded here, it does not hold up the caller.
            return seen

        ahead: deque[tuple[Frame, Shot, Future[Segmentation], bool, int]] = deque()
        depth = FRAMES_AHEAD if wants else max(FRAMES_AHEAD, 2 * self._engine.workers)
        total, is_quiet = self._feed.frame_count, self._engine.is_quiet
        frames = tqdm(self._frames(), total=total, unit="frame", disable=is_quiet)
        pool = ThreadPoolExecutor(self._engine.workers, initializer=partial(os.nice, NICENESS))
        with pool, frames:
            for number, (frame, camera, is_last) in enumerate(frames, 1):
                if number <= skip:
                    continue
                at_ns, locator = frame.stamp_ns, self._locators[camera]
                is_last |= number == last
                wanted = not wants or wants(camera, at_ns, locator.base_pose(at_ns))
                if wanted or is_last or not top_share:
                    shot = locator.shot(frame.frame_id, at_ns)
                    top = top_share(camera) if top_share else 0.0
                    result = pool.submit(work, frame, top, prepare(frame) if prepare else None)
                    ahead.append((frame, shot, result, wanted, number))
                while len(ahead) > (0 if is_last else depth):
                    yield from self._done(*ahead.popleft())
                if is_last:
                    return

    def _done(
        self, frame: Frame, shot: Shot, result: "Future[Segmentation]", wanted: bool, number: int
    ) -> Iterator[Step]:
        try:
            seen = result.result()
        except BadFrameError as error:
            self.bad_frames += 1
            logger.error("skipped %s: %s", frame.origin, error)
        else:
            self.frames += 1
            yield Step(frame, shot, seen, wanted, number)

    def _frames(self) -> Iterator[tuple[Frame, str, bool]]:
        """Yield each frame once its pose is in, its camera, and whether it is the last."""
        waiting: Waiting = deque()
        start_ns = None
        try:
            for item in self._feed.items():
                if not (frame := item.frame):
                    topic = item.topic or item.role.value
                    self._locators.receive(item.role.name, item.message, topic, item.time_ns)
                    continue
                start_ns = item.time_ns if start_ns is None else start_ns
                camera = item.topic or self._feed.image_topic
                self._locators[camera].arrived(frame.frame_id, frame.stamp_ns, item.time_ns)
                is_young = item.time_ns - start_ns < START_WAIT_NS
                size = len(item.message.data) if item.message else 0
                while waiting and (
                    len(waiting) * size > MAX_WAITING_BYTES
                    or not self._awaits_more(waiting, item.time_ns, is_young)
                ):
                    yield *waiting.popleft()[:2], False
                waiting.append((frame, camera, item.time_ns))
        except CrackSegError as error:
            self.broke_off = str(error)
        for count, (frame, camera, _) in enumerate(waiting, 1):
            yield frame, camera, count == len(waiting)

    def _awaits_more(self, waiting: Waiting, now_ns: int, is_young: bool) -> bool:
        frame, camera, arrival_ns = waiting[0]
        locator, promised = self._locators[camera], self._feed.message_types.keys()
        has_poses = bool(promised & {Role.TF, Role.ODOMETRY})
        if len(waiting) >= MAX_WAITING_FRAMES:
            return False
        if is_young and Role.CAMERA_INFO in promised and not locator.is_calibrated:
            return True
        if is_young and has_poses and not locator.poses.source:
            return True
        is_recent = 0 <= now_ns - arrival_ns < POSE_WAIT_NS
        return has_poses and is_recent and not locator.has_caught_up(frame.stamp_ns)
