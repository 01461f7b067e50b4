"""Transforms between frames over time, without ROS."""

import bisect
import math
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crack_seg_ros.pictures.encodings import stamp_ns
from crack_seg_ros.support.geometry import Array, Matrix, rigid

HISTORY_NS = 10 * 10**9  # As tf2.
IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False
CLOCK_STEP_NS = 500_000_000
"""A stamp this much before the last is on a clock that was set back, not merely late."""


@dataclass
class _Link:
    parent: str
    static: bool
    stamps_ns: list[int] = field(default_factory=list)
    poses: list[Array] = field(default_factory=list)
    """Each is x, y, z, then a unit quaternion."""

    def at(self, at_ns: int) -> Matrix | None:
        later = bisect.bisect_left(self.stamps_ns, at_ns)
        if self.static:
            pose = self.poses[-1]
        elif later == len(self.poses) or at_ns < self.stamps_ns[0]:
            return None
        elif self.stamps_ns[later] == at_ns:
            pose = self.poses[later]
        else:
            start_ns, end_ns = self.stamps_ns[later - 1 : later + 1]
            share = (at_ns - start_ns) / (end_ns - start_ns)
            pose = _between(self.poses[later - 1], self.poses[later], share)
        return rigid(pose[:3], pose[3:])


def _between(start: Array, end: Array, share: float) -> Array:
    """Interpolate position linearly and rotation spherically; the quaternion is left unscaled."""
    cosine = float(start[3:] @ end[3:])
    half_turns = np.arccos(min(1.0, abs(cosine))) / np.pi
    start_weight, end_weight = (part * np.sinc(part * half_turns) for part in (1 - share, share))
    rotation = start_weight * start[3:] + np.copysign(end_weight, cosine) * end[3:]
    return np.concatenate([start[:3] + share * (end[:3] - start[:3]), rotation])


class TransformTree:
    """Resolves TF and odometry messages by tf2's rules. One thread may add while another reads."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._lock = threading.Lock()

    def add_tf(self, message: Any, *, static: bool) -> None:
        """Take a `TFMessage`."""
        for item in message.transforms:
            transform = item.transform
            self._add(item, item.child_frame_id, transform.translation, transform.rotation, static)

    def add_odometry(self, message: Any, default_child: str) -> None:
        """Take an `Odometry`, which many drivers leave without a child frame."""
        pose, child = message.pose.pose, message.child_frame_id or default_child
        self._add(message, child, pose.position, pose.orientation, static=False)

    def _add(self, stamped: Any, child: str, position: Any, rotation: Any, static: bool) -> None:
        pose = position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w
        if not (math.isfinite(sum(pose)) and abs(math.hypot(*pose[3:]) - 1) < 0.005):
            return
        parent, child = stamped.header.frame_id.lstrip("/"), child.lstrip("/")
        at_ns = stamp_ns(stamped)
        with self._lock:
            link = self._links.get(child)
            went_back = link is not None and at_ns < link.stamps_ns[-1] - CLOCK_STEP_NS
            if link is None or static or link.static or link.parent != parent or went_back:
                link = self._links[child] = _Link(parent, static)
            place = bisect.bisect_right(link.stamps_ns, at_ns)
            if place and link.stamps_ns[place - 1] == at_ns:
                return
            link.stamps_ns.insert(place, at_ns)
            link.poses.insert(place, np.array(pose))
            expired = bisect.bisect_left(link.stamps_ns, link.stamps_ns[-1] - HISTORY_NS)
            del link.stamps_ns[:expired], link.poses[:expired]

    def lineage(self, frame: str) -> list[str]:
        """Return a frame and its ancestors, nearest first."""
        found = [frame]
        while (link := self._links.get(found[-1])) and link.parent not in found:
            found.append(link.parent)
        return found

    @property
    def frames(self) -> set[str]:
        with self._lock:
            return {*self._links, *(link.parent for link in self._links.values())}

    def newest_ns(self, frame: str, ancestor: str) -> int | None:
        """Return until when a frame's pose is known; None if it is unknown or never changes."""
        lineage = self.lineage(frame)
        if ancestor not in lineage:
            return None
        with self._lock:
            links = [self._links[child] for child in lineage[: lineage.index(ancestor)]]
            return min((link.stamps_ns[-1] for link in links if not link.static), default=None)

    def lookup(self, target: str, source: str, at_ns: int) -> Matrix | None:
        """Return `target_from_source` at that time, or None. It never extrapolates."""
        with self._lock:
            above_source = self._ancestors(source, at_ns)
            if target in above_source:
                return above_source[target]
            above_target = self._ancestors(target, at_ns)
        for frame, frame_from_source in above_source.items():
            if frame in above_target:
                return np.linalg.solve(above_target[frame], frame_from_source)
        return None

    def _ancestors(self, frame: str, at_ns: int) -> dict[str, Matrix]:
        """Return `ancestor_from_frame` for each ancestor that is known then, nearest first."""
        found = {frame: IDENTITY}
        while (link := self._links.get(frame)) and link.parent not in found:
            if (step := link.at(at_ns)) is None:
                break
            found[link.parent], frame = step @ found[frame], link.parent
        return found
