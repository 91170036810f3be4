"""From edges with values to a graph, or to a table where the edges are the distances themselves."""

from collections.abc import Callable
from dataclasses import dataclass, field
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
    simple_graph,
    subgraph,
)
from mdscli.errors import DataError, UsageError
from mdscli.files.distances import reserve_table, to_distances
from mdscli.files.ids import numbered, quoted, two_sided
from mdscli.files.names import is_length, is_weight
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions

MOST_VERTICES = 2**31 - 1


@dataclass
class Edges:
    """As a file lists them: with direction, loops and repeats."""

    ids: Array
    first: Array  # positions in `ids`
    second: Array
    values: Array | None = None  # may be left out where `uses_values` says so
    values_name: str = ""  # of the values that the file has, used or not
    are_lengths: bool = False  # by default
    line_of: Callable[[int], int] | None = None
    directed: bool | None = None  # None where the file does not say, as in a plain edge list
    attributes: Columns = field(default_factory=dict)  # a row an edge; every column but the two ends
    vertex_attributes: Columns = field(default_factory=dict)  # a row for each of `ids`
    is_matrix: bool = False  # whether an undirected edge is listed both ways, as in an adjacency matrix

    def names_of(self, at: int) -> tuple[str, str]:
        return quoted(self.ids[self.first[at]]), quoted(self.ids[self.second[at]])


def wants_pairs(options: ReadOptions) -> bool:
    return options.input_format in ("pairs", "distances") or bool(options.given("similarities", "symmetrize"))


def uses_values(options: ReadOptions, are_lengths: bool) -> bool:
    return options.edge_values != "ignore" and (
        are_lengths or bool(options.edge_values) or wants_pairs(options)
    )


def reserve_graph(name: str, vertices: int, edges: int) -> None:
    job = f"{name}: reading {vertices:,} vertices and {edges:,} edges"
    require_memory(
        16 * min(vertices, 10**30) + 64 * min(edges, 10**30), job, "check the sizes that it declares"
    )
    if vertices > MOST_VERTICES:
        raise DataError(f"{job} is past the limit of {MOST_VERTICES:,} vertices")


def _is_table(edges: Edges, values: Array) -> bool:
    """Whether the edges are all the pairs of a distance table, with its diagonal."""
    count = len(edges.ids)
    if count < 2 or len(values) < count * (count + 1) // 2:
        return False
    loops = edges.first == edges.second
    return (
        len(np.unique(edges.first[loops])) == count
        and not values[loops].any()
        and (edges.are_lengths or (values[~loops] > 0).mean() > 2 / 3)  # else 0 may mean no edge
        and len(simple_graph(edges.ids, edges.first, edges.second).edges) == count * (count - 1) // 2
    )


def pair_table(edges: Edges, values: Array, options: ReadOptions, name: str) -> DistanceTable:
    reserve_table(name, len(edges.ids))
    table = np.full((len(edges.ids), len(edges.ids)), np.nan)
    table[edges.first, edges.second] = values
    if (clash := (table[edges.first, edges.second] != values) & ~np.isnan(values)).any():
        one, other = edges.names_of(clash.argmax())
        raise DataError(
            f"{name}: the pair {one}, {other} is given two values;"
            " keep one, or read a graph with --input-format edges"
        )
    return to_distances(table, edges.ids, options, name, "list of pairwise distances", owned=True)


def _lengths(edges: Edges, values: Array, meaning: str, name: str) -> Array:
    with np.errstate(all="ignore"):
        lengths = 1 / values if meaning == "strength" else values
    if (bad := ~((lengths >= 0) & (lengths < np.inf)) & (edges.first != edges.second)).any():
        at = int(bad.argmax())
        one, other = edges.names_of(at)
        place = f"{name}, line {edges.line_of(at)}" if edges.line_of else name
        fault = f"no {meaning}" if np.isnan(values[at]) else f"the {meaning} {values[at]:g}"
        raise DataError(
            f"{place}: the edge from {one} to {other} has {fault};"
            " give it a positive, finite one, or use --edge-values ignore"
        )
    return lengths


