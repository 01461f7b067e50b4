"""Where the map goes: to rviz, and to the survey's folder."""

import logging
import os
import time
from pathlib import Path
from typing import Any

from crack_seg_ros.pipeline import Pipeline
from crack_seg_ros.reports.apart import Drawer
from crack_seg_ros.ros.node_settings import SegmenterNodeSettings
from crack_seg_ros.ros.segmenter.markers import MapMarkers, grid_message
from crack_seg_ros.ros.segmenter.outputs import Outputs
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.writer import SAVE_EVERY_S, Redrawer, claim_next, keep_in_place

logger = logging.getLogger(__name__)


class MapOutput:
    """Serves one survey after another, each from `start` to `end`."""

    def __init__(self, settings: SegmenterNodeSettings, outputs: Outputs) -> None:
        self._survey_dir, self._outputs = settings.survey_dir, outputs
        self._drawer = Drawer()
        self._redrawer = Redrawer(self._drawer.draw)
        self._due_at_s = 0.0
        self.ground_z_m = 0.0
        """The ground's height in the world frame, where the robot now is."""

    def start(self, pipeline: Pipeline) -> None:
        self._pipeline, self._markers = pipeline, MapMarkers()
        self._shown: dict[Any, tuple[int, int]] = {}
        self._saved = self._drawn = -1
        if self._survey_dir:
            pipeline.store_in(claim_next(Path(os.path.expanduser(self._survey_dir)).absolute()))
            logger.info("writing the survey in %s", self.folder)

    @property
    def folder(self) -> Path | None:
        return self._pipeline.store.folder if self._pipeline.store else None

    def share_if_due(self) -> None:
        """Pass on what has changed, about once a second."""
        if time.monotonic() >= self._due_at_s:
            self._due_at_s = time.monotonic() + SAVE_EVERY_S
            self._share()
            if self._survey_dir and not self.folder:
                raise CrackSegError(f"no survey could begin in {self._survey_dir}; call new_survey")
            if self.folder and self._drawn != self._saved and self._redrawer.is_due:
                self._drawn = self._saved
                self._redrawer.start(self.folder)

    def _share(self) -> None:
        pipeline, out = self._pipeline, self._outputs
        changes, frame = pipeline.take_changes(), pipeline.facts.world_frame
        self._markers.update(changes.records, self.ground_z_m)
        if self._is_news(out.markers, self._markers.revision):
            out.markers.publish(self._markers.message(frame))
        if ground := pipeline.ground:
            ground.shelve()
            if ground.overview.revision and self._is_news(out.map, ground.overview.revision):
                out.map.publish(grid_message(ground, frame, self.ground_z_m))
        if pipeline.store:
            pipeline.store.hold(changes)
            keep_in_place(pipeline.store)
            state = pipeline.frames + self._markers.revision + pipeline.facts.is_complete
            if state != self._saved or changes.records:
                pipeline.save()
                self._saved = state

    def _is_news(self, publisher: Any, revision: int) -> bool:
        """Whether there is more to show, or someone new to show it to."""
        state = revision, publisher.get_subscription_count()
        before, self._shown[publisher] = self._shown.get(publisher), state
        return bool(state[1]) and state != before

    def end(self) -> Path | None:
        """Store the survey as complete, and begin to draw its final files. Return its folder."""
        self._pipeline.facts.is_complete = True
        self._share()
        if store := self._pipeline.store:
            store.close()
            self._drawer.abandon_interim()
            self._redrawer.start(store.folder, patience_s=1.0)
        return self.folder

    def close(self) -> None:
        self._redrawer.close()
