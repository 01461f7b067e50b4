"""The pose graph and the watch for loops, on routes without pictures."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.mapping.ground_map import Station
from crack_seg_ros.mapping.loops import LoopWatch
from crack_seg_ros.sites.alignment import align
from crack_seg_ros.sites.overlaps import Overlap
from crack_seg_ros.sites.sheet import Sheet
from crack_seg_ros.sites.tracing import SAME_LINE_CELLS
from crack_seg_ros.sites.warp import as_points
from crack_seg_ros.support.geometry import moved, norms, on_plane

VIEW = SimpleNamespace(size_m=0.5, outline_m=np.array([(0.8, 0.4)]))


def sheet_along(points_m):
    return Sheet(Path(), 0.002, np.empty((0, 2)), points_m, np.pad(points_m, ((0, 0), (0, 1))), [])


def tied(first, second, first_m, second_m):
    return Overlap(first, second, np.hstack([first_m, second_m]))


@given(st.floats(-3.14, 3.14), st.floats(-1e5, 1e5), st.floats(0.96, 1.04), st.floats(-0.01, 0.01))
def test_ties_meet_whatever_the_origin_and_the_drift(turn_rad, x_m, scale, veer_rad_m):
    true_m = as_points(np.arange(0, 20, 0.1) + 0j)
    drifted_m = as_points(np.cumsum(0.1 * np.exp(1j * veer_rad_m * true_m[:, 0])))
    own_m = moved(on_plane(x_m, 3, turn_rad, scale), drifted_m)
    (group,) = align([sheet_along(true_m), sheet_along(own_m)], [tied(0, 1, true_m, own_m)])
    first, second = group.warps.values()
    assert norms(first(true_m) - second(own_m)).max() < SAME_LINE_CELLS * 0.002
    assert norms(second.back(second(own_m)) - own_m).max() < 0.002


def test_a_loop_of_two_kilometres_spreads_its_error():
    """Its odometry gains 2 % on the way out, and veers by ten degrees in all."""
    count, sheets, overlaps = 8000, [], []
    steps = 0.25 * np.exp(2j * np.pi * (1 + 10 / 360) * np.arange(count + 20) / count)
    route_m = as_points(np.cumsum(steps * np.where(np.arange(count + 20) < count / 2, 1.02, 1)))
    parts_m = [route_m[start : start + 1020] for start in range(0, count, 1000)]
    for index, part_m in enumerate(parts_m):
        sheets.append(sheet_along(part_m))
        overlaps.append(tied(index, (index + 1) % 8, part_m[-20:], parts_m[(index + 1) % 8][:20]))
    (group,) = align(sheets, overlaps)
    assert len(group.overlaps) == 8 and norms(route_m[count] - route_m[0]) > 30
    placed_m = [warp(part_m) for warp, part_m in zip(group.warps.values(), parts_m, strict=True)]
    assert norms(placed_m[-1][-20:] - placed_m[0][:20]).max() < 0.005
    for part_m in placed_m:
        assert norms(np.diff(part_m, axis=0)) == pytest.approx(0.25, rel=0.04)


def test_an_overlap_that_would_tear_the_road_is_dropped():
    road_m = as_points(np.arange(0, 12, 0.1) + 0j)
    right, wrong = tied(0, 1, road_m[:40], road_m[:40]), tied(0, 1, road_m[100:], road_m[50:70])
    (group,) = align([sheet_along(road_m)] * 2, [wrong, right])
    assert [len(overlap.ties_m) for overlap in group.overlaps] == [40]
    assert group.warps[1](road_m) == pytest.approx(road_m, abs=0.001)


def closes(places, placed_by):
    """Give it the whole route at once, as after an interruption."""
    route = [
        Station(0, z.real, z.imag, 0, "", by, 0.5) for z, by in zip(places, placed_by, strict=True)
    ]
    return LoopWatch().is_closing(route, VIEW)


def test_only_old_ground_that_the_views_have_not_held_on_to_closes_a_loop():
    out, unheld = np.arange(0, 100, 0.2) + 0j, ["picture"] * 500
    assert not closes(out, unheld)
    assert not closes([*out, *out[::-1]], unheld + ["map"] * 500)
    assert closes([*out, *out[::-1] + 2j], unheld * 2)
    assert closes(32 * np.exp(1j * out.real / 16.3), unheld)
