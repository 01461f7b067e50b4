"""What is fixed to the camera stays while the ground moves: a wheel, a cable, dirt, its shadow."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.pictures.images import Pixels, read_image, shrunk, size_wh
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Points

PIXELS = 320 * 240
MIN_VIEWS, MEMORY_VIEWS = 3, 30
RELEARN_VIEWS = 4
# Levels are logarithms, so that a shadow scales no difference.
LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)
MIN_CHANGE = 0.015  # Below this, the ground is too smooth to tell from the robot.
STILL_SHARE = 0.22  # Of how much the ground's pixels change from one view to the next.
BRIGHT = 0.26  # A painted line along the route hardly changes either, but is no part of the robot.
MIN_PIXELS = 40
HALO_PX = 7
SHADOW_PX = 25
MIN_SHADOW, MIN_SHADE = 0.25, 0.4
SHADE_HANDICAP = 16
MIN_SHADED_CRACK_PIXELS = 200
STEADY_SHARE = 1.7
"""A shadow changes as the ground does. A crack along the route wanders, and so changes more."""
CERTAIN_SHARE = 0.6
"""What the network calls a crack this often stays one: it may be a sawn joint."""


def read_ignore_mask(path: str) -> Pixels | None:
    """Return the `ignore_mask` setting's picture, as 0 or 255."""
    if not path:
        return None
    try:
        levels = read_image(Path(path).expanduser(), grey=True)
    except CrackSegError as error:
        raise CrackSegError(f"ignore_mask: {error}") from None
    mask = np.where(levels > levels.max() // 2, 255, 0).astype(np.uint8)
    if mask.all():
        raise CrackSegError(f"ignore_mask {path} is all white, and would hide the whole picture")
    return shrunk(mask, 4 * PIXELS)


def _square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def _typical(values: Pixels) -> float:
    samples = values[::6, ::6].ravel()
    return float(np.partition(samples, len(samples) // 2)[len(samples) // 2])


class Fixtures:
    """`hidden` is a small picture of the frame, 255 where it does not show the ground."""

    def __init__(self, given: Pixels | None = None) -> None:
        self._given = given
        self.hidden: Pixels = np.zeros((1, 1), np.uint8) if given is None else given
        self.handicap: Pixels | None = None
        """What a view loses in quality in and beside the robot's shadow, so that others win."""
        self._shadows: Pixels | None = None
        """How deep each narrow shadow is."""
        self._last: Pixels = np.zeros(0, np.float32)
        self._means: Pixels = np.zeros(0, np.float32)
        """Of the level, its change, and how often it was called a crack."""
        self._views = 0

    @property
    def are_any(self) -> bool:
        return self.handicap is not None or self._shadows is not None or bool(self.hidden.any())

    @property
    def are_known(self) -> bool:
        return self._views >= MIN_VIEWS + RELEARN_VIEWS

    def hides(self, shares: Points) -> bool:
        """Whether most of some places in the picture are hidden."""
        columns, rows = (shares.clip(0, 0.999) * size_wh(self.hidden)).astype(int).T
        return bool(2 * np.count_nonzero(self.hidden[rows, columns]) > len(shares))

    def learn(self, grey: Pixels, mask: Pixels, ground_rows: float) -> None:
        """Take a frame whose ground, which starts at that share of its height, has moved."""
        levels: Pixels = cv2.LUT(shrunk(grey, PIXELS), LOGARITHM)
        top = int(ground_rows * len(levels))
        levels -= _typical(levels[top:])
        last, self._last = self._last, levels
        if last.shape != levels.shape:
            self._means, self._views = np.zeros((3, *levels.shape), np.float32), 0
            self._shadows = None
            return
        step = levels - last
        change = cv2.absdiff(step, cv2.blur(step, (7, 7)))  # Less what changing light does.
        if _typical(change[top:]) < MIN_CHANGE:
            return
        self._views += 1
        called = cv2.resize(mask & 1, size_wh(levels), interpolation=cv2.INTER_NEAREST)
        for mean, values in zip(self._means, (levels, change, called), strict=True):
            cv2.accumulateWeighted(values, mean, 1 / min(self._views, MEMORY_VIEWS))
        if self._views % RELEARN_VIEWS == MIN_VIEWS:
            self._conclude(top)

    def _conclude(self, top: int) -> None:
        level, change, called = self._means
        change = cv2.blur(change, (3, 3)) / _typical(change[top:])
        still = (change < STILL_SHARE) & (level < BRIGHT)
        still[:top] = False
        hidden: Pixels = cv2.dilate(_large_parts(still), _square(2 * HALO_PX + 1))
        if self._given is not None:
            hidden |= cv2.resize(self._given, size_wh(hidden), interpolation=cv2.INTER_NEAREST)
        self.hidden = hidden
        shade = cv2.dilate(_large_parts(level < -MIN_SHADE), _square(2 * HALO_PX + 1))
        self.handicap = np.minimum(shade, SHADE_HANDICAP) if shade.any() else None
        depth = cv2.morphologyEx(cv2.blur(level, (3, 3)), cv2.MORPH_BLACKHAT, _square(SHADOW_PX))
        steady = cv2.blur(change, (9, 9)) < STEADY_SHARE
        if self._shadows is not None:  # A crack that crosses it does not undo it.
            steady |= self._shadows > 0
        doubted = cv2.dilate(called, _square(7)) < CERTAIN_SHARE
        shadows = cv2.dilate(_large_parts((depth > MIN_SHADOW) & steady & doubted), _square(7))
        self._shadows = cv2.dilate(depth, _square(7)) * (shadows > 0) if shadows.any() else None

    def without_shadows(self, seen: Segmentation, grey: Pixels) -> Segmentation:
        """In the robot's own shadow, a crack must be darker than that spot always is."""
        if self._shadows is None or not cv2.countNonZero(seen.small_mask):
            return seen
        levels = cv2.LUT(shrunk(grey, PIXELS), LOGARITHM)
        if self._shadows.shape != levels.shape:
            return seen
        darkness = cv2.blur(self._means[0] - levels, (3, 3))
        darker = darkness - _typical(darkness) > 0.55 * self._shadows
        is_lit = self._shadows == 0
        # A dark stone is darker too, but ends within the shadow.
        mask = cv2.resize(seen.small_mask, size_wh(levels), interpolation=cv2.INTER_NEAREST)
        candidates = (cv2.dilate(darker.view(np.uint8), _square(3)) | is_lit) & (mask > 0)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(candidates)
        parts = np.asarray(labels, int)
        is_crack = stats[:, cv2.CC_STAT_AREA] >= MIN_SHADED_CRACK_PIXELS
        is_crack[parts[is_lit]], is_crack[0] = True, False
        kept = cv2.dilate(is_crack[parts].view(np.uint8), _square(3)) | is_lit
        kept = cv2.resize(kept, size_wh(grey), interpolation=cv2.INTER_NEAREST)
        return replace(seen, small_crack=seen.small_crack * kept)


def _large_parts(chosen: Pixels) -> Pixels:
    """Return them as 255."""
    if np.count_nonzero(chosen) < MIN_PIXELS:
        return np.zeros(chosen.shape, np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(chosen.view(np.uint8))
    levels = np.where(stats[:, cv2.CC_STAT_AREA] >= MIN_PIXELS, 255, 0).astype(np.uint8)
    levels[0] = 0
    return levels.take(np.asarray(parts, int))
