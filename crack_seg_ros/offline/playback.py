"""Runs a recording through the network, and gives each frame its view of the ground."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from tqdm import tqdm

from crack_seg_ros.ground.gnss_track import GnssTrack
from crack_seg_ros.ground.locator import GroundSettings, Locator
from crack_seg_ros.ground.transforms import TransformTree
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.runtime import default_threads
from crack_seg_ros.inference.segmenter import Segmentation, Segmenter, SegmenterSettings
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.sources.recording import Frame, Item, Recording, Role
from crack_seg_ros.support.errors import BadFrameError, CrackSegError

POSE_LEAD_NS = 300_000_000  # Frames wait this long in bag time, for the pose that follows them.
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    frame: Frame
    seen: Segmentation
    view: View | None


class Engine:
    """A model with its worker threads. Whole frames in parallel beat one frame split up."""

    def __init__(self, settings: SegmenterSettings) -> None:
        self.workers = settings.threads or default_threads()
        self.segmenter = Segmenter(replace(settings, threads=1))


class Playback:
    """One pass over a recording. Bad frames are logged, counted and passed over."""

    def __init__(
        self,
        recording: Recording,
        engine: Engine,
        ground: GroundSettings,
        gnss: GnssTrack | None = None,
    ) -> None:
        self._recording, self._engine, self._base_frame = recording, engine, ground.base_frame
        self._tf, self._odometry = TransformTree(), TransformTree()
        self.locator = Locator(ground, [self._tf, self._odometry], recording.image_topic)
        self.gnss = gnss or GnssTrack()
        self.frames = self.bad_frames = self.unlocated_frames = 0
        self.why_unlocated = ""
        self._broke_off: CrackSegError | None = None

    def steps(
        self, prepare: Callable[[Frame], Callable[[Segmentation], None]] | None = None
    ) -> Iterator[Step]:
        """Yield each good frame. What `prepare` returns for it is called on a worker thread."""
        with tqdm(total=self._recording.frame_count, unit="frame") as bar:
            for item, result in self._segmented(prepare):
                if not (item.frame and result):
                    self._take(item)
                    continue
                bar.update()
                try:
                    seen = result.result()
                except BadFrameError as error:
                    self.bad_frames += 1
                    logger.error("skipped %s: %s", item.frame.name, error)
                else:
                    yield self._located(item.frame, seen)
        if self._broke_off:
            raise self._broke_off

    def _items(self) -> Iterator[Item]:
        """If the recording breaks off, the frames already read are still worked through."""
        try:
            yield from self._recording.items()
        except CrackSegError as error:
            self._broke_off = error

    def _segmented(
        self, prepare: Callable[[Frame], Callable[[Segmentation], None]] | None
    ) -> Iterator[tuple[Item, "Future[Segmentation] | None"]]:
        def work(frame: Frame, then: Callable[[Segmentation], None] | None) -> Segmentation:
            seen = self._engine.segmenter.segment(frame.read())
            if then:
                then(seen)
            return seen

        ahead: deque[tuple[Item, Future[Segmentation] | None]] = deque()
        frames_ahead = 0
        with ThreadPoolExecutor(self._engine.workers) as pool:
            for item in _poses_first(self._items()):
                if frame := item.frame:
                    then = prepare(frame) if prepare else None
                    ahead.append((item, pool.submit(work, frame, then)))
                    frames_ahead += 1
                else:
                    ahead.append((item, None))
                while frames_ahead > 2 * self._engine.workers or (ahead and not ahead[0][1]):
                    frames_ahead -= ahead[0][1] is not None
                    yield ahead.popleft()
            yield from ahead

    def _take(self, item: Item) -> None:
        if item.role is Role.CAMERA_INFO:
            self.locator.set_camera_info(item.message)
        elif item.role is Role.ODOMETRY:
            self._odometry.add_odometry(item.message, self._base_frame)
        elif item.role is Role.FIX:
            self.gnss.receive(item.message)
        else:
            self._tf.add_tf(item.message, static=item.role is Role.TF_STATIC)

    def _located(self, frame: Frame, seen: Segmentation) -> Step:
        self.frames += 1
        self.gnss.catch_up(frame.stamp_ns, self.locator.base_pose)
        view = self.locator.locate(frame.frame_id, frame.stamp_ns, size_wh(seen.image))
        if isinstance(view, View):
            return Step(frame, seen, view)
        self.unlocated_frames, self.why_unlocated = self.unlocated_frames + 1, view
        return Step(frame, seen, None)


def _poses_first(items: Iterable[Item]) -> Iterator[Item]:
    waiting: deque[Item] = deque()
    for item in items:
        while waiting and item.time_ns - waiting[0].time_ns > POSE_LEAD_NS:
            yield waiting.popleft()
        if item.frame:
            waiting.append(item)
        else:
            yield item
    yield from waiting
