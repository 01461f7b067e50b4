"""A recording to dataset samples, chosen as the recorder node would."""

from dataclasses import dataclass

from crack_seg_ros.dataset.recorder import RecorderSettings, new_run, place_fields, store_sample
from crack_seg_ros.dataset.selection import Candidate, Selector
from crack_seg_ros.dataset.store import DatasetWriter
from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.offline.playback import Engine, Playback
from crack_seg_ros.sources.feed import Feed


@dataclass(frozen=True)
class RecordSettings(RecorderSettings, SegmenterSettings):
    """Everything that `crack-seg dataset record` shares with the nodes."""


def record(
    feed: Feed,
    writer: DatasetWriter,
    engine: Engine,
    settings: RecordSettings,
    *,
    keep_all: bool = False,
) -> Playback:
    """Add one run to a dataset."""
    playback = Playback(feed, engine, settings.ground())
    selector, run = Selector(settings), new_run()
    for step in playback.steps():
        frame, seen = step.frame, step.seen
        candidate = Candidate(
            *(seen.image, seen.mask, seen.probability, frame.stamp_ns),
            *(feed.image_topic, frame.frame_id, engine.segmenter.credit, frame.origin),
            **place_fields(settings.world_frame, step.shot.world_from_base, step.shot.lon_lat),
        )
        for chosen in [(candidate, "requested")] if keep_all else selector.offer(candidate):
            store_sample(writer, run, *chosen)
    for chosen in selector.flush():
        store_sample(writer, run, *chosen)
    return playback
