"""Guesses where a piece of ground lies on another map, at any distance and any angle."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.mapping.registration import Texture
from crack_seg_ros.support.geometry import Array, Planar, Points, moved, norms, rigid_fit

PX_A_MARK = 120
PATCH_PX = 25
RIVALS = 6
"""Each mark votes for so many of its likes, since one stone looks much like another."""
VOTE_PX = 30
MIN_VOTES = 5
MIN_RIVAL_SHARE = 1 / 3  # Of the votes for the best guess.
MIN_SPAN_PX = 75
"""What agrees over less than this is one stone or one mark, which may have doubles."""
MAX_GUESSES = 5
MAX_SCALE_ERROR = 0.1


class Landmarks(NamedTuple):
    """ORB features of the ground's grain."""

    points_m: Points
    angles_rad: Array
    descriptors: Array

    @classmethod
    def of(cls, texture: Texture) -> "Landmarks":
        wanted = max(1, cv2.countNonZero(texture.valid) // PX_A_MARK)
        finder = cv2.ORB.create(wanted, nlevels=1, edgeThreshold=PATCH_PX // 2, patchSize=PATCH_PX)
        inner = cv2.erode(texture.valid, np.ones((9, 9), np.uint8))
        marks, descriptors = finder.detectAndCompute(texture.grain, inner)
        points_px = np.array([mark.pt for mark in marks]).reshape(-1, 2)
        return cls(
            moved(texture.ground_from_px, points_px),
            np.radians([mark.angle for mark in marks]),
            descriptors if marks else np.empty((0, 32), np.uint8),
        )


def guesses(own: Landmarks, others: Sequence[Landmarks], pixel_m: float) -> Iterator[Planar]:
    """Yield likely values of `other_from_own`, the likeliest first. Most may be wrong."""
    other = Landmarks(*map(np.concatenate, zip(*others, strict=True)))
    if min(len(own.points_m), len(other.points_m)) < RIVALS:
        return
    _, nearest = cv2.batchDistance(
        own.descriptors, other.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=RIVALS
    )
    voters, likes = np.arange(nearest.size) // RIVALS, np.ravel(nearest).astype(int)
    own_m, other_m = own.points_m[voters], other.points_m[likes]
    # A vote is a turn, and the place to which that takes the middle of the marks.
    turns = np.exp(1j * (other.angles_rad[likes] - own.angles_rad[voters]))
    middles = other_m @ (1, 1j) - turns * ((own_m - own_m.mean(axis=0)) @ (1, 1j))
    votes = np.column_stack([middles / (VOTE_PX * pixel_m), 4 * turns]).view(float)
    tree = cKDTree(votes)
    counts = np.bincount(tree.query_pairs(1, output_type="ndarray").ravel(), minlength=len(votes))
    min_count = max(MIN_VOTES, MIN_RIVAL_SHARE * counts.max())
    for _ in range(MAX_GUESSES):
        if counts.max() < min_count:
            return
        party = np.sort(tree.query_ball_point(votes[counts.argmax()], 2))
        counts[party] = 0
        sources_m, targets_m = own_m[party], other_m[party]
        fit, agreeing = cv2.estimateAffinePartial2D(
            (sources_m - sources_m[0]) / pixel_m,
            (targets_m - targets_m[0]) / pixel_m,
            ransacReprojThreshold=2.5,
            maxIters=200,
        )
        if fit is not None and abs(np.hypot(*fit[0, :2]) - 1) < MAX_SCALE_ERROR:
            agree = agreeing.ravel() > 0
            span_px = norms(np.ptp(sources_m[agree], axis=0)) / pixel_m
            if len(set(voters[party][agree])) >= MIN_VOTES and span_px >= MIN_SPAN_PX:
                yield rigid_fit(targets_m[agree], sources_m[agree])
