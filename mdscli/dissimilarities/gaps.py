"""Estimates of missing distances, for the closed forms, which need every pair.

A third item k whose distances to i and j are known bounds theirs: |dᵢₖ − dⱼₖ| ≤ dᵢⱼ ≤ dᵢₖ + dⱼₖ. In the plane
the tightest bounds all but meet. In many dimensions they do not, so the estimate is the mixture of the two
that best predicts the distances that are known. Where some pair has no such third item, the table is
sparse, and its gaps take the shortest paths through the known distances.
"""

import math
from dataclasses import replace

import numpy as np

from mdscli.data import Array, simple_graph
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.graph import GraphDistances
from mdscli.dissimilarities.table import TableDistances
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.resources import require_memory
from mdscli.observer import Observer

MAX_TRIANGLES = (
    1e8  # These take about a thirtieth of a second. Past them, only some items serve as the third.
)
MIN_THIRD_ITEMS = 64
CHUNK_TRIANGLES = 1 << 24  # A stop is heeded after each so many.
TRAINING_PAIRS = 2000
MIN_TRAINING_PAIRS = 30  # With fewer, three coefficients could not be trusted.


def with_gaps_filled(group: ComponentGroup, observer: Observer, by_mean: bool = False) -> ComponentGroup:
    """Return the group with an estimate for each missing distance, or else its component's mean distance."""
    distances = group.distances
    if not distances.has_gaps:
        return group
    require_memory(32 * group.size**2, f"filling the gaps among {group.size:,} items", "use --backend sgd")
    table = distances.square()
    table[np.isinf(table)] = np.nan
    for start, stop in zip(group.bounds, group.bounds[1:], strict=False):
        _fill(table[start:stop, start:stop], by_mean, observer)
    members = np.arange(group.size, dtype=np.uint32)
    filled = TableDistances(table, members, 1.0, has_gaps=group.is_bundle, precise=distances.precise)
    return replace(group, distances=filled)


def _fill(table: Array, by_mean: bool, observer: Observer) -> None:
    """Fill the gaps of one component's table, in place."""
    is_missing = np.isnan(table)
    first, second = np.nonzero(np.triu(is_missing))
    if not len(first):
        return
    if by_mean:
        table[is_missing] = np.nansum(table) / (table.size - len(table) - 2 * len(first))
        return
    estimates = _from_triangles(table, first, second, observer)
    if estimates is None:
        estimates = _shortest_paths(table, observer)[first, second]
    table[first, second] = table[second, first] = estimates


def _from_triangles(table: Array, first: Array, second: Array, observer: Observer) -> Array | None:
    """Estimate the distances of some pairs from their bounds, or return None if any has no bounds."""
    rng = np.random.default_rng(0)
    count = max(MIN_THIRD_ITEMS, int(MAX_TRIANGLES / len(first)))
    thirds = rng.permutation(len(table))[:count]
    to_thirds = table.take(thirds, axis=1)
    to_thirds[thirds, np.arange(len(thirds))] = np.nan  # No item is the third of its own pairs.
    to_thirds = np.pad(to_thirds, [(0, 0), (0, -len(thirds) % simd.LANES)], constant_values=np.nan)
    bounds = _bounds(to_thirds, first, second, observer)
    if np.isnan(bounds).any():
        return None
    one, other = rng.integers(len(table), size=(2, TRAINING_PAIRS))
    known_bounds = _bounds(to_thirds, one, other, observer)
    known = table[one, other]
    usable = (one != other) & ~np.isnan(known) & ~np.isnan(known_bounds[:, 0])
    lower, upper = bounds.T
    if len(set(zip(one[usable], other[usable], strict=True))) < MIN_TRAINING_PAIRS:
        return (lower + upper) / 2
    predictors = np.column_stack([known_bounds[usable], np.ones(usable.sum())])
    coefficients = np.linalg.lstsq(predictors, known[usable])[0]
    estimates = bounds @ coefficients[:2] + coefficients[2]
    # The bounds cross where the table breaks the triangle inequality.
    return np.clip(estimates, np.minimum(lower, upper), np.maximum(lower, upper))


@kernel
def _tighten(to_thirds: Array, first: Array, second: Array, bounds: Array) -> None:
    """Fill in each pair's bounds, passing over NaN. The rows must hold whole vectors."""
    for pair in range(len(first)):
        one = to_thirds[first[pair]]
        other = to_thirds[second[pair]]
        lower = simd.full(simd.load(one, 0), 0.0)
        upper = simd.full(lower, math.inf)
        for third in range(0, len(one), simd.LANES):
            to_one = simd.load(one, third)
            to_other = simd.load(other, third)
            lower = simd.maximum(abs(to_one - to_other), lower)
            upper = simd.minimum(to_one + to_other, upper)
        has_third = simd.lane_min(upper) < math.inf
        bounds[pair, 0] = simd.lane_max(lower) if has_third else math.nan
        bounds[pair, 1] = simd.lane_min(upper) if has_third else math.nan


def _bounds(to_thirds: Array, first: Array, second: Array, observer: Observer) -> Array:
    """Return the tightest lower and upper bound for each pair, or NaN where it has no third item."""
    bounds = np.empty((len(first), 2))
    step = max(1, CHUNK_TRIANGLES // to_thirds.shape[1])
    for start in range(0, len(first), step):
        span = slice(start, start + step)
        _tighten(to_thirds, first[span].copy(), second[span].copy(), bounds[span])
        observer.check("filling gaps", start, len(first))
    return bounds


def _shortest_paths(table: Array, observer: Observer) -> Array:
    first, second = np.nonzero(np.triu(~np.isnan(table), 1))
    graph = simple_graph(np.arange(len(table)), first, second, table[first, second])
    paths = GraphDistances.from_graph(graph)
    found = np.empty(table.shape)
    batches = paths.batches()
    for done, sources in enumerate(batches, 1):
        found[sources] = paths.rows(sources) * paths.unit
        observer.check("filling gaps", done, len(batches))
    return found
