"""For each camera: the newest frame in, its mask out."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from std_msgs.msg import String

from crack_seg_ros.inference.segmenter import Segmentation, Segmenter
from crack_seg_ros.mapping.horizon import segment_ground
from crack_seg_ros.pictures.encodings import picture_of, stamp_ns
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.ros.messages import image_message
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.qos import is_wanted
from crack_seg_ros.ros.segmenter.crack_stage import CrackStage
from crack_seg_ros.ros.segmenter.outputs import CameraOutputs
from crack_seg_ros.support.errors import BadFrameError
from crack_seg_ros.support.failures import Failures
from crack_seg_ros.support.worker import Worker


class MaskStage:
    """`segmenter` and `settings` may be replaced at any time."""

    def __init__(
        self,
        segmenter: Segmenter,
        settings: SegmenterNodeSettings,
        camera: str,
        outputs: CameraOutputs,
        next_stage: CrackStage,
        now_ns: Callable[[], int],
    ) -> None:
        self.segmenter, self.settings, self._camera = segmenter, settings, camera
        self._outputs, self._next_stage, self._now_ns = outputs, next_stage, now_ns
        self._announced: tuple[str, int] | None = None
        self._announced_ns = 0
        self.received = self.segmented = self.unwanted = 0
        self.times_ms: deque[tuple[float, float]] = deque(maxlen=100)
        """Of recent masks: the time since the frame arrived, and since its stamp."""
        self.bad_frames = Failures("skipped a bad frame")
        self.worker: Worker[tuple[Any, float]] = Worker(
            "cannot segment", self._segment, 1, threads=2, limit=self._frames_at_once
        )

    @property
    def is_wanted(self) -> bool:
        return self._has_listeners or self._next_stage.is_wanted

    @property
    def _has_listeners(self) -> bool:
        topics = self._outputs.mask, self._outputs.probability, *self._outputs.regions.values()
        return any(map(is_wanted, topics))

    def receive(self, message: Any) -> None:
        """Take a camera's message, in place of any that is still waiting."""
        self.received += 1
        if self.is_wanted:
            self.worker.put((message, time.monotonic()))
        else:
            self.unwanted += 1

    def _segment(self, job: tuple[Any, float]) -> None:
        (message, arrived_s), started_s = job, time.monotonic()
        segmenter = self.segmenter
        for_map = self._next_stage.map_needs(self._camera, message)
        is_shown = self._has_listeners or self._next_stage.shows_frames(self._camera)
        if not (for_map or is_shown):
            return
        top_share = 0.0 if is_shown else self._next_stage.top_share(self._camera)
        try:
            seen = segment_ground(segmenter, picture_of(message), top_share)
        except BadFrameError as error:
            self.bad_frames.add(error)
            return
        layers = self._wanted_layers(seen) if is_shown else ()
        results = [(publisher, image_message(message.header, layer)) for publisher, layer in layers]
        self.worker.await_turn()
        self._announce_model(segmenter, seen, message)
        for publisher, result in results:
            publisher.publish(result)
        self.segmented += 1
        age_ms = (self._now_ns() - stamp_ns(message)) / 1e6
        self.times_ms.append((1e3 * (time.monotonic() - arrived_s), age_ms))
        self._next_stage.receive(self._camera, message, seen, arrived_s, for_map=for_map)
        self.worker.pause(lambda: started_s + self._period_s - time.monotonic())

    def _wanted_layers(self, seen: Segmentation) -> Iterator[tuple[Any, Pixels]]:
        if is_wanted(self._outputs.mask):
            yield self._outputs.mask, seen.mask
        if is_wanted(self._outputs.probability):
            yield self._outputs.probability, seen.probability
        for name, publisher in self._outputs.regions.items():
            if is_wanted(publisher):
                yield publisher, seen.region(name)

    def _frames_at_once(self) -> int:
        return 1 if self._period_s else self.segmenter.runtime.frames_at_once

    @property
    def _period_s(self) -> float:
        rate_hz = self.settings.max_rate_hz
        return 1 / rate_hz if rate_hz else 0.0

    def _announce_model(self, segmenter: Segmenter, seen: Segmentation, message: Any) -> None:
        """Say what draws the masks from this frame on, so that a recorder can credit it."""
        at_ns = stamp_ns(message)
        if self._announced != (segmenter.sha256, seen.level) or at_ns < self._announced_ns:
            self._announced, self._announced_ns = (segmenter.sha256, seen.level), at_ns
            model = segmenter.credit | {"since_ns": at_ns}
            self._outputs.model.publish(String(data=json.dumps(model)))
