"""Where one drive's map goes: to rviz, and to the survey's folder."""

import logging
import time
from pathlib import Path
from typing import Any

from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.segmenter.markers import MapMarkers
from crack_seg_ros.survey.inspector import Inspector
from crack_seg_ros.survey.writer import SAVE_EVERY_S, SurveyWriter, claim_next

logger = logging.getLogger(__name__)


class MapOutput:
    def __init__(
        self, inspector: Inspector, settings: SegmenterNodeSettings, publisher: Any
    ) -> None:
        self._inspector, self._publisher = inspector, publisher
        self._markers = MapMarkers(settings.world_frame)
        self._listeners = 0
        self._due_at_s = 0.0
        self.ground_z_m = 0.0
        """The ground's height in the world frame, where the robot now is."""
        self.survey: SurveyWriter | None = None
        if settings.survey_dir:
            self.survey = SurveyWriter(
                claim_next(Path(settings.survey_dir).expanduser()), inspector
            )
            logger.info("writing the survey in %s", self.survey.folder)

    def share_if_due(self) -> None:
        """Pass on what has changed, about once a second."""
        if time.monotonic() < self._due_at_s:
            return
        self._due_at_s = time.monotonic() + SAVE_EVERY_S
        changes = self._inspector.take_changes()
        self._markers.update(changes, self.ground_z_m)
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        if self._listeners and (changes or self._listeners != before):
            self._publisher.publish(self._markers.message())
        if self.survey:
            self.survey.note(changes)

    def close(self) -> None:
        if self.survey:
            self.survey.close(self._inspector.take_changes())
