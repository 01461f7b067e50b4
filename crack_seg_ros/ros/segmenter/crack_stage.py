"""One thread for all cameras: from masks to events, detections, overlays and the map."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from std_msgs.msg import String

from crack_seg_ros.cracks.overlay import draw_overlay
from crack_seg_ros.inference.segmenter import Segmentation, Segmenter
from crack_seg_ros.mapping.replay import ReplayWatch
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.ros import messages
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.pose_input import PoseInput
from crack_seg_ros.ros.qos import is_wanted
from crack_seg_ros.ros.segmenter.map_output import MapOutput
from crack_seg_ros.ros.segmenter.outputs import Outputs
from crack_seg_ros.support.worker import Worker
from crack_seg_ros.survey.events import Event

QUEUE_FRAMES = 12
STALE_OVERLAY_S = 0.1
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    camera: str
    header: Any
    seen: Segmentation
    arrived_s: float
    for_map: bool


class CrackStage:
    """`settings` may be replaced at any time."""

    def __init__(
        self,
        node: Any,
        settings: SegmenterNodeSettings,
        cameras: Sequence[str],
        outputs: Outputs,
        ids: Iterator[int],
        segmenter: Callable[[], Segmenter],
    ) -> None:
        self.settings, self._outputs, self._ids, self._segmenter = settings, outputs, ids, segmenter
        self._cameras = dict(zip(cameras, outputs.cameras, strict=True))
        self.appeared = 0
        self._last: _Job | None = None
        self._lock = threading.Lock()
        self._begin()
        self._poses = PoseInput(node, settings, *cameras)
        try:
            self._map = MapOutput(settings, outputs)
            self._map.start(self._pipeline)
        except Exception:
            self._poses.close()
            raise
        self.worker = Worker(
            "cannot follow or store cracks", self._inspect, QUEUE_FRAMES, self._idle
        )

    @property
    def is_wanted(self) -> bool:
        topics = self._outputs.events, self._outputs.markers, self._outputs.map
        has_listeners = any(map(is_wanted, topics)) or any(map(self.shows_frames, self._cameras))
        return bool(self.settings.survey_dir) or has_listeners

    def shows_frames(self, camera: str) -> bool:
        """Whether it needs every frame, and not only those that add ground."""
        out = self._cameras[camera]
        return any(map(is_wanted, (out.detections, out.overlay, out.overlay_jpeg)))

    @property
    def location(self) -> str:
        faults = (p.text for p in self._pipeline.problems.current if p.level == "fault")
        if fault := next(faults, ""):
            return f"in pixels only: {fault}"
        return "located" if self._last else "no frame yet"

    @property
    def warning(self) -> str:
        """Going without calibration is a choice, unless there is a survey to make."""
        problems = (p for p in self._pipeline.problems.current if p.level != "note")
        notable = (p.text for p in problems if self.settings.survey_dir or p.kind != "uncalibrated")
        return next(notable, "")

    def top_share(self, camera: str) -> float:
        return self._pipeline.top_share(camera)

    def map_needs(self, camera: str, message: Any) -> bool:
        """Ask once for each frame. Its pose may still be on its way, so the speed decides."""
        return self.is_wanted and self._pipeline.wants(camera, stamp_ns(message), None)

    def receive(
        self, camera: str, message: Any, seen: Segmentation, arrived_s: float, *, for_map: bool
    ) -> None:
        if for_map or (self.shows_frames(camera) and self.worker.backlog < QUEUE_FRAMES // 2):
            self.worker.put(_Job(camera, message.header, seen, arrived_s, for_map))

    def new_survey(self) -> tuple[Path | None, Path | None]:
        """Return the folder of the survey that this closes, and that of the next."""
        with self._lock:
            closed = self._start_over()
            return closed, self._map.folder

    def close(self) -> None:
        """Finish the open cracks and the survey."""
        self.worker.stop(drain=True)
        self._poses.close()
        try:
            self._end_survey()
        finally:
            self._map.close()

    def _end_survey(self) -> Path | None:
        self._publish(self._pipeline.finish())
        return self._map.end()

    def _begin(self) -> None:
        self._pipeline = Pipeline(self.settings, self._ids, [*self._cameras])
        self._replays = {camera: ReplayWatch() for camera in self._cameras}

    def _start_over(self) -> Path | None:
        closed = self._end_survey()
        self._begin()
        self._map.start(self._pipeline)
        return closed

    def _inspect(self, job: _Job) -> None:
        wait_s = self.settings.pose_wait_s if job.for_map else -float("inf")
        shot = self._poses.shot(job.header, job.arrived_s, wait_s, job.camera)
        with self._lock:
            if self._replays[job.camera].has_begun_again(shot, job.seen):
                logger.info("the recording has begun again: starting a new survey")
                self._start_over()
                self._replays[job.camera].has_begun_again(shot, job.seen)
            self._last, pipeline = job, self._pipeline
            pipeline.describe(", ".join(self._cameras), shot.stamp_ns, self._segmenter())
            self._publish(pipeline.take(shot, job.seen, wanted=job.for_map))
            self._show(job)
            if shot.world_from_base is not None:
                self._map.ground_z_m = float(shot.world_from_base[2, 3] + shot.ground_z_m)
            self._map.share_if_due()

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            assert self._last
            self.appeared += event.kind == "appeared"
            at = stamp_ns(self._last), self._last.header.frame_id, self._pipeline.facts.world_frame
            self._outputs.events.publish(String(data=event.to_json(*at)))

    def _show(self, job: _Job) -> None:
        out, settings = self._cameras[job.camera], self.settings
        cracks = self._pipeline.cracks_in_view(job.camera)
        if is_wanted(out.detections):
            out.detections.publish(messages.detections_message(job.header, cracks))
        # When drawing cannot keep up, the map needs the time more.
        is_stale = time.monotonic() > job.arrived_s + settings.pose_wait_s + STALE_OVERLAY_S
        raw, jpeg = out.overlay, out.overlay_jpeg
        if (is_stale and self.worker.backlog) or not (is_wanted(raw) or is_wanted(jpeg)):
            return
        overlay = draw_overlay(job.seen, settings, cracks)
        if is_wanted(raw):
            raw.publish(messages.image_message(job.header, overlay))
        if is_wanted(jpeg):
            jpeg.publish(messages.jpeg_message(job.header, overlay, settings.overlay_jpeg_quality))

    def _idle(self) -> None:
        with self._lock:
            last = self._last
            if last and time.monotonic() - last.arrived_s > self.settings.camera_timeout_s:
                self._publish(self._pipeline.finish())
            self._map.share_if_due()
