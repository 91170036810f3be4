"""Nearest points in space, for queries that move a little between calls.

The last answer bounds the search, which makes this several times quicker than scipy's k-d tree.
"""

import numpy as np

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES


@kernel
def _search(axes: Array, boxes: Array, queries: Array, found: Array, squares: Array) -> None:
    """Node k of the tree has children 2k and 2k + 1, and each leaf is one vector of points."""
    leaves, size = len(boxes) // 2, axes.shape[1]
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        best, nearest = np.inf, 0
        for hint in found[query], found[max(query - 1, 0)]:
            square = (axes[0, hint] - x) ** 2 + (axes[1, hint] - y) ** 2 + (axes[2, hint] - z) ** 2
            if square < best:
                best, nearest = square, hint
        node = 1
        while node:
            box = boxes[np.uint64(node)]
            gaps = (
                max(box[0] - x, x - box[3], 0.0),
                max(box[1] - y, y - box[4], 0.0),
                max(box[2] - z, z - box[5], 0.0),
            )
            if gaps[0] ** 2 + gaps[1] ** 2 + gaps[2] ** 2 < best:
                if node < leaves:
                    node *= 2
                    continue
                first = (node - leaves) * LANES
                u, v = simd.load(axes, first) - x, simd.load(axes, size + first) - y
                w = simd.load(axes, 2 * size + first) - z
                lanes = u * u + v * v + w * w
                if simd.any_lane(lanes < best):
                    best, numbers = simd.lane_min(lanes), simd.convert(simd.lane_numbers(), lanes)
                    nearest = first + int(simd.lane_min(simd.where(lanes == best, numbers, LANES)))
            while node & 1:
                node >>= 1
            node += node > 0
        found[query], squares[query] = nearest, best


class NearestTree:
    def __init__(self, points: Array) -> None:
        leaves = 1 << max(0, (len(points) - 1) // LANES).bit_length()
        order = np.linspace(0, len(points), leaves * LANES, endpoint=False).astype(int)[None]  # some twice
        boxes = [np.zeros((1, 6))]
        while True:
            members = points[order]
            low, high = members.min(axis=1), members.max(axis=1)
            boxes.append(np.hstack([low, high]))
            if len(order) == leaves:
                break
            along = members[np.arange(len(order)), :, (high - low).argmax(axis=1)]
            order = np.take_along_axis(order, along.argsort(axis=1), 1).reshape(2 * len(order), -1)
        self.points, self.boxes = points[order.ravel()], np.vstack(boxes)
        self.axes = np.ascontiguousarray(self.points.T)

    def squared_distances(self, queries: Array, found: Array) -> Array:
        """`found` comes with a guess at each query's nearest row of `points`, and leaves with the answer."""
        squares = np.empty(len(queries))
        _search(self.axes, self.boxes, np.ascontiguousarray(queries), found, squares)
        return squares
