"""The crack map for rviz: markers, and an occupancy grid."""

import array
from itertools import chain, pairwise
from typing import Any

from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from crack_seg_ros.mapping.ground_map import TILE_CELLS, GroundMap
from crack_seg_ros.mapping.overview import SQUARES_A_TILE
from crack_seg_ros.survey.record import CrackRecord

MAX_CRACKS = 500  # Each message repeats the whole map, for those who join late.
CLASS_RGB = {"low": (1.0, 0.85, 0.1), "medium": (1.0, 0.45, 0.05), "high": (0.95, 0.1, 0.15)}
MIN_LINE_WIDTH_M = 0.01


class MapMarkers:
    """Holds the latest cracks. Their markers are built when first asked for."""

    def __init__(self) -> None:
        self.revision = 0
        self._records: dict[int, tuple[CrackRecord, float]] = {}
        self._markers: dict[int, list[Any]] = {}

    def update(self, changes: dict[int, CrackRecord | None], ground_z_m: float) -> None:
        self.revision += bool(changes)
        for crack_id, record in changes.items():
            self._records.pop(crack_id, None)
            self._markers.pop(crack_id, None)
            if record and record.centre_lines_m:
                self._records[crack_id] = record, ground_z_m
        for crack_id in list(self._records)[:-MAX_CRACKS]:
            del self._records[crack_id]
            self._markers.pop(crack_id, None)

    def message(self, world_frame: str) -> Any:
        """Return the whole map, replacing whatever was shown."""
        for crack_id in self._records.keys() - self._markers.keys():
            self._markers[crack_id] = self._build(*self._records[crack_id])
        markers = [Marker(action=Marker.DELETEALL), *chain(*self._markers.values())]
        for marker in markers:
            marker.header.frame_id = world_frame
        return MarkerArray(markers=markers)

    def _build(self, record: CrackRecord, z_m: float) -> list[Any]:
        red, green, blue = CLASS_RGB[record.width_class or "low"]
        colour = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        lines = Marker(ns="cracks", id=record.id, type=Marker.LINE_LIST, color=colour)
        lines.scale.x = max(MIN_LINE_WIDTH_M, (record.mean_width_mm or 0) / 1000)
        for line in record.centre_lines_m or ():
            points = [Point(x=x, y=y, z=z_m) for x, y in line]
            lines.points.extend(p for pair in pairwise(points) for p in pair)
        label = Marker(ns="labels", id=record.id, type=Marker.TEXT_VIEW_FACING, color=colour)
        label.text, label.scale.z = f"#{record.id}\n{record.mean_width_mm}mm", 0.07
        beside_m = min((point.y for point in lines.points), default=0.0) - 0.12
        label.pose.position = Point(x=record.x_m, y=beside_m, z=z_m + 0.02)
        return [lines, label]


def grid_message(ground: GroundMap, world_frame: str, z_m: float) -> Any:
    """Return the map's overview around the robot."""
    (left, top), squares = ground.overview.latest()
    grid, tile_m = (
        OccupancyGrid(data=array.array("b", squares.tobytes())),
        TILE_CELLS * ground.cell_m,
    )
    grid.header.frame_id = world_frame
    grid.info.height, grid.info.width = squares.shape
    grid.info.resolution = tile_m / SQUARES_A_TILE
    grid.info.origin.position = Point(x=left * tile_m, y=top * tile_m, z=z_m)
    return grid
