"""Each item's nearest member of several random samples, from a dense one to a sparse one.

Every sample takes one lane of a vector. Together the nearest members lie at every scale around an item,
like Cohen's all-distances sketch, and they cost no more to find than the distances from a few sources.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.search import Adjacency, step_of_sweep
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES

DENSEST = 0.15  # The first sample holds about this share of the items,
SPARSEST_SIZE = 16  # and the last about this many.
ROWS_AHEAD = 256  # A sweep prefetches the rows of the vertex that is this many steps away.


class Nearest(NamedTuple):
    """A row for each item, and a column for each sample."""

    distances: Array  # float32; infinite where no member was found
    members: Array  # uint32


def sample_shares(size: int) -> Array:
    """Return the probability that an item belongs to each sample. No item belongs to two."""
    shares = np.geomspace(DENSEST, min(DENSEST, SPARSEST_SIZE / size), LANES)
    return shares / max(1, shares.sum())


def draw_samples(size: int, rng: np.random.Generator) -> Array:
    """Return the number of each item's sample, which is LANES for an item that is in none."""
    samples = np.full(size, LANES, np.uint8)
    counts = rng.multinomial(size, [*sample_shares(size), 0])[:LANES]
    samples[: counts.sum()] = np.repeat(np.arange(LANES, dtype=np.uint8), counts)
    return rng.permutation(samples)


@kernel
def seed_nearest(nearest: Nearest, samples: Array, offsets: Array) -> None:
    """Make each member of a sample the nearest to itself, at its offset, and leave all else unknown."""
    distances, members = nearest
    for item in range(len(distances)):
        simd.store(distances, item * LANES, simd.full(simd.load(distances, 0), np.inf))
        if item < len(samples):
            simd.store(members, item * LANES, simd.full(simd.load(members, 0), item))
            if samples[item] < LANES:
                distances[item, samples[item]] = offsets[item]


@kernel
def zero_own(distances: Array, samples: Array) -> None:
    """Take the offsets off the members' distances to themselves."""
    for item in range(len(samples)):
        if samples[item] < LANES:
            distances[item, samples[item]] = 0


@kernel
def sweep_nearest(graph: Adjacency, nearest: Nearest, order: Array) -> None:
    """Let each vertex take over its neighbours' nearer members, backward through `order` and then forward."""
    starts, neighbours, lengths = graph
    distances, members = nearest
    last = len(order) - 1
    for step in range(-last, last + 1):
        vertex, later = step_of_sweep(graph, order, step, ROWS_AHEAD)
        simd.prefetch(distances, later * LANES)
        simd.prefetch(members, later * LANES)
        best = simd.load(distances, vertex * LANES)
        member = simd.load(members, vertex * LANES)
        for edge in range(starts[vertex], starts[vertex + 1]):
            there = neighbours[edge] * LANES
            offered = simd.load(distances, there) + (lengths[edge] if len(lengths) else np.float32(1))
            member = simd.where(offered < best, simd.load(members, there), member)
            best = simd.minimum(offered, best)
        simd.store(distances, vertex * LANES, best)
        simd.store(members, vertex * LANES, member)
