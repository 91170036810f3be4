"""The default fit of all pairs beside plain SGD, on new random inputs of every family."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist

import mdscli
from benchmarks import peers
from benchmarks.common import row, table, target
from benchmarks.families import EDGES, POINTS, make_input
from mdscli.data import Graph

ORDERS = (0, 1, 2, 4, 6, 8)
NEAR_PERFECT = 1e-4  # A fit this close in normalized error is as good, whatever the ratio of the stresses.
MAX_S_GD2 = 3000  # items; beyond them it takes minutes, and `zheng` stands for it


def _s_gd2_error(source, seed):
    import s_gd2

    if isinstance(source, Graph):
        lengths = np.ones(len(source.edges)) if source.lengths is None else source.lengths
        found = peers.s_gd2(sparse.coo_array((lengths, source.edges.T), (len(source),) * 2), seed)
        name = "scaled_relative_error"
    else:
        distances = pdist(source.points)
        found = s_gd2.mds_direct(len(source), distances, np.ones(len(distances)), random_seed=seed)
        name = "scale_normalized_stress"
    if not np.isfinite(found).all():
        return np.inf
    return mdscli.score(source, found, exact=True, metrics=name)[0][name]


def excess(ours, theirs):
    """Return how far the stress of one normalized error lies above that of another, as a share."""
    return min(0.0, (ours / theirs) ** 2 - 1) if ours <= theirs + NEAR_PERFECT else (ours / theirs) ** 2 - 1


def _cross(sizes, orders_of_lengths):
    seed = int(np.random.SeedSequence().entropy % 2**31)
    print(f"\nseed {seed}")
    rng = np.random.default_rng(seed)
    table("family", "items", "cases", "worst stress above the better peer", "median", "worst time / zheng's")
    worst = []
    for family in [*EDGES, *POINTS]:
        for size in sizes:
            excesses, times = [], []
            for orders in orders_of_lengths if family in EDGES else [0]:
                source = make_input(family, size, orders, rng)
                ours, zheng = (
                    mdscli.layout(source, pivots=0, seed=seed, schedule=name).summary
                    for name in (None, "zheng")
                )
                peer = _s_gd2_error(source, seed) if size <= MAX_S_GD2 else np.inf
                excesses.append(excess(ours["normalized_error"], min(zheng["normalized_error"], peer)))
                times.append(ours["seconds"] / zheng["seconds"])
            row(
                family,
                size,
                len(excesses),
                f"{max(excesses):+.2%}",
                f"{np.median(excesses):+.2%}",
                max(times),
            )
            worst.append(max(excesses))
    target("worst stress above the better peer", max(worst), most=0.01)


def bench_small():
    _cross((50, 300, 1000), ORDERS)


def bench_large():
    _cross((6000,), ORDERS)


def bench_huge():
    """All pairs of 30,000 items take up to 4 GB, and this takes most of an hour."""
    _cross((30_000,), (0, 4, 8))
