"""Edge lengths that draw a graph's communities apart.

In a social network nearly all pairs are a few hops apart, so its hop counts are best drawn as a disc.
Here the edges inside a community keep a length near 1, which leaves its members room, and bridges grow.
"""

import logging
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Graph
from mdscli.dissimilarities.diffusion import Gaps, diffusion_gaps
from mdscli.dissimilarities.graph import groups_joined_by
from mdscli.observer import Observer

log = logging.getLogger("mdscli")
MIN_VERTICES = 20  # A smaller component is clear as it is, and chance would decide its gaps.

# A bridge's gap stays wide, both in itself and against the mean gap of its component.
BRIDGE_GAP = 0.8
BRIDGE_RATIO = 1.75
# Of the squared gaps, bridges hold less than the first share in a mesh, and more than the second in a
# social network.
BRIDGE_SHARES = 0.25, 0.375

# To lie side by side, k groups need a disc √k times as wide as one. Those at its centre are pressed
# together by all the others, so the bridges must grow somewhat faster than that.
CROWDING = 0.8
SPACING = 0.6  # More would shrink the groups to knots, and less would let them touch.
BRIDGE_POWER = 3  # The narrow gaps inside a group then add next to nothing.
UNRELATED = 2**0.5  # the gap between unrelated signals; a wider one marks no clearer border
DETAIL = 2  # Times its gap, this is added to every edge, and gives a group its inner shape.
MIN_GROUP = 8  # vertices; it bounds the number of groups in a small component
MIN_BRANCHING = 3  # A tree's mean degree of 2 understates how quickly its hubs reach the rest.
WIDEST_RATIO = 1e6  # of a strength to the typical one; the signals are float32


def with_community_lengths(graph: Graph, threads: int, observer: Observer) -> Graph:
    """Return the graph with lengths that separate its communities, or as it is if it has none.

    Strengths help to find the communities, and then give way, since their own lengths make knots. True
    lengths are only stretched. The values that were read stay among the attributes of the listed edges.
    """
    if graph.lengths_from == "communities":  # It comes from a saved run.
        return graph
    given = np.ones(len(graph.edges)) if graph.lengths is None else graph.lengths
    component = groups_joined_by(len(graph), *graph.edges.T)
    if not given.any() or np.bincount(component).max() < MIN_VERTICES:
        return _unchanged(graph)
    base: Array | float = given
    strengths = np.ones(len(given))
    if graph.lengths_from == "strengths":
        base = float(np.median(given[given > 0]))
        strengths = _strengths(given / base)
    found = diffusion_gaps(graph.edges, strengths, component, threads, observer)
    component_of_edge = component[graph.edges[:, 0]]
    sizes = np.bincount(component)
    clarity = _clarity(found.lasting, strengths, component_of_edge, sizes)[component_of_edge]
    if not clarity.any():
        return _unchanged(graph)
    stretch = _stretch(found, sizes, component_of_edge)[component_of_edge]
    bridging = np.minimum(found.sided, UNRELATED) ** BRIDGE_POWER
    derived = base * (1 + DETAIL * found.clearest + stretch * bridging)
    # By its own length, one weak tie in a small component could dwarf all the rest.
    plain = np.where(sizes[component_of_edge] < MIN_VERTICES, base, given)
    lengths = np.where(given > 0, plain ** (1 - clarity) * derived**clarity, 0)
    listed = graph.listed_edges()
    if graph.lengths is not None and graph.listed is None:
        listed.attributes = {"length": graph.lengths}
    reading = ", ".join(filter(None, [graph.reading, f"lengths from communities ({found.steps} steps)"]))
    return replace(graph, lengths=lengths, lengths_from="communities", listed=listed, reading=reading)


def _unchanged(graph: Graph) -> Graph:
    log.info("%s: no communities stand out, so the edges keep their lengths", graph.name)
    return graph


def _strengths(lengths: Array) -> Array:
    """Return the reciprocals of the lengths. An edge of length 0 is as strong as the strongest other."""
    shortest = lengths[lengths > 0].min()
    return 1 / np.maximum(lengths, shortest).clip(1 / WIDEST_RATIO, WIDEST_RATIO)


def _clarity(gaps: Array, strengths: Array, component_of_edge: Array, sizes: Array) -> Array:
    """Return for each component a number from 0, where it has no bridges, to 1, where it clearly has."""

    def totals(values: Array) -> Array:
        return np.bincount(component_of_edge, values * strengths, len(sizes))

    tiny = np.finfo(float).tiny
    mean_gaps = totals(gaps) / totals(np.ones(len(gaps))).clip(tiny)
    is_bridge = gaps > np.maximum(BRIDGE_GAP, BRIDGE_RATIO * mean_gaps)[component_of_edge]
    shares = totals(gaps**2 * is_bridge) / totals(gaps**2).clip(tiny)
    return np.interp(shares, BRIDGE_SHARES, [0, 1]) * (sizes >= MIN_VERTICES)


def _stretch(found: Gaps, sizes: Array, component_of_edge: Array) -> Array:
    """Return for each component the length that a gap of 1 adds, so that its groups fit side by side."""
    groups = np.minimum(found.groups, sizes / MIN_GROUP)
    degrees = 2 * np.bincount(component_of_edge, minlength=len(sizes)) / sizes
    hops_across_group = np.maximum(1, np.log(sizes / groups) / np.log(np.maximum(degrees, MIN_BRANCHING)))
    # Only groups that are tied to each other compete for room, so a chain of them needs little.
    bridges = np.bincount(component_of_edge, found.sided > BRIDGE_GAP, len(sizes))
    rivals = np.minimum(groups, 1 + 2 * bridges / groups)
    return SPACING * hops_across_group * rivals**CROWDING
