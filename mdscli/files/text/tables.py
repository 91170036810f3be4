"""Tell what a delimited text file holds, and read it as that."""

import numpy as np

from mdscli.data import DistanceTable, Input, Layout
from mdscli.errors import DataError
from mdscli.files import names
from mdscli.files.graphs import pair_table, wants_pairs
from mdscli.files.matrices import interpret, to_points
from mdscli.files.source import Source
from mdscli.files.text import coordinates, edges, squares
from mdscli.files.text.cells import Table
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions


class SeveralSources(DataError):
    """A long file of several tables, where one table is expected."""


def _has_sources(table: Table) -> bool:
    """Whether the rows are `source,a,b,distance`."""
    if (
        table.used_width != 4
        or not table.has_header
        or not table.names[0]
        or not edges.is_numeric(table.sample(3))
    ):
        return False
    source, first, second = (set(table.sample(at)) for at in range(3))
    named = names.end_columns(table.names)
    if named not in (None, [1, 2]) or len(source) == len(table.sample(0)):
        return False
    pairs = list(zip(table.sample(1), table.sample(2), strict=True))
    ends_named = bool(named) or names.could_name_ends(*table.names[1:3])
    return (ends_named or (bool(first & second) and not source & first)) and 2 * len(set(pairs)) <= len(pairs)


def read(source: Source, options: ReadOptions) -> Input | Layout:
    sheet, meaning = Sheet(source, options), options.input_format
    if meaning == "layout":
        return coordinates.read_layout(sheet, options)
    if meaning == "points":
        return to_points(coordinates.read_matrix(sheet, options), options)
    first = sheet.rows[0].cells
    named_ends = names.end_columns(first) and not squares.labels_match(sheet)
    named_axes = len(first) > 1 and not named_ends and names.coordinate_columns(first)
    if meaning not in ("edges", "pairs") and not options.columns and not named_ends:
        margins = squares.find_margins(sheet, options.header, bool(meaning) or wants_pairs(options))
        ours = named_axes and first[0] == "id" and not squares.labels_match(sheet)
        if margins and (meaning or not ours):
            return interpret(squares.read_square(sheet, margins), options)
        if meaning == "adjacency" or (meaning == "distances" and len(first) > 5):
            table = coordinates.item_table(sheet, options.header)
            margins = squares.Margins(table.has_header, not edges.is_numeric(table.sample(0)))
            return interpret(squares.read_square(sheet, margins), options)
    guessing = not (meaning or options.columns or named_ends or sheet.has_dictionaries or options.edge_values)
    if guessing and named_axes and options.header is not False and not first[0].startswith(("V", "v")):
        table = coordinates.item_table(sheet, options.header)
        if (
            all(edges.is_numeric(table.sample(at)) for at in names.coordinate_columns(table.names) or [0])
            and table.has_header
        ):
            return coordinates.read_layout(sheet, options)
    table, undecided = edges.edge_table(sheet, options)
    if guessing and not names.end_columns(table.names or [""]) and coordinates.looks_like_coordinates(table):
        return coordinates.read_layout(sheet, options)
    if meaning != "edges" and not options.columns and _has_sources(table):
        raise SeveralSources(
            f"{source.name}: it holds a table for each value of {table.title(0)}; fit them together with"
            " --model, or choose an edge list's columns with --columns"
        )
    return edges.read_edges(table, undecided, options)


def read_sources(source: Source, options: ReadOptions) -> dict[str, DistanceTable]:
    """A table for each source of a long file. All have the same items."""
    table = Table(Sheet(source, options), options.header is not False)
    columns = table.find(options.columns) if options.columns else [0, 1, 2, 3]
    [(sources, owner), (ids, ends)], values = table.read([columns[:1], columns[1:3]], columns[3:])
    table.require_labels(sources, owner, columns[:1])
    table.require_labels(ids, ends, columns[1:3])
    source.reserve(8 * len(sources) * len(ids) ** 2)
    groups = np.split(np.argsort(owner[:, 0], kind="stable"), np.cumsum(np.bincount(owner[:, 0]))[:-1])
    return {
        str(label): pair_table(
            ids, ends[rows, 0], ends[rows, 1], values[rows, 0], options, f"{source.name} ({label})"
        )
        for label, rows in zip(sources.tolist(), groups, strict=True)
    }
