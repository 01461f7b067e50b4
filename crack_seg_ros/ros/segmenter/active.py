"""Everything that runs while the segmenter is active, and how well it is doing."""

import statistics
import time
from collections.abc import Iterator
from typing import Any

from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.ros import clock
from crack_seg_ros.ros.camera_input import CameraInput, resolved_topic
from crack_seg_ros.ros.diagnostics import Health
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.segmenter.crack_stage import CrackStage
from crack_seg_ros.ros.segmenter.mask_stage import MaskStage
from crack_seg_ros.ros.segmenter.outputs import Outputs

IDLE = "idle: nothing subscribes and there is no survey_dir, so no frame is looked at"
MAP_IDLE = "masks only; the crack map is idle, since nothing subscribes and there is no survey_dir"
THROTTLED = "max_rate_hz lets less than one frame a minute through"
PLAUSIBLE_DELAY_MS = 60_000  # Beyond this, the stamps are on another clock.


class ActiveSegmenter:
    """Each camera and its mask stage, then the one crack stage."""

    def __init__(
        self,
        node: Any,
        segmenter: Segmenter,
        settings: SegmenterNodeSettings,
        outputs: Outputs,
        ids: Iterator[int],
    ) -> None:
        topics = [resolved_topic(node, topic) for topic in settings.image_topics]
        self.cracks = CrackStage(
            node, settings, topics, outputs, ids, lambda: self._masks[0].segmenter
        )
        self._masks: list[MaskStage] = [
            MaskStage(segmenter, settings, *own, self.cracks, lambda: clock.now(node).nanoseconds)
            for own in zip(topics, outputs.cameras, strict=True)
        ]
        self._cameras = [
            CameraInput(node, topic, masks.receive, settings.camera_timeout_s)
            for topic, masks in zip(settings.image_topics, self._masks, strict=True)
        ]
        self._outputs, self._counted = outputs, (time.monotonic(), 0, 0)

    def change(self, segmenter: Segmenter, settings: SegmenterNodeSettings) -> None:
        """Take effect from the next frame."""
        self.cracks.settings = settings
        for masks in self._masks:
            masks.segmenter, masks.settings = segmenter, settings

    def close(self) -> None:
        for camera, masks in zip(self._cameras, self._masks, strict=True):
            camera.close()
            masks.worker.stop(drain=False)
        self.cracks.close()

    def health(self) -> Health:
        """Rates are since the last call; they and the counts are of all cameras together."""
        stages, masks, cracks = self._masks, self._masks[0], self.cracks
        received, segmented = sum(s.received for s in stages), sum(s.segmented for s in stages)
        then_s, had_received, had_segmented = self._counted
        now_s, _, _ = self._counted = time.monotonic(), received, segmented
        times_ms = [pair for stage in stages for pair in list(stage.times_ms)] or [(0.0, -1.0)]
        latency_ms, delay_ms = map(statistics.median, zip(*times_ms, strict=True))
        values: dict[str, object] = {
            "model": masks.settings.model,
            "model_sha256": masks.segmenter.sha256,
            "threshold": masks.segmenter.credit["threshold"],
            "device": masks.segmenter.runtime.description,
            "input_rate_hz": round((received - had_received) / (now_s - then_s), 1),
            "output_rate_hz": round((segmented - had_segmented) / (now_s - then_s), 1),
            "latency_ms": round(latency_ms, 1),
            "delay_ms": round(delay_ms, 1) if 0 <= delay_ms < PLAUSIBLE_DELAY_MS else "unknown",
            "received_frames": received,
            "skipped_frames": sum(stage.worker.dropped for stage in stages),
            "idle_frames": sum(stage.unwanted for stage in stages),
            "bad_frames": sum(stage.bad_frames.count for stage in stages),
            "last_bad_frame": max(stage.bad_frames.last for stage in stages),
            "untracked_frames": cracks.worker.dropped,
            "cracks": cracks.appeared,
            "location": cracks.location,
        }
        return Health(
            "running" if cracks.is_wanted else MAP_IDLE,
            [*(stage.worker.problem for stage in stages), cracks.worker.problem],
            [
                *(stage.bad_frames.recent for stage in stages),
                *(camera.problem for camera in self._cameras),
                self._outputs.delays.recent,
                "" if any(stage.is_wanted for stage in stages) else IDLE,
                THROTTLED if 0 < masks.settings.max_rate_hz < 1 / 60 else "",
                cracks.warning,
            ],
            values,
        )
