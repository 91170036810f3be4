"""The points of a layout, in compact groups that can stand for them."""

import numpy as np

from mdscli.data import Array
from mdscli.ordination.placing_kernels import add_by_cell


class Cells:
    """Groups of nearly equal size, made by halving along the widest axis. `count` is a power of two."""

    def __init__(self, points: Array, count: int) -> None:
        groups = [np.arange(len(points))]
        while len(groups) < count:
            groups = [half for group in groups for half in _halves(group, points[group])]
        self.sizes = np.array([len(group) for group in groups])
        self.centres = np.array([points[group].mean(axis=0) for group in groups])
        self._cell_of = np.empty(len(points), np.uint32)
        self._cell_of[np.concatenate(groups)] = np.arange(count).repeat(self.sizes)

    def means(self, rows: Array) -> Array:
        """Average rows that have a column for each point, so that they have one for each cell."""
        sums = np.zeros((len(rows), len(self.sizes)), rows.dtype)
        add_by_cell(rows, self._cell_of, sums)
        return sums / self.sizes


def _halves(members: Array, points: Array) -> list[Array]:
    widest = np.ptp(points, axis=0).argmax()
    return np.array_split(members[points[:, widest].argsort()], 2)
