"""From edges with values to a graph, or to a table where the edges are the distances themselves."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mdscli.data import (
    Array,
    Columns,
    DistanceTable,
    Graph,
    Input,
    Layout,
    ListedEdges,
    merge_edges,
    simple_graph,
    subgraph,
    take_rows,
)
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.distances import from_similarities, reserve_table, to_distances
from mdscli.files.edge_values import (
    STRENGTHS,
    lengths_from_strengths,
    look_like_counts,
    uses_values,
    value_title,
    wants_pairs,
    what_values_mean,
)
from mdscli.files.ids import numbered, two_sided
from mdscli.files.names import is_length, is_score, is_weight
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
MAX_VERTICES = 2**31 - 1
MIN_TABLE_ITEMS = 4  # three edges among three vertices are as likely a triangle as a table
AXES = ("x", "y", "z")  # the attributes that hold a vertex's position
_IF_STRENGTHS = "if larger values mean closer ties, give --edge-values strength, log-strength or rank"


@dataclass(eq=False)
class Edges:
    """Edges as a reader found them, before their values have a meaning."""

    ids: Array
    first: Array  # positions in `ids`
    second: Array
    values: Array | None = None  # may be left out where `uses_values` says so
    values_name: str = ""  # of the values that the file has, used or not
    are_lengths: bool = False  # unless the options say otherwise
    line_of: Callable[[int], int] | None = None
    directed: bool | None = None  # None where the file does not say, as in a plain edge list
    attributes: Columns = field(default_factory=dict)  # a row an edge; every column but the two ends
    vertex_attributes: Columns = field(default_factory=dict)  # a row for each of `ids`
    is_matrix: bool = False  # whether an undirected edge is listed both ways, as in an adjacency matrix
    is_graph: bool = False  # whether the source says that it is a graph, even if it joins every pair

    def names_of(self, at: int) -> tuple[str, str]:
        """Return the two ends of an edge, quoted for a message."""
        return quoted(self.ids[self.first[at]]), quoted(self.ids[self.second[at]])


def reserve_graph(name: str, vertices: int, edges: int) -> None:
    """Refuse a graph of the declared size if it cannot be held."""
    job = f"{name}: reading {vertices:,} vertices and {edges:,} edges"
    size = min(16 * vertices + 64 * edges, 10**30)  # a larger one might not convert to a float
    require_memory(size, job, "check the sizes that it declares")
    if vertices > MAX_VERTICES:
        raise DataError(f"{job} is past the limit of {MAX_VERTICES:,} vertices")


def _joins_every_pair(edges: Edges) -> bool:
    pairs = len(edges.ids) * (len(edges.ids) - 1) // 2
    return 0 < pairs <= len(edges.first) and len(merge_edges(edges.first, edges.second)[0]) == pairs


def _is_table(edges: Edges, values: Array, options: ReadOptions) -> bool:
    """Tell whether the edges give a distance, or a similarity, for every pair."""
    if wants_pairs(options):
        return True
    wants_graph = options.input_format in ("edges", "adjacency") or options.edge_values in STRENGTHS
    if wants_graph or edges.is_graph or not _joins_every_pair(edges):
        return False
    if options.similarities:
        return True
    loops = edges.first == edges.second
    if values[loops].any():
        return False
    has_diagonal = len(np.unique(edges.first[loops])) == len(edges.ids)
    if uses_values(options, edges.are_lengths):
        return has_diagonal or len(edges.ids) >= MIN_TABLE_ITEMS
    return has_diagonal and (values[~loops] > 0).mean() > 2 / 3  # many zeros would mean "no edge"


def pair_table(edges: Edges, values: Array, options: ReadOptions, name: str) -> DistanceTable:
    """Return the table whose known cells are the edges."""
    reserve_table(name, len(edges.ids))
    cells = np.full((len(edges.ids), len(edges.ids)), np.nan)
    cells[edges.first, edges.second] = values
    if (clash := (cells[edges.first, edges.second] != values) & ~np.isnan(values)).any():
        one, other = edges.names_of(clash.argmax())
        raise DataError(
            f"{name}: the pair {one}, {other} is given two values;"
            " keep one, or read a graph with --input-format edges"
        )
    form = "list of pairwise distances"
    if len(edges.attributes) > 1:
        form += f" in {edges.values_name}"
    table = to_distances(cells, edges.ids, options, name, form, owned=True)
    table.attributes = edges.vertex_attributes
    return table


def _refuse_similarities(edges: Edges, values: Array, name: str) -> None:
    """Stop where the values seem to be scores, and no option says what they mean."""
    if edges.are_lengths and is_score(edges.values_name):
        raise what_values_mean(f"{name}: {edges.values_name} is not named like a length", values)
    loops = np.flatnonzero(edges.first == edges.second)
    if edges.is_matrix or edges.is_graph or 2 * len(np.unique(edges.first[loops])) <= len(edges.ids):
        return
    loops_are_largest = values[loops].min() >= np.delete(values, loops).max(initial=0) and np.ptp(values) > 0
    if loops_are_largest and (edges.are_lengths or _joins_every_pair(edges)):
        item, _ = edges.names_of(loops[0])
        cause = f"{item} is at {values[loops[0]]:g} from itself, not 0, so these look like similarities"
        raise what_values_mean(f"{name}: {cause}", values)


def _warn_of_strengths(edges: Edges, values: Array, name: str) -> None:
    """Warn where values are taken for lengths on no better sign than their place."""
    title = edges.values_name.rpartition(" ")[2]
    if not is_length(edges.values_name) and (is_weight(title) or look_like_counts(values)):
        log.warning("%s: the edges' values are read as lengths; %s", name, _IF_STRENGTHS)


def _is_symmetric(edges: Edges, upper: Array, lower: Array) -> bool:
    """Tell whether the entries above a matrix's diagonal mirror those below it."""
    if np.count_nonzero(upper) != np.count_nonzero(lower):
        return False
    above, below = (
        merge_edges(
            edges.first[side], edges.second[side], None if edges.values is None else edges.values[side]
        )
        for side in (upper, lower)
    )
    return all(map(np.array_equal, above, below))  # type: ignore[arg-type]


