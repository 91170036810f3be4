"""Paint crowded layers straight into pixels: matplotlib takes microseconds for each mark."""

import math
from itertools import product

import numpy as np

from mdscli.data import Array
from mdscli.native.jit import kernel
from mdscli.native.threads import map_threads

PIECES = 4  # fixed, so that the sums are the same at any thread count
STEPS = 6e7  # pixels to visit: longer lines than that allows are dotted, which their overlap hides


@kernel
def _add_lines(xy: Array, ends: Array, stride: float, cover: Array) -> None:
    """Add to each pixel the length of line within it, shared between the two nearest as Wu does."""
    height, width = cover.shape
    for edge in range(len(ends)):
        x, y = xy[ends[edge, 0], 0], xy[ends[edge, 0], 1]
        dx, dy = xy[ends[edge, 1], 0] - x, xy[ends[edge, 1], 1] - y
        steep = abs(dy) > abs(dx)
        steps = int(min(max(abs(dx), abs(dy)) / stride, 1e5)) + 1
        dx, dy = dx / steps, dy / steps
        ink, phase = math.sqrt(dx * dx + dy * dy), edge * 0.6180339887 % 1 if stride > 1 else 0.5
        x, y = x + phase * dx - 0.5 * steep, y + phase * dy - 0.5 * (not steep)
        for _ in range(steps):
            if 0 <= x < width - 1 and 0 <= y < height - 1:
                column, row = int(x), int(y)
                share = x - column if steep else y - row
                cover[row, column] += ink * (1 - share)
                cover[row + (not steep), column + steep] += ink * share
            x, y = x + dx, y + dy


def lines(xy: Array, ends: Array, rgba: Array, width: float, shape: tuple[int, int], threads: int) -> Array:
    """An RGBA image, bottom row first. `xy` and `width` are in pixels."""
    some = ends[:: 1 + len(ends) // 5000]
    stride = max(1.0, np.abs(xy[some[:, 0]] - xy[some[:, 1]]).max(axis=1).mean() * len(ends) / STEPS)

    def covered(piece: Array) -> Array:
        cover = np.zeros(shape, np.float32)
        _add_lines(xy, piece, stride, cover)
        return cover

    pieces = np.array_split(np.ascontiguousarray(ends, np.int32), PIECES)
    cover = np.float32(width * rgba[3]) * sum(map_threads(covered, pieces, threads))
    image = np.empty((*shape, 4), np.uint8)
    # Where lines pile up they darken slowly, so a dense core keeps its structure.
    depth = np.log1p(cover) / np.log1p(max(cover.max(), 30))
    for channel in range(3):
        image[..., channel] = 255 * rgba[channel] * (1 - 0.85 * depth)
    image[..., 3] = 255 * cover / (0.7 + cover)
    return image


def marks(xy: Array, rgba: Array, size: float, is_round: bool, shape: tuple[int, int]) -> Array:
    """Discs or squares, later ones on top. `rgba` is bytes, with a row for each or one for all."""
    image, whole = np.zeros(shape, np.uint32), max(1, round(size) if is_round else math.ceil(size))
    colours = np.broadcast_to(np.ascontiguousarray(rgba).view(np.uint32).ravel(), len(xy))
    columns, rows = (np.floor(axis - whole / 2 + 0.5).astype(int) for axis in xy.T)
    for right, up in product(range(whole), repeat=2):
        if not is_round or math.hypot(right + 0.5 - whole / 2, up + 0.5 - whole / 2) <= whole / 2:
            x, y = columns + right, rows + up
            inside = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
            image[y[inside], x[inside]] = colours[inside]
    return image.view(np.uint8).reshape(*shape, 4)
