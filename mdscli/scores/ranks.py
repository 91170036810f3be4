"""Measures of the order of all pairs: Shepard goodness and Kruskal's stress.

Sorting plain integers is several times quicker than `argsort`, so a distance and what goes with it are
packed into one key. A distance keeps about 11 digits, which also ties those that differ only by rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.distances.batches import Batch, map_batches
from mdscli.distances.components import Part
from mdscli.distances.metric import unknown
from mdscli.errors import DataError
from mdscli.machine.jit import inline, kernel
from mdscli.machine.resources import require_memory
from mdscli.machine.threads import map_threads
from mdscli.observer import Observer

EXPONENT_BITS, MOST_DIGITS = 6, 36  # of a key; values 2^63 times below the greatest count as zero
MOST_PAIRS = 2**32 - 1
MEND = "leave kruskal_stress and shepard_goodness out of --metrics"


class Agreement(NamedTuple):
    correlation: float
    kruskal_stress: float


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


def _sorted_keys(values: Array, loads: Array, load_bits: int, threads: int) -> tuple[Array, int, int]:
    """The keys, in the memory of `values`; and the `dropped` and `floor` that give a float's bits back."""
    keys, dropped = values.view(np.int64), 52 - min(MOST_DIGITS, 63 - EXPONENT_BITS - load_bits)
    floor = max((int(keys.max()) >> 52) + 2 - 2**EXPONENT_BITS, 0) << 52
    _pack(keys, floor, dropped, loads, load_bits)
    pieces = [keys]
    while len(pieces) < threads and len(pieces[0]) > 100_000:
        list(map_threads(lambda piece: piece.partition(len(piece) // 2), pieces, threads))
        pieces = [half for piece in pieces for half in np.split(piece, [len(piece) // 2])]
    list(map_threads(np.ndarray.sort, pieces, threads))
    return keys, dropped, floor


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
def _correlate(keys: Array, load_bits: int, starts: Array) -> tuple[float, float, float]:
    """The sums of products of centred average ranks: d with e, d with d, and e with e."""
    both, true, drawn, first = 0.0, 0.0, 0.0, 0
    while first < len(keys):
        last = _end_of_tie(keys, first, load_bits)
        rank = float(first + last - len(keys))
        for at in range(first, last):
            level = np.uint32(keys[np.uint64(at)] & (1 << load_bits) - 1)
            other = float(starts[level]) + float(starts[level + 1]) - len(keys)
            both, true, drawn = both + rank * other, true + other * other, drawn + rank * rank
        first = last
    return both, true, drawn


@kernel
def _regroup(keys: Array, load_bits: int, dropped: int, floor: int, places: Array, bits: Array) -> None:
    """Unpack drawn distances in the order of their levels, and rising within each."""
    for key in keys:
        level = np.uint64(key & (1 << load_bits) - 1)
        bits[places[level]] = (key >> load_bits << dropped) + floor if key >> load_bits else 0
        places[level] += 1


@kernel
def _isotonic_error(values: Array, starts: Array, counts: Array) -> float:
    """√(Σ(e − ê)² / Σe²) by pooling adjacent violators. `starts`, if any, bound groups that share one ê.

    The stack of pools overwrites `values` and `counts`.
    """
    residual, total, depth = 0.0, 0.0, 0
    for group in range(len(starts) - 1 if len(starts) else len(values)):
        first, last = (
            (np.int64(starts[group]), np.int64(starts[group + 1])) if len(starts) else (group, group + 1)
        )
        count, mean = float(last - first), 0.0
        for at in range(first, last):
            mean += values[np.uint64(at)]
        mean /= max(count, 1.0)
        for at in range(first, last):
            residual += (values[np.uint64(at)] - mean) ** 2
            total += values[np.uint64(at)] ** 2
        while depth and values[np.uint64(depth - 1)] > mean and count:
            depth -= 1
            gap, other = values[np.uint64(depth)] - mean, counts[np.uint64(depth)]
            step = gap * (other / (count + other))
            residual, mean, count = residual + gap * step * count, mean + step, count + other
        if count:
            values[np.uint64(depth)], counts[np.uint64(depth)] = mean, count
            depth += 1
    return math.sqrt(residual / total)


def _known_pairs(batch: Batch) -> tuple[Array, Array, Array, Array]:
    """Rows and columns of a block, which of its cells are pairs met here alone, and their distances."""
    rows, count = batch.order[batch.start :], len(batch.sources)
    block = batch.distances()[rows, :count]
    wanted = block != unknown(block.dtype)
    wanted[:count] &= np.tri(count, k=-1, dtype=bool)
    return batch.members[rows], batch.members[batch.sources], wanted, block[wanted]


class RankedPairs:
    """The pairs with a known distance. Those at the same distance share a level."""

    def __init__(self, parts: list[Part], threads: int, observer: Observer) -> None:
        self.threads, self.observer = threads, observer
        most = sum(part.pair_count for part in parts)
        hops = all(part.metric.dtype.kind == "u" for part in parts)
        require_memory((22 if hops else 30) * most, f"ranking {most:,} pairs", MEND)
        if most > MOST_PAIRS:
            raise DataError(f"{most:,} pairs are more than the {MOST_PAIRS:,} that can be ranked; {MEND}")
        self.blocks: list[tuple[Array, Array, Array, slice]] = []
        found, count = np.empty(most, np.uint32 if hops else float), 0
        tally = np.zeros(2**16 + 1, np.int64)
        for rows, columns, wanted, distances in map_batches(_known_pairs, parts, threads, observer, "pairs"):
            span = slice(count, count := count + len(distances))
            found[span] = np.abs(distances)  # the bits of -0.0 would sort first
            self.blocks.append((rows, columns, wanted, span))
            if hops:
                counts = np.bincount(distances)
                tally[1 : 1 + len(counts)] += counts
        if hops or not count:
            self.levels, self.starts = found[:count], np.trim_zeros(tally, "b").cumsum().astype(np.uint32)
        else:
            self.levels, starts = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
            keys = _sorted_keys(found[:count], self.levels[:0], count.bit_length(), threads)[0]
            self.starts = starts[: 1 + _number_levels(keys, count.bit_length(), self.levels, starts)]

    def agreement(self, points: Array, secondary_ties: bool) -> Agreement:
        if not len(self.levels):
            return Agreement(math.nan, math.nan)
        drawn, load_bits = np.empty(len(self.levels)), len(self.starts).bit_length()
        work = map_threads(
            lambda block: _draw(points, *block[:3], drawn[block[3]]), self.blocks, self.threads
        )
        for done, _ in enumerate(work):
            self.observer.check("ranking", done, len(self.blocks))
        keys, dropped, floor = _sorted_keys(drawn, self.levels, load_bits, self.threads)
        regrouped = np.empty(len(keys))
        steps = [
            lambda: _correlate(keys, load_bits, self.starts),
            lambda: _regroup(keys, load_bits, dropped, floor, self.starts.copy(), regrouped.view(np.int64)),
        ]
        (both, true, own), _ = map_threads(lambda step: step(), steps, self.threads)
        stress = _isotonic_error(regrouped, self.starts if secondary_ties else self.starts[:0], drawn)
        return Agreement(
            min(max(both / math.sqrt(true * own), -1.0), 1.0) if true * own else math.nan, stress
        )
