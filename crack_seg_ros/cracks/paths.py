"""A thin shape as paths of pixels between its tips and junctions.

A dense frame has over a hundred paths, so all lie end to end in one array and are handled at once.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import cv2
import numpy as np

from crack_seg_ros.cracks.thinning import neighbour_offsets, thin
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array


@dataclass(frozen=True)
class Runs:
    """How a flat array divides into runs."""

    lengths: Array

    @cached_property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    @cached_property
    def ends(self) -> Array:
        """The index of each run's last element."""
        return np.asarray(self.starts + self.lengths - 1)

    @cached_property
    def owner(self) -> Array:
        """Each element's run."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def place(self) -> Array:
        """Each element's index within its run."""
        return np.asarray(np.arange(len(self.owner)) - self.starts[self.owner])


@dataclass(frozen=True)
class Paths:
    pixels: Array
    """Flat indices into the image. A path includes the junctions that it ends at."""
    runs: Runs
    free_ends: Array
    """For each path's first and last pixel: true at a tip, false at a junction or on a ring."""


def outlines(image: Pixels, *, holes: bool) -> list[Array]:
    """Return the borders of the shapes, or of the holes in them."""
    contours, tree = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    return list(compress(contours, (tree[0, :, 3] >= 0) == holes)) if contours else []


def trace(image: Pixels) -> Paths | None:
    """Thin a 0/1 image with an empty border in place, and return its paths, if it has any."""
    alive, offsets = thin(image), neighbour_offsets(image.shape[1])
    junctions = alive[image.take(alive + offsets[:, None]).sum(0, np.uint8) > 2]
    between = image.copy()
    between.flat[junctions] = 0
    if not (borders := outlines(between, holes=False)):
        return None
    pixels, runs, is_ring = _one_way(borders, image.shape[1])

    # Two neighbours of a lone pixel may be junctions: its start takes the first, its end the last.
    around = np.stack(
        [pixels[runs.starts, None] + offsets, pixels[runs.ends, None] + offsets[::-1]], 1
    )
    is_junction = image.take(around) > between.take(around)
    joins = np.take_along_axis(around, is_junction.argmax(axis=2)[..., None], axis=2)[..., 0]
    joined: Array = np.asarray(is_junction.any(axis=2))
    joined[:, 1] &= (runs.lengths > 1) | (joins[:, 0] != joins[:, 1])
    places = np.column_stack([runs.starts, runs.ends + 1])
    pixels = np.insert(pixels, places[joined], joins[joined])
    return Paths(pixels, Runs(runs.lengths + joined.sum(axis=1)), ~joined & ~is_ring[:, None])


def _one_way(borders: list[Array], width: int) -> tuple[Array, Runs, Array]:
    """The border of a thin path runs to its far end and back; a ring's never turns round."""
    loops = Runs(np.array([len(border) for border in borders]))
    pixels = np.concatenate(borders)[:, 0] @ (1, width)

    def at(owner: Array, place: Array) -> Array:
        return np.asarray(pixels[loops.starts[owner] + place % loops.lengths[owner]])

    turns = at(loops.owner, loops.place - 1) == at(loops.owner, loops.place + 1)
    first_turn = np.minimum.reduceat(np.where(turns, loops.place, len(pixels)), loops.starts)
    is_ring = first_turn == len(pixels)
    runs = Runs(np.where(is_ring, loops.lengths, loops.lengths // 2) + 1)
    return at(runs.owner, first_turn[runs.owner] + runs.place), runs, is_ring
