"""A quick first assignment: halve the grid again and again, sending each half no more than it can hold.

The result is a board. That is a (rows, cols, 3) array with the x, y and number of the point in each cell.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

X, Y, NUMBER = range(3)  # the fields of a board's cell
EMPTY = -1  # in place of a point's number
BLOCKED = -2
# The fields of a task: a span of the points, and the columns and rows that they must fill.
START, STOP, LEFT, RIGHT, BOTTOM, TOP = range(6)
TASK_POINTS = 30_000  # a task with more makes one cut, and hands its halves to other threads
MAX_DEPTH = 66  # each of two sides can be halved 32 times


@inline
def _partition(points: Array, start: int, stop: int, axis: int, bound: float) -> int:
    """Move the points below `bound` to the front, with no branch to mispredict. Return where they end."""
    front = np.uint64(start)
    for index in range(np.uint64(start), np.uint64(stop)):
        is_below = points[index, axis] < bound
        for field in range(3):
            points[index, field], points[front, field] = points[front, field], points[index, field]
        front += np.uint64(is_below)
    return np.int64(front)  # type: ignore[return-value]


@inline
def _select(points: Array, start: int, stop: int, axis: int, rank: int) -> None:
    """Arrange the points so that none before `rank` lies beyond one after it, by quickselect."""
    random_bits = stop
    while start < rank < stop:
        random_bits = (random_bits * 48271 + 1) & 0x7FFFFFFF
        pivot = points[start + (random_bits * (stop - start) >> 31), axis]
        split = _partition(points, start, stop, axis, pivot)
        if rank <= split:
            stop = split
        elif split > start:
            start = split
        else:  # the pivot is the least: pass over all that equal it
            start = _partition(points, start, stop, axis, np.nextafter(pivot, np.inf))


@inline
def _capacity(sums: Array, left: int, right: int, bottom: int, top: int) -> int:
    return sums[top, right] - sums[top, left] - sums[bottom, right] + sums[bottom, left]


@kernel
def _prepare(usable: Array, sums: Array, board: Array) -> None:
    """Empty the board, and count in `sums` the usable cells below and left of each corner."""
    for row in range(len(usable)):
        along = 0
        for col in range(usable.shape[1]):
            along += usable[row, col]
            sums[row + 1, col + 1] = sums[row, col + 1] + along
            board[row, col, NUMBER] = EMPTY if usable[row, col] else BLOCKED


@inline
def _divide(points: Array, start: int, stop: int, axis: int, cut: int, room: int, other_room: int) -> int:
    """Part the points as near to the cut as the room on its two sides allows. Return where they part."""
    if stop - start == room + other_room:
        _select(points, start, stop, axis, start + room)
        return start + room
    natural = _partition(points, start, stop, axis, cut - 0.5)
    split = max(min(natural, start + room), stop - other_room)
    low, high = (start, natural) if split < natural else (natural, stop)
    _select(points, low, high, axis, split)
    return split


@kernel
def _bisect(points: Array, sums: Array, board: Array, stack: Array, is_one_cut: bool) -> int:
    """Work off the task in `stack[0]`, or only cut it once. Return how many tasks remain on the stack."""
    depth = 1
    while depth:
        depth -= 1
        start, stop = stack[depth, START], stack[depth, STOP]
        left, right = stack[depth, LEFT], stack[depth, RIGHT]
        bottom, top = stack[depth, BOTTOM], stack[depth, TOP]
        if start == stop:
            continue
        if right - left == 1 and top - bottom == 1:
            for field in range(3):
                board[bottom, left, field] = points[start, field]
            continue

        is_tall = top - bottom > right - left
        cut = (bottom + top if is_tall else left + right) // 2
        room = _capacity(sums, left, right if is_tall else cut, bottom, cut if is_tall else top)
        other_room = _capacity(sums, left, right, bottom, top) - room
        split = _divide(points, start, stop, Y if is_tall else X, cut, room, other_room)

        for field in range(stack.shape[1]):
            stack[depth + 1, field] = stack[depth, field]
        stack[depth, STOP] = split
        stack[depth, TOP if is_tall else RIGHT] = cut
        stack[depth + 1, START] = split
        stack[depth + 1, BOTTOM if is_tall else LEFT] = cut
        depth += 2
        if is_one_cut:
            break
    return depth


def first_board(positions: Array, usable: Array, threads: int, observer: Observer) -> Array:
    """Place points whose positions are given in columns and rows."""
    rows, cols = usable.shape
    points = np.column_stack([positions, np.arange(len(positions))])
    sums = np.zeros((rows + 1, cols + 1), np.int64)
    board = np.zeros((rows, cols, 3))
    _prepare(usable, sums, board)

    def advance(task: Array) -> Array:
        stack = np.empty((MAX_DEPTH, len(task)), np.int64)
        stack[0] = task
        is_large = bool(task[STOP] - task[START] > TASK_POINTS)
        return stack[: _bisect(points, sums, board, stack, is_large)]

    tasks = [np.array([0, len(points), 0, cols, 0, rows])]
    while tasks:
        waiting = sum(task[STOP] - task[START] for task in tasks)
        observer.progress("placing", len(points) - waiting, len(points))
        tasks = [task for rest in map_threads(advance, tasks, min(threads, len(tasks))) for task in rest]
    return board


def cell_numbers(board: Array) -> Array:
    """Return each point's cell, counted row after row."""
    numbers = board[..., NUMBER].ravel()
    taken = np.flatnonzero(numbers >= 0)
    cells = np.empty_like(taken)
    cells[numbers[taken].astype(np.int64)] = taken
    return cells
