"""Improve an assignment by solving small windows of evenly spaced cells exactly.

Measure cells g from the window's corner, and points q from their mean m. Less what each point and each
cell pays anyway, a point then costs −q·g in a cell, and a cell left empty costs its vacancy, m·g − |g|²/2.
"""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import BLOCKED, EMPTY, NUMBER, X, Y
from mdscli.grid.matching import CELLS, CLOSED, FREE, HOLDER, LANE, LEVELS, PRICE, SHUT, WORK_ROWS, insert
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import Vector, full, lane_max, lane_min, lane_sum, load, maximum, store, where
from mdscli.native.threads import increment
from mdscli.scores.cells import RowPattern

# A window's table has a column for each cell. Its first rows are the fields of the board. Then come the
# cell's column and row, and its centre, all from the window's corner; then figures that are scaled as costs.
COL, ROW, CELL_X, CELL_Y, SLOPE_X, SLOPE_Y, SLOPE_SHIFT, VACANCY, GUESS, TABLE_ROWS = range(3, 13)
# Further rows of the work array: each cell's strides from the corner, and its row's shift in half cells.
ACROSS, UP, SHIFT = range(WORK_ROWS, WORK_ROWS + 3)
MAX_SCALE = 1e30  # a larger one shows that all choices cost the same


class Window(NamedTuple):
    width: int  # in cells, of which a window has CELLS
    stride_x: int  # the columns from one of its cells to the next
    stride_y: int
    pattern: RowPattern


@inline
def _row(array: Array, row: int) -> Vector:
    return load(array, row * CELLS, CELLS)


