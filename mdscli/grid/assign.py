"""Give each point a cell of its own, at the least total squared displacement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import NUMBER, X, Y, first_board
from mdscli.grid.cycles import cancel_cycles
from mdscli.grid.matching import CELLS
from mdscli.grid.windows import sweep
from mdscli.native.threads import run_together
from mdscli.observer import Observer

EXACT_POINTS, EXACT_ENTRIES = 500, 10_000_000  # the dense solver takes cubic time, and points × cells memory
FIRST_OFFER = 2  # cells for each point
SIDE = math.isqrt(CELLS)
NEARLY_FULL = 0.8  # empty cells have no displacement, which spoils the field that `_without_curl` smooths
FALLING_SWEEPS = 28  # with ever shorter strides; a start without curl needs half as many
CLOSING_SWEEPS = 3  # with stride 1
SEARCH_TURNS = 4
SEARCH_CELLS = 2_000_000  # searches × cells: a small grid can afford to follow its cycles to the end
# Searching ends once it lowers the cost by less than this share. Long cycles are worth a fraction of a
# squared cell for each point, and take a while to show: wait for them where the cost is as small.
LEAST_GAIN, SMALL_COST, PATIENCE = 1e-3, 20, 6
CALL_CELLS = 2_000_000  # swept between two looks at the observer
THREAD_POINTS = 4_000  # fewer do not repay waking a thread


@dataclass
class Assignment:
    cells: Array  # (n, 2) column and row, from the bottom left
    costs: list[float]  # the mean squared displacement at the start and after each sweep or search
    termination: str


def assign(positions: Array, usable: Array, seed: int, threads: int, observer: Observer) -> Assignment:
    """`positions` are in cells: [row, col] of `usable` is centred on (col, row). There must be room."""
    if len(positions) > EXACT_POINTS or len(positions) * usable.size > EXACT_ENTRIES:
        return assign_by_windows(positions, usable, seed, threads, observer)
    return _assign_exactly(positions, usable, observer)


def _assign_exactly(positions: Array, usable: Array, observer: Observer) -> Assignment:
    """The solver is slow over many spare cells, so it is offered a few, and more while points want them.

    An improving chain of moves ends with a point taking a free cell, and might as well end with its nearest.
    So the result is optimal once each of those was on offer.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    cells = np.argwhere(usable)[:, ::-1]
    costs = cdist(positions, cells, "sqeuclidean")
    offered = np.full(len(cells), len(cells) <= FIRST_OFFER * len(positions))
    for row in [] if offered.all() else [*costs] * FIRST_OFFER:
        offered[np.where(offered, np.inf, row).argmin()] = True
    while True:
        points, chosen = linear_sum_assignment(costs[:, offered])
        taken = np.flatnonzero(offered)[chosen]
        wanted = np.where(np.isin(np.arange(len(cells)), taken), np.inf, costs).argmin(axis=1)
        termination = "optimal" if offered[wanted].all() else observer.stop_reason
        if termination:
            return Assignment(cells[taken], [float(costs[points, taken].mean())], termination)
        offered[wanted] = True


