"""A layout as a graph with positions: what the writers of graph files start from."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, Graph, Layout, ListedEdges, pair_keys, subgraph, take_rows
from mdscli.files.column_names import coordinate_columns, renamed
from mdscli.files.graph_records import FILE_ID, MAX_EXACT_INTEGER
from mdscli.files.graphs import AXES
from mdscli.files.ids import match_rows
from mdscli.native.resources import require_memory

POINTS_PER_INCH = 72  # in Graphviz, an edge of length 1 is an inch long
ELEMENT_BYTES = 600  # that a writer holds for a vertex, an edge or one of their attributes


def _is_same(one: Array, other: Array) -> bool:
    return np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")


class PlacedGraph:
    """The vertices of a layout, in the order of its input graph, with that graph's edges if there is one."""

    def __init__(self, layout: Layout) -> None:
        graph = layout.input
        if not isinstance(graph, Graph):
            graph = Graph(ids=layout.ids, edges=np.empty((0, 2), np.int32))
        rows = match_rows(graph.ids, layout, subset=True)
        if (rows < 0).any():
            graph = subgraph(graph, rows >= 0)
            rows = rows[rows >= 0]
        self.graph = graph
        self.inch = layout.summary.get("inch")  # in the layout's units, where labels were kept apart
        self.radii = None  # where circles were kept apart
        if layout.summary.get("no_overlap") and not self.inch and "radius" in layout.attributes:
            self.radii = layout.attributes["radius"][rows]
        self.coordinates = layout.coordinates[rows]
        self.attributes = take_rows(layout.attributes, rows)
        self.edges: ListedEdges = graph.listed_edges()
        if graph.listed is None and graph.lengths is not None:
            self.edges.attributes = {"length": graph.lengths}
        self.directed = bool(
            layout.options.get("flow") if self.edges.directed is None else self.edges.directed
        )

    @property
    def labels(self) -> list[str]:
        return list(map(str, self.graph.ids.tolist()))

    @property
    def plane(self) -> Array:
        """The first two coordinates. A line lies along x."""
        return np.column_stack([self.coordinates, np.zeros(len(self.coordinates))])[:, :2]

    @property
    def has_repeats(self) -> bool:
        """Whether two edges join the same vertices, in the same direction if they have one."""
        sources, targets = self.edges.sources, self.edges.targets
        keys = sources.astype(np.int64) << 32 | targets if self.directed else pair_keys(sources, targets)
        return len(np.unique(keys)) < len(keys)

    def own_text(self, format: str) -> bytes | None:
        """Return the file that the graph came from, if it has this format."""
        document = self.graph.document
        return document.text if document and document.format == format else None

    def rows(self, own_text: bytes | None) -> dict[str, int]:
        """Return each vertex's row, under the id that it has in `own_text`, or else in a new file."""
        ids = self.graph.ids
        if own_text and self.graph.document and FILE_ID in self.graph.document.columns:
            ids = self.graph.attributes[FILE_ID]
        return {str(name): row for row, name in enumerate(ids.tolist())}

    def columns_to_add(self, format: str, reserved: Collection[str]) -> Columns:
        """Return the attributes of vertices that a file of this format does not hold already.

        `reserved` are the names that the writer needs for itself.
        """
        known = self.graph.attributes
        columns = known | self.attributes
        document = self.graph.document
        if not document or document.format != format:
            return renamed(columns, [*reserved, *AXES])
        held = {name for name in known.keys() & document.columns if _is_same(known[name], columns[name])}
        held -= set(AXES).intersection(reserved)  # the new coordinates take their place
        new = {name: column for name, column in columns.items() if name not in held}
        return renamed(new, [*reserved, *held])

    def axis_columns(self) -> Columns:
        """Return the coordinates as `x`, `y` and `z`, or as `x`, `y` and all of `x1,x2,...`."""
        return coordinate_columns(self.plane) | coordinate_columns(self.coordinates)

    def pixels_per_unit(self) -> float:
        """Return a scale at which a usual edge is about an inch long, to suit vertices of a set size."""
        if self.inch:
            return POINTS_PER_INCH / self.inch
        tails, heads = self.graph.edges.T
        if len(tails):
            usual = np.median(np.linalg.norm(self.plane[tails] - self.plane[heads], axis=1))
        else:
            usual = np.ptp(self.plane, axis=0).max() / np.sqrt(len(self.graph))
        is_near_an_inch = usual == 0 or 0.3 < usual < 10
        return POINTS_PER_INCH if is_near_an_inch else float(f"{POINTS_PER_INCH / usual:.2g}")

    def reserve(self, form: str) -> None:
        """Refuse a graph too large for a writer that builds the whole file in memory."""
        cells = len(self.graph) * (3 + len(self.attributes)) + len(self.edges) * (
            1 + len(self.edges.attributes)
        )
        require_memory(ELEMENT_BYTES * cells, f"writing {form}", "write HDF5 or CSV")


def plain_values(column: Array) -> list[Any]:
    """Return a column as Python's own values, with None for a gap.

    Integers among gaps are held as floats, and truth values as text. They get their types back.
    """
    values = column.tolist()
    if column.dtype.kind == "T" and "" in values and set(values) <= {"", "true", "false"}:
        return [value == "true" if value else None for value in values]
    if column.dtype.kind != "f":
        return [None if value == "" else value for value in values]
    present = column[~np.isnan(column)]
    has_gaps = len(present) < len(column)
    is_whole = has_gaps and (np.abs(present) <= MAX_EXACT_INTEGER).all() and not (present % 1).any()
    kind = int if is_whole else float
    return [kind(value) if value == value else None for value in values]


def records(columns: Columns, count: int) -> Iterator[dict[str, Any]]:
    """Yield the `count` rows of a table as dictionaries, without their gaps."""
    values = {name: plain_values(column) for name, column in columns.items()}
    for row in range(count):
        yield {name: column[row] for name, column in values.items() if column[row] is not None}
