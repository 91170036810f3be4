"""Sort many 64-bit keys by their high bits: distribution into buckets, then insertion.

It runs on threads, and on one it is several times quicker than numpy's sort.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

MOST_BUCKETS = 1 << 14  # their counts, and the lines being written, stay in the cache
FEW = 24  # keys that insertion puts in order
KEYS_A_TASK = 1 << 19


@inline
def _distribute(keys: Array, ignored: int, out: Array, ends: Array) -> int:
    """Copy keys to `out` by bucket, and return the count of buckets: 1 if all the keys are tied."""
    low = high = keys[0]
    for at in range(len(keys)):
        low, high = min(low, keys[at]), max(high, keys[at])
    low, shift = low >> ignored << ignored, ignored
    while high - low >> shift >= min(MOST_BUCKETS, 2 * len(keys)):
        shift += 1
    buckets = (high - low >> shift) + 1
    for bucket in range(buckets):
        ends[bucket] = 0
    for at in range(len(keys)):
        ends[np.uint64(keys[at] - low >> shift)] += 1
    start = 0
    for bucket in range(buckets):
        ends[bucket], start = start, start + ends[bucket]
    for at in range(len(keys)):
        own = np.uint64(keys[at] - low >> shift)
        out[ends[own]] = keys[at]
        ends[own] += 1
    return buckets


@kernel
def _begin(keys: Array, ignored: int, out: Array, ends: Array) -> int:
    return _distribute(keys, ignored, out, ends)


@kernel
def _finish(spread: Array, bounds: Array, ignored: int, out: Array, ends: Array, pending: Array) -> None:
    """Sort the buckets between `bounds` into `out`."""
    for outer in range(len(bounds) - 1):
        pending[0, 0], pending[0, 1], depth = bounds[outer], bounds[outer + 1], 1
        while depth:
            depth -= 1
            first, last = pending[depth, 0], pending[depth, 1]
            buckets, start = _distribute(spread[first:last], ignored, out[first:last], ends), first
            for bucket in range(buckets if buckets > 1 else 0):
                end = first + ends[bucket]
                if end - start > FEW:
                    for at in range(start, end):
                        spread[np.uint64(at)] = out[np.uint64(at)]
                    pending[depth, 0], pending[depth, 1] = start, end
                    depth += 1
                start = end
        target = out[bounds[outer] : bounds[outer + 1]]
        for at in range(1, len(target)):
            key, place = target[np.uint64(at)], at
            tied = key | (1 << ignored) - 1
            while place and target[np.uint64(place - 1)] > tied:
                target[np.uint64(place)] = target[np.uint64(place - 1)]
                place -= 1
            target[np.uint64(place)] = key


def sort_keys(keys: Array, ignored: int, room: Array, threads: int, observer: Observer) -> None:
    """In place, for int64 keys that are not negative. The `ignored` low bits end in no particular order."""
    ends = np.empty(MOST_BUCKETS, np.uint32)
    bounds = np.unique(np.append(0, ends[: _begin(keys, ignored, room, ends)]))
    cuts = [0, *(np.flatnonzero(np.diff(bounds[:-1] // KEYS_A_TASK)) + 1).tolist(), len(bounds) - 1]

    def finish(task: int) -> None:
        pending = np.empty((16 * MOST_BUCKETS, 2), np.int64)  # each level takes over four bits off the range
        _finish(room, bounds[cuts[task] : cuts[task + 1] + 1], ignored, keys, np.empty_like(ends), pending)

    for done, _ in enumerate(map_threads(finish, range(len(cuts) - 1), threads), 1):
        observer.check("sorting pairs", done, len(cuts) - 1)
