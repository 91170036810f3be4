"""From edges with values to a graph, or to a table where the edges are the distances themselves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdscli.data import Array, DistanceTable, Input, simple_graph
from mdscli.errors import DataError, UsageError
from mdscli.files.distances import reserve_table, to_distances
from mdscli.files.ids import numbered, quoted, two_sided
from mdscli.files.names import is_length, is_weight
from mdscli.machine.resources import require_memory
from mdscli.options.reading import ReadOptions

MOST_VERTICES = 2**31 - 1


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


def _lists_all_pairs(count: int, first: Array, second: Array, values: Array) -> bool:
    loops = first == second
    return (
        len(values) >= count * (count + 1) // 2
        and len(np.unique(first[loops])) == count > 1
        and not values[loops].any()
        and len(simple_graph(numbered(count), first, second).edges) == count * (count - 1) // 2
    )


def pair_table(
    ids: Array, first: Array, second: Array, values: Array, options: ReadOptions, name: str
) -> DistanceTable:
    reserve_table(name, len(ids))
    table = np.full((len(ids), len(ids)), np.nan)
    table[first, second] = values
    if (clash := (table[first, second] != values) & ~np.isnan(values)).any():
        at = clash.argmax()
        raise DataError(
            f"{name}: the pair {quoted(ids[first[at]])}, {quoted(ids[second[at]])} is given two values;"
            " keep one, or read a graph with --input-format edges"
        )
    return to_distances(table, ids, options, name, "list of pairwise distances", owned=True)


def from_edges(
    ids: Array,
    first: Array,
    second: Array,
    values: Array | None,
    options: ReadOptions,
    name: str,
    form: str,
    what: str = "",
    line_of: Callable[[int], int] | None = None,
) -> Input:
    """`values` are used if given. `what` names the values that the file has, used or not."""
    if values is None:
        if wants_pairs(options) or options.edge_values in ("length", "strength"):
            raise UsageError(f"{name}: the options ask for edge values, but this {form} has none")
        return simple_graph(
            ids, first, second, name=name, reading=f"{form}, {what} ignored" if what else form
        )
    graph_wanted = options.input_format in ("edges", "adjacency") or options.edge_values == "strength"
    if wants_pairs(options) or (not graph_wanted and _lists_all_pairs(len(ids), first, second, values)):
        return pair_table(ids, first, second, values, options, name)
    meaning = options.edge_values or "length"
    with np.errstate(all="ignore"):
        lengths = 1 / values if meaning == "strength" else values
    if (bad := ~((lengths >= 0) & (lengths < np.inf)) & (first != second)).any():
        at = int(bad.argmax())
        place = f"{name}, line {line_of(at)}" if line_of else name
        fault = f"no {meaning}" if np.isnan(values[at]) else f"the {meaning} {values[at]:g}"
        raise DataError(
            f"{place}: the edge from {quoted(ids[first[at]])} to {quoted(ids[second[at]])} has {fault};"
            f" give it a positive, finite one, or use --edge-values ignore"
        )
    return simple_graph(ids, first, second, lengths, name=name, reading=f"{form}, {what} as {meaning}s")


def from_sparse(
    matrix: Any, options: ReadOptions, name: str, form: str, first_id: int, could_be_lengths: bool = True
) -> Input:
    """Every stored entry of a COO matrix is an edge. A rectangular matrix joins its rows to its columns."""
    (rows, columns), (first, second) = matrix.shape, matrix.coords
    reserve_graph(name, rows + columns * (rows != columns), 0)
    ids, values = numbered(rows, first_id), matrix.data
    if values is not None and values.dtype.kind == "c":
        values, could_be_lengths = np.abs(values), False
    if rows != columns:
        ids, second, form = (
            two_sided(ids, numbered(columns, first_id)),
            second + rows,
            f"{form} as a bipartite graph",
        )
        could_be_lengths = False
    if values is None:
        return from_edges(ids, first, second, None, options, name, form)
    loops = first == second
    could_be_lengths = could_be_lengths and bool(
        np.where(loops, values == 0, (values > 0) & (values < np.inf)).all()
    )
    values = values.astype(float, copy=False) if uses_values(options, could_be_lengths) else None
    return from_edges(ids, first, second, values, options, name, form, "values")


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
    values = numeric[chosen] if chosen and uses_values(options, bool(options.columns or key)) else None
    first, second = np.asarray(ends, np.int64).reshape(-1, 2).T
    return from_edges(
        ids, first, second, values, options, name, form, f"attribute {quoted(chosen)}" if chosen else ""
    )


def _as_numbers(values: list[Any]) -> Array | None:
    try:
        return np.array([np.nan if value in (None, "") else value for value in values], float)
    except (TypeError, ValueError):
        return None
