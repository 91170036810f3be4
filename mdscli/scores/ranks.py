"""Measures of the order of all pairs: Shepard goodness and Kruskal's stress.

A distance and a payload are packed into one integer key, so that sorting moves them together. The distance
keeps about 11 digits, which also ties those that differ only by rounding. Pairs with the same true distance
share a level.
"""

import math
import operator
from functools import partial
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import unknown
from mdscli.dissimilarities.batches import Batch, map_batches
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.errors import DataError
from mdscli.native.jit import inline, kernel
from mdscli.native.resources import require_memory
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.isotonic import Isotonic

MANTISSA_BITS = 52  # of a float64
EXPONENT_BITS = 6  # of a key; values 2^63 times below the greatest count as zero
MAX_KEPT_BITS = 36  # of the mantissa
MAX_PAIRS = 2**32 - 1
MAX_HOPS = 2**16
BYTES_PER_PAIR = 33
BYTES_PER_PAIR_OF_HOPS = 25
KEYS_PER_THREAD = 1 << 18  # Fewer are sorted before a thread has begun.
HINT = "leave kruskal_stress and shepard_goodness out of --metrics"


class Agreement(NamedTuple):
    correlation: float
    kruskal_stress: float


class Block(NamedTuple):
    """The pairs of one batch of sources."""

    rows: Array
    columns: Array
    wanted: Array  # which of its cells are pairs that are met here alone
    span: slice  # their places among all the pairs


class Packing(NamedTuple):
    """How the bits of a float become a key."""

    floor: int  # is subtracted from the bits
    dropped_bits: int  # are rounded off their low end
    payload_bits: int  # are appended


@kernel
def _draw(points: Array, rows: Array, columns: Array, wanted: Array, out: Array) -> None:
    """Fill `out` with the drawn distances of a block's pairs."""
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
def _pack(bits: Array, packing: Packing, payloads: Array) -> None:
    """Turn the bits of floats into keys, in place. With no `payloads`, each carries its own position."""
    floor, dropped_bits, payload_bits = packing
    for at in range(len(bits)):
        rounded = max(bits[at] - floor + (1 << dropped_bits - 1), 0) >> dropped_bits
        bits[at] = rounded << payload_bits | (np.int64(payloads[at]) if len(payloads) else at)


@inline
def _payload(key: int, payload_bits: int) -> np.uint64:
    return np.uint64(key & (1 << payload_bits) - 1)


@inline
def _end_of_tie(keys: Array, first: int, payload_bits: int) -> int:
    """Return where a run of tied keys ends. Rounding may have put equal values on neighbouring keys."""
    limit = (keys[np.uint64(first)] >> payload_bits) + 1
    end = first + 1
    while end < len(keys) and keys[np.uint64(end)] >> payload_bits <= limit:
        end += 1
    return end


@kernel
def _number_levels(keys: Array, payload_bits: int, levels: Array, starts: Array) -> int:
    """Fill in each pair's level and each level's first rank, from sorted true distances. Count the levels."""
    first = 0
    level = 0
    while first < len(keys):
        end = _end_of_tie(keys, first, payload_bits)
        for at in range(first, end):
            levels[_payload(keys[np.uint64(at)], payload_bits)] = level
        level += 1
        starts[level] = end
        first = end
    return level


@kernel
def _correlate(keys: Array, payload_bits: int, starts: Array) -> float:
    """Return Spearman's correlation, from sorted drawn distances that carry their true levels."""
    products = 0.0
    true_squares = 0.0
    drawn_squares = 0.0
    first = 0
    while first < len(keys):
        end = _end_of_tie(keys, first, payload_bits)
        drawn_rank = float(first + end - len(keys))  # twice the tie's mean rank, centred on zero
        for at in range(first, end):
            level = _payload(keys[np.uint64(at)], payload_bits)
            true_rank = float(starts[level]) + float(starts[level + np.uint64(1)]) - len(keys)
            products += drawn_rank * true_rank
            true_squares += true_rank * true_rank
            drawn_squares += drawn_rank * drawn_rank
        first = end
    return products / math.sqrt(true_squares * drawn_squares)


@kernel
def _regroup(keys: Array, packing: Packing, places: Array, bits: Array) -> None:
    """Unpack sorted drawn distances in the order of their levels. `places` holds where each starts."""
    floor, dropped_bits, payload_bits = packing
    for key in keys:
        level = _payload(key, payload_bits)
        rounded = key >> payload_bits
        bits[places[level]] = (rounded << dropped_bits) + floor if rounded else 0
        places[level] += 1


@kernel
def _subtract_by_level(values: Array, firsts: Array, means: Array) -> None:
    """Subtract each level's mean in place, since np.repeat would take memory for every pair again."""
    for level in range(len(firsts)):
        end = np.int64(firsts[level + 1]) if level + 1 < len(firsts) else len(values)
        for at in range(np.int64(firsts[level]), end):
            values[at] -= means[level]


def _known_pairs(batch: Batch) -> tuple[Array, Array, Array, Array]:
    """Return a block's `rows`, `columns` and `wanted`, and the distances of those pairs."""
    rows = batch.order[batch.start :]
    count = len(batch.sources)
    block = batch.distances()[rows, :count]
    wanted = block != unknown(block.dtype)
    wanted[:count] &= np.tri(count, k=-1, dtype=bool)
    return batch.members[rows], batch.members[batch.sources], wanted, block[wanted]


