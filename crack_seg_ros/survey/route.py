"""Where the robot went, and which ground it saw."""

from dataclasses import dataclass, field

import numpy as np
from shapely.geometry import Polygon
from shapely.geometry.base import BaseGeometry

from crack_seg_ros.ground.view import View
from crack_seg_ros.support.geometry import Array, norms

SECTION_M = 10.0
ROUTE_STEP_M = 0.25
TURNED_BACK_COSINE = -0.7
NEIGHBOURHOOD_M = 50.0


@dataclass
class Section:
    """Ten metres of the route."""

    ground: BaseGeometry = field(default_factory=Polygon)
    """What was first seen from it."""
    route_m: list[list[float]] = field(default_factory=list)


class Route:
    """Counts distance along the road. Reversing counts back, so it returns to the same section."""

    def __init__(self) -> None:
        self.odometer_m = 0.0
        self.section_index = 0
        self.sections: dict[int, Section] = {}
        self.changed: set[int] = set()
        self._along_m = 0.0
        self._last_xy_m: Array | None = None
        self._forward: Array | None = None
        self._sections_near: dict[tuple[int, ...], set[int]] = {}

    def advance(self, view: View) -> None:
        """Move to a view, and add the ground that only it has seen."""
        xy_m = view.world_from_base[:2, 3]
        step = xy_m - (xy_m if self._last_xy_m is None else self._last_xy_m)
        distance_m = float(norms(step))
        if self._last_xy_m is None or distance_m > 10 * view.pixel_m:
            self._last_xy_m = xy_m
            self._travel(step, distance_m)
        section = self.sections.setdefault(self.section_index, Section())
        if not section.route_m or norms(xy_m - section.route_m[-1]) >= ROUTE_STEP_M:
            section.route_m.append(xy_m.round(3).tolist())
        self._cover(section, view)
        self.changed.add(self.section_index)

    def _travel(self, step: Array, distance_m: float) -> None:
        if not distance_m:
            return
        direction = step / distance_m
        backwards = self._forward is not None and direction @ self._forward < TURNED_BACK_COSINE
        self._forward = -direction if backwards else direction
        self._along_m += -distance_m if backwards else distance_m
        self.odometer_m += distance_m
        self.section_index = int(abs(self._along_m) // SECTION_M)

    def _cover(self, section: Section, view: View) -> None:
        ground = Polygon(view.outline_m).buffer(0).simplify(view.pixel_m)
        x, y = (view.best_m // NEIGHBOURHOOD_M).astype(int).tolist()
        for index in sorted(self._sections_near.get((x, y), set()) - {self.section_index}):
            if ground.intersects(other := self.sections[index].ground):
                ground = ground.difference(other)
        section.ground = section.ground.union(ground).simplify(view.pixel_m / 2).buffer(0)
        for dx, dy in np.ndindex(3, 3):
            self._sections_near.setdefault((x + dx - 1, y + dy - 1), set()).add(self.section_index)
