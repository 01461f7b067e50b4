"""`crack_segmenter`: a lifecycle node that activates itself."""

import copy
import itertools
import logging
import threading
from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.ros import parameters, runner
from crack_seg_ros.ros.diagnostics import Health
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.segmenter.active import ActiveSegmenter
from crack_seg_ros.ros.segmenter.outputs import Outputs
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain, is_expected

logger = logging.getLogger(__name__)


class SegmenterNode(LifecycleNode):  # type: ignore[misc]
    """Configuring loads the model and advertises; activating listens to the camera."""

    def __init__(self) -> None:
        super().__init__("crack_segmenter")
        runner.log_through(self)
        self._settings = parameters.declare(self, SegmenterNodeSettings, read_only=False)
        parameters.on_change(self, lambda: self._settings, self._change)
        self._loaded: tuple[Segmenter, Outputs] | None = None
        self._active: ActiveSegmenter | None = None
        self._crack_ids = itertools.count(1)
        self._failure = ""
        self.create_service(Trigger, "~/new_survey", self._new_survey)
        if self._settings.autostart:
            for trigger in (self.trigger_configure, self.trigger_activate):
                if trigger() != TransitionCallbackReturn.SUCCESS:
                    raise CrackSegError(self._failure)

    def on_configure(self, _state: Any) -> Any:
        return self._transition(self._load)

    def on_activate(self, _state: Any) -> Any:
        return self._transition(self._start)

    def on_deactivate(self, _state: Any) -> Any:
        self._transition(self._stop)
        return TransitionCallbackReturn.SUCCESS  # It has stopped, even if it could not save.

    def on_cleanup(self, _state: Any) -> Any:
        self._transition(self.close)
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def close(self) -> None:
        loaded, self._loaded = self._loaded, None
        try:
            self._stop()
        finally:
            if loaded:
                loaded[1].close()

    def health(self) -> Health:
        if self._active:
            return self._active.health()
        return Health(errors=[self._failure], warnings=["not active"])

    def _new_survey(self, _request: Any, response: Any) -> Any:
        if not self._active:
            raise CrackSegError("the node is not active")
        closed, started = self._active.cracks.new_survey()
        folders = f"closed the survey in {closed}; the next is in {started}"
        response.message = folders if closed else "began a new map; survey_dir is not set"
        response.success = True
        return response

    def _transition(self, step: Callable[[], None]) -> Any:
        """rclpy would swallow the error, and leave the user with no reason."""
        self._failure = ""
        try:
            step()
        except Exception as error:
            self._failure = explain(error)
            logger.error("%s", self._failure, exc_info=not is_expected(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        cameras = len(self._settings.image_topics)
        self._loaded = self._open_model(self._settings), Outputs(self, cameras)

    def _open_model(self, settings: SegmenterNodeSettings) -> Segmenter:
        segmenter = Segmenter(settings)
        logger.info("%s runs on %s", settings.model, segmenter.runtime.description)
        return segmenter

    def _start(self) -> None:
        assert self._loaded
        segmenter, outputs = self._loaded
        self._active = ActiveSegmenter(self, segmenter, self._settings, outputs, self._crack_ids)

    def _stop(self) -> None:
        active, self._active = self._active, None
        if active:
            active.close()

    def _change(self, settings: SegmenterNodeSettings, names: set[str]) -> None:
        if self._loaded:
            for name in names:
                differs = getattr(settings, name) != getattr(self._settings, name)
                if differs and not settings.specs()[name].live:
                    raise CrackSegError(f"{name} changes only while the node is unconfigured")
            segmenter, outputs = self._loaded
            # Setting `model` to the same path reloads it. A copy leaves a frame in flight alone.
            segmenter = self._open_model(settings) if "model" in names else copy.copy(segmenter)
            segmenter.settings = settings
            self._loaded = segmenter, outputs
            if self._active:
                self._active.change(segmenter, settings)
        self._settings = settings


def main(stop: threading.Event) -> None:
    with runner.ros_running():
        node = SegmenterNode()
        runner.spin(node, stop, node.health)
