"""How the road moved in the picture between two frames."""

from functools import lru_cache

import cv2
import numpy as np

from crack_seg_ros.pictures.images import Pixels, shrunk, size_wh
from crack_seg_ros.support.geometry import Array

THUMBNAIL_PIXELS = 160 * 120
MIN_SIDE_PX = 16
MIN_AGREEING_POINTS = 7
GRID = np.mgrid[0.15:0.86:5j, 0.15:0.86:4j].reshape(2, -1).T.copy()


def thumbnail(colour: Pixels) -> Pixels:
    """Return the small grey picture that motion is estimated on."""
    return shrunk(cv2.extractChannel(colour, 1), THUMBNAIL_PIXELS)


@lru_cache(maxsize=4)
def _window(size: tuple[int, int]) -> Pixels:
    return cv2.sqrt(cv2.createHanningWindow(size, cv2.CV_32F).clip(0))


def estimate_motion(before: Pixels, after: Pixels) -> Array | None:
    """Return the 2x3 affine map between two thumbnails, in shares of their width and height.

    Phase correlation finds even a long shift; optical flow then adds what turning and a tilted
    camera do. None means that the pictures show too little in common.
    """
    size = size_wh(before)
    if size != size_wh(after) or min(size) < MIN_SIDE_PX:
        return None
    first, second = (_window(size) * (x - np.float32(cv2.mean(x)[0])) for x in (before, after))
    shift, _ = cv2.phaseCorrelate(first, second)
    starts = (GRID * size).astype(np.float32)
    ends, status, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        (starts + shift).astype(np.float32),
        winSize=(16, 16),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.1),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    followed = status.ravel().astype(np.bool_)
    if followed.sum() < MIN_AGREEING_POINTS:
        return None
    affine, agreeing = cv2.estimateAffine2D(
        starts[followed], ends[followed], ransacReprojThreshold=0.7, maxIters=50, refineIters=0
    )
    if affine is None or agreeing.sum() < max(MIN_AGREEING_POINTS, followed.sum() / 2):
        return None
    in_shares: Array = affine * [*size, 1] / np.array(size)[:, None]
    return in_shares
