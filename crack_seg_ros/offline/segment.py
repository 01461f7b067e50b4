"""Feeds to folders of masks, overlays and events."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from crack_seg_ros.cracks.overlay import OverlaySettings, draw_overlay
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.inference.segmenter import Segmentation, SegmenterSettings
from crack_seg_ros.offline.playback import Engine, Playback, Step
from crack_seg_ros.offline.result_names import ResultNames
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.pictures.layers import REGIONS
from crack_seg_ros.pipeline import Pipeline, PipelineSettings
from crack_seg_ros.sources.feed import Feed, Frame
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.survey.events import Event


@dataclass(frozen=True)
class SegmentSettings(OverlaySettings, GroundSettings, PipelineSettings, SegmenterSettings):
    """Everything that `crack-seg segment` shares with the node."""


class SegmentJob:
    """Writes `masks/` and `pavement/`, and unless `masks_only`, `overlays/` and `events/`."""

    def __init__(
        self, settings: SegmentSettings, folder: Path, *, masks_only: bool = False
    ) -> None:
        self._settings, self._folder, self._masks_only = settings, folder, masks_only
        self.engine = Engine(settings)
        self._names = ResultNames(folder)

    def run(self, feed: Feed) -> Playback:
        """Segment one recording, and return its counts."""
        playback = Playback(feed, self.engine, self._settings)
        if self._masks_only:
            for _ in playback.steps(self._mask_writer, needs_whole=lambda _: False):
                pass
        elif feed.is_footage:
            pipeline = Pipeline(self._settings)
            self._inspect(pipeline, playback.steps(self._mask_writer, pipeline.wants))
        else:
            for step in playback.steps(self._mask_writer):
                self._inspect(Pipeline(replace(self._settings, confirm_frames=1)), iter([step]))
        return playback

    def _mask_writer(self, frame: Frame) -> Callable[[Segmentation], None]:
        name = f"{self._names.claim(frame)}.png"

        def write(seen: Segmentation) -> None:
            write_image(self._folder / "masks" / name, seen.mask)
            for layer in REGIONS:
                write_image(self._folder / layer / name, seen.region(layer))

        return write

    def _inspect(self, pipeline: Pipeline, steps: Iterator[Step]) -> None:
        """Write each step's overlay, and all their events under the first one's name."""
        first = next(steps, None)
        if first is None:
            return
        settings, frame = self._settings, first.frame
        lines: list[str] = []

        def note(events: list[Event]) -> None:
            at = frame.stamp_ns, frame.frame_id, pipeline.facts.world_frame
            lines.extend(event.to_json(*at) + "\n" for event in events)

        try:
            for step in itertools.chain([first], steps):
                frame, seen = step.frame, step.seen
                note(pipeline.take(step.shot, seen, wanted=step.wanted))
                overlay = draw_overlay(seen, settings, pipeline.cracks_in_view(step.shot.camera))
                write_image(self._folder / "overlays" / f"{self._names.claim(frame)}.jpg", overlay)
        finally:
            note(pipeline.finish())
            path = self._folder / "events" / f"{self._names.claim(first.frame)}.jsonl"
            write_atomically(path, "".join(lines).encode())
