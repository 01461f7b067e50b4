"""Bends sheets so that their ties meet: a pose graph, solved by SciPy's least squares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import least_squares
from scipy.sparse.linalg import LinearOperator, aslinearoperator, splu

from crack_seg_ros.sites.overlaps import Overlap
from crack_seg_ros.sites.sheet import Sheet, joint
from crack_seg_ros.sites.warp import Warp, as_complex, as_points
from crack_seg_ros.support.geometry import Array, moved, rigid_fit

# One standard deviation of each thing that the graph is told.
TIE_CELLS = 2.0
STRETCH = 0.01
BEND_RAD = 0.005  # From one node to the next.
JOINT_M, JOINT_ARM_M = 0.2, 5.0
MAX_STRETCH = 0.25
"""No odometry is that far off, so the overlaps that ask for more cannot all be right."""


class Group(NamedTuple):
    """Sheets that are tied together, in the frame of the first."""

    warps: dict[int, Warp]
    overlaps: list[Overlap]


def align(
    sheets: Sequence[Sheet], overlaps: Sequence[Overlap], joints: Sequence[int] = ()
) -> list[Group]:
    """`joints` are the sheets that go on where the one before them ends."""
    links = [(overlap, TIE_CELLS * sheets[overlap.first].cell_m) for overlap in overlaps]
    for index in joints:
        cross_m = sheets[index].route[0, :2] + JOINT_ARM_M * np.array([(-1, 0), (1, 0)])
        before_m = moved(joint(sheets[index - 1], sheets[index]), cross_m)
        links.append((Overlap(index - 1, index, np.hstack([before_m, cross_m])), JOINT_M))
    groups = []
    for warps in _rigid_groups(sheets, [link for link, _ in links]):
        own = [overlap for overlap in overlaps if overlap.first in warps]
        own_links = [link for link in links if link[0].first in warps]
        groups.append(Group(_solved(sheets, warps, own_links) if own_links else warps, own))
    doubtful = [overlap for group in groups for overlap in _most_doubtful(group)]
    if doubtful:
        return align(sheets, [o for o in overlaps if not any(o is d for d in doubtful)], joints)
    return groups


def _most_doubtful(group: Group) -> list[Overlap]:
    """Return the smallest overlap of the sheets that are torn, if any is."""
    torn = set()
    for index, warp in group.warps.items():
        pairs = warp.tree.query_pairs(1.1 * warp.spacing_m, output_type="ndarray")
        stretches = abs(np.diff(warp.places[pairs])) / warp.spacing_m - 1
        if (abs(stretches) > MAX_STRETCH).any():
            torn.add(index)
    suspects = [overlap for overlap in group.overlaps if torn & {overlap.first, overlap.second}]
    return sorted(suspects, key=lambda overlap: len(overlap.ties_m))[:1]


def _rigid_groups(sheets: Sequence[Sheet], links: Sequence[Overlap]) -> list[dict[int, Warp]]:
    """Lay each sheet rigidly on one that it is linked to. The solver starts from there."""
    linked = defaultdict(list)
    for first, second, ties_m in sorted(links, key=lambda link: -len(link.ties_m)):
        fit = rigid_fit(ties_m[:, :2], ties_m[:, 2:])
        linked[first].append((second, fit))
        linked[second].append((first, np.linalg.inv(fit)))
    groups, poses = [], {}
    for root in range(len(sheets)):
        if root not in poses:
            poses[root], members = np.eye(3), [root]
            for member in members:
                for other, fit in linked[member]:
                    if other not in poses:
                        poses[other] = poses[member] @ fit
                        members.append(other)
            groups.append({n: Warp.at_rest(sheets[n]).then(poses[n]) for n in sorted(members)})
    return groups


def _edges(sheet: Sheet, warp: Warp) -> Array:
    """Return the nodes that hold on to each other: neighbours, and all by way of the route."""
    passed = warp.tree.query(sheet.route[:, :2])[1]
    on_route = np.unique(passed)
    nearest = replace(warp, nodes=warp.nodes[on_route]).tree.query(as_points(warp.nodes))[1]
    edges = np.vstack(
        [
            warp.tree.query_pairs(1.5 * warp.spacing_m, output_type="ndarray"),
            np.column_stack([passed[:-1], passed[1:]]),
            np.column_stack([np.arange(len(nearest)), on_route[nearest]]),
        ]
    )
    return np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]], axis=1), axis=0)


def _solved(
    sheets: Sequence[Sheet], warps: dict[int, Warp], links: list[tuple[Overlap, float]]
) -> dict[int, Warp]:
    """Every misfit is linear in the nodes' places and turns: one matrix holds the whole graph."""
    *starts, count = np.cumsum([0, *(len(warp.nodes) for warp in warps.values())]).tolist()
    start = dict(zip(warps, starts, strict=True))

    def rows(nodes: Array, of_places: Any, of_turns: Any) -> Any:
        values = np.hstack([np.broadcast_to(each, nodes.shape) for each in (of_places, of_turns)])
        at = np.indices(values.shape)[0].ravel(), np.hstack([nodes, nodes + count]).ravel()
        return sparse.csr_matrix((values.ravel(), at), (len(nodes), 2 * count))

    def warped(index: int, points_m: Array) -> Any:
        near, weights = warps[index].weights(points_m)
        arms = as_complex(points_m)[:, None] - warps[index].nodes[near]
        return rows(near + start[index], weights, weights * arms)

    misfits = [
        (warped(first, ties_m[:, :2]) - warped(second, ties_m[:, 2:])) / sigma_m
        for (first, second, ties_m), sigma_m in links
    ]
    for index, warp in warps.items():
        edges = _edges(sheets[index], warp)
        steps = np.diff(warp.nodes[edges])
        gives = np.array([1, -1]) / abs(steps)
        misfits.append(
            rows(edges + start[index], gives / STRETCH, abs(gives) * steps / 2 / STRETCH)
        )
        misfits.append(rows(edges + start[index], 0, gives * warp.spacing_m / BEND_RAD))
    places = np.concatenate([warp.places for warp in warps.values()])
    angles = np.angle(np.concatenate([warp.turns for warp in warps.values()]))
    # The first sheet keeps its frame where its route begins.
    first = next(iter(warps))
    held = int(warps[first].tree.query(sheets[first].route[0, :2])[1])
    places, angles = _fitted(sparse.vstack(misfits).tocsc(), places, angles, held)
    return {
        index: replace(warp, places=own_places, turns=np.exp(1j * own_angles))
        for (index, warp), own_places, own_angles in zip(
            warps.items(), np.split(places, starts[1:]), np.split(angles, starts[1:]), strict=True
        )
    }


