"""Distances that are looked up in a table."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.direct import DirectDistances
from mdscli.dissimilarities.graph import groups_joined_by
from mdscli.native.jit import kernel

CACHED_ITEMS = 128  # This many rows of a batch stay in the processor's cache while they are filled.


@kernel
def _gather(rows: Array, sources: Array, members: Array, factor: float, out: Array) -> None:
    for first in range(0, len(members), CACHED_ITEMS):
        for lane in range(len(sources)):
            row = rows[sources[lane]]
            for item in range(first, min(first + CACHED_ITEMS, len(members))):
                value = row[members[np.uint64(item)]]
                out[np.uint64(item), lane] = value * factor if value == value else np.inf


@dataclass(eq=False)
class TableDistances(DirectDistances):
    """The distances among some `members` of a square table, which is never copied."""

    table: Array
    members: Array
    unit: float
    has_gaps: bool = False
    precise: bool = False
    added_constant: float | None = None
    is_stored = True

    def __post_init__(self) -> None:
        self.size = len(self.members)

    @classmethod
    def from_table(cls, table: Array, precise: bool = False) -> Self:
        """Wrap a symmetric table that has NaN for its gaps."""
        table = np.ascontiguousarray(table, np.result_type(table, np.float32))
        longest = table.max(initial=0)
        has_gaps = bool(np.isnan(longest))
        unit = float(np.nanmax(table) if has_gaps else longest) or 1.0
        members = np.arange(len(table), dtype=np.uint32)
        return cls(table, members, unit, has_gaps, precise or len(table) <= SMALL)

    def plain_rows(self, sources: Array) -> Array:
        return self.table[self.members[sources]][:, self.members]

    def block(self, rows: Array, columns: Array) -> Array:
        return self.table[np.ix_(self.members[rows], self.members[columns])] / self.unit

    def _fill(self, sources: Array, out: Array) -> None:
        _gather(self.table, self.members[sources], self.members, 1 / self.unit, out)

    def take(self, members: Array | slice) -> Self:
        return replace(self, members=self.members[members])

    def own_table(self) -> Array:
        """Return the table of the members, which may be the whole one and so must not be changed."""
        is_whole = np.array_equal(self.members, np.arange(len(self.table)))
        return self.table if is_whole else self.table[np.ix_(self.members, self.members)]

    def count_gaps(self) -> int:
        return int(np.count_nonzero(np.isnan(self.own_table()))) // 2 if self.has_gaps else 0

    def components(self) -> tuple[Array, Array]:
        if not self.has_gaps:
            return np.arange(self.size), np.array([self.size])
        known = ~np.isnan(self.own_table())
        component = np.full(self.size, -1)
        for seed in range(self.size):
            frontier = np.array([seed] if component[seed] < 0 else [], int)
            while len(frontier):
                component[frontier] = seed
                frontier = np.flatnonzero(known[frontier].any(axis=0) & (component < 0))
        return np.argsort(component, kind="stable"), np.unique(component, return_counts=True)[1]

    def merge_duplicates(self) -> tuple[Self, Array] | None:
        """Joined items take the mean of their distances to each other item."""
        table = self.own_table()
        is_zero = table == 0
        if np.count_nonzero(is_zero) == self.size:
            return None
        position = groups_joined_by(self.size, *np.nonzero(is_zero))
        order = np.argsort(position, kind="stable")
        starts = np.flatnonzero(np.diff(position[order], prepend=-1))

        def sum_blocks(values: Array) -> Array:
            by_row = np.add.reduceat(values[order], starts)
            return np.add.reduceat(by_row.T[order], starts).T

        counts = sum_blocks((~np.isnan(table)).astype(np.float32))
        means = sum_blocks(np.nan_to_num(table)) / np.where(counts > 0, counts, np.nan)
        np.fill_diagonal(means, 0)
        return self.from_table(means, self.precise), position
