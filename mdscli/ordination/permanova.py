"""One-factor PERMANOVA (Anderson 2001), as vegan's `adonis2`.

The distances are visited once, a few rows at a time, for all factors and all permutations. So no table of
them is ever held.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances, unknown
from mdscli.dissimilarities.search import BATCH
from mdscli.native.resources import require_memory
from mdscli.native.simd import LANES, aligned_zeros
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.ordination.permutation_kernels import add_within, square_columns
from mdscli.ordination.permutations import Permutations, p_value


class Permanova(NamedTuple):
    f: float
    r2: float
    p: float


class GroupSquares(NamedTuple):
    """Sums of squared distances under one factor, in the square of their unit."""

    total: float  # Σd²/n over all pairs
    within: Array  # Σ over groups of Σd²/n, for the factor and then for each permutation of it
    to_own_group: Array  # Σd² from each item to the others of its group


@dataclass
class _Factor:
    """The groups of the items under every permutation, laid out for the kernel."""

    codes: Array  # -1 for an item that is left out
    count: int  # of the groupings, the observed one included
    lanes: Array  # (batches, items, LANES); the items that are left out form one more group
    shares: Array  # 1/size of each group, and 0 for that last one

    @classmethod
    def permuted(cls, codes: Array, permutations: Permutations, observer: Observer) -> "_Factor":
        known = codes >= 0
        sizes = np.bincount(codes[known])
        kind = np.min_scalar_type(len(sizes))
        count = permutations.count + 1
        batches = -(-count // LANES)
        groupings = np.zeros((batches * LANES, sizes.sum()), kind)
        shuffled = permutations.among(known).of(codes[known].astype(kind), observer)
        np.concatenate(list(shuffled), out=groupings[:count])
        lanes = aligned_zeros((batches, len(codes), LANES), kind)
        lanes[:, ~known] = len(sizes)
        lanes[:, known] = groupings.reshape(batches, LANES, -1).transpose(0, 2, 1)
        return cls(codes, count, lanes, np.append(1 / sizes, 0))

    def sums(self, squares: Array, rows: Array) -> GroupSquares:
        """Return what these rows of the squared distances add to the sums."""
        known = self.codes >= 0
        within = np.zeros(len(self.lanes) * LANES)
        add_within(squares, int(rows[0]), self.lanes, self.shares, within)
        total = known[rows] @ (squares @ known.astype(float)) / (2 * np.count_nonzero(known))
        observed = self.lanes[0, :, 0].copy()  # These narrow codes are the quicker to compare.
        to_own_group = np.einsum("ij,ij->i", squares, observed[rows, None] == observed)
        return GroupSquares(float(total), within[: self.count], to_own_group)


def group_squares(
    distances: Distances, factors: list[Array], permutations: Permutations, threads: int, observer: Observer
) -> list[GroupSquares] | None:
    """Return the sums for each array of group codes, or None if some distance is unknown.

    Codes count from 0 without a gap, and -1 leaves an item out.
    """
    size = distances.size
    require_memory(
        2 * (len(factors) + 2) * size * (permutations.count + LANES),
        f"PERMANOVA of {size:,} items",
        "lower --permutations, or give --no-permanova",
    )
    permuted = [_Factor.permuted(codes, permutations, observer) for codes in factors]

    def sum_block(start: int) -> list[GroupSquares] | None:
        rows = np.arange(start, min(start + BATCH, size))
        found = distances.from_sources(rows)
        if found[:, : len(rows)].max() == unknown(distances.dtype):
            return None
        squares = np.empty((len(rows), size))
        square_columns(found, squares)
        return [factor.sums(squares, rows) for factor in permuted]

    totals = np.zeros(len(factors))
    within = np.zeros((len(factors), permutations.count + 1))
    to_own_group = np.empty((len(factors), size))
    starts = range(0, size, BATCH)
    for start, block in zip(starts, map_threads(sum_block, starts, threads), strict=True):
        if block is None:
            return None
        for number, sums in enumerate(block):
            totals[number] += sums.total
            within[number] += sums.within
            to_own_group[number, start : start + BATCH] = sums.to_own_group
        observer.check("PERMANOVA", start, size)
    return list(map(GroupSquares, totals.tolist(), within, to_own_group))


def permanova(squares: GroupSquares, codes: Array) -> Permanova:
    """Test whether the groups differ. F falls as the sum within groups rises, so that sum gives p.

    `codes` are those of the items that have a group.
    """
    if not squares.total:
        return Permanova(np.nan, np.nan, np.nan)
    within = float(squares.within[0])
    between = squares.total - within
    return Permanova(f_ratio(between, within, codes), between / squares.total, p_value(-squares.within))


def f_ratio(between: float, within: float, codes: Array) -> float:
    """Return F of a one-way analysis of variance, given its sums of squares."""
    groups = int(codes.max()) + 1
    if not within:
        return np.inf if between else np.nan
    return (between / (groups - 1)) / (within / (len(codes) - groups))
