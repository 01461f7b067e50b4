"""The crack map as rviz markers."""

from itertools import pairwise
from typing import Any

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from crack_seg_ros.survey.ledger import Entry
from crack_seg_ros.survey.record import CrackRecord

MAX_CRACKS = 500  # Each message repeats the whole map, for those who join late.
CLASS_RGB = {"low": (1.0, 0.85, 0.1), "medium": (1.0, 0.45, 0.05), "high": (0.95, 0.1, 0.15)}
MIN_LINE_WIDTH_M = 0.01


class MapMarkers:
    """Holds the latest cracks. Their markers are built when first asked for."""

    def __init__(self, world_frame: str) -> None:
        self._world_frame = world_frame
        self._records: dict[int, tuple[CrackRecord, float]] = {}
        self._markers: dict[int, list[Any]] = {}

    def update(self, changes: dict[int, Entry | None], ground_z_m: float) -> None:
        """Take what `Inspector.take_changes` returned."""
        for crack_id, entry in changes.items():
            self._records.pop(crack_id, None)
            self._markers.pop(crack_id, None)
            if entry and entry.record and entry.record.centre_lines_m:
                self._records[crack_id] = entry.record, ground_z_m
        for crack_id in list(self._records)[:-MAX_CRACKS]:
            del self._records[crack_id]
            self._markers.pop(crack_id, None)

    def message(self) -> Any:
        """Return the whole map, replacing whatever was shown."""
        for crack_id in self._records.keys() - self._markers.keys():
            self._markers[crack_id] = self._build(*self._records[crack_id])
        wipe = Marker(action=Marker.DELETEALL)
        wipe.header.frame_id = self._world_frame
        return MarkerArray(markers=[wipe, *(m for pair in self._markers.values() for m in pair)])

    def _build(self, record: CrackRecord, z_m: float) -> list[Any]:
        red, green, blue = CLASS_RGB[record.width_class or "low"]
        colour = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        lines = Marker(ns="cracks", id=record.id, type=Marker.LINE_LIST, color=colour)
        lines.scale.x = max(MIN_LINE_WIDTH_M, (record.mean_width_mm or 0) / 1000)
        for line in record.centre_lines_m or ():
            points = [Point(x=x, y=y, z=z_m) for x, y in line]
            lines.points.extend(p for pair in pairwise(points) for p in pair)
        label = Marker(ns="labels", id=record.id, type=Marker.TEXT_VIEW_FACING, color=colour)
        label.text, label.scale.z = f"#{record.id}\n{record.mean_width_mm}mm", 0.05
        label.pose.position = Point(x=record.x_m, y=record.y_m, z=z_m + 0.08)
        lines.header.frame_id = label.header.frame_id = self._world_frame
        return [lines, label]
