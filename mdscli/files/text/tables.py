"""Tell what a delimited text file holds, and read it as that."""

from contextlib import suppress

import numpy as np

from mdscli.data import DistanceTable, Input, Layout
from mdscli.errors import DataError
from mdscli.files import names
from mdscli.files.graphs import Edges, pair_table, wants_pairs
from mdscli.files.matrices import Matrix, interpret, to_points
from mdscli.files.source import Source
from mdscli.files.spelling import is_numeric
from mdscli.files.text import coordinates, edges, squares
from mdscli.files.text.cells import Table
from mdscli.files.text.margins import Margins, bring_labels_first, find_margins, labels_match
from mdscli.files.text.rows import is_triangle
from mdscli.files.text.sheet import Sheet
from mdscli.options.reading import ReadOptions


class SeveralSources(DataError):
    """A long file of several tables, where one table is expected."""


def _has_sources(table: Table) -> bool:
    """Whether the rows are `source,a,b,distance`."""
    if table.used_width != 4 or not table.has_header or not table.names[0] or not is_numeric(table.sample(3)):
        return False
    source, first, second = (set(table.sample(at)) for at in range(3))
    named = names.end_columns(table.names)
    if named not in (None, [1, 2]) or len(source) == len(table.sample(0)):
        return False
    if table.names[0].lower() in ("source", "subject") and names.could_name_ends(*table.names[1:3]):
        return True
    pairs = list(zip(table.sample(1), table.sample(2), strict=True))
    ends_named = bool(named) or names.could_name_ends(*table.names[1:3])
    return (ends_named or (bool(first & second) and not source & first)) and 2 * len(set(pairs)) <= len(pairs)


def _margins(sheet: Sheet, options: ReadOptions) -> Margins | None:
    """Those of a square table, if the sheet is one or must be."""
    meaning, first = options.input_format, sheet.rows[0].cells
    if meaning in ("edges", "pairs") or options.columns or sheet.keys is not None:
        return None
    bring_labels_first(sheet)
    named = names.end_columns(first) or (not meaning and first[0] == "id" and names.coordinate_columns(first))
    if named and not labels_match(sheet):
        return None
    margins = find_margins(sheet, insist=bool(meaning) or wants_pairs(options))
    if margins is None and (meaning == "adjacency" or (meaning and len(first) > 5)):
        table = coordinates.item_table(sheet)
        return Margins(table.has_header, not is_numeric(table.sample(0)))
    return margins


def _names_axes(sheet: Sheet) -> bool:
    if sheet.header is False or len(sheet.rows) < 2 or names.end_columns(sheet.rows[0].cells):
        return False
    table = coordinates.item_table(sheet)
    axes = names.coordinate_columns(table.names)
    return bool(axes) and all(is_numeric(table.sample(at)) for at in axes or [])


def read(source: Source, options: ReadOptions) -> Input | Layout:
    sheet, meaning = Sheet(source, options), options.input_format
    if meaning == "layout":
        return coordinates.read_layout(sheet, options)
    if meaning == "points":
        return to_points(coordinates.read_matrix(sheet, options), options)
    if margins := _margins(sheet, options):
        return interpret(squares.read_square(sheet, margins), options)
    guessing = not options.given("input_format", "columns", "edge_values") and sheet.keys is None
    if guessing and _names_axes(sheet):
        return coordinates.read_layout(sheet, options)
    table, undecided = edges.edge_table(sheet, options)
    if guessing and not names.end_columns(table.names) and coordinates.looks_like_coordinates(table):
        try:
            return coordinates.read_layout(sheet, options)
        except DataError as error:
            raise DataError(
                f"{error}\nIt looks like coordinates; if it is not, give --input-format"
            ) from None
    if meaning != "edges" and not options.columns and _has_sources(table):
        raise SeveralSources(
            f"{source.name}: it holds a table for each value of {table.title(0)}; fit them together with"
            " --model, or choose an edge list's columns with --columns"
        )
    return edges.read_edges(table, undecided, options)


def read_matrix(source: Source, options: ReadOptions) -> Matrix:
    sheet = Sheet(source, options)
    lengths = [len(row.cells) for row in sheet.rows[1:]]
    could_be_square = not options.columns and (labels_match(sheet) or is_triangle(lengths))
    if could_be_square and (margins := find_margins(sheet, insist=False)):
        with suppress(DataError):
            return squares.read_square(sheet, margins)
    return coordinates.read_matrix(sheet, options)


def read_sources(source: Source, options: ReadOptions) -> dict[str, DistanceTable]:
    """A table for each source of a long file. All have the same items."""
    table = Table(Sheet(source, options), options.header is not False)
    if not options.columns and table.used_width != 4:
        raise source.error(
            "expected a table of distances, or rows of source, two items and distance;"
            " for one list of distances, give --input-format pairs"
        )
    columns = table.find(options.columns) if options.columns else [0, 1, 2, 3]
    [sources, items], values = table.read([columns[:1], columns[1:3]], columns[3:])
    table.require_labels(sources, columns[:1])
    table.require_labels(items, columns[1:3])
    source.reserve(8 * len(sources.labels) * len(items.labels) ** 2)
    owner = sources.codes[:, 0]
    groups = np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner))[:-1])
    found = {}
    for label, rows in zip(sources.labels.tolist(), groups, strict=True):
        pairs = Edges(items.labels, *items.codes[rows].T)
        found[str(label)] = pair_table(pairs, values[rows, 0], options, f"{source.name} ({label})")
    return found
