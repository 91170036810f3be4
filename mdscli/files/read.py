"""The readers that every command shares. A source is a path, "-" for stdin, or an object in memory."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mdscli.data import Array, Columns, DistanceTable, Graph, Input, Items, Layout, PointTable, subgraph
from mdscli.errors import DataError, UsageError
from mdscli.files import objects, points
from mdscli.files.attributes import joined_columns
from mdscli.files.delimited.read import TableReader
from mdscli.files.delimited.spec import Kind, Purpose
from mdscli.files.delimited.typed import from_columns
from mdscli.files.foreign import refuse_foreign
from mdscli.files.formats import Format, all_formats, hdf5
from mdscli.files.graphs import stored_layout
from mdscli.files.ids import as_ids
from mdscli.files.matrices import Matrix, interpret, to_points, transposed
from mdscli.files.questions import Choice, question
from mdscli.files.source import Source, without_compression
from mdscli.files.write import layout_columns
from mdscli.options.reading import MEANINGS, ReadOptions

Found = TypeVar("Found", bound=Items)
_TEXT_OPTIONS = ("header", "delimiter", "decimal", "comments")
_TABLE_OPTIONS = ("drop_columns", "id_column", "no_ids")
_KIND_OF_MEANING = {
    "points": PointTable,
    "counts": PointTable,
    "distances": DistanceTable,
    "pairs": DistanceTable,
    "edges": Graph,
    "neighbours": Graph,
}


class _WeightOptions(ReadOptions):
    holds_weights = True


class _GapOptions(ReadOptions):
    allows_gaps = True


class PairWeights(NamedTuple):
    table: DistanceTable
    is_list: bool  # of pairs, which names its items and may leave some out


def reading_options(options: ReadOptions | None, **changes: Any) -> ReadOptions:
    """Return a command's options, cut down to those of reading."""
    own = {name: getattr(options, name) for name in ReadOptions.__dataclass_fields__} if options else {}
    return ReadOptions(**{**own, **changes})


def open_source(source: Any, options: ReadOptions | None = None) -> Any:
    """Return what the readers can read again and again, though it came from a pipe."""
    encoding = options.encoding if options else None
    if isinstance(source, str | os.PathLike):
        return Source(source, encoding=encoding)
    if isinstance(source, Source):
        return source.decoded_as(encoding) if encoding else source
    return objects.unpacked(source)


def _format_of(source: Source, options: ReadOptions) -> Format | None:
    """Return the format of a file, or None for a plain table."""
    if options.input_format not in (None, *MEANINGS):
        for format in all_formats():
            if options.input_format in format.names:
                return format
        known = ", ".join([*MEANINGS, *(format.names[0] for format in all_formats())])
        raise UsageError(f"--input-format must be one of {known}, not {options.input_format!r}")
    is_edge_list = options.input_format in ("edges", "neighbours")
    for format in all_formats():
        if not (format.resembles_edges and is_edge_list) and format.recognises(source):
            return format
    if options.input_format != "neighbours":
        refuse_foreign(source)
    return None


def _meaning_only(options: ReadOptions) -> ReadOptions:
    """Once a format is chosen, its name has no more to say."""
    return options if options.input_format in MEANINGS else replace(options, input_format=None)


def _open_file(
    source: Source, options: ReadOptions, purpose: Purpose
) -> TableReader | Input | Layout | Matrix:
    if source.is_workbook:
        from mdscli.files.delimited.workbook import read_sheet

        options.refuse("delimiter", "encoding", because=f"to {source.name}, a workbook")
        return TableReader(read_sheet(source, options.sheet), replace(options, delimiter=","), purpose)
    options.refuse("sheet", because=f"to {source.name}, which is no workbook")
    if source.is_parquet:
        from mdscli.files.delimited.arrow_tables import read_parquet

        options.refuse(*_TEXT_OPTIONS, "encoding", because=f"to {source.name}, a Parquet file")
        return TableReader(read_parquet(source), options, purpose)
    format = _format_of(source, options)
    if format is None:
        return TableReader(source, options, purpose)
    because = f"to {source.name}, which is no plain table"
    options.refuse(*_TEXT_OPTIONS, *_TABLE_OPTIONS, because=because)
    if not format.has_columns:
        options.refuse("columns", because=because)
    if format.is_binary:
        options.refuse("encoding", because=f"to {source.name}, which is not text")
    return format.read(source, _meaning_only(options))