@inline
def _guess_prices(table: Array, work: Array, width: int) -> None:
    """Integrate the points' positions: at the optimum, they are the gradient of their cells' prices."""
    for first in range(0, CELLS, width):
        below = max(first - width, 0)
        price = 0.0
        offset = 0.0
        for step in range(np.uint64(width)):
            cell = np.uint64(first) + step
            under = np.uint64(below) + step
            table[GUESS, cell] = price + table[SLOPE_X, cell] / 2
            price += table[SLOPE_X, cell]
            rise = (table[SLOPE_Y, cell] + table[SLOPE_Y, under]) / 2
            offset += table[GUESS, under] + rise - table[GUESS, cell]
        offset /= width
        for step in range(np.uint64(width)):
            table[GUESS, np.uint64(first) + step] += offset
    for at in range(CELLS):
        table[GUESS, at] += table[SLOPE_SHIFT, at] * (work[SHIFT, at] // CELLS)


@inline
def _scale_costs(table: Array, work: Array, window: Window, left: int, bottom: int) -> bool:
    """Fill in the slopes, vacancies and guessed prices. Return false where there is nothing to choose."""
    number = _row(table, NUMBER)
    held = number >= 0
    empty = number == EMPTY
    usable = number > BLOCKED
    points = lane_sum(where(held, full(number, 1), 0))
    vacancies = lane_sum(where(empty, full(number, 1), 0))
    if points == 0:
        return False

    cell_x = _row(table, CELL_X)
    cell_y = _row(table, CELL_Y)
    x = _row(table, X) - left
    y = _row(table, Y) - bottom * window.pattern.height
    mean_x = lane_sum(where(held, x, 0)) / points
    mean_y = lane_sum(where(held, y, 0)) / points
    vacancy = (cell_x * (mean_x - cell_x * 0.5) + cell_y * (mean_y - cell_y * 0.5)) * min(vacancies, 1.0)
    # For the guess, an empty cell holds a point at its own centre.
    slope_x = where(usable, where(held, x, cell_x) - mean_x, 0) * window.stride_x
    slope_y = where(usable, where(held, y, cell_y) - mean_y, 0) * (window.stride_y * window.pattern.height)
    reach = abs(slope_x) * window.width + abs(slope_y) * (CELLS // window.width)
    scale = LEVELS / 2 / lane_max(maximum(reach, abs(vacancy)))
    if scale > MAX_SCALE:
        return False
    vacancy = vacancy * scale
    store(table, SLOPE_X * CELLS, slope_x * scale)
    store(table, SLOPE_Y * CELLS, slope_y * scale)
    store(table, SLOPE_SHIFT * CELLS, slope_x * (scale / (2 * window.stride_x)))
    store(table, VACANCY * CELLS, vacancy + LEVELS / 2)

    # Empty cells must all be the cheapest. Where they are few, they take part, so that guesses may stand.
    is_crowded = points > vacancies
    excess = full(number, 0)
    if is_crowded:
        _guess_prices(table, work, window.width)
        excess = _row(table, GUESS) + vacancy
        level = lane_sum(where(empty, excess, 0)) / vacancies if vacancies else lane_min(excess)
        excess = where(held, maximum(excess - level, 0), 0)
    store(table, GUESS * CELLS, where(excess < 2 * LEVELS, excess, 2 * LEVELS))
    for cell in range(CELLS):
        work[HOLDER, cell] = cell if is_crowded and table[NUMBER, cell] == EMPTY else FREE
    return True


@inline
def _match(table: Array, work: Array) -> None:
    """Turn the scaled costs into integers, and find each cell's best holder."""
    vacant_row = CELLS - 1  # its own costs are written last
    for cell in range(CELLS):
        cost = np.int64(table[VACANCY, cell])
        work[PRICE, cell] = (LEVELS - cost + np.int64(table[GUESS, cell])) * CELLS + cell
        work[vacant_row, cell] = cost * CELLS
        work[SHUT, cell] = CLOSED if table[NUMBER, cell] == BLOCKED else 0
    vacant = _row(work, vacant_row)
    across = _row(work, ACROSS)
    up = _row(work, UP)
    shift = _row(work, SHIFT)
    for cell in range(CELLS):
        gain = across * np.int64(table[SLOPE_X, cell]) + up * np.int64(table[SLOPE_Y, cell])
        gain = gain + shift * np.int64(table[SLOPE_SHIFT, cell])
        store(work, cell * CELLS, LEVELS // 2 * CELLS - gain if table[NUMBER, cell] >= 0 else vacant)
    for cell in range(CELLS):
        if table[NUMBER, cell] >= 0:
            insert(work, cell)


@inline
def _place_cells(table: Array, work: Array, window: Window, bottom: int) -> None:
    """Fill in where the cells lie, for all windows with this bottom row."""
    pattern = window.pattern
    for cell in range(CELLS):
        up, across = divmod(cell, window.width)
        shift = pattern.odd_shift if (bottom + up * window.stride_y) & 1 else pattern.even_shift
        work[LANE, cell] = cell
        work[ACROSS, cell] = across * CELLS
        work[UP, cell] = up * CELLS
        work[SHIFT, cell] = int(2 * shift) * CELLS
        table[COL, cell] = across * window.stride_x
        table[ROW, cell] = up * window.stride_y
        table[CELL_X, cell] = table[COL, cell] + shift
        table[CELL_Y, cell] = table[ROW, cell] * pattern.height


@inline
def _read_board(board: Array, table: Array, left: int, bottom: int) -> None:
    rows, cols, _ = board.shape
    for cell in range(CELLS):
        col = left + np.int64(table[COL, cell])
        row = bottom + np.int64(table[ROW, cell])
        table[NUMBER, cell] = BLOCKED
        if 0 <= col < cols and 0 <= row < rows:
            for field in range(3):
                table[field, cell] = board[row, col, field]


@inline
def _cost(table: Array, point: int, x: float, y: float) -> float:
    return (table[X, point] - x) ** 2 + (table[Y, point] - y) ** 2 if table[NUMBER, point] >= 0 else 0.0


@inline
def _gain(table: Array, work: Array, window: Window, left: int, bottom: int) -> float:
    """Return the fall in squared displacement that the new holders would bring."""
    gain = 0.0
    for cell in range(CELLS):
        holder = work[HOLDER, cell]
        if holder == cell or table[NUMBER, cell] == BLOCKED:
            continue
        x = left + table[CELL_X, cell]
        y = bottom * window.pattern.height + table[CELL_Y, cell]
        gain += _cost(table, cell, x, y)
        if holder != FREE:
            gain -= _cost(table, holder, x, y)
    return gain


@inline
def _write_board(board: Array, table: Array, work: Array, left: int, bottom: int) -> None:
    for cell in range(CELLS):
        holder = work[HOLDER, cell]
        if holder == cell or table[NUMBER, cell] == BLOCKED:
            continue
        col = left + np.int64(table[COL, cell])
        row = bottom + np.int64(table[ROW, cell])
        board[row, col, NUMBER] = EMPTY
        if holder != FREE:
            for field in range(3):
                board[row, col, field] = table[field, holder]


@kernel
def _sweep(
    board: Array,
    lefts: Array,
    bottoms: Array,
    window: Window,
    gains: Array,
    next_task: Array,
    table: Array,
    work: Array,
) -> None:
    while True:
        task = increment(next_task, 0)
        if task >= len(bottoms):
            return
        bottom = bottoms[task]
        _place_cells(table, work, window, bottom)
        gain = 0.0
        for left in lefts:
            _read_board(board, table, left, bottom)
            if not _scale_costs(table, work, window, left, bottom):
                continue
            _match(table, work)
            # Beside an outlier or a vacancy, rounded costs may not tell a tight crowd apart, and shuffle it.
            window_gain = _gain(table, work, window, left, bottom)
            if window_gain > 0:
                _write_board(board, table, work, left, bottom)
                gain += window_gain
        gains[task] = gain


def sweep(board: Array, lefts: Array, bottoms: Array, window: Window, gains: Array, next_task: Array) -> None:
    """Solve the window at each left and bottom. Threads share out the bottoms by the counter `next_task`.

    `gains` receives the fall in squared displacement for each bottom.
    """
    table = np.zeros((TABLE_ROWS, CELLS))
    work = np.empty((SHIFT + 1, CELLS), np.uint32)
    _sweep(board, lefts, bottoms, window, gains, next_task, table, work)
