"""Weighted monotone regression, by pooling adjacent violators."""

from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.solvers.smacof.pair_list import weight_at


@inline
def _push(top: int, floor: int, total: float, mass: float, end: int, stack: Any) -> int:
    """Add a pool, merged with those before it whose means are no lower."""
    totals, masses, ends = stack
    while top > floor and totals[np.uint64(top - 1)] * mass >= total * masses[np.uint64(top - 1)]:
        top -= 1
        total, mass = total + totals[np.uint64(top)], mass + masses[np.uint64(top)]
    totals[np.uint64(top)], masses[np.uint64(top)], ends[np.uint64(top)] = total, mass, end
    return top + 1


@kernel
def _pool(values: Array, weights: Any, groups: Array, guesses: Array, masses: Array, ends: Array) -> int:
    """Pool adjacent violators in place, group by group. Returns how many pools there are.

    Pools can part only where the running sum dips under the chord of any run that holds that place. So with
    the last call's pools as `guesses` of the runs, few values need a turn on the stack, which is slow.
    """
    stack, top, floor, group, start = (values, masses, ends), 0, 0, 1, np.uint64(0)
    for stop in guesses:
        total = mass = 0.0
        for at in range(start, np.uint64(stop)):
            total, mass = total + weight_at(weights, at) * values[at], mass + weight_at(weights, at)
        mean, excess, total, mass = total / mass, 0.0, 0.0, 0.0
        for at in range(start, np.uint64(stop)):
            if excess < 0:
                top, total, mass = _push(top, floor, total, mass, at, stack), 0.0, 0.0
            value, weight = values[at], weight_at(weights, at)
            excess, total, mass = excess + weight * (value - mean), total + weight * value, mass + weight
        top, start = _push(top, floor, total, mass, stop, stack), np.uint64(stop)
        if stop == groups[group]:
            floor, group = top, group + 1
    for pool in range(top - 1, -1, -1):
        mean = values[pool] / masses[pool]
        for at in range(np.uint64(ends[pool - 1] if pool else 0), np.uint64(ends[pool])):
            values[at] = mean
    return top


class Isotonic:
    """For many regressions on like values, where it is several times as fast as scipy's."""

    def __init__(self, groups: Array) -> None:
        self.groups, self.guesses = groups, groups[1:].astype(np.uint32)
        self.masses, self.ends = np.empty(groups[-1]), np.empty(groups[-1], np.uint32)

    def __call__(self, values: Array, weights: Array | None) -> None:
        count = _pool(values, weights, self.groups, self.guesses, self.masses, self.ends)
        self.guesses = self.ends[:count].copy()
