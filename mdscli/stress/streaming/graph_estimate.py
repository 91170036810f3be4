"""Estimate a graph's stress: its near pairs exactly, and the others from a sample of sources.

A few vertices can carry most of the stress. So sources are drawn in proportion to a guess at their share
of it, and weighted by the inverse. A poor guess widens the interval, but leaves the estimate unbiased.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.observer import Observer
from mdscli.stress.streaming.near_pairs import sum_near_pairs
from mdscli.stress.streaming.sampling import (
    CERTAIN,
    SampledSums,
    as_shares,
    drawn_from,
    find_outliers,
    find_rows,
    pilot_shares,
    relative_errors,
    sum_rows,
)

MAX_BALL_SIZE = 64  # Below this, a ball holds as many vertices as there are sources, and costs about as much.
MIN_MARGIN = 0.01  # as a share of a figure; see `SampledSums`
MIN_DRAWS = 32  # With fewer, skewed stress makes the intervals miss too often.
OUTLYING = 0.25  # A vertex that may hold more than this part of one draw's share is always a source.


def _guess_shares(
    graph: Distances,
    layouts: Sequence[Array],
    rim_stress: Array,
    rng: "np.random.Generator",
    threads: int,
    observer: Observer,
) -> list[Array]:
    """Make several guesses at each vertex's share of the sums.

    Random pilots see a vertex that is out of place. Only its own ball shows one that is drawn on top of
    its siblings. Suspects, drawn by what their balls show, see how far such a fold reaches.
    """
    by_rim = np.mean([as_shares(stress) for stress in rim_stress], axis=0)
    pilots = find_rows(graph, rng.choice(graph.size, 3, replace=False), threads, observer)
    by_distance, by_plain, by_relative = pilot_shares(pilots, layouts)
    suspects = np.array([rng.choice(graph.size, p=by_rim), by_distance.argmax()])
    plain_folds = np.zeros(graph.size)
    relative_folds = np.zeros(graph.size)
    for source, row in find_rows(graph, suspects, threads, observer).items():
        for points in layouts:
            shortfall = np.maximum(row - drawn_from(points, source), 0)
            plain_folds += shortfall**2
            relative_folds += relative_errors(shortfall, row) ** 2
    by_folds = (as_shares(plain_folds) + as_shares(relative_folds)) / 2
    return [by_distance, by_plain, by_relative, by_rim, by_folds]


def _draw_in_strata(shares: Array, count: int, rng: "np.random.Generator") -> Array:
    """Draw a vertex from each of `count` strata, in proportion to `shares`.

    The strata have equal shares in all. They run from the least likely vertices to the most likely.
    """
    with np.errstate(divide="ignore"):
        levels = np.clip(2 * np.log2(shares * len(shares)), -128, 127).astype(np.int8)
    order = np.argsort(levels, kind="stable")  # a radix sort
    ends = np.cumsum(shares[order])
    places = (np.arange(count) + rng.random(count)) / count
    return order[ends.searchsorted(places * ends[-1])]


def estimate_graph(
    graph: Distances,
    layouts: Sequence[Array],
    count: int,
    rng: "np.random.Generator",
    threads: int,
    observer: Observer,
) -> SampledSums:
    """Estimate the sums of a connected graph from about `count` sources."""
    edges = graph.edges()
    assert edges is not None
    near = sum_near_pairs(edges, layouts, min(count, MAX_BALL_SIZE), threads, observer)
    draw_count = max(count, MIN_DRAWS)
    guesses = _guess_shares(graph, layouts, near.rim_stress, rng, threads, observer)
    certain = find_outliers(guesses, OUTLYING / draw_count, max(draw_count // 2, MIN_DRAWS))

    # Any one guess may raise a vertex's odds, and an equal share for all keeps the weights bounded.
    guesses.append(np.ones(graph.size))
    for guess in guesses:
        guess[certain] = 0
    shares = reduce(np.add, map(as_shares, guesses))
    shares[certain] = 0
    shares = as_shares(shares)
    drawn = _draw_in_strata(shares, draw_count, rng)

    # A pair goes mostly to its likelier end, so that an outlier's pairs do not depend on who else is drawn.
    odds = shares.copy()
    odds[certain] = CERTAIN
    sources = np.union1d(certain, drawn)
    sums = sum_rows(graph, layouts, sources, near.radii, odds, threads, observer)
    known = near.sums + sums[:, sources.searchsorted(certain)].sum(axis=1)
    draws = sums[:, sources.searchsorted(drawn)] / shares[drawn, None]
    return SampledSums(known, draws, len(sources), MIN_MARGIN)
