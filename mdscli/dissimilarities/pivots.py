"""Distances from a few pivots to every item of one component, and the weight that each stands for."""

import math
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.search import BATCH
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.resources import require_memory
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

BINS = 16  # steps in a pivot's table of counts: one register
MIN_HELD_OUT = (
    32  # At least this many further sources, chosen at random, measure a fit and take no part in it.
)


@dataclass
class Pivots:
    sources: Array  # the pivots, then the held-out sources
    count: int  # of pivots
    by_region: bool
    targets: Array  # [source // BATCH, item // BATCH, source % BATCH, item % BATCH]; zero for no pair
    counts: Array  # (count, BINS): how many items a pivot stands for, by distance
    bin_scales: Array  # from a distance to its place in `counts`
    longest: Array  # each pivot's
    cut: list[tuple[Array, Array]]  # each pivot's neighbours and their distances: edges have their own terms

    def rows(self, count: int, size: int) -> Array:
        """The plain distances from the first few sources."""
        squares = self.targets[: math.ceil(count / BATCH)].transpose(0, 2, 1, 3)
        rows = np.array(squares, order="C").reshape(-1, squares.shape[2] * BATCH)[:count, :size]
        for row, (adjacent, distances) in zip(rows, self.cut, strict=False):
            row[adjacent] = distances
        return rows


def spread_out(metric: Distances, count: int, rng: np.random.Generator, observer: Observer) -> Array:
    """Max/min random: each is drawn with odds in proportion to its distance from those before."""
    chosen = [int(rng.integers(metric.size))]
    nearest = metric.from_source(chosen[0])
    bound, tries = nearest.max(), 16
    while len(chosen) < count and bound > 0:
        # Rejection spares a pass over all items for each pivot.
        tried, levels = rng.integers(metric.size, size=tries), rng.random(tries) * bound
        hopeful = levels < nearest[tried]
        for item, level in zip(tried[hopeful].tolist(), levels[hopeful].tolist(), strict=True):
            if level < nearest[item] and len(chosen) < count:
                chosen.append(item)
                metric.from_source(item, nearest)
                observer.raise_if_stopped()
        bound, tries = nearest.max(), tries if hopeful.sum() > 8 else min(2 * tries, metric.size)
        observer.check("pivots", len(chosen), count)
    return np.array(chosen)


def sampled(order: Array, count: int, rng: np.random.Generator) -> Array:
    """Every item has equal odds. One comes from each run of nearby items, which evens the sample out."""
    cuts = np.arange(count + 1) * len(order) // count
    return rng.permutation(order[rng.integers(cuts[:-1], cuts[1:])]).astype(int)


@kernel
def transpose_squares(squares: Array) -> None:
    copy = simd.scratch(squares, BATCH * BATCH)
    for square in squares:
        for at in range(0, BATCH * BATCH, BATCH):
            simd.store(copy, at, simd.load(square, at, BATCH))
        for row in range(BATCH):
            for column in range(BATCH):
                square[row, column] = copy[column * BATCH + row]


@kernel
def _find_regions(distances: Array, count: int, nearest: Array, region: Array) -> None:
    """Each item's nearest pivot, the earlier of equals."""
    for first in range(0, count, BATCH):
        for item in range(len(nearest)):
            row = distances[first // BATCH, item]
            if simd.lane_min(simd.load(row, 0, BATCH)) < nearest[item]:
                for lane in range(min(BATCH, count - first)):
                    if np.float32(row[lane]) < nearest[item]:
                        nearest[item], region[item] = row[lane], first + lane


def _region_counts(distances: Array, size: int, count: int, whole_steps: bool) -> tuple[Array, Array]:
    """Ortmann's weights: a pivot stands for the items of its region that lie within half the distance."""
    nearest, region = np.full(size, np.inf, np.float32), np.zeros(size, int)
    _find_regions(distances, count, nearest, region)
    radii = np.zeros(count, np.float32)
    np.maximum.at(radii, region, nearest)
    steps = np.maximum(radii / (BINS - 1), 1 if whole_steps else 1e-9)
    bins = region * BINS + np.minimum(nearest / steps[region], BINS - 1).astype(int)
    return np.bincount(bins, minlength=count * BINS).reshape(count, BINS).cumsum(axis=1), 0.5 / steps


def build_pivots(
    metric: Distances,
    count: int,
    by_region: bool,
    rng: np.random.Generator,
    threads: int,
    observer: Observer,
    apart_from_edges: bool = True,
) -> Pivots:
    """Pivots are spread out and weighted `by_region`, or else a fair sample.

    Under uniform weights an edge is a pair like any other, and may be far longer than the shortest path.
    Under the others edges get terms of their own, and the pivots' terms stay `apart_from_edges`.
    """
    size, count = metric.size, min(count, metric.size)
    batches = math.ceil((count + MIN_HELD_OUT) / BATCH)
    squares = 2 * math.ceil(size / (2 * BATCH))  # kernels take two at a time
    job = f"holding {count:,} pivots for {size:,} items"
    require_memory((batches * BATCH * metric.dtype.itemsize + 400) * size, job, "lower --pivots")
    pivots = (
        spread_out(metric, count, rng, observer) if by_region else sampled(metric.source_order, count, rng)
    )
    count = len(pivots)
    sources = np.concatenate([pivots, sampled(metric.source_order, min(size, batches * BATCH - count), rng)])
    distances = simd.aligned_zeros((math.ceil(len(sources) / BATCH), squares * BATCH, BATCH), metric.dtype)
    metric.from_scattered(sources, distances, threads, observer)
    observer.raise_if_stopped()
    counts, bin_scales = np.full((count, BINS), size / count), np.zeros(count)
    edges = metric.edges()
    if by_region:
        whole_steps = edges is not None and edges.lengths is None
        counts, bin_scales = _region_counts(distances, size, count, whole_steps)
    cut = []
    if edges is not None and apart_from_edges:
        for number, pivot in enumerate(pivots):
            adjacent = edges.neighbours[edges.starts[pivot] : edges.starts[pivot + 1]]
            cut.append((adjacent, distances[number // BATCH, adjacent, number % BATCH]))
            distances[number // BATCH, adjacent, number % BATCH] = 0
    distances[:, size:] = 0
    distances[-1, :, (len(sources) - 1) % BATCH + 1 :] = 0
    longest = distances[:, :: 1 + size // 2048].max(axis=1).ravel()[:count].astype(float)
    targets = distances.reshape(len(distances), squares, BATCH, BATCH)
    list(map_threads(transpose_squares, targets, threads))
    observer.raise_if_stopped()
    return Pivots(sources, count, by_region, targets, counts, bin_scales, longest, cut)
