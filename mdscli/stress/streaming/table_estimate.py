"""Estimate the stress of points or of a distance table, where any pair's distance is as cheap as another's.

The pairs of outlying items are summed exactly, and so are those within groups of near items. The others are
sampled by dealing all items into random groups. Every item is then in the sample, which makes the estimate
many times more precise than whole rows of as many pairs would. Only among very many items, of which none
stands out, are some left out.
"""

from collections.abc import Sequence

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.batches import Batch
from mdscli.dissimilarities.search import BATCH
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.streaming.exact import batch_sums
from mdscli.stress.streaming.kernels import FIELDS
from mdscli.stress.streaming.sampling import (
    CERTAIN,
    SampledSums,
    as_shares,
    find_outliers,
    find_rows,
    pilot_shares,
    sum_rows,
)

OUTLYING = 8  # times the mean share of a sum
MIN_OUTLYING_SHARE = 1e-4  # Among very many items, one with less of a sum is not worth a whole row.
PILOTS = 4
KEY_BITS = 15  # of each pilot's distance, in one 64-bit key
NEAR_WINDOW = 128  # the mean size of a group of near items; smaller groups part too many near pairs
MIN_NEAR_GROUPS = 512  # These take a tenth of a second.
NEAR_GROUPS_PER_SOURCE = 8
MIN_MARGIN = 0.001  # less than for graphs, since every item is in the sample
MEETINGS_PER_SOURCE = 250_000  # Among like items, 16 times as many give a figure to about 0.5% of itself.
MAX_DRAWS = 64  # groups are pooled into this many independent estimates


def _interleaved(digits: Array) -> Array:
    """Return Morton keys, in which the bits of each row of `digits` take turns."""
    values = np.arange(1 << KEY_BITS)
    spread = sum((values >> bit & 1) << (PILOTS * bit) for bit in range(KEY_BITS))
    return np.sum([np.take(spread, row) << pilot for pilot, row in enumerate(digits)], axis=0)


def _morton_order(digits: Array) -> tuple[Array, Array]:
    """Return the order of the items' keys, which have twice KEY_BITS, and the jump from each to the next."""
    coarse = _interleaved(digits >> KEY_BITS)
    order = np.argsort(coarse)
    coarse = coarse[order]
    jumps = (coarse[1:] ^ coarse[:-1]) * 2.0 ** (PILOTS * KEY_BITS)
    is_tie = jumps == 0
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))  # Only these need more bits.
    fine = np.zeros(len(order), np.int64)
    fine[tied] = _interleaved(digits[:, order[tied]] & (1 << KEY_BITS) - 1)
    among_tied = tied[np.lexsort((order[tied], fine[tied], coarse[tied]))]
    order[tied] = order[among_tied]
    fine[tied] = fine[among_tied]
    return order, np.where(is_tie, fine[1:] ^ fine[:-1], jumps)


def _near_groups(pilot_distances: Array, limit: int) -> list[Array]:
    """Group items whose distances from the pilots are alike, as those of near items must be.

    The items are put in Morton order, and that is cut where it leaves the largest cell of each window. So
    the nearer two items are, the less likely they are to be parted. Of more than `limit` groups, those with
    the nearest pairs are returned.
    """
    typical = float(np.median(pilot_distances[:, ::NEAR_WINDOW])) or 1.0
    bounded = pilot_distances / (pilot_distances + typical)
    order, jumps = _morton_order((bounded * (4**KEY_BITS - 1)).astype(np.int32))
    windows = jumps[: len(jumps) - len(jumps) % NEAR_WINDOW].reshape(-1, NEAR_WINDOW)
    cuts = np.arange(len(windows)) * NEAR_WINDOW + windows.argmax(axis=1) + 1
    groups = np.split(order, cuts)
    least_jumps = np.minimum.reduceat(np.append(jumps, np.inf), np.append(0, cuts))
    return [groups[index] for index in np.argsort(least_jumps, kind="stable")[:limit]]


