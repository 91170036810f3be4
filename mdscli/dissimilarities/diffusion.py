"""Smooth random signals over a graph, and measure how far the two ends of each edge still disagree.

The ends of an edge inside a dense group soon agree, and those of a bridge between groups do not. This is akin
to algebraic distance (Chen and Safro, 2011).
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities import search
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

SIGNALS = simd.LANES  # A gap is then within about an eighth of what endlessly many would give.
SIGNAL_SEED = 0  # It is not the fit's, so that runs with different seeds fit the same distances.
STAYING = 0.3  # A vertex keeps this share of its value in a step, or bipartite parts would swing for ever.
KEPT_MEAN = 1e-4  # This share of a component's mean stays, so that signals that have died out agree.
MIN_STEPS = 3
STEPS_PER_DECADE = 10  # Noise has more ways to hide in a larger graph, so it takes longer to die out.
SMALL_GRAPH = 30  # vertices; a walk crosses such a graph at once
STEP_PRICE = 0.2  # Further steps must narrow the mean gap by this much for each factor e in their number.
SIDING_STEPS = 4  # A vertex between groups has joined one of them after so many.
SIDING_POWER = 4  # A neighbour with unrelated signals then counts a sixteenth as much as one that agrees.
OWN_SAY = 0.02  # It keeps a vertex and its only neighbour from swapping sides for ever.
SAMPLED_EDGES = 8192  # These give the mean gap to about 1%.
MAX_GROUPS = 200  # So few signals cannot tell more from this many.
TINY = 1e-15  # Its square is still a float32.
VERTICES_PER_TASK = 16_384
LOOKAHEAD = 12  # edges; a neighbour's signals arrive from memory in about this time


class Walk(NamedTuple):
    """A random walk on a graph."""

    starts: Array  # The edges of vertex v lie at starts[v] : starts[v + 1].
    neighbours: Array
    chances: Array  # float32: of the move to each of `neighbours`


class Gaps(NamedTuple):
    """A gap for each edge: 0 where its ends agree, and about 1.4 where they are unrelated."""

    clearest: Array  # after `steps`
    sided: Array  # the same, once each vertex has joined the group that it agrees with most
    lasting: Array  # after the last step, when only true bridges are still wide
    steps: int
    groups: float  # about how many parts of the largest component have unrelated signals by then


@kernel
def _smooth(walk: Walk, signals: Array, smoothed: Array, first: int, last: int) -> None:
    final_edge = len(walk.neighbours) - 1
    for vertex in range(first, last):
        total = simd.load(signals, vertex * SIGNALS) * STAYING
        for edge in range(np.int64(walk.starts[vertex]), np.int64(walk.starts[vertex + 1])):
            simd.prefetch(signals, walk.neighbours[min(edge + LOOKAHEAD, final_edge)] * SIGNALS)
            total = total + simd.load(signals, walk.neighbours[edge] * SIGNALS) * walk.chances[edge]
        simd.store(smoothed, vertex * SIGNALS, total)


@inline
def _direction(signals: Array, vertex: int) -> simd.Vector:
    values = simd.load(signals, vertex * SIGNALS)
    return values * (1 / math.sqrt(simd.lane_sum(values * values) + TINY**2))


@kernel
def _take_sides(walk: Walk, signals: Array, sided: Array, first: int, last: int) -> None:
    """Smooth, but heed most the neighbours that already agree, so that no vertex stays between groups."""
    for vertex in range(first, last):
        own = _direction(signals, vertex)
        total = own * OWN_SAY
        for edge in range(np.int64(walk.starts[vertex]), np.int64(walk.starts[vertex + 1])):
            other = _direction(signals, walk.neighbours[edge])
            agreement = (1 + simd.lane_sum(own * other)) / 2
            total = total + other * (walk.chances[edge] * agreement**SIDING_POWER)
        simd.store(sided, vertex * SIGNALS, total)


@kernel
def _measure_gaps(edges: Array, signals: Array, gaps: Array) -> None:
    for edge in range(len(edges)):
        difference = _direction(signals, edges[edge, 0]) - _direction(signals, edges[edge, 1])
        gaps[edge] = math.sqrt(simd.lane_sum(difference * difference))


def _gaps(edges: Array, signals: Array) -> Array:
    gaps = np.empty(len(edges))
    _measure_gaps(np.ascontiguousarray(edges, np.int32), signals, gaps)
    return gaps


def _random_signals(degrees: Array, component: Array) -> Array:
    """Return noise that favours no part of the graph, with nearly no mean in any component.

    The walk keeps the mean as it is, and all vertices would soon seem to agree because of it.
    """
    signals = simd.aligned_zeros((len(degrees), SIGNALS), np.float32)
    rng = np.random.default_rng(SIGNAL_SEED)
    volumes = np.bincount(component, degrees)
    shares = degrees / volumes[component]
    spreads = np.sqrt(np.median(degrees) / degrees)
    for signal in signals.T:
        noise = rng.uniform(-1, 1, len(degrees)) * spreads
        signal[:] = noise - (1 - KEPT_MEAN) * np.bincount(component, noise * shares)[component]
    return signals


def _step_limits(component: Array) -> Array:
    """Return the most steps for each component. After more, only its one slowest signal would be left."""
    decades = np.log10(np.bincount(component) / SMALL_GRAPH)
    return np.maximum(MIN_STEPS, np.round(STEPS_PER_DECADE * decades)).astype(np.uint8)


def _count_groups(signals: Array) -> float:
    """Estimate the number of groups from the chance that two of these rows agree."""
    directions = signals / np.linalg.norm(signals.astype(float), axis=1, keepdims=True).clip(TINY)
    mean_squared_cosine = np.square(directions.T @ directions / len(directions)).sum()
    by_chance = 1 / SIGNALS
    agreeing = (mean_squared_cosine - by_chance) / (1 - by_chance)
    return 1 + 1 / max(float(agreeing), 1 / MAX_GROUPS)  # Removing the mean took one direction away.


def _walk_on(edges: Array, strengths: Array, size: int) -> tuple[Walk, Array]:
    """Return the walk that follows edges by their strengths, and each vertex's total strength."""
    ends = edges.ravel()
    starts = np.bincount(ends, minlength=size + 1).cumsum(dtype=np.uint32)
    neighbours = np.empty(len(ends), np.uint32)
    edge_of = np.empty(len(ends), np.uint32)
    search.fill_adjacency(edges, starts, neighbours, edge_of)
    degrees = np.bincount(ends, np.repeat(strengths, 2), size)
    degrees[degrees == 0] = 1  # Nothing reads the signals of a vertex without edges.
    chances = strengths[edge_of] * np.repeat((1 - STAYING) / degrees, np.diff(starts))
    return Walk(starts, neighbours, chances.astype(np.float32)), degrees


