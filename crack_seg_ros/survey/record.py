"""What is known about one crack: the content of its events and of its row in a survey."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.ground.earth import Earth
from crack_seg_ros.support.geometry import Points, simplified
from crack_seg_ros.survey.classes import width_class

Lines = list[list[list[float]]]
"""Polylines as JSON holds them."""


@dataclass(frozen=True)
class Stretch:
    """About a metre of a crack."""

    type: str
    length_m: float
    mean_width_mm: float
    width_class: str
    area_m2: float
    """Of alligator cracking; otherwise 0."""
    centre_lines_m: Lines


@dataclass(frozen=True)
class CrackRecord:
    """Pixel fields describe its best sighting. Metric ones are None unless it is `located`."""

    id: int
    confidence: float
    box_xywh_px: list[float] = field(default_factory=lambda: [0.0] * 4)
    centre_lines_px: Lines = field(default_factory=list)
    length_px: float = 0.0
    mean_width_px: float = 0.0
    located: bool = False
    x_m: float | None = None
    y_m: float | None = None
    centre_lines_m: Lines | None = None
    length_m: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    width_resolved: bool | None = None
    width_class: str | None = None
    type: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    position_error_m: float | None = None
    """One standard deviation of the latitude and longitude."""
    area_m2: float | None = None
    looks: float | None = None
    stretches: tuple[Stretch, ...] = ()

    def to_plain(self) -> dict[str, Any]:
        """Return it as JSON holds it."""
        return vars(self) | {"stretches": [vars(stretch) for stretch in self.stretches]}

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> "CrackRecord":
        return replace(cls(**fields), stretches=tuple(Stretch(**s) for s in fields["stretches"]))

    def classed(self, scheme: str) -> "CrackRecord":
        """Return it with the width classes of another scheme."""
        if self.mean_width_mm is None:
            return self
        parts = (
            replace(s, width_class=width_class(s.mean_width_mm, scheme)) for s in self.stretches
        )
        return replace(
            self, width_class=width_class(self.mean_width_mm, scheme), stretches=(*parts,)
        )

    def placed(self, earth: Earth) -> "CrackRecord":
        """Return it with the position that the fixes give it, if any is near."""
        if not self.located:
            return self
        (lon_lat,), (error_m,), _ = earth.place(np.array([[self.x_m, self.y_m]]))
        if np.isnan(error_m):
            return replace(self, longitude=None, latitude=None, position_error_m=None)
        longitude, latitude = lon_lat.round(8).tolist()
        error_m = round(float(error_m), 2)
        return replace(self, longitude=longitude, latitude=latitude, position_error_m=error_m)


def rounded_lines(lines: list[Points], tolerance: float, decimals: int) -> Lines:
    """Return polylines with no more points or digits than they need."""
    return [np.round(simplified(line, tolerance), decimals).tolist() for line in lines]


def pixel_fields(crack: Crack) -> dict[str, Any]:
    """Return the fields of a `CrackRecord` that one sighting gives."""
    return {
        "confidence": round(crack.confidence, 3),
        "box_xywh_px": [round(float(value), 1) for value in crack.box_xywh],
        "centre_lines_px": rounded_lines(crack.centre_lines, 1.0, 1),
        "length_px": round(crack.length_px, 1),
        "mean_width_px": round(crack.mean_width_px, 2),
    }