def assign_by_windows(
    positions: Array, usable: Array, seed: int, threads: int, observer: Observer
) -> Assignment:
    """Nearly optimal, in linear time. The grid is valid after every sweep, so it may stop at any."""
    count, (rows, cols) = len(positions), usable.shape
    threads = min(threads, 1 + count // THREAD_POINTS)
    board, falling = first_board(positions, usable, threads, observer), FALLING_SWEEPS
    if count > NEARLY_FULL * usable.size and min(rows, cols) > 1 and not observer.stop_reason:
        board, falling = _without_curl(board, positions, usable, threads, observer), falling // 2
    cells = _cells(board)
    squares = np.einsum("ij,ij->i", steps := cells - positions, steps)
    costs, termination = [float(squares.mean())], "converged"
    if reason := observer.stop_reason:
        return Assignment(cells, costs, reason)
    # A stride longer than any displacement offers no point a better cell.
    widest = max(1.5, min(math.ceil(max(cols, rows) / SIDE), math.sqrt(squares.max())))
    strides = [*np.geomspace(widest, 1.5, falling), *[1] * CLOSING_SWEEPS]
    most = len(strides) + min(max(SEARCH_CELLS // usable.size, 24), 100)
    gains = chain(_sweeps(board, strides, seed, threads, observer), _searches(board, usable, observer))
    while not (reason := observer.stop_reason) and (gain := next(gains, None)) is not None:
        costs.append(costs[-1] - gain / count)
        observer.progress("assigning", len(costs) - 1, most)
        earlier = len(costs) - 1 - (PATIENCE if costs[-1] < SMALL_COST else 1)
        if earlier >= len(strides) and costs[earlier] - costs[-1] <= LEAST_GAIN * abs(costs[-1]):
            reason = observer.stop_reason  # a search that was cut short gains little too
            break
        if len(costs) > most:
            termination = "max_iter"
            break
    return Assignment(_cells(board), costs, reason or termination)


def _without_curl(board: Array, positions: Array, usable: Array, threads: int, observer: Observer) -> Array:
    """Optimal displacements are a gradient (Brenier). Bisection adds wide, slow eddies, which no window
    can see. So move the points by the gradient part alone, found by a Poisson solve, and bisect again."""
    from scipy import fft

    (rows, cols), held = usable.shape, board[..., NUMBER] >= 0
    across, up = (board[..., X] - np.arange(cols)) * held, (board[..., Y] - np.arange(rows)[:, None]) * held
    divergence = np.diff((across[:, 1:] + across[:, :-1]) / 2, axis=1, prepend=0, append=0)
    divergence += np.diff((up[1:] + up[:-1]) / 2, axis=0, prepend=0, append=0)
    laplacian = np.add.outer(*(2 * np.cos(np.pi * np.arange(side) / side) - 2 for side in usable.shape))
    laplacian[0, 0] = np.inf
    potential = fft.idctn(fft.dctn(divergence) / laplacian)
    if observer.stop_reason:
        return board
    slopes = np.stack(np.gradient(potential)[::-1], axis=-1).reshape(-1, 2)
    board = first_board(positions - slopes.take(_spots(board), axis=0), usable, threads, observer)
    board[..., :NUMBER] = positions.take(board[..., NUMBER].astype(np.int64), axis=0, mode="clip")
    return board


def _spots(board: Array) -> Array:
    """Each point's cell, counted row after row."""
    numbers = board[..., NUMBER].ravel()
    taken = np.flatnonzero(numbers >= 0)
    spots = np.empty_like(taken)
    spots[numbers[taken].astype(np.int64)] = taken
    return spots


def _cells(board: Array) -> Array:
    return np.column_stack(np.divmod(_spots(board), board.shape[1])[::-1])


def _sweeps(
    board: Array, strides: list[float], seed: int, threads: int, observer: Observer
) -> Iterator[float]:
    """Yields each sweep's gain. Jitter in the strides keeps sweeps from meeting the same cells again."""
    (rows, cols, _), rng = board.shape, np.random.default_rng(seed)
    for index, stride in enumerate(strides):
        width = SIDE
        if index % 2 and max(cols, rows) > 2 * min(cols, rows):
            width = CELLS // 2 if cols > rows else 2
        spans = np.ceil([cols / width, rows * width / CELLS])
        across, up = map(int, np.rint(np.minimum(stride, spans) * rng.uniform(0.85, 1.15, 2)))
        lefts, bottoms = _corners(cols, width, across, rng), _corners(rows, CELLS // width, up, rng)
        shape, gains = (width, across, up), np.zeros(len(bottoms))
        step = max(threads, CALL_CELLS // (CELLS * len(lefts)))
        for first in range(0, len(bottoms), step):
            if not observer.stop_reason:
                some, next_task = slice(first, first + step), np.zeros(1, np.int64)
                run_together(sweep, threads, board, lefts, bottoms[some], shape, gains[some], next_task)
        yield float(gains.sum())


def _searches(board: Array, usable: Array, observer: Observer) -> Iterator[float]:
    """Yields the gain of each search for long cycles, until the prices, which carry over, settle."""
    prices = np.where(np.pad(usable, 1), 0.0, np.inf).ravel()
    links, before = np.full(len(prices), -1), prices + 1
    while not np.array_equal(prices, before):
        before[:] = prices
        turns = (turn for turn in range(SEARCH_TURNS) if not observer.stop_reason)
        yield sum(cancel_cycles(board, prices, links, turn) for turn in turns)


def _corners(side: int, cells: int, stride: int, rng: np.random.Generator) -> Array:
    """Where windows start along one axis: blocks from a random offset, each of `stride` interleaved ones."""
    block = cells * stride
    offset = 0 if block >= side else rng.integers(block)
    return (np.arange(-offset, side, block)[:, None] + np.arange(stride)).ravel()
