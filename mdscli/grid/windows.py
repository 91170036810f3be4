"""Improve an assignment by solving small windows of evenly spaced cells exactly.

Measure cells g from the window's corner, and points q from their mean m. Less what each point and each
cell pays anyway, a point then costs −q·g in a cell, and a cell left empty costs its vacancy, m·g − |g|²/2.
"""

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import BLOCKED, EMPTY, NUMBER, X, Y
from mdscli.grid.matching import CELLS, CLOSED, FREE, HOLDER, LANE, LEVELS, PRICE, SHUT, WORK_ROWS, insert
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import Vector, lane_max, lane_min, lane_sum, load, maximum, store, where
from mdscli.native.threads import increment

# A window's table has a row for each field of the board, then the cell's place, and figures scaled as costs.
CELL_X, CELL_Y, SLOPE_X, SLOPE_Y, VACANCY, GUESS, TABLE_ROWS = range(3, 10)
ACROSS, UP = WORK_ROWS, WORK_ROWS + 1  # further work rows: each cell's steps from the corner


@inline
def _row(array: Array, row: int) -> Vector:
    return load(array, row * CELLS, CELLS)


@inline
def _magnitude(vector: Vector) -> Vector:
    return maximum(vector, 0 - vector)


@inline
def _guess_prices(table: Array, width: int) -> None:
    """At the optimum, the gradient of the prices is the point that a cell holds: integrate that."""
    for first in range(0, CELLS, width):
        below = max(first - width, 0)
        price = offset = 0.0
        for step in range(np.uint64(width)):
            cell, under = np.uint64(first) + step, np.uint64(below) + step
            table[GUESS, cell] = price + table[SLOPE_X, cell] / 2
            price += table[SLOPE_X, cell]
            rise = (table[SLOPE_Y, cell] + table[SLOPE_Y, under]) / 2
            offset += table[GUESS, under] + rise - table[GUESS, cell]
        offset /= width
        for step in range(np.uint64(width)):
            table[GUESS, np.uint64(first) + step] += offset


@inline
def _solve(
    table: Array, work: Array, width: int, stride_x: int, stride_y: int, left: int, bottom: int
) -> bool:
    """Find each cell's best holder. False where there is nothing to choose."""
    number, cell_x, cell_y = _row(table, NUMBER), _row(table, CELL_X), _row(table, CELL_Y)
    held, empty, usable, ones = number >= 0, number == EMPTY, number > BLOCKED, number * 0 + 1
    points, vacancies = lane_sum(where(held, ones, 0)), lane_sum(where(empty, ones, 0))
    if points == 0:
        return False
    x, y = _row(table, X) - left, _row(table, Y) - bottom
    mean_x, mean_y = lane_sum(where(held, x, 0)) / points, lane_sum(where(held, y, 0)) / points
    vacancy = (cell_x * (mean_x - cell_x * 0.5) + cell_y * (mean_y - cell_y * 0.5)) * min(vacancies, 1.0)
    # For the guess, an empty cell holds a point at its own centre.
    slope_x = where(usable, where(held, x, cell_x) - mean_x, 0) * stride_x
    slope_y = where(usable, where(held, y, cell_y) - mean_y, 0) * stride_y
    reach = _magnitude(slope_x) * width + _magnitude(slope_y) * (CELLS // width)
    scale = LEVELS / 2 / lane_max(maximum(reach, _magnitude(vacancy)))
    if scale > 1e30:
        return False
    vacancy = vacancy * scale
    store(table, SLOPE_X * CELLS, slope_x * scale)
    store(table, SLOPE_Y * CELLS, slope_y * scale)
    store(table, VACANCY * CELLS, vacancy + LEVELS / 2)

    # Empty cells must all be the cheapest. Where they are few, they take part, so that guesses may stand.
    crowded, excess = points > vacancies, ones * 0
    if crowded:
        _guess_prices(table, width)
        excess = _row(table, GUESS) + vacancy
        level = lane_sum(where(empty, excess, 0)) / vacancies if vacancies else lane_min(excess)
        excess = where(held, maximum(excess - level, 0), 0)
    store(table, GUESS * CELLS, where(excess < 2 * LEVELS, excess, 2 * LEVELS))
    across, up = _row(work, ACROSS), _row(work, UP)
    for cell in range(CELLS):
        cost = np.int64(table[VACANCY, cell])
        work[PRICE, cell] = (LEVELS - cost + np.int64(table[GUESS, cell])) * CELLS + cell
        work[CELLS - 1, cell] = cost * CELLS
        work[SHUT, cell] = CLOSED if table[NUMBER, cell] == BLOCKED else 0
        work[HOLDER, cell] = cell if crowded and table[NUMBER, cell] == EMPTY else FREE
    vacant = _row(work, CELLS - 1)
    for cell in range(CELLS):
        gain = across * np.int64(table[SLOPE_X, cell]) + up * np.int64(table[SLOPE_Y, cell])
        store(work, cell * CELLS, LEVELS // 2 * CELLS - gain if table[NUMBER, cell] >= 0 else vacant)
    for cell in range(CELLS):
        if table[NUMBER, cell] >= 0:
            insert(work, cell)
    return True


@inline
def _cost(table: Array, point: int, col: float, row: float) -> float:
    return (table[X, point] - col) ** 2 + (table[Y, point] - row) ** 2 if table[NUMBER, point] >= 0 else 0.0


@kernel
def _sweep(
    board: Array,
    lefts: Array,
    bottoms: Array,
    shape: tuple[int, int, int],
    gains: Array,
    next_task: Array,
    table: Array,
    work: Array,
) -> None:
    width, stride_x, stride_y = shape
    rows, cols, _ = board.shape
    for cell in range(CELLS):
        up, across = divmod(cell, width)
        work[LANE, cell], work[ACROSS, cell], work[UP, cell] = cell, across * CELLS, up * CELLS
        table[CELL_X, cell], table[CELL_Y, cell] = across * stride_x, up * stride_y
    while True:
        task = increment(next_task, 0)
        if task >= len(bottoms):
            return
        bottom, gain = bottoms[task], 0.0
        for left in lefts:
            for cell in range(CELLS):
                col, row = left + np.int64(table[CELL_X, cell]), bottom + np.int64(table[CELL_Y, cell])
                table[NUMBER, cell] = BLOCKED
                if 0 <= col < cols and 0 <= row < rows:
                    for field in range(3):
                        table[field, cell] = board[row, col, field]
            if not _solve(table, work, width, stride_x, stride_y, left, bottom):
                continue
            for cell in range(CELLS):
                holder = work[HOLDER, cell]
                if holder == cell or table[NUMBER, cell] == BLOCKED:
                    continue
                col, row = left + np.int64(table[CELL_X, cell]), bottom + np.int64(table[CELL_Y, cell])
                gain += _cost(table, cell, col, row)
                board[row, col, NUMBER] = EMPTY
                if holder != FREE:
                    gain -= _cost(table, holder, col, row)
                    for field in range(3):
                        board[row, col, field] = table[field, holder]
        gains[task] = gain


def sweep(
    board: Array, lefts: Array, bottoms: Array, shape: tuple[int, int, int], gains: Array, next_task: Array
) -> None:
    """Solve the window at each left and bottom. `shape` is its width in cells and its two strides.
    `gains` receives the fall in squared displacement for each bottom."""
    table = np.zeros((TABLE_ROWS, CELLS))
    work = np.empty((WORK_ROWS + 2, CELLS), np.uint32)
    _sweep(board, lefts, bottoms, shape, gains, next_task, table, work)
