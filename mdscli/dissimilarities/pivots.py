"""Distances from a few pivots to every item of one component, and the weight that each stands for."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances, Edges
from mdscli.dissimilarities.scattered import scattered_search
from mdscli.dissimilarities.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.resources import require_memory
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

BINS = 16  # A pivot's table of counts has this many steps, which fill one register.
MIN_HELD_OUT = 32  # At least this many further sources measure a fit, and take no part in it.
OTHER_BYTES = 400  # for each item: copies of its coordinates, its edges' terms and the orders of searches
SAMPLED_ITEMS = 2048  # These are enough to show each pivot's longest distance.
FIRST_TRIES, ENOUGH_HOPEFUL = 16, 8  # The tries for pivots double until more than so many could succeed.


class Neighbourhood(NamedTuple):
    """A pivot's neighbours. Its terms with them are left out, since edges have terms of their own."""

    items: Array
    distances: Array


@dataclass(eq=False)
class Pivots:
    sources: Array  # the pivots, then the held-out sources
    count: int  # of pivots
    targets: Array  # [source // BATCH, item // BATCH, source % BATCH, item % BATCH]; zero for no pair
    counts: Array  # (count, BINS): how many items a pivot stands for, by distance
    bin_scales: Array  # from a distance to its place in `counts`
    longest: Array  # each pivot's longest distance
    left_out: list[Neighbourhood]  # one for each pivot, or none at all

    def rows(self, count: int, size: int) -> Array:
        """Return the distances from the first few sources to all `size` items, a row for each."""
        squares = self.targets[: math.ceil(count / BATCH)].transpose(0, 2, 1, 3)
        rows = np.array(squares, order="C").reshape(-1, squares.shape[2] * BATCH)[:count, :size]
        for row, neighbourhood in zip(rows, self.left_out, strict=False):
            row[neighbourhood.items] = neighbourhood.distances
        return rows


def _spread_out(distances: Distances, count: int, rng: np.random.Generator, observer: Observer) -> Array:
    """Draw each pivot with odds in proportion to its distance from those before ("max/min random")."""
    chosen = [int(rng.integers(distances.size))]
    nearest = distances.from_source(chosen[0])
    tries = FIRST_TRIES
    while len(chosen) < count and (farthest := nearest.max()) > 0:
        # Sampling by rejection spares a pass over all items for each pivot.
        tried = rng.integers(distances.size, size=tries)
        levels = rng.random(tries) * farthest
        is_hopeful = levels < nearest[tried]
        for item, level in zip(tried[is_hopeful].tolist(), levels[is_hopeful].tolist(), strict=True):
            if level < nearest[item] and len(chosen) < count:
                chosen.append(item)
                distances.from_source(item, nearest)
                observer.raise_if_stopped()
        if is_hopeful.sum() <= ENOUGH_HOPEFUL:
            tries = min(2 * tries, distances.size)
        observer.check("pivots", len(chosen), count)
    return np.array(chosen)


def _sampled(distances: Distances, count: int, rng: np.random.Generator) -> Array:
    """Draw one item from each of `count` runs of nearby items. That is more even than a plain sample."""
    cuts = np.arange(count + 1) * distances.size // count
    return rng.permutation(distances.source_order[rng.integers(cuts[:-1], cuts[1:])]).astype(int)


@kernel
def transpose_squares(squares: Array) -> None:
    """Transpose each of some BATCH × BATCH squares in place."""
    copy = simd.scratch(squares, BATCH * BATCH)
    for square in squares:
        for at in range(0, BATCH * BATCH, BATCH):
            simd.store(copy, at, simd.load(square, at, BATCH))
        for row in range(BATCH):
            for column in range(BATCH):
                square[row, column] = copy[column * BATCH + row]


