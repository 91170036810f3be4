"""Items that stay where the user has put them."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import mdscli
from tests.support.tables import (
    TIGHT,
    cloud,
    guttman,
    table,
    with_gaps,
)

SOLVERS = [{}, {"backend": "smacof"}, *({"schedule": name} for name in ("zheng", "hybrid", "convergent"))]


def cycle(count):
    return csr_array((np.ones(count), (np.arange(count), (np.arange(count) + 1) % count)))


@pytest.mark.parametrize("solver", [*SOLVERS, {"pivots": 8}], ids=str)
def test_a_cycle_spreads_between_distant_pins(solver):
    result = mdscli.layout(cycle(20), fix={0: (0.1, 0.3), 10: (30.7, 0.3)}, **solver)
    assert result.coordinates[[0, 10]].tolist() == [[0.1, 0.3], [30.7, 0.3]]
    assert (np.diff(result.coordinates[:11, 0]) > 0.2).all()
    assert (np.diff(result.coordinates[10:, 0]) < -0.2).all()
    hops = np.abs(np.subtract.outer(range(20), range(20)))
    relative = pdist(result.coordinates) / squareform(np.minimum(hops, 20 - hops)) - 1
    assert result.summary["raw_stress"] == pytest.approx(relative @ relative, rel=1e-4)


@pytest.mark.parametrize("solver", [*SOLVERS[:3], {"transform": "interval"}], ids=str)
@pytest.mark.parametrize("count, gaps", [(40, 0), (400, 0), (400, 0.3)])
def test_new_items_join_a_map_far_from_the_origin(solver, count, gaps):
    points = cloud(count) + np.array([5e6, -4e5])
    result = mdscli.layout(with_gaps(table(points), gaps), fix=dict(enumerate(points[:-12])), **solver)
    assert np.array_equal(result.coordinates[:-12], points[:-12])
    assert result.summary["pinned"] == count - 12
    assert np.abs(result.coordinates - points).max() < 0.01


@pytest.mark.parametrize("weights", ["uniform", "inverse"])
def test_pinned_fits_end_where_the_pinned_transform_rests(weights):
    distances = table(cloud(20, 3))
    pins = dict(enumerate(cloud(4, seed=9)))
    points = mdscli.layout(distances, backend="smacof", fix=pins, weights=weights, **TIGHT).coordinates
    own = squareform(squareform(distances) ** -float(weights == "inverse"))
    assert guttman(distances, own, points, slice(4, None)) == pytest.approx(points, abs=1e-6)


@pytest.mark.parametrize("backend", ["sgd", "smacof"])
def test_only_components_without_pins_are_packed(backend):
    edges = np.array([(0, 1), (1, 2), (3, 4), (4, 5), (6, 7), (8, 9), (10, 10), (11, 11)])
    pins = {0: (50, 50), 6: (-3, 0), 7: (-1, 0), 10: (0, 0)}
    result = mdscli.layout(edges, input_format="edges", backend=backend, fix=pins)
    points = result.coordinates
    assert points[list(pins)].tolist() == [list(place) for place in pins.values()]
    assert table(points)[[0, 1, 3, 4, 8], [1, 2, 4, 5, 9]] == pytest.approx(1, abs=0.01)
    assert points[[3, 4, 5, 8, 9, 11], 0].min() > points[:3, 0].max()
