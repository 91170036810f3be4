"""What the estimates for graphs and for tables share: a guess at where the stress lies, and sums by row."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.native.simd import LANES
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.streaming.kernels import FIELDS, RowTargets, sum_row

CERTAIN = 1e30  # the odds of an item that is sure to be a source: it takes its pairs with the others whole


class SampledSums(NamedTuple):
    """The sums over the pairs of one component, for several layouts: a known part, and an estimated one."""

    known: Array  # (layouts, FIELDS)
    draws: Array  # (layouts, draws, FIELDS); their mean estimates the rest
    sources: int  # how many items' distances were found, or as many pairs
    # The least margin, as a share of a figure. Where the known part outweighs the rest, the draws agree to
    # many digits, though they may have missed a few large terms.
    min_margin: float


def drawn_from(points: Array, source: int) -> Array:
    """Return the drawn distance from one point to each."""
    squares = np.zeros(len(points), points.dtype)
    for axis in points.T:
        steps = axis - axis[source]
        squares += np.square(steps, out=steps)
    return np.sqrt(squares, out=squares)


def find_rows(distances: Distances, sources: Array, threads: int, observer: Observer) -> dict[int, Array]:
    """Return the distances from each of a few sources, with zero for an unknown one."""
    rows = {}
    found = map_threads(distances.row, sources.tolist(), threads)
    for source, row in zip(sources.tolist(), found, strict=True):
        rows[source] = np.nan_to_num(row, posinf=0) if distances.has_gaps else row
        observer.raise_if_stopped()
    return rows


def relative_errors(errors: Array, distances: Array) -> Array:
    """Divide each error by its pair's distance. A pair at distance zero has none."""
    return np.divide(errors, distances, out=np.zeros(len(errors)), where=distances > 0)


def as_shares(guess: Array) -> Array:
    """Scale a guess to sum to 1. One that is all zeros tells nothing, and gives equal shares."""
    total = guess.sum()
    return guess / total if total > 0 else np.full(len(guess), 1 / len(guess))


def _median_of_three(first: Array, second: Array, third: Array) -> Array:
    return np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))


def pilot_shares(pilots: dict[int, Array], layouts: Sequence[Array]) -> list[Array]:
    """Guess each item's share of the sums from its pairs with three pilots.

    There is a guess for the squared distances, one for the plain stress and one for the relative stress.
    The median ignores a pilot that is itself misplaced, or that happens to be the item's neighbour.
    """
    rows = list(pilots.values())[:3]
    plain = np.zeros(len(layouts[0]))
    relative = np.zeros(len(layouts[0]))
    for points in layouts:
        errors = [np.abs(drawn_from(points, source) - row) for source, row in zip(pilots, rows, strict=False)]
        plain += as_shares(_median_of_three(*errors) ** 2)
        relative += as_shares(_median_of_three(*map(relative_errors, errors, rows)) ** 2)
    return [as_shares(_median_of_three(*rows) ** 2), plain / len(layouts), relative / len(layouts)]


def find_outliers(guesses: Sequence[Array], threshold: float, limit: int) -> Array:
    """Return up to `limit` items whose share is above `threshold` by any guess, the largest first."""
    shares = reduce(np.maximum, guesses)
    outliers = np.flatnonzero(shares > threshold)
    return outliers[np.argsort(-shares[outliers], kind="stable")[:limit]]


def sum_rows(
    distances: Distances,
    layouts: Sequence[Array],
    sources: Array,
    radii: Array,
    odds: Array,
    threads: int,
    observer: Observer,
) -> Array:
    """Return (layouts, sources, FIELDS): each source's share of its pairs, as `RowTargets` describes it."""
    padding = (0, -distances.size % LANES)
    radii = np.pad(radii, padding)
    odds = np.pad(odds, padding)
    all_targets = [
        RowTargets(np.ascontiguousarray(np.pad(points.T, ((0, 0), padding))), radii, odds)
        for points in layouts
    ]

    def sums_of(source: int) -> Array:
        row = np.full(len(radii), np.inf)
        row[: distances.size] = distances.row(source) if distances.has_gaps else distances.from_source(source)
        row[source] = np.inf
        sums = np.empty((len(layouts), FIELDS))
        for targets, out in zip(all_targets, sums, strict=True):
            sum_row(row, targets, source, out)
        return sums

    found = np.empty((len(layouts), len(sources), FIELDS))
    for index, sums in enumerate(map_threads(sums_of, sources.tolist(), threads)):
        found[:, index] = sums
        observer.check("sampling stress", index + 1, len(sources))
    return found
