"""Find the improving cycles that are too long for any window, by Bellman–Ford over adjacent cells.

A cell's price falls until its holder likes it as well as any neighbour, and the cell remembers which
neighbour set the price. Where those links close a loop, moving each holder along its link lowers the cost.
Prices and links are flat, and have a border of one cell that nobody can afford.
"""

import numpy as np

from mdscli.data import Array
from mdscli.grid.bisection import EMPTY, NUMBER, X, Y
from mdscli.native.jit import inline, kernel

LEAST_FALL = 1e-9  # a smaller one sets no link, or ties would be passed round for ever


@inline
def _lower_prices(board: Array, prices: Array, links: Array, up: int, across: int) -> None:
    """One pass, in the directions given as ±1."""
    rows, cols, _ = board.shape
    pitch, cheapest, least = cols + 2, 0, np.inf
    for spot in range(len(prices)):
        if prices[spot] < least:
            cheapest, least = spot, prices[spot]
    for line in range(rows):
        row = line if up > 0 else rows - 1 - line
        for step in range(cols):
            col = step if across > 0 else cols - 1 - step
            spot, cell = (row + 1) * pitch + col + 1, (np.uint64(row), np.uint64(col))
            number, here = board[cell[0], cell[1], NUMBER], np.uint64(spot)
            best, link = prices[here], links[here]
            if number >= 0:
                pull_x, pull_y = board[cell[0], cell[1], X] - col, board[cell[0], cell[1], Y] - row
                for dx, dy in (1, 1), (0, 1), (-1, 1), (1, -1), (0, -1), (-1, -1), (1, 0), (-1, 0):
                    other = spot + dy * up * pitch + dx * across
                    move = (dx * dx + dy * dy) / 2 - dx * across * pull_x - dy * up * pull_y
                    price = prices[np.uint64(other)] + move
                    link += (other - link) & -np.int64(price + LEAST_FALL < best)
                    best = min(price, best)
            elif number == EMPTY and least < best:  # a vacancy moves anywhere, for nothing
                best, link = least, cheapest
            prices[here], links[here] = best, link


@inline
def _rotate(board: Array, links: Array, spot: int) -> float:
    """Move the holders round the loop through `spot`. Returns the fall in squared displacement."""
    pitch, gain = board.shape[1] + 2, 0.0
    row, col = spot // pitch - 1, spot % pitch - 1
    x, y, number = board[row, col, X], board[row, col, Y], board[row, col, NUMBER]
    while links[spot] >= 0:
        links[spot], spot = -1, links[spot]
        before = (x - col) ** 2 + (y - row) ** 2
        row, col = spot // pitch - 1, spot % pitch - 1
        gain += (number >= 0) * (before - (x - col) ** 2 - (y - row) ** 2)
        x, board[row, col, X] = board[row, col, X], x
        y, board[row, col, Y] = board[row, col, Y], y
        number, board[row, col, NUMBER] = board[row, col, NUMBER], number
    return gain


@kernel
def _cancel_cycles(board: Array, prices: Array, links: Array, turn: int, reached_from: Array) -> float:
    for up in 1, -1:
        _lower_prices(board, prices, links, up, up if turn % 2 else -up)
    gain = 0.0
    for start in range(len(links)):
        spot = start
        while links[spot] >= 0 and not reached_from[spot]:
            reached_from[spot], spot = start, links[spot]
        if start and reached_from[spot] == start:
            gain += _rotate(board, links, spot)
    return gain


def cancel_cycles(board: Array, prices: Array, links: Array, turn: int) -> float:
    """Lower the prices there and back, then rotate every loop. Returns the fall in squared displacement."""
    return _cancel_cycles(board, prices, links, turn, np.zeros(len(links), np.int64))
