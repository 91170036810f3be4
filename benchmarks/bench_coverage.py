"""How often the 95% interval of an estimated stress holds the exact value, on hard inputs."""

import time
from collections import defaultdict

import numpy as np
from scipy import sparse

import mdscli
from benchmarks import graphs
from benchmarks.common import row, table, target
from mdscli.data import PointTable, simple_graph
from mdscli.dissimilarities.components import distances_of, split
from mdscli.observer import Observer
from mdscli.stress.streaming.measure import measure_stress

SIZE = 4000
RUNS = 50
FIGURES = {
    "raw stress": lambda stress: stress.under(2).stress,
    "relative": lambda stress: stress.under(2).normalized,
    "scaled relative": lambda stress: stress.best(2)[1].normalized,
    "uniform": lambda stress: stress.under(0).normalized,
    "scaled uniform": lambda stress: stress.best(0)[1].normalized,
}
ROUNDING = 1e-12  # all that is left of the figures of a perfect fit


def _path(size):
    return np.arange(size - 1), np.arange(1, size)


def _broom(size):
    """A path whose first vertex has many leaves."""
    leaves = size // 200
    first, second = _path(size)
    first[-leaves:] = 0
    return first, second


def _cliques_on_a_chain(size):
    width = size // 200
    members = np.array(np.triu_indices(width, 1))
    return np.hstack([_path(size), members, members + size // 2, members + size - width])


def _ends(family):
    return lambda size: sparse.triu(family(size)).coords


EDGES = {
    "tree": _ends(graphs.tree),
    "path": _path,
    "mesh": _ends(graphs.mesh),
    "roads": _ends(graphs.roads),
    "small world": _ends(graphs.small_world),
    "scale-free": _ends(graphs.scale_free),
    "cliques on a chain": _cliques_on_a_chain,
    "broom": _broom,
}


def _clusters(size, rng):
    """Clusters whose widths span four orders of magnitude."""
    cluster = rng.integers(20, size=size)
    widths = 10 ** rng.uniform(-4, 0, 20)
    return rng.normal(size=(20, 8))[cluster] * 3 + rng.normal(size=(size, 8)) * widths[cluster, None]


def _near_duplicates(size, rng):
    points = rng.normal(size=(size, 32))
    points[:10] = points[10:20] + rng.normal(size=(10, 32)) * 1e-5
    return points


POINTS = {
    "normal points": lambda size, rng: rng.normal(size=(size, 32)),
    "plane": lambda size, rng: rng.random((size, 2)),
    "clustered points": _clusters,
    "lognormal points": lambda size, rng: rng.lognormal(0, 2, (size, 5)),
    "Cauchy points": lambda size, rng: rng.standard_cauchy((size, 5)),
    "near duplicates": _near_duplicates,
}


def make_input(family, size, orders, rng):
    """A graph whose lengths span so many orders of magnitude, or a table of points."""
    if family in POINTS:
        return PointTable(ids=np.arange(size), points=POINTS[family](size, rng))
    first, second = EDGES[family](size)
    lengths = 10 ** rng.uniform(0, orders, len(first))
    return simple_graph(np.arange(max(first.max(), second.max()) + 1), first, second, lengths)


def make_layouts(source):
    """PivotMDS draws siblings on one spot, and a sparse fit stretches some short pairs a long way."""
    return {
        "pivot": mdscli.layout(source, backend="pivot", pivots=50).coordinates,
        "sparse": mdscli.layout(source, pivots=50, schedule="zheng").coordinates,
    }


def coverage(source, points, sources, seeds):
    """For each figure, the share of intervals that hold the exact value, and their median half-width."""
    metric = distances_of(source, precise=True)
    parts = split(metric)
    (exact,) = measure_stress(metric, parts, [points], 2, 1, Observer())
    estimates = [
        measure_stress(metric, parts, [points], 2, 1, Observer(), sources, seed)[0] for seed in seeds
    ]
    results = {}
    for name, figure in FIGURES.items():
        truth = figure(exact)
        errors = np.array([abs(figure(estimate) - truth) for estimate in estimates])
        margins = np.array([estimate.margin(figure) for estimate in estimates])
        covered = errors <= margins + ROUNDING
        results[name] = covered.mean(), np.median(margins) / (truth or 1)
    return results


def bench_coverage():
    """With as few sources as `layout` takes. Each run draws new inputs and samples."""
    seed = time.time_ns() % 10**6
    rng = np.random.default_rng(seed)
    cases = [(family, orders) for family in EDGES for orders in (0, 3, 8)]
    cases += [(family, 0) for family in POINTS]
    table(f"% covered (half-width, %), seed {seed}", "orders", "layout", *FIGURES)
    shares = defaultdict(list)
    for family, orders in cases:
        source = make_input(family, SIZE, orders, rng)
        for name, points in make_layouts(source).items():
            results = coverage(source, points, 16, range(seed, seed + RUNS)).values()
            row(family, orders, name, *(f"{100 * share:.0f} ({100 * width:.2g})" for share, width in results))
            shares[family].append([share for share, _ in results])
    print()
    for family, found in shares.items():
        target(
            f"{family}, least share of a figure's intervals that cover",
            np.mean(found, axis=0).min(),
            least=0.9,
        )
