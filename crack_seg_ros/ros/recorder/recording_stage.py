"""The recorder's thread: matched messages in, samples on disk."""

import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crack_seg_ros.dataset.recorder import new_run, place_fields, store_sample
from crack_seg_ros.dataset.selection import Candidate, Selector
from crack_seg_ros.dataset.store import DatasetWriter, open_dataset
from crack_seg_ros.ground.gnss_track import GnssTrack
from crack_seg_ros.pictures.encodings import decode_message, mono_pixels, stamp_ns
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.ros.node_settings import RecorderNodeSettings
from crack_seg_ros.ros.pose_input import PoseInput
from crack_seg_ros.support.errors import BadFrameError, CrackSegError
from crack_seg_ros.support.worker import Worker

QUEUE_FRAMES = 8
POSE_WAIT_S = 0.15


@dataclass(frozen=True)
class Matched:
    """The messages of one stamp."""

    image: Any
    mask: Any
    probability: Any
    model: dict[str, Any]
    arrived_s: float
    origin: Any = None


class RecordingStage:
    """Each chosen frame tries the disk again, so recording resumes once a fault is put right."""

    def __init__(self, node: Any, settings: RecorderNodeSettings, camera: str) -> None:
        self._settings, self._camera = settings, camera
        self.root = Path(settings.dataset_dir).expanduser().absolute()
        self._gnss = GnssTrack()
        self._poses = PoseInput(node, settings.ground(), camera, self._gnss.receive)
        self._selector, self._run = Selector(settings), new_run()
        self._lock = threading.Lock()
        self._held = ExitStack()
        self.writer: DatasetWriter | None = None
        self.problem = ""
        """Why the last attempt to open or to store failed, if it did."""
        self.stored = 0
        self.worker: Worker[Matched] = Worker(
            "cannot record", self._consider, QUEUE_FRAMES, self._flush
        )

    def open(self) -> DatasetWriter:
        if not self.writer:
            limits = self._settings.quota_mb, self._settings.min_free_mb
            self.writer = self._held.enter_context(open_dataset(self.root, *limits))
        return self.writer

    def capture(self, matched: Matched) -> str:
        """Store a frame now, and return its stem."""
        return self._store(self._candidate(matched), "requested")

    def close(self) -> None:
        self.worker.stop(drain=True)
        with self._held, suppress(CrackSegError):
            self._flush()

    def _consider(self, matched: Matched) -> None:
        for chosen in self._selector.offer(self._candidate(matched)):
            self._store(*chosen)

    def _flush(self) -> None:
        for chosen in self._selector.flush():
            self._store(*chosen)

    def _candidate(self, matched: Matched) -> Candidate:
        message = matched.image
        at_ns, image = stamp_ns(message), decode_message(message)
        mask, probability = mono_pixels(matched.mask), mono_pixels(matched.probability)
        if not size_wh(image) == size_wh(mask) == size_wh(probability):
            raise BadFrameError("a mask is not of its image's size; is it another camera's?")
        with self._lock:
            self._gnss.catch_up(at_ns, lambda _: None)
        pose = self._poses.base_pose_at(at_ns, matched.arrived_s + POSE_WAIT_S)
        origin = matched.origin and matched.origin.frame_id
        return Candidate(
            *(image, mask, probability, at_ns, self._camera, message.header.frame_id),
            *(matched.model, origin),
            **place_fields(self._settings.world_frame, pose, self._gnss.current_lon_lat),
        )

    def _store(self, candidate: Candidate, reason: str) -> str:
        with self._lock:
            try:
                stem = store_sample(self.open(), self._run, candidate, reason)
            except (CrackSegError, OSError) as error:
                self.problem = f"cannot store in {self.root}: {error}"
                raise CrackSegError(self.problem) from None
            self.problem, self.stored = "", self.stored + 1
            return stem
