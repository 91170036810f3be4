"""Measures of a straight-line drawing that need no shortest paths. An undefined one is NaN."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.scores.grid import bounds

TIED = 1e-10  # drawn distances this close, relatively, are equal


@dataclass
class Drawing:
    points: Array
    edges: Array
    lengths: Array | None  # what the edges should measure, if not 1
    threads: int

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
    def tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)

    def edge_length_uniformity(self) -> float:
        ratios = self.edge_lengths
        if self.lengths is not None:
            ratios = ratios[self.lengths > 0] / self.lengths[self.lengths > 0]
        return float(ratios.std() / ratios.mean()) if ratios.any() else math.nan

    def neighbourhood_preservation(self) -> float:
        """Vertices tied for the last places of a neighbourhood share them."""
        if not len(self.edges):
            return math.nan
        (radii, shares), shared = self._last_places(), 0.0
        for ends in self.edges.T:
            inside = self.edge_lengths < radii[ends] * (1 - TIED)
            within = self.edge_lengths <= radii[ends] * (1 + TIED)
            shared += np.where(inside, 1, shares[ends] * within).sum()
        return shared / (4 * len(self.edges) - shared)

    def _last_places(self) -> tuple[Array, Array]:
        """How far each vertex's nearest reach, as many as its degree, and the share of each one that far."""
        radii, shares = np.zeros(len(self.points)), np.ones(len(self.points))
        crowded = self.companions >= self.degrees
        shares[crowded] = self.degrees[crowded] / np.maximum(self.companions[crowded], 1)
        others = self.tree.indices[~crowded[self.tree.indices]]  # in the order that is quickest to ask
        degrees = self.degrees[others]
        for degree in np.unique(degrees).tolist():
            group = others[degrees == degree]
            found = self.tree.query(self.points[group], [degree + 1, degree + 2], workers=self.threads)
            radii[group], beyond = found[0].T
            tied = group[beyond <= radii[group] * (1 + TIED)]
            within, inside = (self._count_within(tied, radii[tied] * (1 + sign * TIED)) for sign in (1, -1))
            shares[tied] = (degree - inside) / (within - inside)
        return radii, shares

    def _count_within(self, vertices: Array, radii: Array) -> Array:
        places = self.points[vertices]
        return self.tree.query_ball_point(places, radii, return_length=True, workers=self.threads) - 1

    def angular_resolution(self) -> float:
        """An edge drawn with no length has no direction, and leaves its ends no angle."""
        if not (self.degrees > 1).any():
            return math.nan
        tails, steps = self.edges.T.ravel(), np.concatenate([self.steps, -self.steps])
        angles = np.arctan2(steps[:, 1], steps[:, 0])
        angles = angles[np.argsort(8.0 * tails + angles)]  # by vertex, then by angle
        degrees = self.degrees[self.degrees > 0]
        firsts, lasts = degrees.cumsum() - degrees, degrees.cumsum() - 1
        gaps = np.abs(np.diff(angles, append=0))
        gaps[lasts] = angles[firsts] + 2 * np.pi - angles[lasts]
        evenness = np.zeros(len(self.points))
        evenness[self.degrees > 0] = np.minimum.reduceat(gaps, firsts) * degrees / (2 * np.pi)
        evenness[self.edges[self.edge_lengths == 0]] = 0
        return float(evenness[self.degrees > 1].mean())

    def node_resolution(self) -> float:
        if self.companions.any():
            return 0.0
        closest = self.tree.query(self.points[self.tree.indices], [2], workers=self.threads)[0].min()
        return float(closest / _diameter(self.points))

    def aspect_ratio(self) -> float:
        sides = bounds(self.points)[1]
        return float(sides.min() / sides.max())


def _diameter(points: Array) -> float:
    """By rotating calipers: the farthest pair has an end of a hull edge, and the corner opposite that."""
    from scipy.spatial import ConvexHull, QhullError

    corner, sides = bounds(points)
    try:
        hull = points[ConvexHull((points - corner) / sides.max()).vertices].view(complex).ravel()
    except QhullError:  # the points are on a line
        return float(np.hypot(*sides))
    directions = np.unwrap(np.angle(np.roll(hull, -1) - hull) - np.pi / 2 * np.arange(len(hull)))
    directions += np.pi / 2 * np.arange(len(hull))  # turns of 0 to π, unwrapped as −π/2 to π/2
    opposite = np.searchsorted(np.append(directions, directions + 2 * np.pi), directions + np.pi)
    return max(
        float(np.abs(np.roll(hull, -end) - hull[(opposite + shift) % len(hull)]).max())
        for end in (0, 1)
        for shift in (-1, 0, 1)
    )
