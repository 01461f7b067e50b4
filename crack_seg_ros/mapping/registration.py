"""Finding the same ground in two pictures of it, both seen from above."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from crack_seg_ros.ground.view import View
from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.support.geometry import Array, Planar, Points, moved, norms, on_plane

WINDOW_PX = 15
PROBES = 48
MIN_PROBES = 6
MIN_OVERLAP = 0.03
MAX_MISMATCH = 0.85
"""Of a window's own contrast. Unrelated ground differs by 1.2 at best."""
MIN_CONTRAST = 8
FLAT = 128
NOISE_LEVELS = 1.0
SUBPIXEL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


@dataclass(frozen=True, eq=False)
class Texture:
    """The grain of some ground, at even contrast, so that light and shadow do not count."""

    grain: Pixels
    valid: Pixels
    ground_from_px: Planar

    @classmethod
    def of(cls, grey: Pixels, valid: Pixels, ground_from_px: Planar) -> "Texture":
        smooth = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0.7)
        detail = smooth - cv2.blur(smooth, (7, 7))
        contrast = cv2.blur(abs(detail), (9, 9)) + NOISE_LEVELS
        valid = cv2.erode(valid, np.ones((5, 5), np.uint8))
        grain = np.where(valid, (FLAT + 45 * detail / contrast).clip(0, 255), FLAT)
        return cls(grain.astype(np.uint8), valid, ground_from_px)

    @classmethod
    def seen_in(cls, view: View, grey: Pixels, hidden: Pixels) -> "Texture":
        """Return that of a frame, in the robot's frame."""
        scale = min(1.0, 1.3 * view.pixel_m(size_wh(grey)) / view.base_from_grid[0, 0])
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        clear = cv2.bitwise_not(sampled(hidden, view.grid_shares))
        return cls.of(
            sampled(small, view.grid_shares), view.grid_in_view & clear, view.base_from_grid
        )

    @cached_property
    def contrast(self) -> Pixels:
        return cv2.blur(cv2.absdiff(self.grain, np.full_like(self.grain, FLAT)), (WINDOW_PX,) * 2)

    @cached_property
    def is_featureless(self) -> bool:
        return bool(cv2.mean(self.contrast, self.valid)[0] < MIN_CONTRAST)


def sampled(image: Pixels, shares: Array, how: int = cv2.INTER_LINEAR) -> Pixels:
    """Return a picture's values at a raster of places, which are shares of its size."""
    width, height = size_wh(image)
    places_px = cv2.transform(shares, np.array([[width, 0, -0.5], [0, height, -0.5]]))
    return cv2.remap(image, places_px, None, how, borderMode=cv2.BORDER_REPLICATE)


def sampled_at(values: Array, points: Points) -> Array:
    """Return a smooth raster's values at pixels, exactly; OpenCV 4 rounds places to 1/32."""
    corner = np.floor(points).astype(int).clip(0, np.subtract(size_wh(values), 2))
    (x, y), (right, down) = corner.T, (points - corner).T[..., None]
    origin = values[y, x]
    return np.asarray(
        origin + right * (values[y, x + 1] - origin) + down * (values[y + 1, x] - origin)
    )


@dataclass(frozen=True)
class Match:
    """The same spots, on the ground of the reference and on that of the new texture."""

    before_m: Points
    now_m: Points
    share: float
    """Of the spots tried."""
    cover: float = 1.0
    """The share of the new texture that those stand for."""


def match(before: Texture, now: Texture, before_from_now: Planar, min_share: float) -> Match | None:
    """Look for `now` where the guess has it, then at any shift from there."""
    before_from_px = np.linalg.inv(before.ground_from_px) @ before_from_now @ now.ground_from_px
    found = _follow(before, now, before_from_px)
    if not found or found.share < 0.8:
        shift = _best_shift(_warped(before.grain, before_from_px, now, FLAT), now.grain)
        shifted = _follow(before, now, before_from_px @ on_plane(*shift))
        found = max(filter(None, (found, shifted)), key=lambda m: m.share, default=None)
    return found if found and found.share >= min_share else None


def _warped(image: Pixels, before_from_px: Planar, now: Texture, outside: int) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = size_wh(now.grain)
    return cv2.warpPerspective(image, before_from_px, size, flags=flags, borderValue=(outside,))


def _best_shift(before: Pixels, now: Pixels) -> tuple[float, float]:
    """Plain correlation: phase correlation would favour sensor noise, which never moves."""
    width, height = size = [cv2.getOptimalDFTSize(side * 3 // 2) for side in size_wh(now)]
    spectra = []
    for grain in (before, now):
        padded = np.zeros((height, width), np.float32)
        padded[: len(grain), : grain.shape[1]] = grain - np.float32(FLAT)
        spectra.append(cv2.dft(padded))
    product = cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True)
    peak = cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT))[3]
    x, y = (np.array(peak) + np.array(size) // 2) % size - np.array(size) // 2
    return x, y


def _follow(before: Texture, now: Texture, before_from_px: Planar) -> Match | None:
    shared = (_warped(before.valid, before_from_px, now, 0) & now.valid) == 255
    inner = cv2.erode(shared.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=(0,))
    if (area_px := cv2.countNonZero(inner)) < MIN_OVERLAP * inner.size:
        return None
    spacing = max(6, round(np.sqrt(area_px / PROBES)))
    rows, columns = np.array(np.nonzero(inner[2::spacing, 2::spacing])) * spacing + 2
    if len(rows) < MIN_PROBES:
        return None
    starts = np.column_stack([columns, rows]).astype(np.float32)
    ends, followed, mismatch = cv2.calcOpticalFlowPyrLK(
        *(now.grain, _warped(before.grain, before_from_px, now, FLAT), starts, starts.copy()),
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=1,
        criteria=SUBPIXEL,
    )
    contrast = now.contrast[rows, columns]
    good = (followed.ravel() > 0) & (contrast >= MIN_CONTRAST)
    good &= mismatch.ravel() < MAX_MISMATCH * contrast
    if good.sum() < MIN_PROBES:
        return None
    starts, ends = starts[good], ends[good]
    affine, agreeing = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=1.5, maxIters=60)
    if affine is None or (agree := agreeing.ravel() > 0).sum() < MIN_PROBES:
        return None
    starts, ends = _without_strays(starts[agree], ends[agree])
    before_m = moved(before.ground_from_px @ before_from_px, ends)
    share = agree.sum() / len(rows)
    cover = share * shared.sum() / cv2.countNonZero(now.valid)
    return Match(before_m, moved(now.ground_from_px, starts), share, cover)


def _without_strays(starts: Points, ends: Points) -> tuple[Points, Points]:
    """A shadow's edge drags a spot by a fraction of a pixel, which would add up to a bent route."""
    terms = np.column_stack([np.ones(len(starts)), starts, starts**2, starts.prod(axis=1)])
    kept = np.ones(len(starts), bool)
    for _ in range(2 if len(starts) > 3 * MIN_PROBES else 0):
        misses_px = norms(terms @ np.linalg.lstsq(terms[kept], ends[kept], None)[0] - ends)
        kept = misses_px <= 2 * np.median(misses_px) + 0.02
    return starts[kept], ends[kept]


def gap_m(first: Planar, second: Planar, view: View) -> float:
    """Return how far two poses set the same view apart, on average."""
    return float(norms(moved(first, view.outline_m) - moved(second, view.outline_m)).mean())
