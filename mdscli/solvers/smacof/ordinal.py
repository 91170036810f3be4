"""The ordinal transform, under Kruskal's (1964) two rules for ties and de Leeuw's (1977) third."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.solvers.smacof.isotonic import Isotonic
from mdscli.solvers.smacof.pair_list import PairList, weight_at

SHORT = 32  # values in a tie that insertion sorts quickly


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
def _clip(values: Array, lows: Array, highs: Array, starts: Array, stops: Array, out: Array) -> None:
    for tie in range(len(starts)):
        for at in range(np.uint64(starts[tie]), np.uint64(stops[tie])):
            out[at] = min(max(values[at], lows[tie]), highs[tie])


@kernel
def _overlaps(values: Array, weights: Any, bounds: Array, cuts: Array, masses: Array, pulls: Array) -> float:
    """For each cut between two ties: the weight on its wrong sides, and how hard that pulls it upward."""
    stress = 0.0
    for cut in range(len(cuts)):
        mass = pull = 0.0
        for tie, side in (cut, 1.0), (cut + 1, -1.0):
            for at in range(np.uint64(bounds[tie]), np.uint64(bounds[tie + 1])):
                excess, weight = max(side * (values[at] - cuts[cut]), 0.0), weight_at(weights, at)
                mass, pull = mass + weight * (excess > 0), pull + side * weight * excess
                stress += weight * excess * excess
        masses[cut], pulls[cut] = mass, pull
    return stress


class _Cuts:
    """The primary rule for long ties, with no sorting: each tie is clipped to between two rising cuts.

    The error is convex and piecewise quadratic in the cuts, so Newton's method, from the last call's cuts,
    ends in a few steps.
    """

    def __init__(self, pairs: PairList) -> None:
        self.weights, self.bounds = pairs.weights, np.flatnonzero(pairs.starts_tie)
        self.cuts, self.observer = pairs.targets[self.bounds[1:-1]], pairs.observer
        self.isotonic = Isotonic(np.array([0, len(self.cuts)]))

    def __call__(self, values: Array) -> None:
        masses, pulls = np.empty((2, len(self.cuts)))
        least, trial = np.inf, self.cuts
        for _ in range(200):
            self.observer.raise_if_stopped()
            stress = _overlaps(values, self.weights, self.bounds, trial, masses, pulls)
            if stress <= least * (1 + 1e-12):
                least, self.cuts = stress, trial
                masses += 1e-12 * (masses.max() or 1)  # a cut that nothing crosses goes where others push it
                self.isotonic(trial := trial + pulls / masses, masses)
            else:
                trial = (trial + self.cuts) / 2
            if np.abs(trial - self.cuts).max() <= 1e-11 * trial[-1]:
                break
        _clip(
            values, np.append(0, trial), np.append(trial, np.inf), self.bounds[:-1], self.bounds[1:], values
        )


def ordinal(pairs: PairList, rule: str) -> Callable[[Array], None]:
    long_ties = len(pairs.groups) == 2 and len(pairs) > SHORT * np.count_nonzero(pairs.starts_tie)
    return _Cuts(pairs) if rule == "primary" and long_ties else _Pools(pairs, rule)


class _Pools:
    def __init__(self, pairs: PairList, rule: str) -> None:
        self.pairs, starts = pairs, pairs.starts_tie
        self.rule = None if starts.all() else rule
        if self.rule in (None, "primary"):
            self.isotonic = Isotonic(pairs.groups)
            first, last = starts[:-1] & ~starts[1:], ~starts[:-1] & starts[1:]
            self.starts, self.stops = np.flatnonzero(first), np.flatnonzero(last) + 1
            ties, short = np.column_stack([self.starts, self.stops]), self.stops - self.starts <= SHORT
            self.short, self.long = ties[short], [slice(*tie) for tie in ties[~short].tolist()]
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
            self.pairs.observer.raise_if_stopped()
            if weights is None:
                values[tie].sort()
            else:
                order = values[tie].argsort()
                values[tie], weights[tie] = values[tie][order], weights[tie][order]
        self.pairs.observer.raise_if_stopped()
        self.isotonic(values, weights)
        # Only a sorted tie's two ends get pooled, so the fit clips its values, whatever their order.
        self.pairs.observer.raise_if_stopped()
        _clip(unsorted, values[self.starts], values[self.stops - 1], self.starts, self.stops, values)
