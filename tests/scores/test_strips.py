"""The search for near points in the plane, against the table of all distances."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mdscli.scores.strips import nearest_in, strips_of

CLOUDS = {
    "heavy tails": lambda rng, count: rng.standard_cauchy((count, 2)),
    "upright line": lambda rng, count: rng.random((count, 2)) * [0, 1],
    "level line": lambda rng, count: rng.random((count, 2)) * [1, 0],
    "duplicates": lambda rng, count: rng.integers(4, size=(count, 2)).astype(float),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("count", "wanted"), [(1, 1), (7, 7), (64, 3), (301, 18), (301, 200)])
def test_the_nearest_are_those_of_the_full_table(cloud, count, wanted):
    rng = np.random.default_rng(count)
    points = CLOUDS[cloud](rng, count)
    spots = np.vstack([points, rng.normal(0, 30, (20, 2))])
    found, distances = nearest_in(strips_of(points), spots, wanted)
    table = cdist(spots, points)
    assert np.allclose(distances, np.sort(table)[:, :wanted])
    assert np.allclose(distances, np.take_along_axis(table, found, axis=1))
    assert np.diff(np.sort(found)).all()
