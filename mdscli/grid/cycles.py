"""Find the improving cycles that are too long for any window, by Bellman–Ford over adjacent cells.

A cell's price falls until its holder likes it as well as any neighbour, and the cell remembers which
neighbour set the price. Where those links close a loop, moving each holder along its link lowers the cost.
Prices and links are flat, and have a border of one cell that nobody can afford. A spot is an index in them.
The eight cells round a square's column and row include all six neighbours of a hexagon.
"""

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import EMPTY, NUMBER, X, Y
from mdscli.native.jit import inline, kernel
from mdscli.scores.cells import RowPattern

MIN_FALL = 1e-9  # a smaller one sets no link, or ties would be passed round for ever
NO_LINK = -1


@inline
def _shift(pattern: RowPattern, row: int) -> float:
    return pattern.odd_shift if row & 1 else pattern.even_shift


@inline
def _lower_prices(
    board: Array, pattern: RowPattern, prices: Array, links: Array, up: int, across: int
) -> None:
    """Make one pass over the cells, in the directions given as ±1."""
    rows, cols, _ = board.shape
    pitch = cols + 2
    cheapest = 0
    least = np.inf
    for spot in range(len(prices)):
        if prices[spot] < least:
            cheapest = spot
            least = prices[spot]
    for line in range(rows):
        row = line if up > 0 else rows - 1 - line
        shift = _shift(pattern, row)
        lean = _shift(pattern, row + 1) - shift  # of the rows above and below
        for step in range(cols):
            col = step if across > 0 else cols - 1 - step
            spot = (row + 1) * pitch + col + 1
            cell = board[np.uint64(row), np.uint64(col)]
            best = prices[np.uint64(spot)]
            link = links[np.uint64(spot)]
            if cell[NUMBER] >= 0:
                pull_x = cell[X] - (col + shift)
                pull_y = cell[Y] - row * pattern.height
                # The cell that was priced just before comes last, so that the others need not wait for it.
                for dx, dy in (1, 1), (0, 1), (-1, 1), (1, -1), (0, -1), (-1, -1), (1, 0), (-1, 0):
                    other = spot + dy * up * pitch + dx * across
                    x = dx * across + (lean if dy else 0.0)
                    y = dy * up * pattern.height
                    price = prices[np.uint64(other)] + ((x * x + y * y) / 2 - x * pull_x - y * pull_y)
                    mask = -np.int64(price + MIN_FALL < best)  # a branch here is often mispredicted
                    link += (other - link) & mask
                    best = min(price, best)
            elif cell[NUMBER] == EMPTY and least < best:  # a vacancy moves anywhere, for nothing
                best = least
                link = cheapest
            prices[np.uint64(spot)] = best
            links[np.uint64(spot)] = link


@inline
def _cost(pattern: RowPattern, x: float, y: float, col: int, row: int) -> float:
    return (x - (col + _shift(pattern, row))) ** 2 + (y - row * pattern.height) ** 2


@inline
def _rotate(board: Array, pattern: RowPattern, links: Array, spot: int) -> float:
    """Move the holders round the loop through `spot`. Return the fall in squared displacement."""
    pitch = board.shape[1] + 2
    row, col = spot // pitch - 1, spot % pitch - 1
    x, y, number = board[row, col, X], board[row, col, Y], board[row, col, NUMBER]
    gain = 0.0
    while links[spot] != NO_LINK:
        before = _cost(pattern, x, y, col, row)
        following = links[spot]
        links[spot] = NO_LINK
        spot = following
        row, col = spot // pitch - 1, spot % pitch - 1
        if number >= 0:
            gain += before - _cost(pattern, x, y, col, row)
        x, board[row, col, X] = board[row, col, X], x
        y, board[row, col, Y] = board[row, col, Y], y
        number, board[row, col, NUMBER] = board[row, col, NUMBER], number
    return gain


@kernel
def _cancel_cycles(
    board: Array, pattern: RowPattern, prices: Array, links: Array, turn: int, reached_from: Array
) -> float:
    for up in 1, -1:
        _lower_prices(board, pattern, prices, links, up, up if turn % 2 else -up)
    gain = 0.0
    for start in range(1, len(links)):  # spot 0 is in the border, and stands for a spot not yet reached
        spot = start
        while links[spot] != NO_LINK and not reached_from[spot]:
            reached_from[spot] = start
            spot = links[spot]
        if reached_from[spot] == start:
            gain += _rotate(board, pattern, links, spot)
    return gain


def cancel_cycles(board: Array, pattern: RowPattern, prices: Array, links: Array, turn: int) -> float:
    """Lower the prices there and back, then rotate every loop. Return the fall in squared displacement."""
    return _cancel_cycles(board, pattern, prices, links, turn, np.zeros(len(links), np.int64))
