"""Shortest paths from sources that are scattered over a graph, many lanes at a time.

No one order of the vertices suits scattered sources, so a search sweeps in one direction after another. The
last hundredth of a percent would cost as much as all the rest, and a fit cannot tell. So the results are
the lengths of real paths, but not always of the very shortest.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import unknown
from mdscli.dissimilarities.graph import MAX_SWEEPS, GraphDistances, mean_log
from mdscli.dissimilarities.nearest import Nearest, draw_samples, seed_nearest, sweep_nearest, zero_own
from mdscli.dissimilarities.search import sweep_batch
from mdscli.observer import Observer

SAMPLED_ROWS = 256  # The paths to this many vertices show what a sweep has gained.
TOLERANCE = 0.002  # A sweep is needless if it shortens paths by, on average, less than this share.
MIN_TOLERANCE = 1e-5  # Rounding would hide a smaller gain.
NEAR_SLACK = 4  # Near terms bear little of the stress, so their tolerance is this many times as wide.
# Equal distances are put in a random order by lengthening them, by up to this share of the shortest edge.
TIE_BREAK = 2.0**-10


class Sweeps:
    """How many sweeps one kind of search gets. Until that is fixed, each finds out for itself."""

    def __init__(self, graph: GraphDistances, observer: Observer) -> None:
        self.graph = graph
        self.observer = observer
        self._count: int | None = None
        self._needed: list[int] = []

    def run(self, sweep: Callable[[Array], None], found: Array, tolerance: float) -> None:
        """Call `sweep` with one order of the vertices after another, until it has settled `found`."""
        sample = found[: self.graph.size : 1 + self.graph.size // SAMPLED_ROWS]
        before = np.inf
        for number in range(self._count or MAX_SWEEPS):
            if self.observer.should_stop():
                return
            sweep(self.graph.direction(number))
            if self._count is None:
                after = mean_log(sample)
                if number and before - after <= tolerance:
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
        self._near_lengths = graph.typed_lengths.astype(np.float32, copy=False)
        self._tie_breaks = np.full(graph.size, TIE_BREAK, np.float32)
        if graph.lengths is not None:
            self._tie_breaks *= np.minimum.reduceat(self._near_lengths, graph.starts[:-1].astype(int))
        self.aim_at(TOLERANCE)

    def aim_at(self, tolerance: float) -> None:
        """Let the next searches find out how many sweeps come within `tolerance` of the shortest paths."""
        self.tolerance = float(np.clip(tolerance, MIN_TOLERANCE, TOLERANCE))
        self._far = Sweeps(self.graph, self.observer)
        self._near = Sweeps(self.graph, self.observer)

    def keep_effort(self) -> None:
        """Spare later searches the sweep that only shows that they have settled."""
        self._far.fix()
        self._near.fix()

    def from_sources(self, sources: Array, out: Array) -> None:
        """Fill out[vertex, lane] with the distances from a batch of sources."""
        graph = self.graph
        out.fill(unknown(graph.dtype))
        out[sources, np.arange(len(sources))] = 0
        sweep = partial(sweep_batch, graph.starts, graph.neighbours, graph.typed_lengths, out)
        self._far.run(sweep, out, self.tolerance)

    def find_nearest(self, nearest: Nearest, rng: np.random.Generator) -> None:
        """Draw samples of the vertices, and find each vertex's nearest member of each."""
        graph = self.graph
        samples = draw_samples(graph.size, rng)
        seed_nearest(nearest, samples, self._tie_breaks * rng.random(graph.size, np.float32))
        sweep = partial(sweep_nearest, graph.starts, graph.neighbours, self._near_lengths, nearest)
        self._near.run(sweep, nearest.distances, NEAR_SLACK * self.tolerance)
        zero_own(nearest.distances, samples)
