"""Place components side by side, on shelves, so that their bounding boxes do not overlap."""

import numpy as np

from mdscli.data import Array


def pack(coordinates: Array, component: Array, gap: float) -> Array:
    """The shift for each item. Packing is along the first two axes, tallest first, into about a square."""
    count, dim = int(component.max()) + 1, coordinates.shape[1]
    shifts = np.zeros_like(coordinates)
    if count == 1:
        return shifts
    low, high = np.full((2, count), np.inf), np.full((2, count), -np.inf)
    for axis in range(2):
        values = coordinates[:, axis] if axis < dim else 0
        np.minimum.at(low[axis], component, values)
        np.maximum.at(high[axis], component, values)
    order = np.argsort(
        np.round((low[1] - high[1]) / gap, 6), kind="stable"
    )  # rounding noise must not reorder
    widths, heights = (high - low)[:, order] + gap
    edges = np.concatenate([[0], widths.cumsum()])
    shelf = max(widths.max(), 1.1 * np.sqrt(widths @ heights)) if dim > 1 else np.inf
    corners, first, top = np.empty((2, count)), 0, 0.0
    while first < count:
        last = max(first + 1, edges.searchsorted(edges[first] + shelf * (1 + 1e-9)) - 1)
        corners[0, order[first:last]] = edges[first:last] - edges[first]
        corners[1, order[first:last]] = top - heights[first:last]
        first, top = last, top - heights[first:last].max()
    shifts[:, :2] = (corners - low).T[component, :dim]
    return shifts - (coordinates + shifts).mean(axis=0)
