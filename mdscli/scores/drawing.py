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
        radii, shares = np.zeros(len(self.points)), np.ones(len(self.points))
        for degree in np.unique(self.degrees[self.degrees > 0]).tolist():
            group = np.flatnonzero(self.degrees == degree)
            last, beyond = self.tree.query(
                self.points[group], [degree + 1, degree + 2], workers=self.threads
            )[0].T
            radii[group] = last
            tied = group[beyond <= last * (1 + TIED)]
            within, inside = (self._count_within(tied, radii[tied] * (1 + sign * TIED)) for sign in (1, -1))
            inside[radii[tied] == 0] = 0
            shares[tied] = (degree - inside) / (within - inside)
        shared = 0.0
        for ends in self.edges.T:
            inside = self.edge_lengths < radii[ends] * (1 - TIED)
            shared += np.where(
                inside, 1, shares[ends] * (self.edge_lengths <= radii[ends] * (1 + TIED))
            ).sum()
        return shared / (4 * len(self.edges) - shared)

    def _count_within(self, vertices: Array, radii: Array) -> Array:
        return (
            self.tree.query_ball_point(self.points[vertices], radii, return_length=True, workers=self.threads)
            - 1
        )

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
        places = np.sort(self.points.view(complex).ravel())
        if (places[1:] == places[:-1]).any():  # a k-d tree is slow among many equal points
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
