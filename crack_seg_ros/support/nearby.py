"""Which points lie near which. SciPy's k-d tree would cost a node 37 MB, and each start 0.3 s."""

import cv2
import numpy as np
import shapely

from crack_seg_ros.support.geometry import Array, Points, norms

EXACT_KD_TREE = 4  # FLANN_INDEX_KDTREE_SINGLE


class Nearest:
    """Searches in float32 about the first point: true to 1 mm within 10 km of it."""

    def __init__(self, points: Points) -> None:
        self._points = points
        if len(points):
            self._local = self._about_first(points)  # The tree keeps no reference to it.
            # OpenCV 4.5 knows it only by this name.
            self._tree = cv2.flann_Index(self._local, {"algorithm": EXACT_KD_TREE})  # type: ignore[attr-defined]

    def _about_first(self, points: Points) -> Points:
        return np.ascontiguousarray(points - self._points[0], np.float32)

    def several(self, points: Points, count: int) -> tuple[Array, Array]:
        """Return a row of distances and one of indices for each point, nearest first."""
        count = min(count, len(self._points))
        rows: Array = np.zeros((len(points), count), int)
        if rows.size:
            rows[:] = self._tree.knnSearch(self._about_first(points), count, params={})[0]
        return norms(self._points[rows] - points[:, None]), rows

    def to(self, points: Points) -> tuple[Array, Array]:
        """Return each point's distance from the nearest, which must exist, and that one's index."""
        distances, rows = self.several(points, 1)
        return distances[:, 0], rows[:, 0]


def pairs_within(reach: float, points: Points, others: Points) -> Array:
    """Return a row for each point and each of `others` within reach of it: their indices."""
    tree = shapely.STRtree(shapely.points(others))
    own, other = boxed = tree.query(shapely.box(*(points - reach).T, *(points + reach).T))
    return np.asarray(boxed.T[norms(points[own] - others[other]) <= reach])