def _repeated(step: Callable[..., None], walk: Walk, signals: Array, threads: int) -> Iterator[Array]:
    """Yield the signals after each call of a kernel. An array is written over two steps later."""
    spare = simd.aligned_zeros(signals.shape, np.float32)
    tasks = list(pairwise([*range(0, len(signals), VERTICES_PER_TASK), len(signals)]))

    def run(task: tuple[int, int]) -> None:
        step(walk, signals, spare, *task)

    while True:
        list(map_threads(run, tasks, min(threads, len(tasks))))
        signals, spare = spare, signals
        yield signals


def diffusion_gaps(
    edges: Array, strengths: Array, component: Array, threads: int, observer: Observer
) -> Gaps:
    """Return the gap across each edge, after the number of steps at which the groups are clearest.

    That is where the mean gap levels off: the noise inside the groups has died out, and the groups have not
    yet blended. `component` gives the number of each vertex's component.
    """
    edges = np.ascontiguousarray(edges, np.int32)
    walk, degrees = _walk_on(edges, strengths, len(component))
    vertex_limits = _step_limits(component)[component]
    limits = vertex_limits[edges[:, 0]]
    most_steps = int(limits.max())
    sample = np.flatnonzero(limits == most_steps)
    sample = sample[:: 1 + len(sample) // SAMPLED_EDGES]
    states = _repeated(_smooth, walk, _random_signals(degrees, component), threads)
    best_signals = simd.aligned_zeros((len(component), SIGNALS), np.float32)
    best_steps = 0
    least_cost = math.inf
    lasting = np.empty(len(edges))
    for steps, signals in enumerate(islice(states, MIN_STEPS - 1, most_steps), MIN_STEPS):
        mean_gap = np.average(_gaps(edges[sample], signals), weights=strengths[sample])
        cost = mean_gap + STEP_PRICE * math.log(steps)
        if cost < least_cost:
            np.copyto(best_signals, signals, where=(vertex_limits >= steps)[:, None])
            best_steps = steps
            least_cost = cost
        ending = np.flatnonzero(limits == steps)
        lasting[ending] = _gaps(edges[ending], signals)
        observer.progress("communities", steps, most_steps)
    clearest = _gaps(edges, best_signals)
    groups = _count_groups(best_signals[edges[sample].ravel()])
    *_, sided = islice(_repeated(_take_sides, walk, best_signals, threads), SIDING_STEPS)
    return Gaps(clearest, _gaps(edges, sided), lasting, best_steps, groups)
