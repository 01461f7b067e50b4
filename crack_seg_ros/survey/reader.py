"""Reads cracks off a map, tile by tile: a crack is all the centre line that hangs together."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from crack_seg_ros.mapping.ground_map import TILE_CELLS, GroundMap, TileKey
from crack_seg_ros.support.geometry import Array, Points, norms, touching_groups
from crack_seg_ros.support.nearby import pairs_within
from crack_seg_ros.survey import alligator
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.segments import NO_SEGMENTS, lengths_m, middles_m, trace_tile

LINK_CELLS = 15
TILES_A_TIDY = 24  # More than one view changes, so only reading a whole map gets there.
AREA_SQUARE_M = 10.0
"""Alligator cracking is cut along squares of this side, so that no record grows without end."""


@dataclass(eq=False)
class Fragment:
    """The part of one crack in one tile."""

    tile: TileKey
    segments: Array
    square: tuple[int, ...] | None
    """Which square of alligator cracking it is in, if any. It joins only those of the same."""
    links: "set[Fragment]" = field(default_factory=set)
    forebears: "list[Fragment]" = field(default_factory=list)
    """Those that lay here before the tile was read again."""

    @cached_property
    def length_m(self) -> float:
        return float(lengths_m(self.segments).sum())

    @cached_property
    def sure_length_m(self) -> float:
        """Each stretch counts by its probability."""
        return float(lengths_m(self.segments) @ self.segments["probability"])

    @cached_property
    def area_m2(self) -> float:
        """Of its opening."""
        return float(lengths_m(self.segments) @ self.segments["width_m"])


def ring(keys: Iterable[TileKey], reach: int = 1) -> set[TileKey]:
    steps = list(product(range(-reach, reach + 1), repeat=2))
    return {(column + right, row + down) for column, row in keys for right, down in steps}


def points_of(fragments: list[Fragment]) -> tuple[Points, Array]:
    """Return the middle of each segment, and the index of its fragment."""
    points_m = np.concatenate([np.empty((0, 2)), *(middles_m(f.segments) for f in fragments)])
    return points_m, np.repeat(np.arange(len(fragments)), [len(f.segments) for f in fragments])


class CrackReader:
    def __init__(self, ground: GroundMap) -> None:
        self.ground = ground
        self.link_m, self._tile_m = LINK_CELLS * ground.cell_m, TILE_CELLS * ground.cell_m
        self._fragments: dict[TileKey, list[Fragment]] = defaultdict(list)

    def fragments_in(self, keys: Iterable[TileKey]) -> list[Fragment]:
        return [fragment for key in sorted(keys) for fragment in self._fragments.get(key, ())]

    def fragment_under(self, record: CrackRecord) -> Fragment | None:
        """Return one that a record's centre line runs along."""
        if not record.centre_lines_m:
            return None
        line = max(record.centre_lines_m, key=len)
        point_m = np.array(line[len(line) // 2])
        near = self.fragments_in(ring([(*(point_m // self._tile_m).astype(int).tolist(),)]))
        points_m, owners = points_of(near)
        distances_m = norms(points_m - point_m)
        found = len(near) and distances_m.min() < self.link_m
        return near[owners[distances_m.argmin()]] if found else None

    def read(self, keys: set[TileKey]) -> tuple[list[list[Fragment]], list[Fragment]]:
        """Read tiles again. Return each crack that this touched, and the fragments that ceased."""
        traced = {}
        for count, key in enumerate(sorted(keys), 1):
            traced[key] = trace_tile(self.ground, key)
            if count % TILES_A_TIDY == 0:
                self.ground.tidy()
        traced |= self._with_areas(traced)
        ceased = self.fragments_in(traced)
        bereft = [
            other for fragment in ceased for other in fragment.links if other.tile not in traced
        ]
        for fragment in ceased:
            for other in fragment.links:
                other.links.discard(fragment)
            fragment.links, fragment.forebears = set(), []
        for key, segments in traced.items():
            self._fragments.pop(key, None)
            if len(segments):
                self._fragments[key] = self._split(key, segments)
        new = self.fragments_in(traced)
        self._link(new)
        for fragment, other in self._pairs(new, ceased):
            fragment.forebears.append(other)
        return _connected([*new, *sorted(bereft, key=_order)]), ceased

    def _with_areas(self, traced: dict[TileKey, Array]) -> dict[TileKey, Array]:
        """Return the tiles whose alligator area changes; a new cell can change its neighbours'."""
        reach = math.ceil(alligator.CONTEXT_M / self._tile_m)
        known = {
            key: traced[key] if key in traced else _joined(self._fragments[key])
            for key in ring(traced, 2 * reach)
            if key in traced or key in self._fragments
        }
        changed = {}
        for key in ring(traced, reach) & known.keys():
            if len(own := known[key]):
                context = np.concatenate(
                    [known[k] for k in sorted(ring([key], reach) & known.keys())]
                )
                low_m = np.multiply(key, self._tile_m)
                areas_m2 = alligator.areas_m2(own, context, low_m, self._tile_m)
                if not np.allclose(areas_m2, own["area_m2"], rtol=0.01, atol=0):
                    own["area_m2"] = areas_m2
                    changed[key] = own
        return changed

    def _split(self, key: TileKey, segments: Array) -> list[Fragment]:
        in_area = segments["area_m2"] > 0
        lines = segments[~in_area]
        points_m = middles_m(lines)
        groups = touching_groups(len(lines), pairs_within(self.link_m, points_m, points_m))
        fragments = [Fragment(key, lines[groups == group], None) for group in np.unique(groups)]
        square = tuple(round((index + 0.5) * self._tile_m / AREA_SQUARE_M) for index in key)
        return fragments + [Fragment(key, segments[in_area], square)] * bool(in_area.any())

    def _link(self, new: list[Fragment]) -> None:
        """Lines join where they nearly touch, and areas where their tiles do."""
        around = self.fragments_in(ring({fragment.tile for fragment in new}))
        pairs = self._pairs(*([f for f in some if f.square is None] for some in (new, around)))
        for area in (fragment for fragment in new if fragment.square):
            pairs += [
                (area, f) for f in self.fragments_in(ring([area.tile])) if f.square == area.square
            ]
        for fragment, other in pairs:
            if fragment is not other:
                fragment.links.add(other)
                other.links.add(fragment)

    def _pairs(
        self, some: list[Fragment], others: list[Fragment]
    ) -> list[tuple[Fragment, Fragment]]:
        """Return the pairs that come within the link distance."""
        if not (some and others):
            return []
        (points_m, owners), (other_m, other_owners) = points_of(some), points_of(others)
        own, other = pairs_within(self.link_m, points_m, other_m).T
        codes = np.unique(owners[own] * len(others) + other_owners[other])
        return [(some[code // len(others)], others[code % len(others)]) for code in codes.tolist()]


def _joined(fragments: list[Fragment]) -> Array:
    return np.concatenate([NO_SEGMENTS, *(fragment.segments for fragment in fragments)])


def _order(fragment: Fragment) -> tuple[float, ...]:
    return *fragment.tile, *fragment.segments["start_m"][0]


def segments_of(fragments: Iterable[Fragment]) -> Array:
    """Return all their segments, in an order that depends only on the map."""
    return _joined(sorted(fragments, key=_order))


def _connected(seeds: list[Fragment]) -> list[list[Fragment]]:
    groups, visited = [], set()
    for seed in seeds:
        if seed not in visited:
            visited.add(seed)
            groups.append(group := [seed])
            for fragment in group:
                fresh = fragment.links - visited
                visited |= fresh
                group.extend(fresh)
    return groups
