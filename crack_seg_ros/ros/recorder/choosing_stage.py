"""The recorder's first thread: matched messages in, the frames worth labelling out."""

from dataclasses import dataclass
from typing import Any

from crack_seg_ros.dataset.recorder import place_fields
from crack_seg_ros.dataset.selection import Candidate, Selector
from crack_seg_ros.pictures.encodings import decode_message, mono_pixels, stamp_ns
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.ros.node_settings import RecorderNodeSettings
from crack_seg_ros.ros.pose_input import PoseInput
from crack_seg_ros.ros.recorder.writing_stage import WritingStage
from crack_seg_ros.support.errors import BadFrameError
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


class ChoosingStage:
    def __init__(
        self, node: Any, settings: RecorderNodeSettings, camera: str, next_stage: WritingStage
    ) -> None:
        self._settings, self._camera, self._next_stage = settings, camera, next_stage
        self._poses = PoseInput(node, settings.ground(), camera)
        self._selector = Selector(settings)
        self.worker = Worker("cannot choose frames", self._consider, QUEUE_FRAMES, self._flush)

    def close(self) -> None:
        self.worker.stop(drain=True)
        self._flush()

    def _consider(self, matched: Matched) -> None:
        for chosen in self._selector.offer(self.candidate(matched)):
            self._next_stage.worker.put(chosen)

    def _flush(self) -> None:
        for chosen in self._selector.flush():
            self._next_stage.worker.put(chosen)

    def candidate(self, matched: Matched) -> Candidate:
        """Decode the messages, and add where the robot was."""
        message = matched.image
        at_ns, image = stamp_ns(message), decode_message(message)
        mask, probability = mono_pixels(matched.mask), mono_pixels(matched.probability)
        if not size_wh(image) == size_wh(mask) == size_wh(probability):
            raise BadFrameError("a mask is not of its image's size; is it another camera's?")
        shot = self._poses.shot(message.header, matched.arrived_s, POSE_WAIT_S)
        origin = matched.origin and matched.origin.frame_id
        return Candidate(
            *(image, mask, probability, at_ns, self._camera, message.header.frame_id),
            *(matched.model, origin),
            **place_fields(self._settings.world_frame, shot.world_from_base, shot.lon_lat),
        )
