"""The segmenter's second thread: from masks to events, detections, overlays and the map."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from std_msgs.msg import String

from crack_seg_ros.cracks.overlay import draw_overlay
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.ros import messages
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.pose_input import PoseInput
from crack_seg_ros.ros.qos import is_wanted
from crack_seg_ros.ros.segmenter.map_output import MapOutput
from crack_seg_ros.ros.segmenter.outputs import Outputs
from crack_seg_ros.support.worker import Worker
from crack_seg_ros.survey.events import Event
from crack_seg_ros.survey.inspector import Inspector

QUEUE_FRAMES = 24
JUMP_BACK_NS = 50_000_000
STALE_OVERLAY_S = 0.1
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    header: Any
    seen: Segmentation
    arrived_s: float


class CrackStage:
    """`settings` may be replaced at any time."""

    def __init__(
        self,
        node: Any,
        settings: SegmenterNodeSettings,
        outputs: Outputs,
        ids: Iterator[int],
        describe: Callable[[int], dict[str, str]],
    ) -> None:
        self.settings, self._outputs, self._ids, self._describe = settings, outputs, ids, describe
        self.appeared = 0
        self._last: _Job | None = None
        self._start_drive()
        self.poses = PoseInput(node, settings, settings.image_topic, self._on_fix)
        self.worker = Worker(
            "cannot follow or store cracks", self._inspect, QUEUE_FRAMES, self._idle
        )

    @property
    def is_wanted(self) -> bool:
        out = self._outputs
        topics = (out.events, out.detections, out.markers, out.overlay, out.overlay_jpeg)
        return bool(self.settings.survey_dir) or any(map(is_wanted, topics))

    def receive(self, message: Any, seen: Segmentation, arrived_s: float) -> None:
        if self.is_wanted:
            self.worker.put(_Job(message.header, seen, arrived_s))

    def close(self) -> None:
        """Finish the open cracks and the survey."""
        self.worker.stop(drain=True)
        self.poses.close()
        self._end_drive()

    def _on_fix(self, fix: Any) -> None:
        self._inspector.gnss.receive(fix)

    def _start_drive(self) -> None:
        inspector = Inspector(self.settings, self._ids, photos=bool(self.settings.survey_dir))
        self._map = MapOutput(inspector, self.settings, self._outputs.markers)
        self._inspector = inspector

    def _end_drive(self) -> None:
        self._publish(self._inspector.finish_all())
        self._map.close()

    def _inspect(self, job: _Job) -> None:
        at_ns = stamp_ns(job)
        if self._last and 0 < at_ns < stamp_ns(self._last) - JUMP_BACK_NS:
            self._start_over()
        self._last = job
        deadline_s = job.arrived_s + self.settings.pose_wait_s
        view = self.poses.view_at(job.header.frame_id, at_ns, size_wh(job.seen.image), deadline_s)
        if view:
            self._map.ground_z_m = float(view.world_from_base[2, 3] + view.ground_z_m)
        self._inspector.gnss.catch_up(at_ns, self.poses.locator.base_pose)
        self._publish(self._inspector.observe(job.seen, view))
        if is_wanted(detections := self._outputs.detections):
            detections.publish(
                messages.detections_message(job.header, self._inspector.cracks_in_view)
            )
        # When drawing cannot keep up, the tracker needs the time more.
        if time.monotonic() < deadline_s + STALE_OVERLAY_S or not self.worker.backlog:
            self._publish_overlays(job)
        if self._map.survey and not self._map.survey.about:
            self._map.survey.about = self._describe(at_ns)
        self._map.share_if_due()

    def _start_over(self) -> None:
        logger.info("time jumped back: starting a new drive")
        self.poses.forget_poses()
        try:
            self._end_drive()
        finally:
            self._last = None
            self._start_drive()

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            assert self._last
            self.appeared += event.kind == "appeared"
            at = stamp_ns(self._last), self._last.header.frame_id, self.settings.world_frame
            self._outputs.events.publish(String(data=event.to_json(*at)))

    def _publish_overlays(self, job: _Job) -> None:
        raw, jpeg, settings = self._outputs.overlay, self._outputs.overlay_jpeg, self.settings
        if not (is_wanted(raw) or is_wanted(jpeg)):
            return
        overlay = draw_overlay(job.seen, settings, self._inspector.cracks_in_view)
        if is_wanted(raw):
            raw.publish(messages.image_message(job.header, overlay))
        if is_wanted(jpeg):
            jpeg.publish(messages.jpeg_message(job.header, overlay, settings.overlay_jpeg_quality))

    def _idle(self) -> None:
        if self._last and time.monotonic() - self._last.arrived_s > self.settings.camera_timeout_s:
            self._publish(self._inspector.finish_all())
        self._map.share_if_due()
