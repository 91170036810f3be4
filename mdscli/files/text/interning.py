"""Number millions of text labels, a block at a time. Import it late: it loads numba.

pyarrow's dictionary encoding takes twice as long, and cannot be interrupted.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel

BATCH = 64  # labels whose cache misses overlap
_LOW = 0xFFFFFFFF  # the half of a slot that holds a code
_MIXER = 0x2545F4914F6CDD1D  # the multiplier of Vigna's xorshift64*


@inline
def _word(words: Array, at: int, end: int) -> int:
    """The next eight bytes of a label, with zeros past its end."""
    return words[np.uint64(at)] & (-1 if end - at >= 8 else (1 << 8 * (end - at)) - 1)


@inline
def _hash(words: Array, start: int, end: int) -> int:
    value = 0
    while start < end:
        value = (value ^ _word(words, start, end)) * _MIXER
        value, start = value ^ (value >> 29), start + 8
    return (value * _MIXER >> 32) & 0x7FFFFFFF


@inline
def _same(words: Array, start: int, end: int, pool: Array, first: int, last: int) -> bool:
    same = last - first == end - start
    while same and start < end:
        same = _word(words, start, end) == _word(pool, first, last)
        start, first = start + 8, first + 8
    return same


@kernel
def _intern(
    words: Array, offsets: Array, slots: Array, pool: Array, ends: Array, count: int, codes: Array
) -> tuple[int, int]:
    """Fill `codes`, by linear probing. A slot holds a label's hash above its code + 1, or else 0.

    Returns the new count, and a sum without which the compiler would drop the loads that warm the cache.
    """
    mask, touched = len(slots) - 1, 0
    for base in range(0, len(codes), BATCH):
        top = min(base + BATCH, len(codes))
        for at in range(base, top):
            codes[at] = _hash(words, offsets[at], offsets[at + 1])  # until the code is known
        for at in range(base, top):
            touched += pool[ends[slots[codes[at] & mask] & _LOW]]
        for at in range(base, top):
            start, end, hashed = offsets[at], offsets[at + 1], np.int64(codes[at])
            place = hashed & mask
            while slots[place]:
                code = (slots[place] & _LOW) - 1
                if slots[place] >> 32 == hashed and _same(
                    words, start, end, pool, ends[code], ends[code + 1]
                ):
                    break
                place = (place + 1) & mask
            if not slots[place]:
                for index in range(0, end - start, 8):
                    pool[ends[count] + index] = words[start + index]
                ends[count + 1] = ends[count] + end - start
                count += 1
                slots[place] = hashed << 32 | count
            codes[at] = (slots[place] & _LOW) - 1
    return count, touched


@kernel
def _rehash(old: Array, slots: Array) -> None:
    for slot in old:
        if slot:
            place = (slot >> 32) & (len(slots) - 1)
            while slots[place]:
                place = (place + 1) & (len(slots) - 1)
            slots[place] = slot


def _words(chars: Array) -> Array:
    """The eight bytes from each byte on, as one number."""
    return np.ndarray(len(chars) - 7, "<i8", chars, strides=(1,))


def _grown(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


class Labels:
    """The distinct labels so far: label `k` is `pool[ends[k] : ends[k + 1]]`."""

    def __init__(self) -> None:
        self.count = 0
        self.slots, self.pool, self.ends = np.zeros(1, np.int64), np.zeros(1, np.uint8), np.zeros(1, np.int64)

    def codes(self, chars: Array, offsets: Array) -> Array:
        """The number of each label `chars[offsets[i] : offsets[i + 1]]`."""
        most = self.count + len(offsets)
        if 3 * most > 2 * len(self.slots):
            old, self.slots = self.slots, np.zeros(1 << (2 * most).bit_length(), np.int64)
            _rehash(old, self.slots)
        self.pool = _grown(self.pool, self.ends[self.count] + len(chars) + 8)
        self.ends = _grown(self.ends, most)
        codes = np.empty(len(offsets) - 1, np.int32)
        words, pool = _words(np.concatenate([chars, np.zeros(9, np.uint8)])), _words(self.pool)
        self.count, _ = _intern(words, offsets, self.slots, pool, self.ends, self.count, codes)
        return codes
