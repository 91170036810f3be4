"""Measures of the order of all pairs: Shepard goodness and Kruskal's stress.

A distance and what goes with it are packed into one key, so that sorting moves them together. A distance
keeps about 11 digits, which also ties those that differ only by rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.distances.base import unknown
from mdscli.distances.batches import Batch, map_batches
from mdscli.distances.components import ComponentGroup
from mdscli.errors import DataError
from mdscli.native.jit import inline, kernel
from mdscli.native.resources import require_memory
from mdscli.native.sorting import sort_keys
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

EXPONENT_BITS, MOST_DIGITS = 6, 36  # of a key; values 2^63 times below the greatest count as zero
MOST_PAIRS = 2**32 - 1
MEND = "leave kruskal_stress and shepard_goodness out of --metrics"


class Agreement(NamedTuple):
    correlation: float
    kruskal_stress: float


class Block(NamedTuple):
    rows: Array
    columns: Array
    wanted: Array  # which of its cells are pairs that are met here alone
    span: slice  # their places among all the pairs


@kernel
def _draw(points: Array, rows: Array, columns: Array, wanted: Array, out: Array) -> None:
    at = 0
    for row in range(len(rows)):
        for column in range(len(columns)):
            if wanted[row, column]:
                squared = 0.0
                for axis in range(points.shape[1]):
                    squared += (points[rows[row], axis] - points[columns[column], axis]) ** 2
                out[np.uint64(at)] = math.sqrt(squared)
                at += 1


@kernel
def _pack(bits: Array, floor: int, dropped: int, loads: Array, load_bits: int) -> None:
    """Turn the bits of floats into keys, in place. With no `loads`, each carries its own position."""
    for at in range(len(bits)):
        rounded = max(bits[at] - floor + (1 << dropped - 1), 0) >> dropped
        bits[at] = rounded << load_bits | (np.int64(loads[at]) if len(loads) else at)


@inline
def _end_of_tie(keys: Array, first: int, load_bits: int) -> int:
    """Rounding may have put equal values on neighbouring keys."""
    limit, last = (keys[np.uint64(first)] >> load_bits) + 1, first + 1
    while last < len(keys) and keys[np.uint64(last)] >> load_bits <= limit:
        last += 1
    return last


@kernel
def _number_levels(keys: Array, load_bits: int, levels: Array, starts: Array) -> int:
    first, level = 0, 0
    while first < len(keys):
        last = _end_of_tie(keys, first, load_bits)
        for at in range(first, last):
            levels[np.uint64(keys[np.uint64(at)] & (1 << load_bits) - 1)] = level
        level += 1
        starts[level] = first = last
    return level


@kernel
def _correlate(keys: Array, load_bits: int, starts: Array, out: Array) -> None:
    """Write the sums of products of centred average ranks: d with e, d with d, and e with e."""
    both, true, drawn, first = 0.0, 0.0, 0.0, 0
    while first < len(keys):
        last = _end_of_tie(keys, first, load_bits)
        rank = float(first + last - len(keys))
        for at in range(first, last):
            level = np.uint32(keys[np.uint64(at)] & (1 << load_bits) - 1)
            other = float(starts[level]) + float(starts[level + 1]) - len(keys)
            both, true, drawn = both + rank * other, true + other * other, drawn + rank * rank
        first = last
    out[0], out[1], out[2] = both, true, drawn


@kernel
def _regroup(keys: Array, load_bits: int, dropped: int, floor: int, places: Array, bits: Array) -> None:
    """Unpack drawn distances in the order of their levels, and rising within each."""
    for key in keys:
        level = np.uint64(key & (1 << load_bits) - 1)
        bits[places[level]] = (key >> load_bits << dropped) + floor if key >> load_bits else 0
        places[level] += 1


@kernel
def _isotonic_error(values: Array, starts: Array, sums: Array, bounds: Array) -> float:
    """√(Σ(e − ê)² / Σe²) by pooling adjacent violators. `starts`, if any, bound groups that share one ê."""
    depth, one, last, bounds[0] = np.uint64(0), np.uint64(1), np.int64(0), 0
    for group in range(len(starts) - 1 if len(starts) else len(values)):
        first, last = last, np.int64(starts[group + 1] if len(starts) else group + 1)
        total = 0.0
        for at in range(first, last):
            total += values[np.uint64(at)]
        while depth and sums[depth - one] * (last - first) >= total * (first - bounds[depth - one]):
            depth -= one
            total, first = total + sums[depth], np.int64(bounds[depth])
        if last > first:
            sums[depth], bounds[depth + one] = total, last
            depth += one
    residual = total = 0.0
    for pool in range(depth):
        mean = sums[pool] / (bounds[pool + 1] - bounds[pool])
        for at in range(bounds[pool], bounds[pool + 1]):
            residual, total = residual + (values[at] - mean) ** 2, total + values[at] ** 2
    return math.sqrt(residual / total)


def _known_pairs(batch: Batch) -> tuple[Array, Array, Array, Array]:
    """A block's `rows`, `columns` and `wanted`, and the distances of those pairs."""
    rows, count = batch.order[batch.start :], len(batch.sources)
    block = batch.distances()[rows, :count]
    wanted = block != unknown(block.dtype)
    wanted[:count] &= np.tri(count, k=-1, dtype=bool)
    return batch.members[rows], batch.members[batch.sources], wanted, block[wanted]