def _open(source: Any, options: ReadOptions, purpose: Purpose) -> TableReader | Input | Layout | Matrix:
    """Return the reader of a table, or the content of anything else."""
    source = open_source(source, options)
    if isinstance(source, Source):
        return _open_file(source, options, purpose)
    if options.input_format not in (None, *MEANINGS):
        raise UsageError(f"--input-format must be one of {', '.join(MEANINGS)} for data in memory")
    options.refuse(*_TEXT_OPTIONS, "encoding", "sheet", because="to data in memory")
    if (table := objects.as_table(source, options, purpose)) is not None:
        return TableReader(table, options, purpose)
    options.refuse(*_TABLE_OPTIONS, because="to this input, which has no named columns")
    return objects.read(source, options)


def _content(opened: TableReader | Input | Layout | Matrix) -> Input | Layout | Matrix:
    return opened.read() if isinstance(opened, TableReader) else opened


def _with_listed_ids(matrix: Matrix) -> Matrix:
    """Label a bare square from the file beside it, as PLINK writes `a.mdist.id` beside `a.mdist`."""
    path = without_compression(matrix.name) + ".id"
    if matrix.ids is not None or not os.path.isfile(path):
        return matrix
    labels, codes = TableReader(Source(path), ReadOptions(header=False), Purpose.LABELS).read_labels()
    if len(codes) != len(matrix.values):
        raise DataError(
            f"{path}: it has {len(codes):,} ids for the {len(matrix.values):,} rows of {matrix.name}"
        )
    rows = labels[codes].tolist()
    ids = as_ids(row[-1] for row in rows)
    if len(set(ids.tolist())) < len(ids):  # an individual's id need be distinct only within its family
        ids = as_ids("_".join(map(str, row)) for row in rows)
    return replace(matrix, ids=ids, details=f", ids from {path}")


def _interpreted(opened: TableReader | Input | Layout | Matrix, options: ReadOptions) -> Input | Layout:
    options = _meaning_only(options)
    found = _content(opened)
    if isinstance(found, Layout) and found.input is not None and not options.input_format:
        return found
    if isinstance(found, Layout) and options.wants_rows and options.input_format != "layout":
        found = Matrix(
            found.coordinates, found.ids, name=found.name, attributes=found.attributes, nodes=found.nodes
        )
    if isinstance(found, Matrix):
        kind = opened.spec.kind if isinstance(opened, TableReader) else None
        if kind is Kind.SQUARE:
            found = interpret(_with_listed_ids(found), options)
        elif kind is None or options.input_format:
            found = interpret(found, options)
        else:
            found = to_points(found, options)
    if not len(found):
        raise DataError(f"{found.name}: it has no vertices")
    return found


def _refuse_unused(found: Input | Layout, options: ReadOptions) -> None:
    because = f"to {found.name} ({found.reading or 'already read'})"
    if not isinstance(found, PointTable):
        options.refuse("metric", "standardize", because=f"{because}; it needs --input-format points")
    if not isinstance(found, PointTable | DistanceTable):
        options.refuse("stepacross", "correction", because=f"{because}; it is for distances or points")
    if not isinstance(found, PointTable | Layout):
        options.refuse("transpose", because=because)
    if not isinstance(found, DistanceTable):
        options.refuse("symmetrize", "clip_negative", because=because)
    if not isinstance(found, DistanceTable | Graph):
        options.refuse("similarities", because=because)
    if not isinstance(found, Graph):
        options.refuse("largest_component", because=f"{because}, which is no graph")
    if not isinstance(found, Graph) and options.edge_values != "length":
        options.refuse("edge_values", because=because)
    if not isinstance(found, _KIND_OF_MEANING.get(options.input_format or "", object)):
        options.refuse("input_format", because=because)


