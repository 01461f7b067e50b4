"""`crack_recorder`: builds a dataset from the camera's frames and the segmenter's masks."""

import json
import threading
import time
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from crack_seg_ros.dataset.store import MB
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.ros import parameters, qos, runner
from crack_seg_ros.ros.camera_input import CameraInput, resolved_topic
from crack_seg_ros.ros.diagnostics import Health
from crack_seg_ros.ros.node_settings import RecorderNodeSettings
from crack_seg_ros.ros.recorder.choosing_stage import ChoosingStage, Matched
from crack_seg_ros.ros.recorder.stamp_matcher import StampMatcher
from crack_seg_ros.ros.recorder.writing_stage import WritingStage
from crack_seg_ros.sources.feed import ORIGIN_TOPIC
from crack_seg_ros.support.errors import CrackSegError

SILENCE_S = 3.0
DEPTH = 4


class RecorderNode(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("crack_recorder")
        runner.log_through(self)
        settings = parameters.declare(self, RecorderNodeSettings)
        camera = resolved_topic(self, settings.image_topics[0])
        self._writing = WritingStage(settings)
        self._choosing = ChoosingStage(self, settings, camera, self._writing)
        self._matcher = StampMatcher(("image", "mask", "probability"))
        self._model: dict[str, Any] = {}
        self._model_since_ns = 0
        self._latest: Matched | None = None
        self._paused = False
        # First, because callbacks that are ready together run in the order of subscribing.
        self._credits = self.create_subscription(String, "crack/model", self._on_model, qos.LATCHED)
        on_image = partial(self._on_message, "image")
        self._camera = CameraInput(self, settings.image_topics[0], on_image, SILENCE_S, DEPTH)
        for kind in ("mask", "probability"):
            self.create_subscription(Image, f"crack/{kind}", partial(self._on_message, kind), DEPTH)
        self.create_subscription(
            Header, ORIGIN_TOPIC, partial(self._on_message, "origin"), qos.ANY_SENSOR
        )
        self.create_service(Trigger, "~/capture", self._capture)
        self.create_service(Trigger, "~/pause", partial(self._set_paused, True))
        self.create_service(Trigger, "~/resume", partial(self._set_paused, False))

    def close(self) -> None:
        self._choosing.close()
        self._writing.close()

    def health(self) -> Health:
        choosing, writing, dataset = self._choosing, self._writing, self._writing.dataset
        state = "paused" if self._paused else "recording"
        errors = [writing.problem, writing.worker.problem, choosing.worker.problem]
        losses = f"{state}, but {writing.lost} samples were lost" if writing.lost else ""
        values: dict[str, object] = {
            "state": state,
            "dataset_dir": writing.root,
            "stored_this_run": writing.stored,
            "lost_samples": writing.lost,
            "skipped_frames": choosing.worker.dropped,
            "samples": dataset.count if dataset else "unknown",
            "size_mb": dataset.size_bytes // MB if dataset else "unknown",
            "failures": choosing.worker.failures.count + writing.worker.failures.count,
        }
        return Health(state, errors, [self._why_no_frames(), losses], values)

    def _on_model(self, message: Any) -> None:
        self._model = json.loads(message.data)
        self._model_since_ns = self._model.pop("since_ns")

    def _on_message(self, kind: str, message: Any) -> None:
        group = self._matcher.add(kind, message)
        if not group:
            return
        if not self._model and self.count_publishers(self._credits.topic_name):
            return  # The model's credit is still on its way.
        if stamp_ns(message) < self._model_since_ns:
            return  # The mask is the previous model's.
        self._latest = Matched(**group, model=self._model, arrived_s=time.monotonic())
        if not self._paused:
            self._choosing.worker.put(self._latest)

    def _capture(self, _request: Any, response: Any) -> Any:
        if (reason := self._why_no_frames()) or not self._latest:
            raise CrackSegError(reason)
        stem = self._writing.store(self._choosing.candidate(self._latest), "requested")
        response.success, response.message = True, stem
        return response

    def _set_paused(self, paused: bool, _request: Any, response: Any) -> Any:
        self._paused = paused
        response.success, response.message = True, "paused" if paused else "recording"
        return response

    def _why_no_frames(self) -> str:
        """Return nothing while frames with masks arrive."""
        age_s = time.monotonic() - self._latest.arrived_s if self._latest else None
        if age_s is not None and age_s < SILENCE_S:
            return ""
        if self._camera.problem:
            cause = self._camera.problem
        elif self._matcher.ambiguous:
            cause = "frames have zero or repeated stamps, so their masks cannot be told apart"
        else:
            cause = "no frame with a mask; is the segmenter running?"
        return cause if age_s is None else f"the last frame is {age_s:.0f} s old: {cause}"


def main(stop: threading.Event) -> None:
    with runner.ros_running():
        node = RecorderNode()
        runner.spin(node, stop, node.health)
