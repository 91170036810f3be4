"""The layouts of a search: how they are compared, and how new ones are made of the best."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.solvers.fit import Step
from mdscli.stress.bins import WIDTH

SAME_LAYOUT = 0.01  # Layouts agree if no point's distance from the centre differs by this share of the size.
COMPARED_AT_ONCE = 8  # Comparing more layouts with all the others could take much memory.
NEGLIGIBLE = 1e-6  # The search cannot resolve a smaller difference in the square of stress-1.
SCATTER = 1.5  # Scattered points spread this much wider than the layout, so that some come back from outside.
ELSEWHERE = 0.7  # A place is another hollow if it is this many standard deviations from the point's own.


class Candidate(NamedTuple):
    """A layout, with the starts that have led to it."""

    coordinates: Array
    origin: str  # the kind of its first start
    starts: int = 1
    error: float = math.inf  # stress-1 on the bins of its last descent
    steps: tuple[Step, ...] = ()  # These are kept only if the run is traced.

    def variants(self, layouts: Iterable[Array]) -> list["Candidate"]:
        """Return candidates with this one's history and other coordinates."""
        return [self._replace(coordinates=layout) for layout in layouts]


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.error)


def winner(finalists: list[Candidate]) -> Candidate:
    """Return the best, or the first if that is as good.

    Many layouts can keep an order perfectly, and the classical start leads to one that is true to scale.
    """
    best = best_first(finalists)[0]
    return finalists[0] if finalists[0].error ** 2 <= best.error**2 + NEGLIGIBLE else best


def merged(candidates: list[Candidate]) -> list[Candidate]:
    """Let the first of any layouts that agree stand for them all, however they are turned."""
    layouts = np.array([candidate.coordinates for candidate in candidates])
    radii = np.linalg.norm(layouts - layouts.mean(axis=1, keepdims=True), axis=2)
    tolerance = SAME_LAYOUT * radii.mean()
    starts: dict[int, int] = {}  # by the number of each layout that is kept
    for first in range(0, len(candidates), COMPARED_AT_ONCE):
        block = slice(first, first + COMPARED_AT_ONCE)
        agreements = np.abs(radii[block, None] - radii[: block.stop]).max(axis=2) <= tolerance
        for number, agrees in enumerate(agreements.tolist(), first):
            leader = next((kept for kept in starts if agrees[kept]), number)
            starts[leader] = starts.get(leader, 0) + candidates[number].starts
    return [candidates[number]._replace(starts=count) for number, count in starts.items()]


def _spread(points: Array) -> float:
    return math.sqrt(points.var(axis=0).mean())


def scattered(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return `count` random layouts that cover this one."""
    return points.mean(axis=0) + SCATTER * _spread(points) * rng.standard_normal((count, *points.shape))


def shaken(points: Array, shares: Array, rng: np.random.Generator) -> Array:
    """Return a copy of a layout for each share, with that share of the points scattered."""
    is_moved = rng.random((len(shares), len(points), 1)) < shares[:, None, None]
    return np.where(is_moved, scattered(points, len(shares), rng), points)


def relocated(points: Array, places: Array, changes: Array) -> list[Array]:
    """Return copies of a layout in which the most promising points have moved to other places.

    `changes[try, item]` is how the stress would change if that item alone went to `places[try, item]`.
    The first copy has all the moves that lower it. Each other copy has one move more, which may yet pay once
    the other points have given way.
    """
    is_elsewhere = np.linalg.norm(places - points, axis=2) > ELSEWHERE * _spread(points)
    changes = np.where(is_elsewhere, changes, np.inf)
    best_places = places[changes.argmin(axis=0), np.arange(len(points))]
    least = changes.min(axis=0)
    is_gainful = least < 0
    gainful = np.where(is_gainful[:, None], best_places, points)
    layouts = [gainful] if is_gainful.any() else []
    doubtful = np.flatnonzero(np.isfinite(least) & ~is_gainful)
    for item in doubtful[least[doubtful].argsort()][: WIDTH - len(layouts)]:
        layouts.append(gainful.copy())
        layouts[-1][item] = best_places[item]
    return layouts
