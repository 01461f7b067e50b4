"""A sheet as rubber: a mesh of nodes, each of which moves the ground around it rigidly.

Points are complex numbers here, so that a turn is a product.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.sites.sheet import Sheet
from crack_seg_ros.support.geometry import Array, Planar, Points

NEAR_NODES = 9


def as_complex(points_m: Points) -> Array:
    return np.asarray(points_m @ (1, 1j))


def as_points(places: Array) -> Points:
    return np.column_stack([places.real, places.imag])


@dataclass(frozen=True, eq=False)
class Warp:
    """From a sheet's frame to another."""

    spacing_m: float
    nodes: Array
    places: Array
    """Where each node goes."""
    turns: Array

    @classmethod
    def at_rest(cls, sheet: Sheet) -> "Warp":
        points_m = np.vstack([sheet.ground_m, sheet.route[:, :2]])
        blocks = np.unique(points_m // sheet.block_m, axis=0) if len(points_m) else np.zeros((1, 2))
        nodes = as_complex((blocks + 0.5) * sheet.block_m)
        return cls(sheet.block_m, nodes, nodes, np.ones_like(nodes))

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(as_points(self.nodes))

    def weights(self, points_m: Points) -> tuple[Array, Array]:
        """Return the nodes near each point, and the say of each."""
        ranks = np.arange(min(NEAR_NODES, len(self.nodes))) + 1
        distances_m, near = self.tree.query(points_m, ranks)
        weights = np.exp(2 * (distances_m[:, :1] ** 2 - distances_m**2) / self.spacing_m**2)
        return near, weights / weights.sum(axis=1, keepdims=True)

    def __call__(self, points_m: Points) -> Points:
        near, weights = self.weights(points_m)
        arms = as_complex(points_m)[:, None] - self.nodes[near]
        return as_points((weights * (self.places[near] + self.turns[near] * arms)).sum(axis=1))

    def turn_rad(self, points_m: Points) -> Array:
        near, weights = self.weights(points_m)
        return np.asarray(np.angle((weights * self.turns[near]).sum(axis=1)))

    def then(self, motion: Planar) -> "Warp":
        """Return it followed by a rigid motion."""
        turn, _, shift = as_complex(motion[:2].T)
        return replace(self, places=turn * self.places + shift, turns=turn * self.turns)

    @cached_property
    def _roughly_back(self) -> "Warp":
        return Warp(self.spacing_m, self.places, self.nodes, self.turns.conj())

    def back(self, points_m: Points) -> Points:
        """Return the points that it takes to these."""
        rough_m = self._roughly_back(points_m)
        return np.asarray(2 * rough_m - self._roughly_back(self(rough_m)))
