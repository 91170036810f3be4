"""The ordinal transform, under Kruskal's (1964) two rules for ties and de Leeuw's (1977) third."""

from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.models.transforms.base import Regression, Transform, has_order
from mdscli.native.jit import kernel
from mdscli.stress.isotonic import Isotonic, weight_at
from mdscli.stress.pair_list import PairList

SHORT_TIE = 32  # Insertion sorts this many values quickly.
# Among this many pairs, the Python around Newton's steps is negligible, so they beat sorting sooner:
MANY_PAIRS = 20_000
SHORT_TIE_AMONG_MANY = 4
MAX_NEWTON_STEPS = 200


@dataclass(frozen=True)
class Ordinal(Transform):
    """The disparities are any rising function of the dissimilarities."""

    ties: str = "primary"
    name = "ordinal"
    is_free = True
    can_collapse = True

    @property
    def parts_ties(self) -> bool:
        return self.ties == "primary"

    def suits_bins(self, pairs: PairList) -> bool:
        return has_order(pairs) and (self.ties != "tertiary" or bool(pairs.starts_tie.all()))

    def basis(self, pairs: PairList, targets: Array) -> Array:
        return np.empty((0, len(targets)))

    def regression(self, pairs: PairList) -> Regression | None:
        if not has_order(pairs):
            return None
        if pairs.starts_tie.all():
            isotonic = Isotonic(pairs.partitions)
            return lambda values: isotonic(values, pairs.weights)
        if self.ties != "primary":
            return _TieMeans(pairs, keeps_ties_equal=self.ties == "secondary")
        mean_tie = len(pairs) / np.count_nonzero(pairs.starts_tie)
        has_long_ties = mean_tie > (SHORT_TIE if len(pairs) < MANY_PAIRS else SHORT_TIE_AMONG_MANY)
        return _CutTies(pairs) if has_long_ties and len(pairs.partitions) == 2 else _SortedTies(pairs)


class _TieMeans:
    """The secondary and tertiary rules, which keep the means of the ties in order."""

    def __init__(self, pairs: PairList, keeps_ties_equal: bool) -> None:
        bounds = np.flatnonzero(pairs.starts_tie)
        self._pairs = pairs
        self._keeps_ties_equal = keeps_ties_equal
        self._isotonic = Isotonic(bounds.searchsorted(pairs.partitions))
        self._starts = bounds[:-1]
        self._sizes = np.diff(bounds)
        self._masses = np.add.reduceat(pairs.weighted(np.ones(len(pairs))), self._starts)

    def __call__(self, values: Array) -> None:
        means = np.add.reduceat(self._pairs.weighted(values), self._starts) / self._masses
        fitted = means.copy()
        self._isotonic(fitted, self._masses)
        if self._keeps_ties_equal:
            values[:] = fitted.repeat(self._sizes)
        else:
            values += (fitted - means).repeat(self._sizes)


@kernel
def _sort_short_ties(values: Array, weights: Array, ties: Array) -> None:
    for tie in range(len(ties)):
        for at in range(ties[tie, 0] + 1, ties[tie, 1]):
            while at > ties[tie, 0] and values[at - 1] > values[at]:
                values[at - 1], values[at] = values[at], values[at - 1]
                if len(weights):
                    weights[at - 1], weights[at] = weights[at], weights[at - 1]
                at -= 1


@kernel
def _clip_ties(values: Array, lows: Array, highs: Array, starts: Array, stops: Array, out: Array) -> None:
    for tie in range(len(starts)):
        for at in range(np.uint64(starts[tie]), np.uint64(stops[tie])):
            out[at] = min(max(values[at], lows[tie]), highs[tie])


class _SortedTies:
    """The primary rule, under which ties may part: sort the values within each tie, and regress on that."""

    def __init__(self, pairs: PairList) -> None:
        starts_tie = pairs.starts_tie
        self._pairs = pairs
        self._isotonic = Isotonic(pairs.partitions)
        self._starts = np.flatnonzero(starts_tie[:-1] & ~starts_tie[1:])
        self._stops = np.flatnonzero(~starts_tie[:-1] & starts_tie[1:]) + 1
        ties = np.column_stack([self._starts, self._stops])
        is_short = self._stops - self._starts <= SHORT_TIE
        self._short = ties[is_short]
        self._long = [slice(*tie) for tie in ties[~is_short].tolist()]

    def __call__(self, values: Array) -> None:
        observer = self._pairs.observer
        unsorted = values.copy()
        weights = None if self._pairs.weights is None else self._pairs.weights.copy()
        _sort_short_ties(values, np.empty(0) if weights is None else weights, self._short)
        for tie in self._long:
            observer.raise_if_stopped()
            if weights is None:
                values[tie].sort()
            else:
                order = values[tie].argsort()
                values[tie] = values[tie][order]
                weights[tie] = weights[tie][order]
        observer.raise_if_stopped()
        self._isotonic(values, weights)
        observer.raise_if_stopped()
        # Only a sorted tie's two ends get pooled, so the fit clips its values, whatever their order.
        _clip_ties(unsorted, values[self._starts], values[self._stops - 1], self._starts, self._stops, values)


@kernel
def _overlaps(
    values: Array, weights: Array | None, bounds: Array, cuts: Array, masses: Array, pulls: Array
) -> float:
    """Find the weight on the wrong sides of each cut, and how hard it pulls upward. Return the error."""
    error = 0.0
    for cut in range(len(cuts)):
        mass = pull = 0.0
        for tie, side in (cut, 1.0), (cut + 1, -1.0):
            for at in range(np.uint64(bounds[tie]), np.uint64(bounds[tie + 1])):
                excess = max(side * (values[at] - cuts[cut]), 0.0)
                weight = weight_at(weights, at)
                mass += weight if excess > 0 else 0.0
                pull += side * weight * excess
                error += weight * excess * excess
        masses[cut] = mass
        pulls[cut] = pull
    return error


class _CutTies:
    """The primary rule for long ties, with no sorting: each tie is clipped to between two rising cuts.

    The error is convex and piecewise quadratic in the cuts, so Newton's method, from the last call's cuts,
    ends in a few steps.
    """

    def __init__(self, pairs: PairList) -> None:
        self._pairs = pairs
        self._bounds = np.flatnonzero(pairs.starts_tie)
        self._cuts = pairs.targets[self._bounds[1:-1]]
        self._isotonic = Isotonic(np.array([0, len(self._cuts)]))

    def __call__(self, values: Array) -> None:
        masses, pulls = np.empty((2, len(self._cuts)))
        least = np.inf
        trial = self._cuts
        for _ in range(MAX_NEWTON_STEPS):
            self._pairs.observer.raise_if_stopped()
            error = _overlaps(values, self._pairs.weights, self._bounds, trial, masses, pulls)
            if error <= least * (1 + 1e-12):
                least = error
                self._cuts = trial
                masses += 1e-12 * (masses.max() or 1)  # A cut that nothing crosses goes where others push it.
                trial = trial + pulls / masses
                self._isotonic(trial, masses)
            else:
                trial = (trial + self._cuts) / 2
            if np.abs(trial - self._cuts).max() <= 1e-11 * trial[-1]:
                break
        lows, highs = np.append(0, trial), np.append(trial, np.inf)
        _clip_ties(values, lows, highs, self._bounds[:-1], self._bounds[1:], values)