def from_edges(edges: Edges, options: ReadOptions, name: str, form: str) -> Input:
    """`name` is the file's, and `form` that of its format."""
    values = None if options.edge_values == "ignore" else edges.values
    meaning, lengths = options.edge_values or "length", None
    if values is None:
        if wants_pairs(options) or options.edge_values in ("length", "strength"):
            raise UsageError(f"{name}: the options ask for edge values, but this {form} has none")
    else:
        edges.are_lengths = uses_values(options, edges.are_lengths)
        wants_graph = options.input_format in ("edges", "adjacency") or meaning == "strength"
        if wants_pairs(options) or (not wants_graph and _is_table(edges, values)):
            return pair_table(edges, values, options, name)
        if edges.are_lengths:
            lengths = _lengths(edges, values.astype(float, copy=False), meaning, name)
    if edges.values_name:
        form += f", {edges.values_name} " + ("ignored" if lengths is None else f"as {meaning}s")
    graph = simple_graph(edges.ids, edges.first, edges.second, lengths, name=name, reading=form)
    graph.listed = ListedEdges(edges.first, edges.second, edges.directed, edges.attributes)
    graph.attributes = edges.vertex_attributes
    return graph


def stored_layout(graph: Graph) -> Layout:
    """Return the positions that a graph file holds, as a layout of the vertices that have one."""
    if graph.positions is None:
        raise DataError(f"{graph.name}: a layout is expected, and this graph has no positions; lay it out")
    placed = ~np.isnan(graph.positions).any(axis=1)
    part = subgraph(graph, placed)
    return Layout(
        ids=part.ids,
        coordinates=graph.positions[placed],
        name=graph.name,
        reading="layout",
        attributes=part.attributes,
        nodes=part.nodes,
        input=graph,
    )


def could_be_lengths(first: Array, second: Array, values: Array) -> bool:
    """Of a matrix's entries: whether they are positive, with an empty diagonal."""
    return bool(np.where(first == second, values == 0, (values > 0) & (values < np.inf)).all())


def from_sparse(
    matrix: Any, options: ReadOptions, name: str, form: str, *, first_id: int, is_real: bool = True
) -> Input:
    """Every stored entry of a COO matrix is an edge. A rectangular matrix joins its rows to its columns."""
    (rows, columns), (first, second), values = matrix.shape, matrix.coords, matrix.data
    reserve_graph(name, rows if rows == columns else rows + columns, 0)
    edges = Edges(numbered(rows, first_id), first, second)
    if values is not None:
        is_complex = values.dtype.kind == "c"
        edges.values, edges.values_name = np.abs(values) if is_complex else values, "values"
        edges.are_lengths = (
            is_real and not is_complex and rows == columns and could_be_lengths(first, second, values)
        )
    if rows != columns:
        edges.ids, edges.second = two_sided(edges.ids, numbered(columns, first_id)), second + rows
        form += " as a bipartite graph"
    return from_edges(edges, options, name, form)


def from_attributes(
    ids: Array, ends: Array, attributes: dict[str, list[Any]], options: ReadOptions, name: str, form: str
) -> Input:
    """A graph whose edges have named attributes. `--columns` picks one."""
    numeric = {key: values for key, each in attributes.items() if (values := _as_numbers(each)) is not None}
    key = next((key for key in numeric if is_length(key)), None)
    chosen = options.columns or key or next((key for key in numeric if is_weight(key)), None)
    if options.columns and chosen not in numeric:
        raise UsageError(
            f"--columns: the numeric edge attributes of {name} are: {', '.join(numeric) or 'none'}"
        )
    if chosen is None and len(numeric) == 1 and options.edge_values:
        (chosen,) = numeric
    first, second = np.asarray(ends, np.int64).reshape(-1, 2).T
    edges = Edges(ids, first, second, are_lengths=bool(options.columns or key))
    if chosen:
        edges.values, edges.values_name = numeric[chosen], f"attribute {quoted(chosen)}"
    return from_edges(edges, options, name, form)


def _as_numbers(values: list[Any]) -> Array | None:
    try:
        return np.array([np.nan if value in (None, "") else value for value in values], float)
    except (TypeError, ValueError):
        return None
