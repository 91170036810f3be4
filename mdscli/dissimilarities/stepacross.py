"""Shortest paths through the pairs that share something, in place of distances that have saturated."""

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

MARGIN = 1e-6  # A distance this near to the ceiling has reached it, as in vegan.
STONES = 64  # A vector of each one's row stays in the nearest cache while other rows step across them.
ROWS_PER_TASK = 128


@kernel
def _shorten(rows: Array, to_stones: Array, stones: Array) -> None:
    panel = simd.scratch(rows, STONES * LANES)
    shortest = simd.scratch(rows, LANES)
    for start in range(0, rows.shape[1], LANES):
        width = min(LANES, rows.shape[1] - start)
        for stone in range(len(stones)):
            for lane in range(LANES):
                panel[stone * LANES + lane] = stones[stone, start + min(lane, width - 1)]
        for row in range(len(rows)):
            simd.prefetch(rows, (row + 1) * rows.shape[1] + start)
            best = simd.load(panel, 0) + to_stones[row, 0]
            for stone in range(1, len(stones)):
                best = simd.minimum(simd.load(panel, stone * LANES) + to_stones[row, stone], best)
            at = row * rows.shape[1] + start
            if width == LANES:
                simd.store(rows, at, simd.minimum(best, simd.load(rows, at)))
            else:
                simd.store(shortest, 0, best)
                for lane in range(width):
                    rows[row, start + lane] = min(rows[row, start + lane], shortest[lane])


def _step_across(rows: Array, stones: Array, first: int) -> None:
    """Let each row take a path through any of up to STONES consecutive items, whose own rows are `stones`.

    Those rows must hold the paths through each other already.
    """
    _shorten(rows, rows[:, first : first + len(stones)].copy(), stones)


def _steps(distances: Array, ceiling: float) -> Array:
    return np.ascontiguousarray(np.where(distances < ceiling - MARGIN, distances, np.inf))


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
