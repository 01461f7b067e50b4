"""The two events of a crack's life. `config/event.schema.json` describes their JSON."""

import json
from dataclasses import dataclass
from typing import Literal

from crack_seg_ros.survey.record import CrackRecord


@dataclass(frozen=True)
class Event:
    kind: Literal["appeared", "finished"]
    record: CrackRecord
    merged_into: int | None = None
    """Set when a crack finishes because it proved to be part of another."""

    def to_json(self, stamp_ns: int, frame_id: str, world_frame: str) -> str:
        """Return the event as of the frame that caused it."""
        fields = dict(vars(self.record))
        del fields["stretches"]
        seconds, nanoseconds = divmod(stamp_ns, 10**9)
        head = {
            "event": self.kind,
            "crack_id": fields.pop("id"),
            "stamp": {"sec": seconds, "nanosec": nanoseconds},
            "frame_id": frame_id,
            "world_frame": world_frame if self.record.located else None,
            "merged_into": self.merged_into,
        }
        return json.dumps(head | fields, allow_nan=False)
