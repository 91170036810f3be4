"""A quick first assignment: halve the grid again and again, sending each half no more than it can hold."""

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import inline, kernel
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

X, Y, NUMBER = range(3)  # the fields of a board's cell, which describe the point in it
EMPTY, BLOCKED = -1, -2  # in place of a point's number
TASK_POINTS = 30_000


@inline
def _partition(points: Array, start: int, stop: int, axis: int, bound: float) -> int:
    """Move the points below `bound` to the front, with no branch to mispredict. Returns where they end."""
    front = np.uint64(start)
    for index in range(np.uint64(start), np.uint64(stop)):
        below = points[index, axis] < bound
        for field in range(3):
            points[index, field], points[front, field] = points[front, field], points[index, field]
        front += np.uint64(below)
    return np.int64(front)  # type: ignore[return-value]


@inline
def _select(points: Array, start: int, stop: int, axis: int, rank: int) -> None:
    """Quickselect: no point before `rank` lies beyond one after it."""
    state = stop
    while start < rank < stop:
        state = (state * 48271 + 1) & 0x7FFFFFFF
        pivot = points[start + (state * (stop - start) >> 31), axis]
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


@kernel
def _bisect(points: Array, sums: Array, board: Array, stack: Array, steps: int) -> int:
    """Work off the task in `stack[0]` for at most `steps` cuts. Returns how many tasks remain there.

    A task is a span of `points`, then the columns and rows that they must fill: the six names below.
    """
    depth = 1
    while depth and steps:
        depth, steps = depth - 1, steps - 1
        start, stop = stack[depth, 0], stack[depth, 1]
        left, right = stack[depth, 2], stack[depth, 3]
        bottom, top = stack[depth, 4], stack[depth, 5]
        if start == stop:
            continue
        if right - left == 1 and top - bottom == 1:
            for field in range(3):
                board[bottom, left, field] = points[start, field]
            continue
        axis = int(top - bottom > right - left)
        cut = (bottom + top if axis else left + right) // 2
        room = _capacity(sums, left, right if axis else cut, bottom, cut if axis else top)
        other_room = _capacity(sums, left, right, bottom, top) - room
        if stop - start == room + other_room:
            split = start + room
            _select(points, start, stop, axis, split)
        else:
            natural = _partition(points, start, stop, axis, cut - 0.5)
            split = max(min(natural, start + room), stop - other_room)
            low, high = (start, natural) if split < natural else (natural, stop)
            _select(points, low, high, axis, split)
        for field in range(6):
            stack[depth + 1, field] = stack[depth, field]
        stack[depth, 1], stack[depth, 3 + 2 * axis] = split, cut
        stack[depth + 1, 0], stack[depth + 1, 2 + 2 * axis] = split, cut
        depth += 2
    return depth


def first_board(positions: Array, usable: Array, threads: int, observer: Observer) -> Array:
    """For each cell, (x, y, number) of the point placed there."""
    rows, cols = usable.shape
    points = np.column_stack([positions, np.arange(len(positions))])
    sums, board = np.zeros((rows + 1, cols + 1), np.int64), np.zeros((rows, cols, 3))
    _prepare(usable, sums, board)

    def advance(task: Array) -> Array:
        stack = np.empty((66, 6), np.int64)
        stack[0] = task
        return stack[: _bisect(points, sums, board, stack, 1 if task[1] - task[0] > TASK_POINTS else -1)]

    tasks = [np.array([0, len(points), 0, cols, 0, rows])]
    while tasks:
        observer.progress("placing", len(points) - sum(task[1] - task[0] for task in tasks), len(points))
        tasks = [task for rest in map_threads(advance, tasks, min(threads, len(tasks))) for task in rest]
    return board