def _group_sums(table: Distances, layouts: Sequence[Array], members: Array, labels: Array | None) -> Array:
    """Sum the pairs among some items. Given `labels`, leave out those whose ends have the same one."""
    group = table.take(members)
    group.dtype = np.dtype(np.float64)
    order = np.arange(len(members), dtype=np.uint32)
    sums = np.zeros((len(layouts), FIELDS))
    for start in range(0, len(members), BATCH):
        batch = Batch(group, members, order, start)
        distances = batch.distances()
        if labels is not None:
            left_out = labels[members, None] == labels[members[batch.sources]]
            left_out[batch.sources, batch.sources - start] = False  # an item still meets itself
            distances[:, : len(batch.sources)][left_out] = np.inf
        sums += batch_sums(batch, distances, layouts)
    return sums


def _random_groups(items: Array, guesses: list[Array], count: int, rng: "np.random.Generator") -> list[Array]:
    """Deal the items into groups of about `count`. If that makes more pairs than are needed, deal fewer.

    The more the items' guessed shares of a sum differ, the more pairs are needed.
    """
    unevenness = max(len(items) * np.square(as_shares(guess[items])).sum() for guess in guesses)
    meetings = int(MEETINGS_PER_SOURCE * count * unevenness)
    group_size = max(min(count, meetings // len(items)), BATCH)
    dealt = rng.permutation(items)[: meetings // group_size]
    wanted_groups = -(-len(dealt) // group_size)
    # Every draw pools equally many groups, so that all have the same weight.
    draws = min(max(wanted_groups, MAX_DRAWS // 4), MAX_DRAWS)
    return np.array_split(dealt, wanted_groups + -wanted_groups % draws)


def estimate_table(
    table: Distances,
    layouts: Sequence[Array],
    count: int,
    rng: "np.random.Generator",
    threads: int,
    observer: Observer,
) -> SampledSums:
    """Estimate the sums of one component from groups in which each item meets about `count` others."""

    def sum_groups(groups: list[Array], labels: Array | None) -> Array:
        sums = np.zeros((min(len(groups), MAX_DRAWS), len(layouts), FIELDS))
        found = map_threads(lambda members: _group_sums(table, layouts, members, labels), groups, threads)
        for index, group_sums in enumerate(found):
            sums[index % len(sums)] += group_sums
            observer.check("sampling stress", index + 1, len(groups))
        return sums

    pilots = find_rows(table, rng.choice(table.size, PILOTS, replace=False), threads, observer)
    guesses = pilot_shares(pilots, layouts)
    outliers = find_outliers(guesses, max(OUTLYING / table.size, MIN_OUTLYING_SHARE), count)
    odds = np.ones(table.size)
    odds[outliers] = CERTAIN
    known = sum_rows(table, layouts, outliers, np.zeros(table.size), odds, threads, observer).sum(axis=1)

    others = np.delete(np.arange(table.size), outliers)
    pilot_distances = np.array([row[others] for row in pilots.values()])
    near_limit = max(MIN_NEAR_GROUPS, NEAR_GROUPS_PER_SOURCE * count)
    near_groups = [others[rows] for rows in _near_groups(pilot_distances, near_limit)]
    known += sum_groups(near_groups, None).sum(axis=0)
    labels = -1 - np.arange(table.size)  # an item in no near group has a label of its own
    near_sizes = [len(group) for group in near_groups]
    labels[np.concatenate(near_groups)] = np.repeat(np.arange(len(near_groups)), near_sizes)

    groups = _random_groups(others, guesses, count, rng)
    draws = min(len(groups), MAX_DRAWS)
    sampled_pairs = sum(len(group) * (len(group) - 1) for group in groups)
    weight = draws * len(others) * (len(others) - 1) / sampled_pairs
    estimates = sum_groups(groups, labels).swapaxes(0, 1) * weight
    return SampledSums(known, estimates, len(outliers) + len(groups[0]), MIN_MARGIN)
