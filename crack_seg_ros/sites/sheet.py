"""A stored map in outline: enough to say which others may show the same ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.ground.earth import EQUATOR_RADIUS_M, Fix
from crack_seg_ros.ground.poses import is_named
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.mapping.loops import drift_m
from crack_seg_ros.support.geometry import Array, Planar, Points, moved, norms, on_plane
from crack_seg_ros.survey.survey import Survey

BLOCK_CELLS = 512
SQUARE_CELLS = 128
UNMAPPED_CELL_M = 0.002
GNSS_BIAS_M = 4.0  # Receivers claim centimetres while they are metres off.
MAX_GNSS_SIGMA_M = 15.0
MAP_ERROR_M = 1.0
MAX_BLIND_BLOCKS = 400
"""Sheets with no frame in common are searched all over, while all together have no more."""


class Hint(NamedTuple):
    """Where a sheet's blocks lie in a frame that others may share."""

    points_m: Array
    """x, y and z; NaN where that is not known."""
    error_m: float


@dataclass(eq=False)
class Sheet:
    folder: Path
    cell_m: float
    blocks: Array
    """The column and row of each square of `BLOCK_CELLS` that has judged ground."""
    ground_m: Points
    """The middle of each square of `SQUARE_CELLS` that has any."""
    route: Array
    """x, y and yaw."""
    fixes: list[Fix]
    hints: dict[str, Hint] = field(default_factory=dict)

    @classmethod
    def of(cls, survey: Survey) -> "Sheet":
        cell_m, cover = survey.facts.cell_m or UNMAPPED_CELL_M, survey.cover
        judged_m = cover.centres_m[cover.areas_m2[:, Verdict.JUDGED] > 0]
        blocks = np.unique(judged_m // (BLOCK_CELLS * cell_m), axis=0).astype(int)
        square_m = SQUARE_CELLS * cell_m
        ground_m = (np.unique(cover.centres_m // square_m, axis=0) + 0.5) * square_m
        route = np.array([station[1:4] for station in survey.route]).reshape(-1, 3)
        sheet = cls(survey.store.folder, cell_m, blocks, ground_m, route, survey.fixes)
        lon_lat, sigmas_m, _ = survey.earth.place(sheet.centres_m)
        if np.isfinite(sigmas_m).any():
            sigma_m = min(float(np.nanmedian(sigmas_m)), MAX_GNSS_SIGMA_M)
            sheet.hints["earth"] = Hint(_in_space(lon_lat), GNSS_BIAS_M + 1.5 * sigma_m)
        if is_named(survey.facts.world_frame, "map"):
            sheet.hints["map"] = Hint(_level(sheet.centres_m), MAP_ERROR_M)
        return sheet

    @property
    def block_m(self) -> float:
        return BLOCK_CELLS * self.cell_m

    @property
    def centres_m(self) -> Points:
        return (self.blocks + 0.5) * self.block_m


def _level(points_m: Points) -> Array:
    return np.pad(points_m, ((0, 0), (0, 1)))


def _in_space(lon_lat: Points) -> Array:
    longitude, latitude = np.radians(lon_lat).T
    around = np.cos(latitude) * [np.cos(longitude), np.sin(longitude)]
    return np.asarray(EQUATOR_RADIUS_M * np.column_stack([*around, np.sin(latitude)]))


def joint(before: Sheet, after: Sheet) -> Planar:
    """Return `before_from_after` for two sheets of a drive: one ends where the other begins."""
    return np.asarray(on_plane(*before.route[-1]) @ np.linalg.inv(on_plane(*after.route[0])))


def hint_by_travel(name: str, sheets: Sequence[Sheet]) -> None:
    """Give the consecutive sheets of one drive the frame of the first."""
    travel_m = sum(norms(np.diff(sheet.route[:, :2], axis=0)).sum() for sheet in sheets)
    first_from_sheet = np.eye(3)
    for index, sheet in enumerate(sheets):
        if index:
            first_from_sheet = first_from_sheet @ joint(sheets[index - 1], sheet)
        points_m = _level(moved(first_from_sheet, sheet.centres_m))
        sheet.hints[name] = Hint(points_m, float(drift_m(travel_m)) / 2)


def neighbours(sheets: Sequence[Sheet]) -> Iterator[tuple[int, int]]:
    """Yield the pairs that may overlap, the lower index first."""
    is_small = sum(len(sheet.blocks) for sheet in sheets) <= MAX_BLIND_BLOCKS
    bounds = {
        index: {name: _bounds(hint, sheet) for name, hint in sheet.hints.items()}
        for index, sheet in enumerate(sheets)
        if len(sheet.blocks)
    }
    for second, own in bounds.items():
        for first, other in bounds.items():
            if first == second:
                break
            frames = own.keys() & other.keys()
            meet = (
                (own[name][0] < other[name][1]).all() and (other[name][0] < own[name][1]).all()
                for name in frames
            )
            if any(meet) if frames else is_small:
                yield first, second


def _bounds(hint: Hint, sheet: Sheet) -> tuple[Array, Array]:
    reach_m = hint.error_m + sheet.block_m
    return np.nanmin(hint.points_m, axis=0) - reach_m, np.nanmax(hint.points_m, axis=0) + reach_m


def proposals(first: Sheet, second: Sheet) -> list[set[int]]:
    """Return, for each block of the second, the blocks of the first that may show its ground."""
    frames = first.hints.keys() & second.hints.keys()
    near = [set(() if frames else range(len(first.blocks))) for _ in second.blocks]
    for name in frames:
        (first_m, first_error_m), (second_m, second_error_m) = first.hints[name], second.hints[name]
        reach_m = first_error_m + second_error_m + first.block_m + second.block_m
        tree = cKDTree(np.nan_to_num(first_m, nan=1e12))
        found = tree.query_ball_point(np.nan_to_num(second_m, nan=-1e12), reach_m)
        for own, more in zip(near, found, strict=True):
            own.update(more)
    return near