def _matrix_edges(edges: Edges) -> Edges:
    """Return a symmetric matrix's edges once each. Any other with entries on both sides is directed.

    A full diagonal is left out: it comes from the equations of a mesh, and stands for no loops.
    """
    upper = edges.first < edges.second
    lower = edges.first > edges.second
    kept = upper | lower
    if np.count_nonzero(~kept) < len(edges.ids):
        kept[:] = True
    directed = edges.directed
    if upper.any() and lower.any():
        directed = not _is_symmetric(edges, upper, lower)
        if not directed:
            kept &= ~lower
    if kept.all():
        return replace(edges, directed=directed)
    return replace(
        edges,
        first=edges.first[kept],
        second=edges.second[kept],
        values=None if edges.values is None else edges.values[kept],
        attributes=take_rows(edges.attributes, kept),
        line_of=None,
        directed=directed,
    )


def _direction(edges: Edges) -> bool | None:
    """Return what the file says of direction. Gephi's tables say it in a column."""
    kinds = edges.attributes.get("Type", edges.attributes.get("type"))
    if edges.directed is not None or kinds is None or kinds.dtype.kind != "T":
        return edges.directed
    if ((kinds == "Directed") | (kinds == "directed")).any():
        return True
    return False if ((kinds == "Undirected") | (kinds == "undirected")).any() else None


def _require_usable(edges: Edges, values: Array, lengths: Array, noun: str, name: str) -> None:
    """Refuse the first edge, other than a loop, whose value gives no length."""
    unusable = ~((lengths >= 0) & (lengths < np.inf)) & (edges.first != edges.second)
    if not unusable.any():
        return
    at = int(unusable.argmax())
    one, other = edges.names_of(at)
    place = f"{name}, line {edges.line_of(at)}" if edges.line_of else name
    fault = f"no {noun}" if np.isnan(values[at]) else f"the {noun} {values[at]:g}"
    hint = "choose another conversion" if noun == "similarity" else "give it a positive, finite one"
    raise DataError(
        f"{place}: the edge from {one} to {other} has {fault}; {hint}, or use --edge-values ignore"
    )