def _largest_component(graph: Graph) -> Graph:
    """Return the component with the most vertices, or the first of several as large."""
    from scipy.sparse import coo_array, csgraph

    adjacency = coo_array((np.ones(len(graph.edges), bool), graph.edges.T), shape=(len(graph), len(graph)))
    count, component = csgraph.connected_components(adjacency, directed=False)
    if count == 1:
        return graph
    part = subgraph(graph, component == np.bincount(component).argmax())
    part.reading += f", the largest of {count:,} components ({len(part):,} of {len(graph):,} vertices)"
    return part


def with_attributes(items: Found, source: Any) -> Found:
    """Return the items with the columns of another table, if one is given, among their attributes."""
    if source is None:
        return items
    source = open_source(source)
    name = source.name if isinstance(source, Source) else "attributes"
    return replace(items, attributes=items.attributes | joined_columns(read_columns(source), items, name))


def _finished(found: Found, options: ReadOptions) -> Found:
    """Apply the options that do not depend on the format."""
    assert isinstance(found, Input | Layout)
    _refuse_unused(found, options)
    changed: Any = found
    if isinstance(found, Graph) and options.largest_component:
        changed = _largest_component(found)
    if isinstance(found, PointTable):
        changed = points.with_metric(found, options)
    if isinstance(found, PointTable | DistanceTable):
        changed = points.with_adjustments(changed, options)
    return with_attributes(changed, options.attributes)


def read_any(
    source: Any, options: ReadOptions | None = None, *, prefers_layout: bool = False
) -> Input | Layout:
    """Return an input or a layout. With `prefers_layout`, columns that could be either are coordinates."""
    options = reading_options(options)
    purpose = Purpose.POSITIONS if prefers_layout else Purpose.ANY
    found: Input | Layout = _interpreted(_open(source, options, purpose), options)
    return _finished(found, options)


def read_input(source: Any, options: ReadOptions | None = None) -> Input:
    """Return a graph, distances or points. A saved run gives the input that it holds."""
    options = reading_options(options)
    found = _interpreted(_open(source, options, Purpose.INPUT), options)
    if not isinstance(found, Layout):
        return _finished(found, options)
    if found.input is not None:
        return _finished(found.input, options)
    rows, columns = found.coordinates.shape
    choices = [Choice(["--input-format", "points"], "fit the distances between the rows")]
    if columns in (2, 3) and not found.has_ids and not (found.coordinates[:, :2] % 1).any():
        choices.append(Choice(["--input-format", "edges"], "each row is an edge"))
    raise question(
        f"{found.name}: this looks like coordinates ({rows:,} rows of {columns:,}),"
        " not a graph or a square table",
        choices,
    )


def read_layout(source: Any, *, allows_gaps: bool = False) -> Layout:
    """Return coordinates from a table, a saved run, or a graph file that holds positions.

    With `allows_gaps`, an empty cell is NaN, and so is all of `x` in a table that has only `y`.
    """
    options = _GapOptions(input_format="layout") if allows_gaps else ReadOptions(input_format="layout")
    found = _interpreted(_open(source, options, Purpose.POSITIONS), options)
    if isinstance(found, Graph):
        return stored_layout(found)
    if not isinstance(found, Layout):
        raise DataError(
            f"{found.name}: a layout is expected, and this is an input ({found.reading}); lay it out first"
        )
    return found


