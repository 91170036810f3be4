"""What flows through mdscli: inputs from the readers, results to the writers."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
if TYPE_CHECKING:
    from scipy.sparse import csr_array

    Features: TypeAlias = Array | csr_array  # a row an item; a sparse one is canonical, with no missing cell
else:
    Features = Any  # Importing scipy would delay every start.
Columns = dict[str, Array]  # a table, as equally long columns; a gap is NaN among numbers, "" among text
Summary = dict[str, Any]  # flat, and fit for JSON


@dataclass(kw_only=True, repr=False, eq=False)
class Items:
    """Labelled things. `ids` is an integer array where every label is a plain integer, else StringDType."""

    ids: Array
    name: str = "input"  # the file's, for messages
    reading: str = ""  # how the file was understood, for the summary
    attributes: Columns = field(default_factory=dict)  # further columns, a row an item
    nodes: list[Hashable] | None = None  # the caller's own objects for the items, if it passed any

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.name}: {self._contents()}>"

    def _contents(self) -> str:
        return f"{len(self):,} items"


@dataclass(repr=False, eq=False)
class ListedEdges:
    """Edges as a file lists them: with their direction, loops, repeats and attributes."""

    sources: Array  # positions in the graph's `ids`
    targets: Array
    directed: bool | None = None  # None where the file does not say, as in a plain edge list
    attributes: Columns = field(default_factory=dict)  # a row an edge

    def __len__(self) -> int:
        return len(self.sources)


class Document(NamedTuple):
    """The text of a graph file, kept so that the same format can be written back whole."""

    format: str  # as --input-format names it
    text: bytes  # UTF-8
    columns: tuple[str, ...]  # the attributes of vertices that it holds, so that a writer adds only others


# What a graph's lengths were made from. Similarities count as strengths.
LengthsFrom = Literal["lengths", "strengths", "communities"]


@dataclass(kw_only=True, repr=False, eq=False)
class Graph(Items):
    """A graph. Distances follow `edges`, which is simple and undirected: each edge once, no loops."""

    edges: Array  # (m, 2) int32 positions in `ids`, the smaller first, in ascending order
    lengths: Array | None = None  # finite float64, zero allowed; None where every edge has length 1
    lengths_from: LengthsFrom = "lengths"
    listed: ListedEdges | None = None  # None where the input says no more than `edges`
    positions: Array | None = None  # (n, 2 or 3) from the file, in units of length; NaN where absent
    pinned: Array | None = None  # (n,) bool: the file holds these vertices at their `positions`
    document: Document | None = None

    @property
    def has_pins(self) -> bool:
        """Whether its file holds any vertex in place."""
        return self.pinned is not None and bool(self.pinned.any())

    def listed_edges(self) -> ListedEdges:
        """Return the edges as the input lists them, or else the simple ones."""
        if self.listed is not None:
            return self.listed
        return ListedEdges(self.edges[:, 0], self.edges[:, 1], directed=False)

    def _contents(self) -> str:
        return f"{len(self):,} vertices, {len(self.edges):,} edges"


@dataclass(kw_only=True, repr=False, eq=False)
class Adjustable(Items):
    """Items whose distances may be changed as a whole before they are fitted, in this order."""

    stepacross: bool = False  # whether they become shortest paths through the pairs that share something
    correction: str | None = None  # lingoes or cailliez


@dataclass(kw_only=True, repr=False, eq=False)
class DistanceTable(Adjustable):
    """The distances between pairs of items."""

    distances: Array  # (n, n) floats: symmetric, zero diagonal, not negative, NaN where missing


@dataclass(kw_only=True, repr=False, eq=False)
class PointTable(Adjustable):
    """Items with measured features as they were given, and the way from those to their distances."""

    points: Features  # (n, features) float64, NaN where a cell is missing
    feature_names: list[str] | None = None  # of the columns of `points`, if they have any
    # A column that is listed here holds positions in its list of names.
    categories: dict[int, list[str]] = field(default_factory=dict)
    standardize: tuple[str, ...] = ()  # in order
    metric: str = "euclidean"  # its full name

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.points, np.ndarray)

    def dense_points(self) -> Array:
        """Return `points` as an ordinary array."""
        return self.points if isinstance(self.points, np.ndarray) else self.points.toarray()

    def take_features(self, columns: Array) -> "PointTable":
        """Return the table with these columns, which may repeat."""
        if isinstance(self.points, np.ndarray):
            points = self.points.take(columns, axis=1)
        else:
            points = self.points[:, columns].sorted_indices()
        chosen = list(enumerate(columns.tolist()))
        return replace(
            self,
            points=points,
            feature_names=self.feature_names and [self.feature_names[old] for _, old in chosen],
            categories={new: self.categories[old] for new, old in chosen if old in self.categories},
        )

    def _contents(self) -> str:
        return f"{len(self):,} items, {self.points.shape[1]:,} features, {self.metric} distances"


@dataclass(kw_only=True, repr=False, eq=False)
class SourceTables(Items):
    """The input of a three-way model: a distance table from each source, over the same items."""

    sources: list[str]  # their names
    distances: Array  # (sources, n, n), NaN where missing

    def _contents(self) -> str:
        return f"{len(self):,} items, {len(self.sources):,} sources"


@dataclass(kw_only=True, repr=False, eq=False)
class RectangularTable(Items):
    """The input of unfolding. Its `ids` are those of the rows, and then those of the columns."""

    dissimilarities: Array  # (rows, columns), NaN where missing

    def _contents(self) -> str:
        rows, columns = self.dissimilarities.shape
        return f"{rows:,} rows, {columns:,} columns"


Input = Graph | DistanceTable | PointTable
ModelInput = SourceTables | RectangularTable


@dataclass(eq=False)
class Frames:
    """Recorded solver states, in the units and row order of the result."""

    coordinates: Array  # (frames, n, dim) float32
    figures: Columns  # a row a frame


@dataclass(kw_only=True, repr=False, eq=False)
class Layout(Items):
    """Coordinates, with whatever is known of how they were made."""

    coordinates: Array  # (n, dim) float64
    has_ids: bool = True  # false for a bare table, whose rows match an input's by position
    summary: Summary = field(default_factory=dict)
    options: Summary = field(default_factory=dict)
    diagnostics: dict[str, Columns] = field(default_factory=dict)  # "iterations", "points", ...
    input: Input | None = None
    model_input: ModelInput | None = None
    weights: Array | None = None  # a given table of pair or cell weights, in the order of the input
    frames: Frames | None = None

    @property
    def positions(self) -> dict[Hashable, Array]:
        """The coordinates of each item, keyed by the caller's own nodes, or else by the ids."""
        keys = self.ids.tolist() if self.nodes is None else self.nodes
        return dict(zip(keys, self.coordinates, strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the layout in the format that the suffix of `path` names, as `--output` does."""
        from mdscli.files.write import write_layout  # late, because the writers import this module

        write_layout(self, path)

    def _contents(self) -> str:
        shape = f"{len(self):,} items in {self.coordinates.shape[1]}-D"
        error = self.summary.get("normalized_error")
        return shape if error is None else f"{shape}, normalized_error {error:.4g}"


def pair_keys(first: Array, second: Array) -> Array:
    """Return one integer for each unordered pair of vertices: the smaller in its high half."""
    keys = np.minimum(first, second).astype(np.int64)
    keys <<= 32
    keys |= np.maximum(first, second).astype(np.int32, copy=False)
    return keys


def merge_edges(
    first: Array, second: Array, values: Array | None = None, combine: np.ufunc = np.minimum
) -> tuple[Array, Array | None]:
    """Drop direction and loops, and return each edge once, with the values of its repeats combined."""
    keys = pair_keys(first, second)
    keys[first == second] = -1  # loops sort to the front
    if values is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys = keys[order]
        values = np.asarray(values, float)[order]
    loops = np.searchsorted(keys, 0)
    is_new = np.ones(len(keys) - loops, bool)
    np.not_equal(keys[loops + 1 :], keys[loops:-1], out=is_new[1:])
    keys = keys[loops:][is_new]
    edges = np.empty((len(keys), 2), np.int32)
    edges[:, 1] = keys  # the low half
    keys >>= 32
    edges[:, 0] = keys
    if values is not None:
        values = combine.reduceat(values[loops:], np.flatnonzero(is_new))
    return edges, values


def simple_graph(
    ids: Array, first: Array, second: Array, lengths: Array | None = None, **about: Any
) -> Graph:
    """Return the graph of these edges. Of parallel edges the shortest counts."""
    edges, lengths = merge_edges(first, second, lengths)
    if lengths is not None and (lengths == 1).all():
        lengths = None
    return Graph(ids=ids, edges=edges, lengths=lengths, **about)


def take_rows(columns: Columns, rows: Array) -> Columns:
    """Return these rows of a table."""
    return {name: column[rows] for name, column in columns.items()}


def subgraph(graph: Graph, kept: Array) -> Graph:
    """Return the part of `graph` on the vertices that the mask `kept` marks, with all that is known of it."""
    renumbered = np.cumsum(kept, dtype=np.int32) - 1
    inside = kept[graph.edges].all(axis=1)
    listed = graph.listed
    if listed is not None:
        rows = kept[listed.sources] & kept[listed.targets]
        listed = ListedEdges(
            renumbered[listed.sources[rows]],
            renumbered[listed.targets[rows]],
            listed.directed,
            take_rows(listed.attributes, rows),
        )
    return replace(
        graph,
        ids=graph.ids[kept],
        attributes=take_rows(graph.attributes, kept),
        nodes=None if graph.nodes is None else [graph.nodes[at] for at in np.flatnonzero(kept)],
        edges=renumbered[graph.edges[inside]],
        lengths=None if graph.lengths is None else graph.lengths[inside],
        listed=listed,
        positions=None if graph.positions is None else graph.positions[kept],
        pinned=None if graph.pinned is None else graph.pinned[kept],
    )
