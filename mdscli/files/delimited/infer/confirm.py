"""Check against the whole of an edge list what its first rows could not show."""

import numpy as np

from mdscli.data import Array, Graph
from mdscli.errors import quoted
from mdscli.files.delimited.infer.header import label_style
from mdscli.files.delimited.spec import Role, TableSpec
from mdscli.files.delimited.table import Table
from mdscli.files.edge_values import MAX_CHOICES, conversion_for
from mdscli.files.questions import Choice, question
from mdscli.options.reading import ReadOptions

STYLED_LABELS = 200  # those whose style is compared with that of the first row
FEWEST_FOR_A_TABLE = 4  # every pair of three vertices is only a triangle


def first_row(spec: TableSpec, ids: Array, ends: Array, table: Table) -> None:
    """Stop if the first row was taken for an edge and may be none, or the other way round."""
    if spec.header_is_guessed and spec.names:
        titles = [spec.name(position) for position in spec.columns(Role.END)]
        if ids.dtype.kind != "T" or not any((ids == title).any() for title in titles):
            return
        doubt = f"{table.name}: {quoted(titles[0])} and {quoted(titles[1])} may be column names or vertices"
    elif spec.header_is_guessed and _first_edge_stands_alone(ids, ends):
        doubt = (
            f"{table.name}, line {table.line(0)}: {quoted(ids[0])} and {quoted(ids[1])} occur nowhere else,"
            " so they may be column names"
        )
    elif spec.may_start_with_counts and _first_row_counts_the_rest(ids, ends):
        doubt = f"{table.name}, line {table.line(0)}: this may count the vertices and edges"
    else:
        return
    choices = [Choice(["--header"], "the first row is no edge"), Choice(["--no-header"], "it is an edge")]
    raise question(doubt, choices)


def _first_edge_stands_alone(ids: Array, ends: Array) -> bool:
    """Tell whether the first row's labels are in no other row, and unlike the others, where that is rare."""
    if len(ids) < 4 or len(ends) < 3 or ends[0].tolist() != [0, 1]:
        return False
    degrees = np.bincount(ends.ravel())
    if degrees[0] != degrees[1] or degrees[0] != np.count_nonzero((ends[:, 0] == 0) & (ends[:, 1] == 1)):
        return False
    one, other, *rest = (label_style(str(label)) for label in ids[:STYLED_LABELS].tolist())
    if {one, other} <= set(rest):
        return False
    lone_edges = int(np.count_nonzero((degrees[ends[1:]] == 1).all(axis=1)))
    return 5 * lone_edges < len(ends)


def _first_row_counts_the_rest(ids: Array, ends: Array) -> bool:
    """Tell whether the first row is `vertices edges`. In a tree or a cycle, that may well be an edge."""
    if ids.dtype.kind != "i" or len(ends) < 4:
        return False
    vertices, edges = ids[ends[0]]
    if edges != len(ends) - 1:
        return False
    labels = ids[np.unique(ends[1:])]
    return vertices == len(labels) or (edges > 8 and labels.max() <= vertices < edges)


def has_structure(spec: TableSpec, graph: Graph, column_at: dict[int, Array], options: ReadOptions) -> None:
    """Stop if every pair is listed and the numbers beside them are not fitted, since all else is alike."""
    count = len(graph)
    is_complete = count >= FEWEST_FOR_A_TABLE and len(graph.edges) == count * (count - 1) // 2
    if (
        not is_complete
        or graph.lengths is not None
        or options.given("edge_values", "input_format", "columns")
    ):
        return
    varied = [
        position
        for position, values in column_at.items()
        if values.dtype.kind in "iuf" and np.fmin.reduce(values) < np.fmax.reduce(values)
    ]
    if not varied:
        return
    choices = []
    for position in varied[-MAX_CHOICES:]:
        columns = ["--columns", ",".join(str(place + 1) for place in [*spec.columns(Role.END), position])]
        if not (column_at[position] < 0).any():
            choices.append(
                Choice(
                    [*columns, "--input-format", "pairs"],
                    f"{spec.title(position)} holds distances",
                )
            )
        conversion = ["--similarities", conversion_for(column_at[position])]
        choices.append(Choice([*columns, *conversion], f"{spec.title(position)} holds similarities"))
    choices.append(Choice(["--edge-values", "ignore"], "a complete graph, with every length 1"))
    raise question(
        f"{graph.name}: it lists every pair of {count:,} items, but no column is named as a distance", choices
    )
