"""Divide an edge list that has a column of times into one graph for each time."""

import re
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, Graph, Input, take_rows
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.edge_values import value_candidates
from mdscli.files.graphs import Edges, from_edges
from mdscli.files.names import is_length, is_weight, words
from mdscli.options.reading import ReadOptions

TIME_WORDS = {"t", "time", "timestamp", "date", "day", "week", "month", "year", "period", "snapshot", "wave"}
MAX_SNAPSHOTS = 1000


def split_by_time(
    graph: Graph, time_column: str | None, is_cumulative: bool, options: ReadOptions
) -> list[Input]:
    """Return a graph for each time, named after it. `graph` must have been read with its values ignored."""
    listed = graph.listed_edges()
    column = _time_column(graph.name, listed.attributes, time_column)
    times, moment = _moments(graph.name, column, listed.attributes[column])
    others = {name: values for name, values in listed.attributes.items() if name != column}
    value_column = _value_column(graph.name, others, options)
    snapshots = []
    for number, time in enumerate(times):
        rows = np.flatnonzero(moment <= number if is_cumulative else moment == number)
        ends = np.concatenate([listed.sources[rows], listed.targets[rows]])
        vertices, ends = np.unique(ends, return_inverse=True)
        edges = Edges(
            graph.ids[vertices],
            ends[: len(rows)],
            ends[len(rows) :],
            directed=listed.directed,
            attributes=take_rows(listed.attributes, rows),
            vertex_attributes=take_rows(graph.attributes, vertices),
            is_graph=True,
        )
        if value_column:
            values = others[value_column][rows]
            edges = replace(
                edges, values=values, values_name=f"column {quoted(value_column)}", are_lengths=True
            )
        elif unused := list(filter(is_weight, others)):  # The note then says that it is ignored.
            edges = replace(edges, values_name=f"column {quoted(unused[0])}")
        snapshot = from_edges(edges, options, time, f"edge list by {quoted(column)}")
        snapshot.nodes = None if graph.nodes is None else [graph.nodes[vertex] for vertex in vertices]
        snapshots.append(snapshot)
    return snapshots


def _time_column(name: str, columns: Columns, asked: str | None) -> str:
    if asked is None:
        found = [title for title in columns if TIME_WORDS & set(words(title).split())] or list(columns)
    else:
        found = [title for title in columns if title.lower() == asked.lower()]
    if len(found) == 1:
        return found[0]
    if not columns:
        raise UsageError(
            f"--sequence needs several inputs, or a column of times, and the edges of {name} have none"
        )
    raise UsageError(f"{name}: give --time-column, as one of {', '.join(map(quoted, columns))}")


def _moments(name: str, column: str, values: Array) -> tuple[list[str], Array]:
    """Return the distinct times in order, and the number of each edge's.

    Numbers and ISO dates go in their own order. Any other text goes in the order in which it first appears.
    """
    is_text = values.dtype.kind not in "iuf"
    if (values == "").any() if is_text else np.isnan(values).any():
        raise DataError(f"{name}: an edge has no {quoted(column)}; give each one a time")
    times, first, moment = np.unique(values, return_index=True, return_inverse=True)
    if not 1 < len(times) <= MAX_SNAPSHOTS:
        raise DataError(
            f"{name}: {quoted(column)} has {len(times):,} distinct values, and a sequence needs from 2 to"
            f" {MAX_SNAPSHOTS:,}; round the times to the periods that you want to see"
        )
    if is_text and not all(re.match(r"\d{4}-(W?\d\d|Q\d)", time) for time in times.tolist()):
        order = first.argsort()
        times, moment = times[order], order.argsort()[moment]
    return [time if is_text else f"{time:.15g}" for time in times.tolist()], moment


def _value_column(name: str, columns: Columns, options: ReadOptions) -> str | None:
    """Return the column that gives the lengths: one named so, or else the one that the options speak of."""
    numeric = [title for title, values in columns.items() if values.dtype.kind in "iuf"]
    lengths = [title for title in numeric if is_length(title)]
    if options.edge_values == "ignore" or not (lengths or options.edge_values or options.similarities):
        return None
    found = value_candidates(numeric, options) or numeric
    if len(found) != 1:
        raise UsageError(
            f"{name}: the edges need exactly one column of values beside their times, and have {len(found)}"
        )
    return found[0]