@kernel
def _find_regions(found: Array, count: int, nearest: Array, region: Array) -> None:
    """Note each item's nearest pivot, which among equals is the earliest."""
    for first in range(0, count, BATCH):
        for item in range(len(nearest)):
            row = found[first // BATCH, item]
            if simd.lane_min(simd.load(row, 0, BATCH)) >= nearest[item]:
                continue
            for lane in range(min(BATCH, count - first)):
                if np.float32(row[lane]) < nearest[item]:
                    nearest[item] = row[lane]
                    region[item] = first + lane


def _region_counts(found: Array, size: int, count: int, are_hops: bool) -> tuple[Array, Array]:
    """Return Ortmann's weights as `Pivots.counts` and `Pivots.bin_scales`.

    A pivot stands for the items of its region that lie within half the distance.
    """
    nearest = np.full(size, np.inf, np.float32)
    region = np.zeros(size, int)
    _find_regions(found, count, nearest, region)
    radii = np.zeros(count, np.float32)
    np.maximum.at(radii, region, nearest)
    steps = np.maximum(radii / (BINS - 1), 1 if are_hops else 1e-9)
    bins = region * BINS + np.minimum(nearest / steps[region], BINS - 1).astype(int)
    counts = np.bincount(bins, minlength=count * BINS).reshape(count, BINS)
    return counts.cumsum(axis=1), 0.5 / steps


def _search(distances: Distances, sources: Array, threads: int, observer: Observer) -> Array:
    """Return the distances as [source // BATCH, item, source % BATCH], with zeros for the padding."""
    squares = 2 * math.ceil(distances.size / (2 * BATCH))  # Kernels take two at a time.
    batches = math.ceil(len(sources) / BATCH)
    found = simd.aligned_zeros((batches, squares * BATCH, BATCH), distances.dtype)
    search = scattered_search(distances, observer)

    def fill(batch: int) -> None:
        search.from_sources(sources[batch * BATCH : (batch + 1) * BATCH], found[batch])

    for done, _ in enumerate(map_threads(fill, range(batches), threads), 1):
        observer.check("distances", done, batches)
    observer.raise_if_stopped()
    found[:, distances.size :] = 0
    found[-1, :, (len(sources) - 1) % BATCH + 1 :] = 0
    return found


def _leave_out_neighbours(found: Array, pivots: Array, edges: Edges) -> list[Neighbourhood]:
    left_out = []
    for number, pivot in enumerate(pivots):
        column = found[number // BATCH, :, number % BATCH]
        neighbours = edges.neighbours[edges.starts[pivot] : edges.starts[pivot + 1]]
        left_out.append(Neighbourhood(neighbours, column[neighbours]))
        column[neighbours] = 0
    return left_out


def build_pivots(
    distances: Distances,
    count: int,
    by_region: bool,
    rng: np.random.Generator,
    threads: int,
    observer: Observer,
    apart_from_edges: bool = True,
) -> Pivots:
    """Choose pivots that are spread out and weighted `by_region`, or else a fair sample.

    Under uniform weights an edge is a pair like any other, and may be far longer than the shortest path.
    Under the others edges get terms of their own, and the pivots' terms stay `apart_from_edges`.
    """
    size = distances.size
    count = min(count, size)
    source_count = math.ceil((count + MIN_HELD_OUT) / BATCH) * BATCH
    job = f"holding {count:,} pivots for {size:,} items"
    require_memory((source_count * distances.dtype.itemsize + OTHER_BYTES) * size, job, "lower --pivots")
    pivots = _spread_out(distances, count, rng, observer) if by_region else _sampled(distances, count, rng)
    count = len(pivots)
    held_out = _sampled(distances, min(size, source_count - count), rng)
    sources = np.concatenate([pivots, held_out])
    found = _search(distances, sources, threads, observer)

    edges = distances.edges()
    if by_region:
        are_hops = edges is not None and edges.lengths is None
        counts, bin_scales = _region_counts(found, size, count, are_hops)
    else:
        counts, bin_scales = np.full((count, BINS), size / count), np.zeros(count)
    left_out = _leave_out_neighbours(found, pivots, edges) if edges is not None and apart_from_edges else []
    longest = found[:, :: 1 + size // SAMPLED_ITEMS].max(axis=1).ravel()[:count].astype(float)
    targets = found.reshape(len(found), -1, BATCH, BATCH)
    list(map_threads(transpose_squares, targets, threads))
    observer.raise_if_stopped()
    return Pivots(sources, count, targets, counts, bin_scales, longest, left_out)
