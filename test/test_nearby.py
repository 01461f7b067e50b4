import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from crack_seg_ros.support.nearby import Nearest, pairs_within

# On a coarse grid, so that many coincide; far from the origin, as in UTM.
POINTS = st.lists(st.tuples(*[st.integers(-9, 9)] * 2), max_size=80).map(
    lambda points: np.reshape(points, (-1, 2)) * 0.01 + (4e5, 5e6)
)


@given(POINTS, POINTS, st.integers(1, 50))
def test_the_nearest_are_those_that_brute_force_finds(known, asked, count):
    distances, rows = Nearest(known).several(asked, count)
    np.testing.assert_allclose(distances, np.sort(cdist(asked, known))[:, :count], atol=1e-6)
    assert all(len(set(row)) == len(row) for row in rows)


@given(POINTS, POINTS)
def test_so_are_the_pairs_within_reach(points, others):
    expected = np.argwhere(cdist(points, others) < 0.035)
    assert sorted(pairs_within(0.035, points, others).tolist()) == expected.tolist()
