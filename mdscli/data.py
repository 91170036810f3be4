"""What flows through mdscli: inputs from the readers, results to the writers."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]  # a table, as equally long columns
Summary = dict[str, Any]  # flat, and fit for JSON


@dataclass(kw_only=True)
class Items:
    """Labelled things. `ids` is an integer array where every label is a plain integer, else StringDType."""

    ids: Array
    name: str = "input"  # the file's, for messages
    reading: str = ""  # how the file was understood, for the summary
    attributes: Columns = field(default_factory=dict)  # further columns, a row an item
    nodes: list[Hashable] | None = None  # the caller's own objects for the items, if it passed any

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(kw_only=True)
class Graph(Items):
    """A simple undirected graph: each edge once, no loops."""

    edges: Array  # (m, 2) int32 positions in `ids`, the smaller first
    lengths: Array | None = None  # finite float64, zero allowed; None where every edge has length 1


@dataclass(kw_only=True)
class DistanceTable(Items):
    distances: Array  # (n, n) floats: symmetric, zero diagonal, not negative, NaN where missing


@dataclass(kw_only=True)
class PointTable(Items):
    points: Array  # (n, features) finite float64
    metric: str = "euclidean"  # a name that scipy's cdist knows


Input = Graph | DistanceTable | PointTable


@dataclass
class Frames:
    """Recorded solver states, in the units and row order of the result."""

    coordinates: Array  # (frames, n, dim) float32
    figures: Columns  # a row a frame


@dataclass(kw_only=True)
class Layout(Items):
    """Coordinates, with whatever is known of how they were made."""

    coordinates: Array  # (n, dim) float64
    has_ids: bool = True  # false for a bare table, whose rows match an input's by position
    summary: Summary = field(default_factory=dict)
    options: Summary = field(default_factory=dict)
    diagnostics: dict[str, Columns] = field(default_factory=dict)  # "iterations", "points", ...
    input: Input | None = None
    frames: Frames | None = None


def simple_graph(
    ids: Array, first: Array, second: Array, lengths: Array | None = None, **about: Any
) -> Graph:
    """Drop direction and loops. Of parallel edges the shortest counts."""
    keys = np.minimum(first, second).astype(np.int64)
    keys <<= 32
    keys |= np.maximum(first, second).astype(np.int32, copy=False)
    keys[first == second] = -1  # loops sort to the front
    if lengths is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys, lengths = keys[order], np.asarray(lengths, float)[order]
    loops = np.searchsorted(keys, 0)
    is_new = np.ones(len(keys) - loops, bool)
    np.not_equal(keys[loops + 1 :], keys[loops:-1], out=is_new[1:])
    keys = keys[loops:][is_new]
    edges = np.empty((len(keys), 2), np.int32)
    edges[:, 1] = keys  # the low half
    keys >>= 32
    edges[:, 0] = keys
    if lengths is not None:
        lengths = lengths[loops:]
        lengths = None if (lengths == 1).all() else np.minimum.reduceat(lengths, np.flatnonzero(is_new))
    return Graph(ids=ids, edges=edges, lengths=lengths, **about)
