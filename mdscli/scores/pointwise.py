"""Figures behind the scores, for pictures: each point's stress, and the pairs of a Shepard diagram.

`coordinates` has a row for each of the input's items, in its order and units.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Input
from mdscli.dissimilarities.components import ComponentGroup, distances_of, split
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.streaming import measure
from mdscli.stress.sums import POWERS, default_weights, percentages

SEARCH_BUDGET = 10_000_000  # distances that may be found for a sample of pairs
MIN_SOURCES = 64


class SampledPairs(NamedTuple):
    first: Array  # positions in the input
    second: Array
    distances: Array  # the input's
    drawn: Array
    sampled: bool


def stress_per_point(
    source: Input,
    coordinates: Array,
    weights: str | None = None,
    threads: int = 1,
    observer: Observer | None = None,
) -> Array:
    """Return each item's percentage of the stress over all pairs, as drawn."""
    distances = distances_of(source, precise=True)
    power = POWERS[weights or default_weights(source)]
    observer = observer or Observer()
    stress = measure.stress_per_point(distances, split(distances), [coordinates], power, threads, observer)
    return percentages(stress[0])


def shepard_pairs(
    source: Input, coordinates: Array, most: int = 20_000, seed: int = 0, threads: int = 1
) -> SampledPairs:
    """Return every pair with a known distance, or an even sample of up to `most` of them, none twice."""
    distances = distances_of(source, precise=True)
    rng = np.random.default_rng(seed)
    groups = split(distances)
    total = sum(group.pair_count for group in groups)
    pieces = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for group in groups:
        first, second = _some_pairs(group, math.ceil(group.pair_count * min(1, most / total)), rng)
        pieces.append((group.members[first], group.members[second], _look_up(group, first, second, threads)))
    first, second, targets = map(np.concatenate, zip(*pieces, strict=True))
    known = rng.permutation(np.flatnonzero(np.isfinite(targets)))[:most]
    first, second = first[known], second[known]
    drawn = np.linalg.norm(coordinates[first] - coordinates[second], axis=1)
    return SampledPairs(first, second, targets[known] * distances.unit, drawn, total > most)


def _some_pairs(group: ComponentGroup, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw about `count` pairs, sorted by their first items. Those are few where searches are costly."""
    size = len(group.members)
    sizes = group.spread(group.sizes)
    starts = group.spread(group.bounds[:-1])
    # Each item offers its pairs with the half of its component that follows it, going round.
    is_in_first_half = np.arange(size) - starts < sizes // 2
    offers = np.where(is_in_first_half, sizes // 2, (sizes - 1) // 2)
    if len(group.sizes) == 1:
        source_count = max(MIN_SOURCES, SEARCH_BUDGET // size, 4 * count // size)
        offers[rng.permutation(size)[source_count:]] = 0
    ends = offers.cumsum()
    picks = np.sort(rng.choice(ends[-1], min(ends[-1], count), replace=False))
    first = ends.searchsorted(picks, "right")
    steps = 1 + picks - (ends - offers)[first]
    return first, starts[first] + (first - starts[first] + steps) % sizes[first]


def _look_up(group: ComponentGroup, first: Array, second: Array, threads: int) -> Array:
    """Return the distances of pairs that are sorted by their first items."""
    bounds = group.bounds

    def from_one(source: int) -> Array:
        component = bounds.searchsorted(source, "right") - 1
        start, stop = bounds[component : component + 2]
        distances = group.distances if len(group.sizes) == 1 else group.distances.take(slice(start, stop))
        targets = second[first.searchsorted(source) : first.searchsorted(source, "right")]
        return distances.row(source - start)[targets - start]

    return np.concatenate(list(map_threads(from_one, np.unique(first).tolist(), threads)))
