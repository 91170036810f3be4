"""Shortest paths from sources that are scattered over a graph, many lanes at a time.

No one order of the vertices suits scattered sources, so a search sweeps in one direction after another. The
last hundredth of a percent would cost as much as all the rest, and a fit cannot tell. So the results are
the lengths of real paths, but not always of the very shortest.
"""

import threading
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import FLOAT32_RANGE, unknown
from mdscli.dissimilarities.graph import GraphDistances
from mdscli.dissimilarities.nearest import Nearest, draw_samples, seed_nearest, sweep_nearest, zero_own
from mdscli.dissimilarities.search import BATCH, Adjacency, step_of_sweep
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.observer import Observer

MAX_SWEEPS = 64
SAMPLED_ROWS = 256  # The paths to this many vertices show what a sweep has gained.
TOLERANCE = 0.002  # A sweep is needless if it shortens paths by, on average, less than this share.
MIN_TOLERANCE = 1e-5  # Rounding would hide a smaller gain.
NEAR_SLACK = 4  # Near terms bear little of the stress, so their tolerance is this many times as wide.
# Equal distances are put in a random order by lengthening them, by up to this share of the shortest edge.
TIE_BREAK = 2.0**-10
ROWS_AHEAD = 1024  # A sweep prefetches the rows of the vertex that is this many steps away.


@kernel
def sweep_batch(graph: Adjacency, distances: Array, order: Array) -> None:
    """Relax BATCH lanes of every vertex, backward through `order` and then forward."""
    starts, neighbours, lengths = graph
    last = len(order) - 1
    for step in range(-last, last + 1):
        vertex, later = step_of_sweep(graph, order, step, ROWS_AHEAD)
        for offset in range(0, BATCH, simd.LANES):
            simd.prefetch(distances, later * BATCH + offset)
        best = simd.load(distances, vertex * BATCH, BATCH)
        for edge in range(starts[vertex], starts[vertex + 1]):
            there = simd.load(distances, neighbours[edge] * BATCH, BATCH)
            best = simd.minimum(best, simd.saturating_add(there, lengths[edge] if len(lengths) else 1))
        simd.store(distances, vertex * BATCH, best)


def _mean_log(distances: Array) -> float:
    """Return the mean logarithm of the positive, known distances, which no far outlier decides."""
    known = distances[(distances > 0) & (distances < unknown(distances.dtype))]
    return float(np.log(known, dtype=np.float32).sum(dtype=float)) / max(1, len(known))


class Directions:
    """Orders of the vertices by their distance from a root. Each root is the farthest from those before."""

    def __init__(self, graph: GraphDistances) -> None:
        self.graph = graph
        self._orders: list[Array] = []
        self._to_nearest_root = np.full(graph.size, unknown(graph.dtype), graph.dtype)
        self._lock = threading.Lock()

    def __getitem__(self, number: int) -> Array:
        with self._lock:
            while number >= len(self._orders):
                self._add_order()
            return self._orders[number]

    def _add_order(self) -> None:
        root = int(self._to_nearest_root.argmax()) if self._orders else self.graph.size - 1
        distances = self.graph.from_source(root)
        np.minimum(self._to_nearest_root, distances, out=self._to_nearest_root)
        # For short integers, numpy's stable sort is a quick radix sort.
        self._orders.append(np.argsort(distances, stable=distances.itemsize <= 2).astype(np.uint32))


class Sweeps:
    """How many sweeps one kind of search gets. Until that is fixed, each finds out for itself."""

    def __init__(self, directions: Directions, tolerance: float, observer: Observer) -> None:
        self.directions = directions
        self.tolerance = tolerance
        self.observer = observer
        self._count: int | None = None
        self._needed: list[int] = []

    def run(self, sweep: Callable[[Array], None], found: Array) -> None:
        """Call `sweep` with one order of the vertices after another, until it has settled `found`."""
        size = self.directions.graph.size
        sample = found[: size : 1 + size // SAMPLED_ROWS]
        before = np.inf
        for number in range(self._count or MAX_SWEEPS):
            if self.observer.should_stop():
                return
            sweep(self.directions[number])
            if self._count is None:
                after = _mean_log(sample)
                if number and before - after <= self.tolerance:
                    break
                before = after
        self._needed.append(number)

    def fix(self) -> None:
        """Give all later searches as many sweeps as any so far has needed."""
        self._count = self._count or max(self._needed, default=None)


class GraphSearch:
    """The searches of one connected graph. If the run must stop, they leave their results unfinished."""

    def __init__(self, graph: GraphDistances, observer: Observer) -> None:
        self.graph = graph
        self.observer = observer
        self._directions = Directions(graph)
        self.aim_at(TOLERANCE)

    @property
    def narrowest_type(self) -> np.dtype:
        """The narrowest type that keeps each distance to a tiny share of itself, however short it is."""
        graph = self.graph
        has_few_steps = graph.reach < FLOAT32_RANGE * graph.spacing.step  # Each step is rounded.
        return np.dtype(np.float32) if graph.lengths is not None and has_few_steps else graph.dtype

    @cached_property
    def _in_float32(self) -> Adjacency:
        return self.graph.adjacency_in(np.dtype(np.float32))

    @cached_property
    def _tie_breaks(self) -> Array:
        return (TIE_BREAK * self.graph.shortest_edges()).astype(np.float32)

    def aim_at(self, tolerance: float) -> None:
        """Let the next searches find out how many sweeps come within `tolerance` of the shortest paths."""
        tolerance = max(tolerance, MIN_TOLERANCE)
        self._far = Sweeps(self._directions, tolerance, self.observer)
        self._near = Sweeps(self._directions, NEAR_SLACK * tolerance, self.observer)

    def keep_effort(self) -> None:
        """Spare later searches the sweep that only shows that they have settled."""
        self._far.fix()
        self._near.fix()

    def from_sources(self, sources: Array, out: Array) -> None:
        """Fill out[vertex, lane] with the distances from a batch of sources."""
        out.fill(unknown(out.dtype))
        out[sources, np.arange(len(sources))] = 0
        adjacency = self.graph.adjacency if out.dtype == self.graph.dtype else self._in_float32
        self._far.run(partial(sweep_batch, adjacency, out), out)

    def find_nearest(self, nearest: Nearest, rng: np.random.Generator) -> None:
        """Draw samples of the vertices, and find each vertex's nearest member of each."""
        samples = draw_samples(self.graph.size, rng)
        seed_nearest(nearest, samples, self._tie_breaks * rng.random(self.graph.size, np.float32))
        self._near.run(partial(sweep_nearest, self._in_float32, nearest), nearest.distances)
        zero_own(nearest.distances, samples)