def _sort(keys: Array, threads: int) -> None:
    """Sort in place. Each thread takes a part whose keys are no greater than any of the next part's."""
    parts = [keys]
    while len(parts) < threads and len(parts[0]) >= 2 * KEYS_PER_THREAD:
        list(map_threads(lambda part: part.partition(len(part) // 2), parts, threads))
        parts = [half for part in parts for half in np.split(part, [len(part) // 2])]
    list(map_threads(np.ndarray.sort, parts, threads))


def _sorted_keys(values: Array, payloads: Array, payload_bits: int, threads: int) -> tuple[Array, Packing]:
    """Return the sorted keys of floats, in the memory of `values`."""
    keys = values.view(np.int64)
    kept_bits = min(MAX_KEPT_BITS, 63 - EXPONENT_BITS - payload_bits)
    least_exponent = max((int(keys.max()) >> MANTISSA_BITS) + 2 - 2**EXPONENT_BITS, 0)
    packing = Packing(least_exponent << MANTISSA_BITS, MANTISSA_BITS - kept_bits, payload_bits)
    _pack(keys, packing, payloads)
    _sort(keys, threads)
    return keys, packing


class RankedPairs:
    """The pairs with a known distance, ranked once for any number of layouts."""

    def __init__(self, groups: list[ComponentGroup], threads: int, observer: Observer) -> None:
        self.threads = threads
        self.observer = observer
        pair_count = sum(group.pair_count for group in groups)
        are_hops = all(group.distances.dtype.kind == "u" for group in groups)
        memory = (BYTES_PER_PAIR_OF_HOPS if are_hops else BYTES_PER_PAIR) * pair_count
        require_memory(memory, f"ranking {pair_count:,} pairs", HINT)
        if pair_count > MAX_PAIRS:
            raise DataError(
                f"{pair_count:,} pairs are more than the {MAX_PAIRS:,} that can be ranked; {HINT}"
            )

        self.blocks: list[Block] = []
        distances = np.empty(pair_count, np.uint32 if are_hops else float)
        hop_counts = np.zeros(1 + MAX_HOPS, np.int64)
        count = 0
        for rows, columns, wanted, found in map_batches(_known_pairs, groups, threads, observer, "pairs"):
            span = slice(count, count + len(found))
            count = span.stop
            distances[span] = np.abs(found)  # the bits of -0.0 would sort first
            self.blocks.append(Block(rows, columns, wanted, span))
            if are_hops:
                counts = np.bincount(found)
                hop_counts[1 : 1 + len(counts)] += counts

        if are_hops or not count:  # a number of hops is its own level
            self.levels = distances[:count]
            self.starts = np.trim_zeros(hop_counts, "b").cumsum().astype(np.uint32)
        else:
            self.levels = np.empty(count, np.uint32)
            starts = np.zeros(count + 1, np.uint32)
            keys, packing = _sorted_keys(distances[:count], self.levels[:0], count.bit_length(), threads)
            self.starts = starts[: 1 + _number_levels(keys, packing.payload_bits, self.levels, starts)]

    def agreement(self, points: Array, secondary_ties: bool) -> Agreement:
        if not len(self.levels):
            return Agreement(math.nan, math.nan)
        drawn = np.empty(len(self.levels))

        def draw(block: Block) -> None:
            _draw(points, block.rows, block.columns, block.wanted, drawn[block.span])

        for done, _ in enumerate(map_threads(draw, self.blocks, self.threads)):
            self.observer.check("ranking", done, len(self.blocks))
        keys, packing = _sorted_keys(drawn, self.levels, len(self.starts).bit_length(), self.threads)
        self.observer.raise_if_stopped()
        by_level = np.empty(len(keys))
        steps = [
            partial(_correlate, keys, packing.payload_bits, self.starts),
            partial(_regroup, keys, packing, self.starts.copy(), by_level.view(np.int64)),
        ]
        correlation, _ = map_threads(operator.call, steps, self.threads)
        self.observer.raise_if_stopped()
        stress = self._kruskal_stress(by_level, secondary_ties, room=drawn)
        return Agreement(float(np.clip(correlation, -1, 1)), stress)

    def _kruskal_stress(self, drawn: Array, secondary_ties: bool, room: Array) -> float:
        """Return √(Σ(e − ê)² / Σe²), for drawn distances e in the order of their levels."""
        total = float(drawn @ drawn)
        if secondary_ties:
            counts = np.diff(self.starts)
            firsts = self.starts[:-1][counts > 0]
            counts = counts[counts > 0].astype(float)
            means = np.add.reduceat(drawn, firsts, out=room[: len(firsts)])
            means /= counts
            Isotonic(np.array([0, len(means)]))(means, counts)
            _subtract_by_level(drawn, firsts, means)
        else:
            room[:] = drawn
            Isotonic(np.array([0, len(drawn)]))(room)
            drawn -= room
        return math.sqrt(drawn @ drawn / total) if total else math.nan
