"""The recorder's second thread: chosen frames onto the disk, when the CPU has time for it."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from crack_seg_ros.dataset.manifest import is_recorded
from crack_seg_ros.dataset.recorder import new_run, store_sample
from crack_seg_ros.dataset.selection import Candidate
from crack_seg_ros.dataset.store import DatasetBusyError, DatasetWriter, open_dataset
from crack_seg_ros.ros.node_settings import RecorderNodeSettings
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import mount_point
from crack_seg_ros.support.worker import Worker

NICENESS = 10  # Compressing is most of the recorder's work, and the only part that can wait.
QUEUE_SAMPLES = 16
logger = logging.getLogger(__name__)


class WritingStage:
    """Each sample tries the disk again, so recording resumes once a fault is put right."""

    def __init__(self, settings: RecorderNodeSettings) -> None:
        self.root = Path(os.path.expanduser(settings.dataset_dir)).absolute()
        self._limits_mb = settings.quota_mb, settings.min_free_mb
        self._run, self._lock, self._held = new_run(), threading.Lock(), ExitStack()
        self._mount_point: Path | None = None
        self._failed = 0
        self.dataset: DatasetWriter | None = None
        self.stored = 0
        self.problem = ""
        """Why the last attempt to open or to store failed, if it did."""
        try:
            with self._opened():
                pass
        except DatasetBusyError:
            raise
        except (CrackSegError, OSError):
            logger.error("%s", self.problem)
        self.worker = Worker(
            "lost a sample", self._store_chosen, QUEUE_SAMPLES, self._watch_disk, NICENESS
        )

    @property
    def lost(self) -> int:
        """Samples that were chosen, and then failed or were pushed out of the queue."""
        return self._failed + self.worker.dropped

    def store(self, candidate: Candidate, reason: str) -> str:
        """Store a frame now, and return its stem."""
        with self._opened() as dataset:
            stem = store_sample(dataset, self._run, candidate, reason)
            self.stored += 1
        return stem

    def close(self) -> None:
        self.worker.stop(drain=True)
        self._held.close()
        logger.info("stored %d samples, and lost %d", self.stored, self.lost)

    def _store_chosen(self, chosen: tuple[Candidate, str]) -> None:
        try:
            self.store(*chosen)
        except Exception:
            self._failed += 1
            raise

    def _watch_disk(self) -> None:
        if self._mount_point and not (self.dataset and self.dataset.is_in_place):
            with suppress(CrackSegError, OSError), self._opened():  # `problem` tells.
                pass

    @contextmanager
    def _opened(self) -> Iterator[DatasetWriter]:
        with self._lock:
            try:
                yield self.dataset if self.dataset and self.dataset.is_in_place else self._open()
            except (CrackSegError, OSError) as error:
                self.problem = f"cannot store in {self.root}: {error}"
                raise
            self.problem = ""

    def _open(self) -> DatasetWriter:
        self.dataset = None
        self._held.close()
        # Without its disk, the same path leads to the folder that the disk was mounted over.
        if self._mount_point and not (
            is_recorded(self.root) and mount_point(self.root) == self._mount_point
        ):
            raise CrackSegError("the dataset has gone; is its disk mounted?")
        self.dataset = self._held.enter_context(open_dataset(self.root, *self._limits_mb))
        self._mount_point = mount_point(self.root)
        logger.info("recording to %s, which has %d samples", self.root, self.dataset.count)
        return self.dataset
