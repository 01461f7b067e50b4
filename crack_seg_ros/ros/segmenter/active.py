"""Everything that runs while the segmenter is active, and how well it is doing."""

import dataclasses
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
    """Camera, then mask stage, then crack stage."""

    def __init__(
        self,
        node: Any,
        segmenter: Segmenter,
        settings: SegmenterNodeSettings,
        outputs: Outputs,
        ids: Iterator[int],
    ) -> None:
        topic = resolved_topic(node, settings.image_topic)
        self.cracks = CrackStage(
            node,
            dataclasses.replace(settings, image_topic=topic),
            outputs,
            ids,
            lambda: self._masks.segmenter,
        )
        self._masks: MaskStage = MaskStage(
            segmenter, settings, outputs, self.cracks, lambda: clock.now(node).nanoseconds
        )
        self._camera = CameraInput(
            node, settings.image_topic, self._masks.receive, settings.camera_timeout_s
        )
        self._outputs, self._counted = outputs, (time.monotonic(), 0, 0)

    def change(self, segmenter: Segmenter, settings: SegmenterNodeSettings) -> None:
        """Take effect from the next frame."""
        self._masks.segmenter = segmenter
        self._masks.settings = self.cracks.settings = settings

    def close(self) -> None:
        self._camera.close()
        self._masks.worker.stop(drain=False)
        self.cracks.close()

    def health(self) -> Health:
        """Rates are since the last call."""
        masks, cracks = self._masks, self.cracks
        then_s, received, segmented = self._counted
        now_s, _, _ = self._counted = time.monotonic(), masks.received, masks.segmented
        times_ms = list(masks.times_ms) or [(0.0, -1.0)]
        latency_ms, delay_ms = map(statistics.median, zip(*times_ms, strict=True))
        values: dict[str, object] = {
            "model": masks.settings.model,
            "model_sha256": masks.segmenter.sha256,
            "threshold": masks.segmenter.credit["threshold"],
            "device": masks.segmenter.runtime.description,
            "input_rate_hz": round((masks.received - received) / (now_s - then_s), 1),
            "output_rate_hz": round((masks.segmented - segmented) / (now_s - then_s), 1),
            "latency_ms": round(latency_ms, 1),
            "delay_ms": round(delay_ms, 1) if 0 <= delay_ms < PLAUSIBLE_DELAY_MS else "unknown",
            "received_frames": masks.received,
            "skipped_frames": masks.worker.dropped,
            "idle_frames": masks.unwanted,
            "bad_frames": masks.bad_frames.count,
            "last_bad_frame": masks.bad_frames.last,
            "untracked_frames": cracks.worker.dropped,
            "cracks": cracks.appeared,
            "location": cracks.location,
        }
        return Health(
            "running" if cracks.is_wanted else MAP_IDLE,
            [masks.worker.problem, cracks.worker.problem],
            [
                masks.bad_frames.recent,
                self._camera.problem,
                self._outputs.delays.recent,
                "" if masks.is_wanted else IDLE,
                THROTTLED if 0 < masks.settings.max_rate_hz < 1 / 60 else "",
                cracks.warning,
            ],
            values,
        )
