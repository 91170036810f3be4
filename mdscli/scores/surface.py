"""Align two triangulated surfaces by their shapes, whichever vertices that brings together."""

import math
from itertools import product

import numpy as np

from mdscli.data import Array
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.procrustes import SimilarityTransform, best_motion
from mdscli.scores.nearest import NearestTree

TURNS, MOST_UPDATES, TOLERANCE = 24, 80, 1e-9
CUTS = 3  # of a triangle's side while fitting, which gives nine samples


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
        self.weights = np.repeat(sizes := areas(points, triangles), len(pieces)) / (sizes.sum() * len(pieces))
        self.tree = NearestTree(self.samples)


class Matching:
    """Each sample of either surface, paired with the nearest of the other."""

    def __init__(self, moving: Surface, fixed: Surface) -> None:
        self.moving, self.fixed = moving, fixed
        self.weights = np.concatenate([moving.weights, fixed.weights]) / 2
        self.there, self.back = np.zeros((2, len(moving.samples)), np.int64)

    def cost(self, motion: SimilarityTransform) -> float:
        """Match afresh with one surface moved rigidly, and give the mean squared distance."""
        undo = SimilarityTransform(motion.destination, motion.rotation.T, 1, motion.origin)
        there = self.fixed.tree.squared_distances(motion(self.moving.samples), self.there)
        back = self.moving.tree.squared_distances(undo(self.fixed.samples), self.back)
        return float(self.weights @ np.concatenate([there, back]))

    def best_motion(self) -> SimilarityTransform:
        points = np.vstack([self.moving.samples, self.moving.tree.points.take(self.back, axis=0)])
        targets = np.vstack([self.fixed.tree.points.take(self.there, axis=0), self.fixed.samples])
        return best_motion(points, targets, weights=self.weights)


STILL = SimilarityTransform(np.zeros(3), np.eye(3), 1, np.zeros(3))


def surface_error(points: Array, reference: Array, triangles: Array, cuts: int) -> float:
    """The root mean squared distance from either surface to the other."""
    matching = Matching(Surface(points, triangles, cuts), Surface(reference, triangles, cuts))
    return math.sqrt(matching.cost(STILL))


def surface_motion(
    points: Array, reference: Array, triangles: Array, threads: int, observer: Observer
) -> SimilarityTransform:
    """The best rigid motion that iterated closest points find from 48 poses, for points already matched."""
    moving, fixed = Surface(points, triangles, CUTS), Surface(reference, triangles, CUTS)
    centre, matched = fixed.weights @ fixed.samples, Matching(moving, fixed).cost(STILL)

    def settle(pose: tuple[int, int]) -> tuple[float, SimilarityTransform]:
        cos, sin = math.cos(angle := 2 * math.pi * pose[0] / TURNS), math.sin(angle)
        motion = SimilarityTransform(
            centre, np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, pose[1]]]), 1, centre
        )
        matching = Matching(moving, fixed)
        cost = matching.cost(motion)
        for _ in range(MOST_UPDATES):
            motion = matching.best_motion()
            before, cost = cost, matching.cost(motion)
            if before - cost <= TOLERANCE * matched or observer.stop_reason:
                break
        return cost, motion

    found = [(matched, STILL)]
    for each in map_threads(settle, product(range(TURNS), (1, -1)), threads):
        observer.check("aligning surfaces", len(found), 2 * TURNS)
        found.append(each)
    return min(found, key=lambda each: each[0])[1]
