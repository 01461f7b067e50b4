"""Guo and Hall's thinning (CACM 32(3), 1989), visiting only the pixels that are set.

Cracks cover little of a frame, so this is several times quicker than thinning the whole image.
"""

import numpy as np

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.support.geometry import Array

# The passes are tables: for each byte of eight neighbours, clockwise from north, does a pixel go?
NEIGHBOURS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0)
BITS = np.uint8(128) >> np.arange(8, dtype=np.uint8)[:, None]


def _removable(second_pass: bool) -> Array:
    n, ne, e, se, s, sw, w, nw = NEIGHBOURS
    crossings = (1 - n) * (ne | e) + (1 - e) * (se | s) + (1 - s) * (sw | w) + (1 - w) * (nw | n)
    pairs = np.minimum(
        (nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw)
    )
    sheltered = (n | ne | (1 - se)) & e if second_pass else (s | sw | (1 - nw)) & w
    removable: Array = (crossings == 1) & (pairs >= 2) & (pairs <= 3) & (sheltered == 0)
    return removable


def _stair_corner(quarter_turns: int) -> Array:
    n, _, e, _, s, sw, w, _ = np.roll(NEIGHBOURS, 2 * quarter_turns, axis=0)
    corner: Array = (n & e == 1) & (s | sw | w == 0)
    return corner


PASSES = (_removable(second_pass=False), _removable(second_pass=True))
STAIR_PASSES = tuple(map(_stair_corner, range(4)))  # A stair's corner would pass for a junction.


def neighbour_offsets(width: int) -> Array:
    """Return the steps to the eight neighbours in a flattened image."""
    return np.array([-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1])


def thin(image: Pixels) -> Array:
    """Thin a 0/1 image with an empty border in place, and return the flat indices that remain."""
    flat, offsets = image.reshape(-1), neighbour_offsets(image.shape[1])

    def after(passes: tuple[Array, ...], alive: Array) -> Array:
        for removable in passes:
            goes = removable.take((flat.take(alive + offsets[:, None]) * BITS).sum(0, np.uint8))
            flat[alive[goes]] = 0
            alive = alive[~goes]
        return alive

    alive = np.flatnonzero(flat.view(bool))
    while len(thinner := after(PASSES, alive)) < len(alive):
        alive = thinner
    return after(STAIR_PASSES, alive)
