"""The robot's pose, from TF or from one odometry topic, never from both by turns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crack_seg_ros.ground.settings import PoseSettings
from crack_seg_ros.ground.transforms import TransformTree
from crack_seg_ros.support.geometry import Array, Matrix, norms

TF = "TF"
SILENT_NS = 3 * 10**9
MOVED_M = 0.3
UNKNOWN_VARIANCE_M2 = 1000


def is_named(name: str, wanted: str) -> bool:
    """Whether a topic or frame is the wanted one, perhaps in a namespace."""
    return f"/{name}".endswith(f"/{wanted.lstrip('/')}")


@dataclass(eq=False)
class PoseSource:
    """Poses of `child` in `world`."""

    name: str
    tree: TransformTree = field(default_factory=TransformTree)
    world: str = ""
    child: str = ""
    newest_ns: int | None = None
    changed_at_ns: int = 0
    """The arrival time at which `newest_ns` last changed."""
    period_ns: int = 0
    start_m: Array | None = None
    has_moved: bool = False

    def refresh(self, arrival_ns: int) -> None:
        newest_ns = self.tree.newest_ns(self.child, self.world)
        if newest_ns is None or newest_ns == self.newest_ns:
            return
        self.period_ns = max(0, newest_ns - (self.newest_ns or newest_ns))
        self.newest_ns, self.changed_at_ns = newest_ns, arrival_ns
        if not self.has_moved and (pose := self.at(newest_ns)) is not None:
            self.start_m = pose[:2, 3] if self.start_m is None else self.start_m
            self.has_moved = bool(norms(pose[:2, 3] - self.start_m) > MOVED_M)

    def at(self, stamp_ns: int) -> Matrix | None:
        return self.tree.lookup(self.world, self.child, stamp_ns)


class Poses:
    """Takes all TF and odometry that there is, and chooses by frame and motion."""

    def __init__(self, settings: PoseSettings) -> None:
        self._settings = settings
        self.tf = TransformTree()
        self._sources = {TF: PoseSource(TF, self.tf)}
        self.source: PoseSource | None = None
        self.base_frame = settings.base_frame.lstrip("/")
        """As TF spells it, which may be with a robot's prefix."""

    def add_odometry(self, message: Any, topic: str) -> None:
        place = message.pose.pose.position
        if message.pose.covariance[0] >= UNKNOWN_VARIANCE_M2 and not (place.x or place.y):
            return  # How visual odometry says that it is lost.
        source = self._sources.get(topic) or self._sources.setdefault(topic, PoseSource(topic))
        source.world = message.header.frame_id.lstrip("/")
        source.child = message.child_frame_id.lstrip("/") or self.base_frame
        source.tree.add_odometry(message, source.child)

    def choose(self, camera_frame: str, arrival_ns: int) -> None:
        """Bring `source` up to date, as a frame arrives."""
        self._name_frames(camera_frame.lstrip("/"))
        wanted = self._settings.odom_topic
        sources = [s for s in self._sources.values() if not wanted or is_named(s.name, wanted)]
        for source in sources:
            source.refresh(arrival_ns)

        def rank(source: PoseSource) -> tuple[bool | int, ...]:
            return (
                arrival_ns - source.changed_at_ns < SILENT_NS,
                self._child_from_base(source, source.newest_ns or 0) is not None,
                source.has_moved or not self._is_outrun(source, sources),
                source.world == self._sources[TF].world,
                source.name == TF,
                is_named(source.name, "odom"),
                source is self.source,
            )

        heard = [source for source in sources if source.newest_ns is not None]
        self.source = max(heard, key=rank) if len(heard) > 1 else next(iter(heard), None)

    @staticmethod
    def _is_outrun(source: PoseSource, sources: list[PoseSource]) -> bool:
        """Whether it stands at its start while another has moved."""
        pose = source.at(source.newest_ns or 0)
        stands = pose is None or bool(norms(pose[:2, 3] - source.start_m) < MOVED_M / 10)
        return stands and any(other.has_moved for other in sources)

    def _name_frames(self, camera_frame: str) -> None:
        tf, settings = self._sources[TF], self._settings
        frames = [
            *self.tf.lineage(camera_frame),
            *sorted(self.tf.frames, key=lambda f: (len(f), f)),
        ]
        named = (frame for frame in frames if is_named(frame, settings.base_frame))
        tf.child = self.base_frame = next(named, self.base_frame)
        named = (f for f in self.tf.lineage(tf.child) if is_named(f, settings.world_frame))
        tf.world = next(named, settings.world_frame.lstrip("/"))

    def _child_from_base(self, source: PoseSource, at_ns: int) -> Matrix | None:
        if is_named(source.child, self.base_frame):
            return np.eye(4)
        return self.tf.lookup(source.child, self.base_frame, at_ns)

    @property
    def newest_ns(self) -> int | None:
        return self.source.newest_ns if self.source else None

    def base_pose(self, at_ns: int) -> Matrix | None:
        """Return `world_from_base` at that time."""
        source = self.source
        if not source or (pose := source.at(at_ns)) is None:
            return None
        child_from_base = self._child_from_base(source, at_ns)
        return pose if child_from_base is None else pose @ child_from_base

    def why_none(self) -> str:
        """Say what is missing, and what there is."""
        settings = self._settings
        wanted = settings.odom_topic or f"TF from {self.base_frame} to {settings.world_frame}"
        topics = ", ".join(sorted(self._sources.keys() - {TF})) or "none"
        frames = ", ".join(sorted(self.tf.frames)[:12]) or "none"
        return f"no poses from {wanted} (odometry topics: {topics}; TF frames: {frames})"
