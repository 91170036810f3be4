"""Monotone regression, under Kruskal's (1964) two rules for ties and de Leeuw's (1977) third."""

from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.machine.jit import inline, kernel
from mdscli.solvers.smacof.pair_list import PairList, weight_at

SHORT = 48  # longer ties are sorted by numpy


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


@kernel
def _sort_short(values: Array, weights: Array, ties: Array) -> None:
    for tie in range(len(ties)):
        for at in range(ties[tie, 0] + 1, ties[tie, 1]):
            while at > ties[tie, 0] and values[at - 1] > values[at]:
                values[at - 1], values[at] = values[at], values[at - 1]
                if len(weights):
                    weights[at - 1], weights[at] = weights[at], weights[at - 1]
                at -= 1


@kernel
def _unsort(values: Array, fitted: Array, ties: Array) -> None:
    """Within a sorted tie only the two ends get pooled, so the fit clips its values, whatever their order."""
    for tie in range(len(ties)):
        low, high = fitted[ties[tie, 0]], fitted[ties[tie, 1] - 1]
        for at in range(np.uint64(ties[tie, 0]), np.uint64(ties[tie, 1])):
            fitted[at] = min(max(values[at], low), high)


class Ordinal:
    def __init__(self, pairs: PairList, rule: str) -> None:
        self.pairs, starts = pairs, pairs.starts_tie
        self.rule = None if starts.all() else rule
        if self.rule in (None, "primary"):
            self.isotonic = Isotonic(pairs.groups)
            first, last = starts[:-1] & ~starts[1:], ~starts[:-1] & starts[1:]
            self.ties = np.column_stack([np.flatnonzero(first), np.flatnonzero(last) + 1])
            short = self.ties[:, 1] - self.ties[:, 0] <= SHORT
            self.short, self.long = self.ties[short], [slice(*tie) for tie in self.ties[~short].tolist()]
        else:
            bounds = np.flatnonzero(starts)
            self.isotonic = Isotonic(bounds.searchsorted(pairs.groups))
            self.starts, self.sizes = bounds[:-1], np.diff(bounds)
            self.masses = np.add.reduceat(pairs.weighted(np.ones(len(pairs))), self.starts)

    def __call__(self, values: Array) -> None:
        if self.rule is None:
            self.isotonic(values, self.pairs.weights)
        elif self.rule == "primary":
            self._let_ties_part(values)
        else:
            means = np.add.reduceat(self.pairs.weighted(values), self.starts) / self.masses
            self.isotonic(fitted := means.copy(), self.masses)
            if self.rule == "secondary":
                values[:] = fitted.repeat(self.sizes)
            else:
                values += (fitted - means).repeat(self.sizes)

    def _let_ties_part(self, values: Array) -> None:
        unsorted, weights = values.copy(), None if self.pairs.weights is None else self.pairs.weights.copy()
        _sort_short(values, np.empty(0) if weights is None else weights, self.short)
        for tie in self.long:
            if weights is None:
                values[tie].sort()
            else:
                order = values[tie].argsort()
                values[tie], weights[tie] = values[tie][order], weights[tie][order]
        self.isotonic(values, weights)
        _unsort(unsorted, values, self.ties)