def read_weights(source: Any) -> PairWeights:
    """Return pair weights, in any form that distances take. The diagonal is passed over."""
    options = _WeightOptions(input_format="distances")
    source = open_source(source)
    content = _content(_open(source, options, Purpose.INPUT))
    is_saved = isinstance(source, Items) or (isinstance(source, Source) and hdf5.recognises(source))
    found = _interpreted(content, options)
    if not isinstance(found, DistanceTable):
        raise DataError(f"{found.name}: a table of weights is expected, not this ({found.reading})")
    return PairWeights(found, is_list=not isinstance(content, Matrix) and not is_saved)


def read_matrix(source: Any, options: ReadOptions | None = None) -> Matrix:
    """Return any rectangular table of numbers."""
    options = reading_options(options, input_format="layout")
    found = _content(_open(source, options, Purpose.NUMBERS))
    if isinstance(found, Graph):
        raise DataError(f"{found.name}: a table of numbers is expected, and this is a graph")
    if isinstance(found, Matrix):
        matrix = replace(found, values=np.asarray(found.values, float).reshape(len(found.values), -1))
    elif isinstance(found, Layout):
        matrix = Matrix(found.coordinates, found.ids if found.has_ids else None, name=found.name, owned=False)
    elif isinstance(found, PointTable):
        matrix = Matrix(found.dense_points(), found.ids, found.feature_names, found.name, owned=False)
    else:
        matrix = Matrix(found.distances, found.ids, name=found.name, owned=False)
    return transposed(matrix) if options.transpose else matrix


def read_columns(source: Any) -> Columns:
    """Return a table with a header, or the ids and attributes of anything else that has items.

    Columns of numbers become numbers, with NaN for empty cells.
    """
    if isinstance(source, Mapping):
        return _columns_of_mapping(source)
    source = open_source(source)
    if isinstance(source, Source) and hdf5.recognises(source) and hdf5.content(source) == "tables":
        return next(iter(hdf5.read_tables(source).values()), {})
    options = ReadOptions(input_format="layout")
    opened = _open(source, options, Purpose.COLUMNS)
    if isinstance(opened, TableReader):
        return opened.read_columns()
    found = _interpreted(opened, options)
    return layout_columns(found) if isinstance(found, Layout) else {"id": found.ids, **found.attributes}


def _columns_of_mapping(columns: Mapping[Any, Any]) -> Columns:
    table = from_columns(columns, "columns")
    if not len(table):
        return dict(zip(table.names, table.columns, strict=True))
    return dict(zip(table.names, table.read([], [], list(range(len(columns)))).attributes, strict=True))


def read_labels(source: Any) -> Array:
    """Return every cell of a table of ids, with its header if it has one."""
    is_file = isinstance(source, Source | str | os.PathLike)
    source = open_source(source)
    if not is_file:
        return np.asarray(source)
    if hdf5.recognises(source):
        return np.column_stack(list(read_columns(source).values()))
    opened = _open(source, ReadOptions(header=None if source.is_parquet else False), Purpose.LABELS)
    if not isinstance(opened, TableReader):
        return np.asarray(read_matrix(source).values, np.int64)
    labels, codes = opened.read_labels()
    return labels[codes]


def read_sources(source: Any, options: ReadOptions | None = None) -> dict[str, DistanceTable]:
    """Return the tables of a long file `source,a,b,distance`, or one ordinary table under its file's name."""
    options = reading_options(options)
    opened = _open(source, options, Purpose.SOURCES)
    if isinstance(opened, TableReader) and opened.spec.kind is Kind.SOURCES:
        return {name: _finished(table, options) for name, table in opened.read_sources().items()}
    found = _interpreted(opened, options)
    if isinstance(found, Layout) and found.input is not None:
        found = found.input
    if not isinstance(found, DistanceTable):
        raise DataError(
            f"{found.name}: expected a table of distances, or rows of source, two items and distance,"
            f" not this ({found.reading}); for one list of distances, give --input-format pairs"
        )
    return {Path(found.name).name.partition(".")[0] or found.name: _finished(found, options)}
