"""`crack_recorder`: builds a dataset from the camera's frames and the segmenter's masks."""

import json
import logging
import os
import threading
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from crack_seg_ros.dataset.store import MB, DatasetBusyError
from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.ros import parameters, qos, runner
from crack_seg_ros.ros.camera_input import CameraInput, resolved_topic
from crack_seg_ros.ros.messages import diagnostics_message
from crack_seg_ros.ros.node_settings import RecorderNodeSettings
from crack_seg_ros.ros.recorder.recording_stage import Matched, RecordingStage
from crack_seg_ros.ros.recorder.stamp_matcher import StampMatcher
from crack_seg_ros.sources.recording import ORIGIN_TOPIC
from crack_seg_ros.support.errors import CrackSegError

NICENESS = 15  # The segmenter gets the CPU first.
SILENCE_S = 5.0
DEPTH = 4
logger = logging.getLogger(__name__)


class RecorderNode(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("crack_recorder")
        runner.log_through(self)
        settings = parameters.declare(self, RecorderNodeSettings)
        self._stage = RecordingStage(self, settings, resolved_topic(self, settings.image_topic))
        self._open_dataset()
        self._matcher = StampMatcher(("image", "mask", "probability"))
        self._model: dict[str, Any] = {}
        self._model_since_ns = self._last_matched_ns = 0
        self._latest: Matched | None = None
        self._paused = False
        # First, because callbacks that are ready together run in the order of subscribing.
        self._credits = self.create_subscription(String, "crack/model", self._on_model, qos.LATCHED)
        on_image = partial(self._on_message, "image")
        self._camera = CameraInput(self, settings.image_topic, on_image, SILENCE_S, DEPTH)
        for kind in ("mask", "probability"):
            self.create_subscription(Image, f"crack/{kind}", partial(self._on_message, kind), DEPTH)
        self.create_subscription(
            Header, ORIGIN_TOPIC, partial(self._on_message, "origin"), qos.ANY_SENSOR
        )
        self.create_service(Trigger, "~/capture", self._capture)
        self.create_service(Trigger, "~/pause", partial(self._set_paused, True))
        self.create_service(Trigger, "~/resume", partial(self._set_paused, False))
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        runner.wall_timer(self, 1.0, self._diagnose)

    def close(self) -> None:
        self._stage.close()

    def _open_dataset(self) -> None:
        try:
            logger.info(
                "recording to %s, which has %d samples", self._stage.root, self._stage.open().count
            )
        except DatasetBusyError:
            raise
        except (CrackSegError, OSError) as error:
            self._stage.problem = f"cannot store in {self._stage.root}: {error}"
            logger.error("%s", self._stage.problem)

    def _on_model(self, message: Any) -> None:
        self._model = json.loads(message.data)
        self._model_since_ns = self._model.pop("since_ns")

    def _on_message(self, kind: str, message: Any) -> None:
        group = self._matcher.add(kind, message)
        if not group:
            return
        if not self._model and self.count_publishers(self._credits.topic_name):
            return  # The model's credit is still on its way.
        at_ns = stamp_ns(message)
        # Masks of the previous model may still be on their way; a loop of a bag goes further back.
        is_older_model = self._last_matched_ns <= at_ns < self._model_since_ns
        self._last_matched_ns = at_ns
        if not is_older_model:
            self._model_since_ns = 0
            self._latest = Matched(**group, model=self._model, arrived_s=time.monotonic())
            if not self._paused:
                self._stage.worker.put(self._latest)

    def _capture(self, _request: Any, response: Any) -> Any:
        try:
            if not self._latest:
                raise CrackSegError(self._why_no_frames())
            response.message, response.success = self._stage.capture(self._latest), True
        except CrackSegError as error:
            response.message = str(error)
        return response

    def _set_paused(self, paused: bool, _request: Any, response: Any) -> Any:
        self._paused = paused
        response.success, response.message = True, "paused" if paused else "recording"
        return response

    def _why_no_frames(self) -> str:
        if self._matcher.ambiguous:
            return "frames have zero or repeated stamps, so their masks cannot be told apart"
        if self._camera.is_silent:
            return f"no images on {self._camera.topic}"
        return "no frame with a mask; is the segmenter running?"

    def _diagnose(self) -> None:
        stage, state = self._stage, "paused" if self._paused else "recording"
        level, summary = DiagnosticStatus.OK, state
        if stage.problem:
            level, summary = DiagnosticStatus.ERROR, stage.problem
        elif not self._latest or time.monotonic() - self._latest.arrived_s > SILENCE_S:
            level, summary = DiagnosticStatus.WARN, self._why_no_frames()
        values = {
            "state": state,
            "dataset_dir": stage.root,
            "stored_this_run": stage.stored,
            "samples": stage.writer.count if stage.writer else "unknown",
            "size_mb": stage.writer.size_bytes // MB if stage.writer else "unknown",
            "failures": stage.worker.failed,
        }
        self._diagnostics.publish(diagnostics_message(self, level, summary, values))


def main(stop: threading.Event) -> None:
    os.nice(NICENESS)
    with runner.ros_running():
        runner.spin(RecorderNode(), stop)
