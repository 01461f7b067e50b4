"""Choosing the frames that are worth a person's time to label."""

import random
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crack_seg_ros.cracks.motion import estimate_motion, thumbnail
from crack_seg_ros.pictures.images import Pixels, shrunk, size_wh
from crack_seg_ros.support.geometry import norms
from crack_seg_ros.support.settings import Settings, setting

CANDIDATE_LEVEL, SURE_LEVEL = 26, 204  # Probabilities of 0.1 and 0.8.
MIN_CRACK_PIXELS = 50
SAME_SCENE_CORRELATION = 0.6
FLAT_GREY_LEVELS = 2.0
WINDOW_S = 2.0


@dataclass(frozen=True)
class SelectionSettings(Settings):
    spacing_m: float = setting(
        0.5, "Travel from one candidate to the next; without odometry, one view.", (0.001, 1000)
    )
    min_uncertainty: float = setting(
        0.6, "A frame is kept if this share of its possible crack pixels is unsure.", (0, 1)
    )
    random_share: float = setting(
        0.2, "Share of the other candidates kept, cracked or not.", (0, 1)
    )


@dataclass(frozen=True, eq=False)
class Candidate:
    """A frame with its prediction, and what the manifest will say about it."""

    image: Pixels
    mask: Pixels
    probability: Pixels
    stamp_ns: int
    camera: str
    frame_id: str
    model: dict[str, Any]
    source: str | None = None
    pose: dict[str, Any] | None = None
    fix: dict[str, float] | None = None


def uncertainty(probability: Pixels) -> float:
    """Return the unsure share of the pixels that may be crack; the plain road does not count."""
    possible = np.count_nonzero(probability >= CANDIDATE_LEVEL)
    sure = np.count_nonzero(probability >= SURE_LEVEL)
    return float(1 - sure / possible) if possible >= 4 * MIN_CRACK_PIXELS else 0.0


def sharpness(image: Pixels) -> float:
    """Return the strength of fine detail, which blur takes away."""
    grey = shrunk(cv2.extractChannel(image, 1), 640 * 480)
    return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0])


class _Travel:
    """How far the view has come since a stretch began, in stretches."""

    def __init__(self, spacing_m: float) -> None:
        self._spacing_m = spacing_m
        self._start_m: Any = None
        self._thumbnail: Pixels | None = None
        self._shift = np.zeros(2)

    def restart(self, candidate: Candidate) -> None:
        self._start_m = candidate.pose and np.array(candidate.pose["position_m"][:2])
        self._shift = np.zeros(2)
        self._thumbnail = None if candidate.pose else thumbnail(candidate.image)

    def measure(self, candidate: Candidate) -> float:
        """It is a displacement, not a path, so jitter never adds up to a stretch."""
        if candidate.pose:
            position_m = np.array(candidate.pose["position_m"][:2])
            self._start_m = position_m if self._start_m is None else self._start_m
            self._thumbnail = None
            return float(norms(position_m - self._start_m)) / self._spacing_m
        before, self._thumbnail = self._thumbnail, thumbnail(candidate.image)
        if before is None:
            return 0.0
        if (motion := estimate_motion(before, self._thumbnail)) is not None:
            step = motion @ (0.5, 0.5, 1) - 0.5
            self._shift += step if norms(step) > 0.002 else 0  # Less is noise, and would creep.
        elif not _same_scene(before, self._thumbnail):
            return 1.0
        return float(abs(self._shift).max())


def _same_scene(first: Pixels, second: Pixels) -> bool:
    if size_wh(first) != size_wh(second):
        return False
    a, b = (cv2.blur(picture, (3, 3)).astype(np.float32) for picture in (first, second))
    if (a - b).std() < FLAT_GREY_LEVELS:
        return True
    return bool(cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0] > SAME_SCENE_CORRELATION)


class Selector:
    """Cuts the drive into stretches, and weighs the sharpest frame of each one's first half."""

    def __init__(self, settings: SelectionSettings) -> None:
        self._settings = settings
        self._travel = _Travel(settings.spacing_m)
        self._random = random.Random(0)
        self._started_ns: int | None = None
        self._best: tuple[float, Candidate] | None = None
        self._is_first = True

    def offer(self, candidate: Candidate) -> list[tuple[Candidate, str]]:
        """Take the next frame, and return any that is now chosen, with the reason."""
        progress = 1.0 if self._started_ns is None else self._travel.measure(candidate)
        waited_s = abs(candidate.stamp_ns - (self._started_ns or 0)) / 1e9
        chosen = self.flush() if progress >= 0.5 or waited_s > WINDOW_S else []
        if progress >= 1:
            self._travel.restart(candidate)
            self._started_ns, self._best = candidate.stamp_ns, (-1.0, candidate)
        if self._best and (merit := sharpness(candidate.image)) > self._best[0]:
            self._best = merit, candidate
        return chosen

    def flush(self) -> list[tuple[Candidate, str]]:
        """Decide on the frame in hand, without waiting for a sharper one."""
        best, self._best = self._best, None
        reason = best and self._reason(best[1])
        return [(best[1], reason)] if best and reason else []

    def _reason(self, candidate: Candidate) -> str:
        is_first, self._is_first = self._is_first, False
        if uncertainty(candidate.probability) >= self._settings.min_uncertainty:
            return "uncertain"
        if is_first:  # Shows at once that recording works.
            return "first"
        if self._random.random() < self._settings.random_share:
            return (
                "random" if cv2.countNonZero(candidate.mask) >= MIN_CRACK_PIXELS else "crack-free"
            )
        return ""
