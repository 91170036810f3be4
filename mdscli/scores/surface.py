"""Align two triangulated surfaces by their shapes, whichever vertices that brings together."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mdscli.data import Array
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.procrustes import SimilarityTransform, best_motion

TURNS = 24  # starting poses about the z axis, each with and without a reflection
MAX_UPDATES = 80
TOLERANCE = 1e-9  # a pose has settled once its cost falls by less than this share of the first cost
CUTS = 3  # of a triangle's side while fitting, which gives nine samples
IDENTITY = SimilarityTransform(np.zeros(3), np.eye(3), 1, np.zeros(3))


def areas(points: Array, triangles: Array) -> Array:
    a, b, c = points[triangles.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


class Surface:
    """The centroids of cuts² equal pieces of each triangle, weighted by area."""

    def __init__(self, points: Array, triangles: Array, cuts: int) -> None:
        pieces = [
            (i + third, j + third, cuts - i - j - 2 * third)
            for i, j, third in product(range(cuts), range(cuts), (1 / 3, 2 / 3))
            if i + j + 2 * third < cuts
        ]
        self.samples = (np.array(pieces) / cuts @ points[triangles]).reshape(-1, 3)
        self.weights = np.repeat(areas(points, triangles), len(pieces))
        self.weights /= self.weights.sum()
        self.tree = KDTree(self.samples)


class Matching(NamedTuple):
    """Each sample of either surface, paired with the nearest of the other."""

    cost: float  # the mean squared distance
    moving: Array  # the two ends of each pair, before the motion
    fixed: Array
    weights: Array


def _match(moving: Surface, fixed: Surface, motion: SimilarityTransform) -> Matching:
    undo = SimilarityTransform(motion.destination, motion.rotation.T, 1, motion.origin)
    distances_there, nearest_fixed = fixed.tree.query(motion(moving.samples))
    distances_back, nearest_moving = moving.tree.query(undo(fixed.samples))
    weights = np.concatenate([moving.weights, fixed.weights]) / 2
    return Matching(
        cost=float(weights @ np.concatenate([distances_there, distances_back]) ** 2),
        moving=np.vstack([moving.samples, moving.samples.take(nearest_moving, axis=0)]),
        fixed=np.vstack([fixed.samples.take(nearest_fixed, axis=0), fixed.samples]),
        weights=weights,
    )


def surface_error(points: Array, reference: Array, triangles: Array, cuts: int) -> float:
    """Return the root mean squared distance from either surface to the other."""
    moving = Surface(points, triangles, cuts)
    fixed = Surface(reference, triangles, cuts)
    return math.sqrt(_match(moving, fixed, IDENTITY).cost)


def _poses(centre: Array) -> list[SimilarityTransform]:
    poses = []
    for turn, mirror in product(range(TURNS), (1, -1)):
        angle = 2 * math.pi * turn / TURNS
        cos, sin = math.cos(angle), math.sin(angle)
        rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, mirror]])
        poses.append(SimilarityTransform(centre, rotation, 1, centre))
    return poses


def surface_motion(
    points: Array, reference: Array, triangles: Array, threads: int, observer: Observer
) -> SimilarityTransform:
    """Return the best rigid motion that iterated closest points find, for points already aligned by id."""
    moving = Surface(points, triangles, CUTS)
    fixed = Surface(reference, triangles, CUTS)
    first_cost = _match(moving, fixed, IDENTITY).cost

    def settle(motion: SimilarityTransform) -> tuple[float, SimilarityTransform]:
        matching = _match(moving, fixed, motion)
        for _ in range(MAX_UPDATES):
            before = matching.cost
            motion = best_motion(matching.moving, matching.fixed, weights=matching.weights)
            matching = _match(moving, fixed, motion)
            if before - matching.cost <= TOLERANCE * first_cost or observer.should_stop():
                break
        return matching.cost, motion

    poses = _poses(fixed.weights @ fixed.samples)
    best_cost = first_cost
    best = IDENTITY
    for done, (cost, motion) in enumerate(map_threads(settle, poses, threads), 1):
        observer.check("aligning surfaces", done, len(poses))
        if cost < best_cost:
            best_cost = cost
            best = motion
    return best
