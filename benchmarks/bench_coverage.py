"""How often the 95% interval of an estimated stress holds the exact value, on hard inputs."""

import time
from collections import defaultdict

import numpy as np

import mdscli
from benchmarks.common import row, table, target
from benchmarks.families import EDGES, POINTS, make_input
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
