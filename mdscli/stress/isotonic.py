"""Weighted monotone regression, by pooling adjacent violators."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel


class Pools(NamedTuple):
    """A stack of runs of values, each of which will take its mean."""

    totals: Array  # the weighted sum of each
    masses: Array  # the sum of its weights
    ends: Array


@inline
def weight_at(weights: Array | None, at: int) -> float:
    """Return one weight, where None stands for weights of 1."""
    if weights is None:
        return 1.0
    return weights[at]


@inline
def push_pool(pools: Pools, top: int, floor: int, total: float, mass: float, end: int) -> int:
    """Add a pool, merged with those above `floor` whose means are no lower. Return the new top."""
    totals, masses, ends = pools
    while top > floor and totals[np.uint64(top - 1)] * mass >= total * masses[np.uint64(top - 1)]:
        top -= 1
        total += totals[np.uint64(top)]
        mass += masses[np.uint64(top)]
    totals[np.uint64(top)] = total
    masses[np.uint64(top)] = mass
    ends[np.uint64(top)] = end
    return top + 1


@inline
def spread_means(pools: Pools, count: int) -> None:
    """Overwrite the totals with a value for each place: the mean of the pool that holds it."""
    totals, masses, ends = pools
    for pool in range(count - 1, -1, -1):
        mean = totals[pool] / masses[pool]
        for at in range(np.uint64(ends[pool - 1] if pool else 0), np.uint64(ends[pool])):
            totals[at] = mean


@kernel
def _pool(
    values: Array, weights: Array | None, partitions: Array, guesses: Array, masses: Array, ends: Array
) -> int:
    """Pool adjacent violators in place, partition by partition. Return how many pools there are.

    Pools can part only where the running sum dips under the chord of any run that holds that place. So with
    the last call's pools as `guesses` of the runs, few values need a turn on the stack, which is slow.
    """
    pools = Pools(values, masses, ends)  # The stack never overtakes the values that it has read.
    top = 0
    floor = 0
    partition = 1
    start = np.uint64(0)
    for stop in guesses:
        total = mass = 0.0
        for at in range(start, np.uint64(stop)):
            total += weight_at(weights, at) * values[at]
            mass += weight_at(weights, at)
        mean = total / mass
        excess = total = mass = 0.0
        for at in range(start, np.uint64(stop)):
            if excess < 0:
                top = push_pool(pools, top, floor, total, mass, at)
                total = mass = 0.0
            weight = weight_at(weights, at)
            excess += weight * (values[at] - mean)
            total += weight * values[at]
            mass += weight
        top = push_pool(pools, top, floor, total, mass, stop)
        start = np.uint64(stop)
        if stop == partitions[partition]:
            floor = top
            partition += 1
    spread_means(pools, top)
    return top


class Isotonic:
    """Isotonic regression within partitions. Repeated on like values, it is several times scipy's speed.

    `partitions` holds the position where each starts, and the one where the last ends.
    """

    def __init__(self, partitions: Array) -> None:
        self._partitions = partitions
        self._guesses = partitions[1:].astype(np.uint32)
        self._masses = np.empty(partitions[-1])
        self._ends = np.empty(partitions[-1], np.uint32)

    def __call__(self, values: Array, weights: Array | None = None) -> None:
        """Replace float64 values by the rising sequence that is nearest to them."""
        count = _pool(values, weights, self._partitions, self._guesses, self._masses, self._ends)
        self._guesses = self._ends[:count].copy()