def _fitted(graph: Any, places: Array, angles: Array, held: int) -> tuple[Array, Array]:
    """Return the places and angles with the least misfit; one node is held still."""
    count = len(places)
    of_places, of_turns = graph[:, :count], graph[:, count:]
    start = np.concatenate([places.real, places.imag, angles])
    free = np.flatnonzero(np.arange(3 * count) % count != held)

    def poses(change: Array) -> tuple[Array, Array]:
        x_m, y_m, angles = (start + np.bincount(free, change, len(start))).reshape(3, -1)
        return x_m + 1j * y_m, angles

    def misfit(change: Array) -> Array:
        places, angles = poses(change)
        values = of_places @ places + of_turns @ np.exp(1j * angles)
        return np.concatenate([values.real, values.imag])

    def slopes(change: Array) -> Any:
        by_angle = of_turns @ sparse.diags(1j * np.exp(1j * poses(change)[1]))
        values = sparse.hstack([of_places, 1j * of_places, by_angle]).tocsc()[:, free]
        return sparse.vstack([values.real, values.imag]).tocsr()

    # A long chain is ill-conditioned, and the solver's inner iterations would grow with it. It is
    # therefore asked for the misfit to take away, from which a pseudo-inverse gives the change.
    none = np.zeros(len(free))
    first = slopes(none)
    normal = splu((first.T @ first).tocsc())
    inverse = LinearOperator(
        first.shape[::-1],
        matvec=lambda wanted: normal.solve(first.T @ wanted),
        rmatvec=lambda change: first @ normal.solve(change),
        dtype=float,
    )
    best = least_squares(
        lambda wanted: misfit(inverse @ wanted),
        -misfit(none),
        lambda wanted: aslinearoperator(slopes(inverse @ wanted)) @ inverse,
        ftol=1e-4,
        max_nfev=50,
        tr_options={"maxiter": 50},
    )
    return poses(inverse @ best.x)
