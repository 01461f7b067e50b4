"""The road in sections of 10 m: the ground that was judged, the ground that was not, the cracks."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely.wkb
from shapely.geometry import Polygon, box
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from crack_seg_ros.mapping.ground_map import Station
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.support.geometry import Array, Points, norms, segment_ends
from crack_seg_ros.survey.chainage import SECTION_M, Chainage
from crack_seg_ros.survey.record import CrackRecord, Lines


class Cover(NamedTuple):
    """The map in squares of `side_m`, for summing areas without reading its tiles."""

    side_m: float
    centres_m: Points
    areas_m2: Array
    """For each square, by `Verdict`."""

    def outline(self, chosen: Array) -> BaseGeometry:
        """Return the union of the squares at some indices."""
        squares = np.floor(self.centres_m[chosen] / self.side_m)
        x, y = squares[np.lexsort(squares.T)].T
        firsts = np.flatnonzero(
            (np.diff(x, prepend=np.inf) != 1) | (np.diff(y, prepend=np.inf) != 0)
        )
        lasts = np.r_[firsts[1:], len(x)][: len(firsts)] - 1
        rows = np.column_stack([x[firsts], y[firsts], x[lasts] + 1, y[firsts] + 1]) * self.side_m
        return unary_union([box(*row) for row in rows.tolist()]).simplify(0) or Polygon()


class Share(NamedTuple):
    """The part of a crack's stretch that lies in one section."""

    crack_id: int
    stretch: int
    """An index into the crack's `stretches`."""
    length_m: float
    area_m2: float


@dataclass
class Section:
    number: int
    """From 1."""
    ground: BaseGeometry = field(default_factory=Polygon)
    """What the camera passed over, judged or not."""
    route_m: Lines = field(default_factory=list)
    area_m2: float = 0.0
    """Pavement that was judged, each spot once."""
    unjudged_m2: dict[Verdict, float] = field(default_factory=dict)
    shares: list[Share] = field(default_factory=list)

    @property
    def start_m(self) -> float:
        return (self.number - 1) * SECTION_M

    @property
    def end_m(self) -> float:
        return self.number * SECTION_M

    @property
    def gaps_m2(self) -> float:
        """Ground that may be pavement, and was not judged."""
        return sum(m2 for why, m2 in self.unjudged_m2.items() if why is not Verdict.NOT_PAVEMENT)


def cut_sections(
    route: Sequence[Station], cover: Cover, cracks: Sequence[CrackRecord]
) -> list[Section]:
    if not route:
        return []
    chainage = Chainage(route)
    sections: dict[int, Section] = {}

    def section(index: int) -> Section:
        return sections.get(index) or sections.setdefault(index, Section(index + 1))

    indices = chainage.sections_of(cover.centres_m)
    order = np.argsort(indices, kind="stable")
    distinct, starts = np.unique(indices[order], return_index=True)
    for index, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
        totals_m2 = cover.areas_m2[rows].sum(axis=0, dtype=float).tolist()
        own = section(index)
        own.ground = cover.outline(rows[cover.areas_m2[rows].sum(axis=1) > cover.side_m**2 / 4])
        own.unjudged_m2 = {why: totals_m2[why] for why in Verdict if totals_m2[why]}
        own.area_m2 = own.unjudged_m2.pop(Verdict.JUDGED, 0.0)
    points_m = np.array([(station.x_m, station.y_m) for station in route]).round(3)
    indices = chainage.sections_of(points_m)
    for rows in np.split(np.arange(len(route)), np.flatnonzero(np.diff(indices)) + 1):
        section(int(indices[rows[0]])).route_m.append(points_m[rows[0] : rows[-1] + 2].tolist())
    for crack in cracks:
        for number, stretch in enumerate(crack.stretches):
            for index, part in _parts_by_section(stretch.centre_lines_m, chainage).items():
                share = Share(crack.id, number, part * stretch.length_m, part * stretch.area_m2)
                section(index).shares.append(share)
    return [sections[index] for index in sorted(sections)]


def _parts_by_section(lines_m: Lines, chainage: Chainage) -> dict[int, float]:
    starts, ends = segment_ends([np.array(line) for line in lines_m])
    weights = norms(ends - starts) + 1e-9
    parts: dict[int, float] = defaultdict(float)
    for index, weight in zip(
        chainage.sections_of((starts + ends) / 2).tolist(), weights, strict=True
    ):
        parts[index] += float(weight / weights.sum())
    return parts


def format_1_section(index: int, wkb: bytes, route: str, lengths: str) -> Section:
    ground = shapely.wkb.loads(wkb)
    shares = [Share(int(i), 0, length_m, 0.0) for i, length_m in json.loads(lengths).items()]
    return Section(index + 1, ground, [json.loads(route)], ground.area, {}, shares)


def unjudged_m2(sections: Sequence[Section]) -> dict[Verdict, float]:
    """Return the total by reason, largest first."""
    totals = sum((Counter(section.unjudged_m2) for section in sections), Counter[Verdict]())
    return dict(totals.most_common())