def _weighted_graph(edges: Edges, values: Array, options: ReadOptions, name: str) -> tuple[Graph, str]:
    """Return the graph with its lengths, and in words what the values were taken for."""
    if options.similarities:
        options.refuse("edge_values", because="with --similarities, which already says what the values are")
        lengths = np.where(edges.first == edges.second, np.nan, values)
        lengths = from_similarities(lengths, options.similarities)
        _require_usable(edges, values, lengths, "similarity", name)
        graph = simple_graph(edges.ids, edges.first, edges.second, lengths, lengths_from="strengths")
        return graph, f"as similarities ({options.similarities})"
    if options.edge_values in STRENGTHS:
        with np.errstate(all="ignore"):
            trial = np.abs(values) if options.edge_values == "rank" else 1 / values  # any number has a rank
            _require_usable(edges, values, np.where(values < np.inf, trial, np.nan), "strength", name)
        pairs, strengths = merge_edges(edges.first, edges.second, values, np.add)
        assert strengths is not None
        lengths = lengths_from_strengths(strengths, options.edge_values)
        graph = Graph(ids=edges.ids, edges=pairs, lengths=None if (lengths == 1).all() else lengths)
        graph.lengths_from = "strengths"
        method = "" if options.edge_values == "strength" else f" ({options.edge_values})"
        return graph, f"as strengths{method}"
    _require_usable(edges, values, values, "length", name)
    if not options.edge_values:
        _warn_of_strengths(edges, values, name)
    return simple_graph(edges.ids, edges.first, edges.second, values), "as lengths"


def from_edges(edges: Edges, options: ReadOptions, name: str, form: str) -> Input:
    """Return the input that the edges describe. `name` is the file's, and `form` that of its format."""
    is_weighted = uses_values(options, edges.are_lengths)
    if edges.values is None:
        if uses_values(options, are_lengths=False):
            raise UsageError(f"{name}: the options ask for edge values, but this {form} has none")
    elif options.edge_values != "ignore":
        if not uses_values(options, are_lengths=False):
            _refuse_similarities(edges, edges.values, name)
        if _is_table(edges, edges.values, options):
            return pair_table(edges, edges.values, options, name)
    if edges.is_matrix:
        edges = _matrix_edges(edges)
    if edges.values is not None and is_weighted:
        graph, use = _weighted_graph(edges, edges.values.astype(float, copy=False), options, name)
    else:
        graph, use = simple_graph(edges.ids, edges.first, edges.second), "ignored"
    attributes = edges.attributes
    if edges.values is not None and not attributes:
        attributes = {value_title(options, edges.are_lengths): edges.values}
    graph.name = name
    graph.reading = f"{form}, {edges.values_name} {use}" if edges.values_name else form
    graph.attributes = edges.vertex_attributes
    graph.listed = ListedEdges(edges.first, edges.second, _direction(edges), attributes)
    return graph


def stored_layout(graph: Graph) -> Layout:
    """Return the positions that a graph file holds, as a layout of the vertices that have one."""
    if graph.positions is None:
        raise DataError(f"{graph.name}: a layout is expected, and this graph has no positions; lay it out")
    placed = ~np.isnan(graph.positions[:, 0])
    part = subgraph(graph, placed)
    return Layout(
        ids=part.ids,
        coordinates=graph.positions[placed],
        name=graph.name,
        reading="layout",
        attributes={name: column for name, column in part.attributes.items() if name not in AXES},
        nodes=part.nodes,
        input=graph,
    )


def could_be_lengths(first: Array, second: Array, values: Array) -> bool:
    """Tell whether a matrix's entries are positive, with an empty diagonal."""
    return bool(np.where(first == second, values == 0, (values > 0) & (values < np.inf)).all())


def from_sparse(
    matrix: Any, options: ReadOptions, name: str, form: str, *, first_id: int, is_real: bool = True
) -> Input:
    """Take each stored entry of a COO matrix for an edge. A rectangular matrix joins rows to columns."""
    rows, columns = matrix.shape
    first, second = matrix.coords
    is_square = rows == columns
    reserve_graph(name, rows if is_square else rows + columns, 0)
    edges = Edges(numbered(rows, first_id), first, second, is_matrix=True)
    if matrix.data is not None:
        is_complex = matrix.data.dtype.kind == "c"
        edges.values = np.abs(matrix.data) if is_complex else matrix.data
        edges.values_name = "values"
        if is_real and is_square and not is_complex:
            edges.are_lengths = could_be_lengths(first, second, matrix.data)
    if not is_square:
        edges.ids = two_sided(edges.ids, numbered(columns, first_id))
        edges.second = second + rows
        form += " as a bipartite graph"
    return from_edges(edges, options, name, form)