class RankedPairs:
    """The pairs with a known distance. Those at the same distance share a level."""

    def __init__(self, parts: list[ComponentGroup], threads: int, observer: Observer) -> None:
        self.threads, self.observer = threads, observer
        most = sum(part.pair_count for part in parts)
        hops = all(part.distances.dtype.kind == "u" for part in parts)
        require_memory((25 if hops else 33) * most, f"ranking {most:,} pairs", MEND)
        if most > MOST_PAIRS:
            raise DataError(f"{most:,} pairs are more than the {MOST_PAIRS:,} that can be ranked; {MEND}")
        self.blocks: list[Block] = []
        found, count = np.empty(most, np.uint32 if hops else float), 0
        tally = np.zeros(2**16 + 1, np.int64)
        for rows, columns, wanted, distances in map_batches(_known_pairs, parts, threads, observer, "pairs"):
            span = slice(count, count := count + len(distances))
            found[span] = np.abs(distances)  # the bits of -0.0 would sort first
            self.blocks.append(Block(rows, columns, wanted, span))
            if hops:
                counts = np.bincount(distances)
                tally[1 : 1 + len(counts)] += counts
        if hops or not count:
            self.levels, self.starts = found[:count], np.trim_zeros(tally, "b").cumsum().astype(np.uint32)
        else:
            self.levels, starts = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
            keys = self._sort(found[:count], self.levels[:0], count.bit_length(), np.empty(count))[0]
            self.starts = starts[: 1 + _number_levels(keys, count.bit_length(), self.levels, starts)]

    def _sort(self, values: Array, loads: Array, load_bits: int, room: Array) -> tuple[Array, int, int]:
        """The keys, in the memory of `values`; and the `dropped` and `floor` that give the floats back."""
        keys, dropped = values.view(np.int64), 52 - min(MOST_DIGITS, 63 - EXPONENT_BITS - load_bits)
        floor = max((int(keys.max()) >> 52) + 2 - 2**EXPONENT_BITS, 0) << 52
        _pack(keys, floor, dropped, loads, load_bits)
        sort_keys(keys, load_bits, room.view(np.int64), self.threads, self.observer)
        return keys, dropped, floor

    def agreement(self, points: Array, secondary_ties: bool) -> Agreement:
        if not len(self.levels):
            return Agreement(math.nan, math.nan)
        drawn, load_bits = np.empty(len(self.levels)), len(self.starts).bit_length()

        def draw(block: Block) -> None:
            _draw(points, block.rows, block.columns, block.wanted, drawn[block.span])

        for done, _ in enumerate(map_threads(draw, self.blocks, self.threads)):
            self.observer.check("ranking", done, len(self.blocks))
        regrouped = np.empty(len(drawn))
        keys, dropped, floor = self._sort(drawn, self.levels, load_bits, regrouped)
        products = np.empty(3)
        steps = [
            lambda: _correlate(keys, load_bits, self.starts, products),
            lambda: _regroup(keys, load_bits, dropped, floor, self.starts.copy(), regrouped.view(np.int64)),
        ]
        list(map_threads(lambda step: step(), steps, self.threads))
        both, true, own = products.tolist()
        groups = self.starts if secondary_ties else self.starts[:0]
        stress = _isotonic_error(regrouped, groups, drawn, np.empty(len(drawn) + 1, np.uint32))
        correlation = both / math.sqrt(true * own) if true * own else math.nan
        return Agreement(float(np.clip(correlation, -1, 1)), stress)
