"""Where groups of sheets that nothing ties together lie on one map, and on the Earth."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from crack_seg_ros.ground.earth import MIN_BASELINE_M, REACH_M, Earth, Fix, metres_per_degree
from crack_seg_ros.sites.alignment import Group
from crack_seg_ros.sites.sheet import SQUARE_CELLS, Sheet
from crack_seg_ros.sites.warp import Warp, as_complex
from crack_seg_ros.support.geometry import Planar, Points, moved, norms, on_plane, rigid_fit

ASIDE_M = 2.5 * REACH_M
"""So far off, one group's fixes have no say in where another's cracks are."""
MAX_MISFIT_M = 2.0


def agreed_fixes(sheets: Sequence[Sheet], group: Group, drives: Sequence[int]) -> list[Fix]:
    """Return a group's fixes, each drive's less what the ties show it to be off from their mean.

    `drives` has the number of each sheet's drive.
    """
    earths = {index: Earth(sheets[index].fixes) for index in group.warps}
    pairs, gaps_deg = [], []
    for first, second, ties_m in group.overlaps:
        gaps = earths[first].place(ties_m[:, :2])[0] - earths[second].place(ties_m[:, 2:])[0]
        if drives[first] != drives[second] and np.isfinite(gaps).any():
            pairs.append((drives[first], drives[second]))
            gaps_deg.append(np.nanmedian((gaps + 180) % 360 - 180, axis=0))
    biases_deg = np.zeros((max(drives) + 1, 2))
    if pairs:
        at = np.arange(2 * len(pairs)) // 2, np.ravel(pairs)
        graph = sparse.csr_matrix(([1.0, -1.0] * len(pairs), at), (len(pairs), len(biases_deg)))
        # Of all the solutions it gives the smallest, whose mean is 0.
        biases_deg = np.column_stack([lsqr(graph, gaps)[0] for gaps in np.transpose(gaps_deg)])
    fixes = []
    for index, warp in group.warps.items():
        if own := sheets[index].fixes:
            values, bias_deg = np.array([fix[1:] for fix in own]), biases_deg[drives[index]]
            values[:, :2], values[:, 2:4] = warp(values[:, :2]), values[:, 2:4] - bias_deg
            bias_m = norms(bias_deg * metres_per_degree(own[0].latitude))
            values[:, 4] = np.hypot(values[:, 4], bias_m)
            fixes += [Fix(fix.time_ns, *row) for fix, row in zip(own, values.tolist(), strict=True)]
    return fixes


def lay_out(
    sheets: Sequence[Sheet], groups: Sequence[Group], fixes: Sequence[list[Fix]]
) -> list[Planar]:
    """Return `map_from_group` for each.

    A group lies where a shared `map` frame or GNSS has it, unless other ground is there.
    """
    origin = next((own[0] for own in fixes if own), None)
    on_earth = [origin and _earth_from_group(own, origin) for own in fixes]
    in_map = ["map" in sheets[min(group.warps)].hints for group in groups]
    order = sorted(range(len(groups)), key=lambda n: (not in_map[n], on_earth[n] is None))
    lead, square_m = order[0], SQUARE_CELLS * max(sheet.cell_m for sheet in sheets)
    extents_m = [_extent_m(sheets, group.warps) for group in groups]
    motions: dict[int, Planar] = {}
    taken: set[complex] = set()
    for number in order:
        own, leads = on_earth[number], on_earth[lead]
        if number == lead or in_map[number]:
            motion = np.eye(3)
        elif own is not None and leads is not None:
            motion = np.linalg.solve(leads, own)
        else:
            continue
        squares = np.unique(as_complex(moved(motion, extents_m[number]) // square_m))
        if taken.isdisjoint(squares.tolist()):
            motions[number] = motion
            around = np.add.outer([-1, 0, 1], [-1j, 0, 1j])
            taken.update(np.add.outer(squares, around).ravel().tolist())
    placed_m = np.vstack([moved(motion, extents_m[n]) for n, motion in motions.items()])
    corner_m = np.array([placed_m[:, 0].min(), placed_m[:, 1].max()])
    for number in sorted(set(order) - motions.keys()):
        corner_m[1] += ASIDE_M
        motions[number] = on_plane(*np.round(corner_m - extents_m[number].min(axis=0)))
        corner_m[1] += np.ptp(extents_m[number][:, 1])
    return [motions[number] for number in range(len(groups))]


def _extent_m(sheets: Sequence[Sheet], warps: dict[int, Warp]) -> Points:
    own_m = (
        (warp, sheets[n].ground_m if len(sheets[n].ground_m) else sheets[n].route[:, :2])
        for n, warp in warps.items()
    )
    return np.vstack(
        [warp(points_m if len(points_m) else np.zeros((1, 2))) for warp, points_m in own_m]
    )


def _earth_from_group(fixes: list[Fix], origin: Fix) -> Planar | None:
    """Return the rigid motion to metres east and north of `origin`, if one fits."""
    values = np.array([fix[1:5] for fix in fixes]).reshape(-1, 4)
    if not fixes or norms(np.ptp(values[:, :2], axis=0)) < MIN_BASELINE_M:
        return None
    east_north_m = (values[:, 2:] - origin[3:5]) * metres_per_degree(origin.latitude)
    fit = rigid_fit(east_north_m, values[:, :2])
    misfit_m = np.percentile(norms(moved(fit, values[:, :2]) - east_north_m), 80)
    return fit if misfit_m < MAX_MISFIT_M else None
