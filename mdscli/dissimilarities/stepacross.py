"""Shortest paths through the pairs that share something, in place of distances that have saturated."""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

MARGIN = 1e-6  # A distance this near to the ceiling has reached it, as in vegan.
STONES = 16  # Their rows stay in the processor's cache while every other row steps across them.
ROWS_PER_TASK = 256


@kernel
def _step_across(rows: Array, stones: Array, first: int) -> None:
    """Let each row take a path through each of some consecutive items, whose own rows are `stones`."""
    for row in rows:
        for number in range(len(stones)):
            to_stone = row[first + number]
            onward = stones[number]
            if to_stone < np.inf:
                for item in range(len(row)):
                    row[item] = min(row[item], to_stone + onward[item])


def _steps(distances: Array, ceiling: float) -> Array:
    return np.where(distances < ceiling - MARGIN, distances, np.inf)


def _with_gaps(paths: Array) -> Array:
    paths[np.isinf(paths)] = np.nan
    return paths


def shortest_paths(table: Array, ceiling: float, threads: int, observer: Observer) -> Array:
    """Run Floyd and Warshall's method over the pairs below `ceiling`. Where there is no path, return NaN."""
    paths = _steps(table, ceiling)
    tasks = [paths[start : start + ROWS_PER_TASK] for start in range(0, len(paths), ROWS_PER_TASK)]
    for first in range(0, len(paths), STONES):
        stones = paths[first : first + STONES].copy()
        for number in range(len(stones)):
            _step_across(stones, stones[number : number + 1].copy(), first + number)
        for _ in map_threads(lambda rows: _step_across(rows, stones, first), tasks, threads):  # noqa: B023
            observer.check("stepping across", first, len(paths))
    return _with_gaps(np.minimum(paths, paths.T))


def paths_from_new_rows(distances: Array, paths: Array, ceiling: float) -> Array:
    """Return the shortest paths from new items, given their `distances` to old ones with these `paths`."""
    found = _steps(distances, ceiling)
    for first in range(0, len(paths), STONES):
        stones = paths[first : first + STONES]
        _step_across(found, np.where(np.isnan(stones), np.inf, stones), first)
    return _with_gaps(found)
