"""Measures of a straight-line drawing that need no shortest paths. An undefined one is NaN."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.scores.cells import bounds
from mdscli.scores.crossings import find_crossings

if TYPE_CHECKING:
    from scipy.spatial import KDTree

TIED = 1e-10  # drawn distances this close, relatively, are equal
ANGLE_RANGE = 8.0  # more than a full turn, so that one sort can order by vertex and then by angle


@dataclass
class Drawing:
    points: Array
    edges: Array
    lengths: Array | None  # what the edges should measure, if not 1
    threads: int
    observer: Observer
    _crossing_count: int | None = None

    @cached_property
    def steps(self) -> Array:
        return self.points[self.edges[:, 1]] - self.points[self.edges[:, 0]]

    @cached_property
    def edge_lengths(self) -> Array:
        return np.sqrt(np.einsum("ij,ij->i", self.steps, self.steps))

    @cached_property
    def degrees(self) -> Array:
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    @cached_property
    def companions(self) -> Array:
        """How many others lie exactly on each point. A k-d tree takes quadratic time among those."""
        order = np.lexsort(self.points.T)
        places = self.points.take(order, axis=0)
        groups = np.append(0, (places[1:] != places[:-1]).any(axis=1).cumsum())
        counts = np.empty(len(order), np.int64)
        counts[order] = np.bincount(groups)[groups] - 1
        return counts

    @cached_property
    def tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)

    def crossing_angle(self) -> float:
        found = find_crossings(self.points, self.edges, self.threads, self.observer, with_angles=True)
        self._crossing_count = found.pairs
        return found.angle

    def crossing_count(self) -> int:
        if self._crossing_count is not None:
            return self._crossing_count
        return find_crossings(self.points, self.edges, self.threads, self.observer, with_angles=False).pairs

    def edge_length_uniformity(self) -> float:
        ratios = self.edge_lengths
        if self.lengths is not None:
            ratios = ratios[self.lengths > 0] / self.lengths[self.lengths > 0]
        return float(ratios.std() / ratios.mean()) if ratios.any() else math.nan

    def neighbourhood_preservation(self) -> float:
        """Compare each vertex's neighbours with as many of the vertices drawn nearest, by Jaccard's index.

        Vertices tied for the last places share them.
        """
        if not len(self.edges):
            return math.nan
        radii, shares = self._last_places()
        in_both = 0.0
        for ends in self.edges.T:
            inside = self.edge_lengths < radii[ends] * (1 - TIED)
            within = self.edge_lengths <= radii[ends] * (1 + TIED)
            in_both += np.where(inside, 1, np.where(within, shares[ends], 0)).sum()
        in_either = 2 * self.degrees.sum() - in_both
        return float(in_both / in_either)

    def _last_places(self) -> tuple[Array, Array]:
        """Return how far each vertex's nearest reach, and the share of a place that one so far away gets."""
        radii = np.zeros(len(self.points))
        shares = np.ones(len(self.points))
        crowded = self.companions >= self.degrees
        shares[crowded] = self.degrees[crowded] / np.maximum(self.companions[crowded], 1)
        others = self.tree.indices[~crowded[self.tree.indices]]  # in the order that is quickest to ask
        degrees = self.degrees[others]
        for degree in np.unique(degrees).tolist():
            group = others[degrees == degree]
            distances, _ = self.tree.query(self.points[group], [degree + 1, degree + 2], workers=self.threads)
            radii[group] = distances[:, 0]
            tied = group[distances[:, 1] <= radii[group] * (1 + TIED)]
            inside = self._count_within(tied, radii[tied] * (1 - TIED))
            within = self._count_within(tied, radii[tied] * (1 + TIED))
            shares[tied] = (degree - inside) / (within - inside)
        return radii, shares

    def _count_within(self, vertices: Array, radii: Array) -> Array:
        places = self.points[vertices]
        return self.tree.query_ball_point(places, radii, return_length=True, workers=self.threads) - 1

    def angular_resolution(self) -> float:
        """Return the mean, over vertices with several edges, of the least angle over an even spread's.

        An edge drawn with no length has no direction, and leaves its ends no angle.
        """
        if not (self.degrees > 1).any():
            return math.nan
        tails = self.edges.T.ravel()
        steps = np.concatenate([self.steps, -self.steps])
        angles = np.arctan2(steps[:, 1], steps[:, 0])
        angles = angles[np.argsort(ANGLE_RANGE * tails + angles)]
        degrees = self.degrees[self.degrees > 0]
        firsts = degrees.cumsum() - degrees
        lasts = firsts + degrees - 1
        gaps = np.abs(np.diff(angles, append=0))
        gaps[lasts] = angles[firsts] + 2 * np.pi - angles[lasts]
        evenness = np.zeros(len(self.points))
        evenness[self.degrees > 0] = np.minimum.reduceat(gaps, firsts) * degrees / (2 * np.pi)
        evenness[self.edges[self.edge_lengths == 0]] = 0
        return float(evenness[self.degrees > 1].mean())

    def node_resolution(self) -> float:
        if self.companions.any():
            return 0.0
        distances, _ = self.tree.query(self.points[self.tree.indices], [2], workers=self.threads)
        return float(distances.min() / _diameter(self.points))

    def aspect_ratio(self) -> float:
        _, sides = bounds(self.points)
        return float(sides.min() / sides.max())


def _diameter(points: Array) -> float:
    """Find the greatest distance by rotating calipers: it joins a hull edge to the opposite corner."""
    from scipy.spatial import ConvexHull, QhullError

    corner, sides = bounds(points)
    try:
        hull = points[ConvexHull((points - corner) / sides.max()).vertices].view(complex).ravel()
    except QhullError:  # the points are on a line
        return float(np.hypot(*sides))
    # The hull turns by 0 to π at each corner. Less a right angle, no turn is near where angles wrap round.
    right_angles = np.pi / 2 * np.arange(len(hull))
    directions = np.unwrap(np.angle(np.roll(hull, -1) - hull) - right_angles) + right_angles
    opposite = np.searchsorted(np.append(directions, directions + 2 * np.pi), directions + np.pi)
    return max(
        float(np.abs(np.roll(hull, -end) - hull[(opposite + shift) % len(hull)]).max())
        for end in (0, 1)
        for shift in (-1, 0, 1)
    )
