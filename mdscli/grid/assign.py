"""Give each point a cell of its own, at the least total squared displacement.

Positions are measured in cells, from the centre that the bottom left cell has before its row is shifted.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import NUMBER, X, Y, cell_numbers, first_board
from mdscli.grid.cycles import NO_LINK, cancel_cycles
from mdscli.grid.exact import cheapest_cells
from mdscli.grid.matching import CELLS
from mdscli.grid.windows import Window, sweep
from mdscli.native.threads import new_counters, run_together
from mdscli.observer import Observer
from mdscli.scores.cells import SQUARES, RowPattern
from mdscli.scores.nearest import squared_distances

EXACT_POINTS = 500  # the exact solver takes cubic time
EXACT_ENTRIES = 10_000_000  # and memory for each point in each cell
THREAD_POINTS = 4_000  # fewer do not repay waking a thread
NEARLY_FULL = 0.8  # empty cells have no displacement, which spoils the field that `_without_curl` smooths

SIDE = math.isqrt(CELLS)  # of a square window
FALLING_SWEEPS = 28  # with ever shorter strides; a start without curl needs half as many
LAST_FALLING_STRIDE = 1.5
CLOSING_SWEEPS = 3  # with stride 1
STRIDE_JITTER = 0.15  # keeps sweeps from meeting the same cells again
CALL_CELLS = 2_000_000  # swept between two looks at the observer

SEARCH_TURNS = 4
SEARCH_CELLS = 2_000_000  # searches × cells: a small grid can afford to follow its cycles to the end
MIN_SEARCH_LIMIT = 24
MAX_SEARCH_LIMIT = 100
MIN_GAIN = 1e-3  # searching ends once it lowers the cost by less than this share
# Long cycles are worth a fraction of a squared cell for each point, and take several searches to show.
# Where the mean cost is small enough for that to matter, the gain is judged over that many.
SMALL_COST = 20
PATIENCE = 6


class Cells(NamedTuple):
    """The cells on offer."""

    usable: Array  # [row, col] booleans, from the bottom left
    pattern: RowPattern = SQUARES


@dataclass
class Assignment:
    cells: Array  # (n, 2) column and row, from the bottom left
    costs: list[float]  # the mean squared displacement at the start and after each sweep or search
    termination: str


def assign(positions: Array, grid: Cells, seed: int, threads: int, observer: Observer) -> Assignment:
    """Assign a few points exactly, and more nearly so. The grid must have room for them."""
    if len(positions) > EXACT_POINTS or len(positions) * grid.usable.size > EXACT_ENTRIES:
        return assign_by_windows(positions, grid, seed, threads, observer)
    cells = np.argwhere(grid.usable)[:, ::-1]
    costs = squared_distances(positions, grid.pattern.centres(cells))
    taken, is_optimal = cheapest_cells(costs, observer)
    cost = float(costs[np.arange(len(taken)), taken].mean())
    return Assignment(cells[taken], [cost], "optimal" if is_optimal else str(observer.stop_reason))


def assign_by_windows(
    positions: Array, grid: Cells, seed: int, threads: int, observer: Observer
) -> Assignment:
    """Assign nearly optimally, in linear time. The grid is valid after every step, so it may stop at any."""
    count = len(positions)
    threads = min(threads, 1 + count // THREAD_POINTS)
    board = _bisected(positions, positions, grid, threads, observer)
    falling_sweeps = FALLING_SWEEPS
    is_nearly_full = count > NEARLY_FULL * grid.usable.size
    if is_nearly_full and count > EXACT_POINTS and min(grid.usable.shape) > 1 and not observer.should_stop():
        board = _without_curl(board, positions, grid, threads, observer)
        falling_sweeps //= 2

    cells = _cells(board)
    moves = grid.pattern.centres(cells) - positions
    squares = np.einsum("ij,ij->i", moves, moves)
    costs = [float(squares.mean())]
    if observer.should_stop():
        return Assignment(cells, costs, str(observer.stop_reason))

    # A stride longer than any displacement offers no point a better cell.
    widest = min(math.ceil(max(grid.usable.shape) / SIDE), math.sqrt(squares.max()))
    strides = np.geomspace(max(widest, LAST_FALLING_STRIDE), LAST_FALLING_STRIDE, falling_sweeps).tolist()
    strides += [1] * CLOSING_SWEEPS
    limit = len(strides) + min(max(SEARCH_CELLS // grid.usable.size, MIN_SEARCH_LIMIT), MAX_SEARCH_LIMIT)
    termination = "converged"
    sweeps = _sweeps(board, grid.pattern, strides, seed, threads, observer)
    for gain in chain(sweeps, _searches(board, grid, observer)):
        costs.append(costs[-1] - gain / count)
        observer.progress("assigning", len(costs) - 1, limit)
        if observer.should_stop():
            termination = str(observer.stop_reason)
            break
        if _has_settled(costs[len(strides) :]):
            break
        if len(costs) > limit:
            termination = "max_iter"
            break
    return Assignment(_cells(board), costs, termination)


def _has_settled(costs: list[float]) -> bool:
    """Tell whether searching has stopped paying, from the costs before the first search and after each."""
    if not costs:
        return False
    span = PATIENCE if costs[-1] < SMALL_COST else 1
    return len(costs) > span and costs[-1 - span] - costs[-1] <= MIN_GAIN * abs(costs[-1])


def _cells(board: Array) -> Array:
    rows, cols = np.divmod(cell_numbers(board), board.shape[1])
    return np.column_stack([cols, rows])


def _bisected(guides: Array, positions: Array, grid: Cells, threads: int, observer: Observer) -> Array:
    """Return a board that holds the points at `positions`, placed as if they were at `guides`."""
    if grid.pattern != SQUARES:
        mean_shift = (grid.pattern.even_shift + grid.pattern.odd_shift) / 2
        guides = (guides - [mean_shift, 0]) / [1, grid.pattern.height]
    board = first_board(guides, grid.usable, threads, observer)
    if guides is not positions:
        board[..., :NUMBER] = positions.take(board[..., NUMBER].astype(np.int64), axis=0, mode="clip")
    return board


def _without_curl(board: Array, positions: Array, grid: Cells, threads: int, observer: Observer) -> Array:
    """Move the points by the gradient part of their displacements alone, and bisect again.

    Optimal displacements are a gradient (Brenier). Bisection adds wide, slow eddies, which no window can
    see. A Poisson solve, by the cosine transform, finds the potential without them.
    """
    from scipy import fft

    rows, cols = grid.usable.shape
    height = grid.pattern.height
    row_numbers = np.arange(rows)[:, None]
    held = board[..., NUMBER] >= 0
    across = np.where(held, board[..., X] - (np.arange(cols) + grid.pattern.shifts(row_numbers)), 0)
    up = np.where(held, board[..., Y] - row_numbers * height, 0)
    divergence = np.diff((across[:, 1:] + across[:, :-1]) / 2, axis=1, prepend=0, append=0)
    divergence += np.diff((up[1:] + up[:-1]) / (2 * height), axis=0, prepend=0, append=0)
    by_row, by_col = (2 * np.cos(np.pi * np.arange(side) / side) - 2 for side in (rows, cols))
    eigenvalues = np.add.outer(by_row / height**2, by_col)
    eigenvalues[0, 0] = np.inf  # the potential's mean is free
    potential = fft.idctn(fft.dctn(divergence) / eigenvalues)
    if observer.should_stop():
        return board
    slope_y, slope_x = np.gradient(potential, height, 1)
    slopes = np.column_stack([slope_x.ravel(), slope_y.ravel()])
    guides = positions - slopes.take(cell_numbers(board), axis=0)
    return _bisected(guides, positions, grid, threads, observer)


def _sweeps(
    board: Array, pattern: RowPattern, strides: list[float], seed: int, threads: int, observer: Observer
) -> Iterator[float]:
    """Sweep the board once with each stride, and yield each sweep's gain."""
    rows, cols, _ = board.shape
    rng = np.random.default_rng(seed)
    for index, stride in enumerate(strides):
        width = SIDE
        if index % 2 and max(cols, rows) > 2 * min(cols, rows):  # a long grid takes long windows in turn
            width = CELLS // 2 if cols > rows else 2
        height = CELLS // width
        covering_strides = np.ceil([cols / width, rows / height])
        jitter = rng.uniform(1 - STRIDE_JITTER, 1 + STRIDE_JITTER, 2)
        stride_x, stride_y = map(int, np.rint(np.minimum(stride, covering_strides) * jitter))
        window = Window(width, stride_x, stride_y, pattern)
        lefts = _corners(cols, width, stride_x, rng)
        bottoms = _corners(rows, height, stride_y, rng)
        gains = np.zeros(len(bottoms))
        step = max(threads, CALL_CELLS // (CELLS * len(lefts)))
        for first in range(0, len(bottoms), step):
            if observer.should_stop():
                break
            some = slice(first, first + step)
            run_together(sweep, threads, board, lefts, bottoms[some], window, gains[some], new_counters(1))
        yield float(gains.sum())


def _corners(side: int, cells: int, stride: int, rng: "np.random.Generator") -> Array:
    """Return where windows start on one axis: in blocks from a random offset, `stride` of them in each."""
    block = cells * stride
    offset = 0 if block >= side else rng.integers(block)
    return (np.arange(-offset, side, block)[:, None] + np.arange(stride)).ravel()


def _searches(board: Array, grid: Cells, observer: Observer) -> Iterator[float]:
    """Yield the gain of each search for long cycles, until the prices, which carry over, settle."""
    prices = np.where(np.pad(grid.usable, 1), 0.0, np.inf).ravel()
    links = np.full(len(prices), NO_LINK)
    before = prices + 1
    while not np.array_equal(prices, before):
        before[:] = prices
        turns = (turn for turn in range(SEARCH_TURNS) if not observer.should_stop())
        yield sum(cancel_cycles(board, grid.pattern, prices, links, turn) for turn in turns)
