"""The readers that every command shares. A source is a path, "-" for stdin, or an object in memory."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, DistanceTable, Graph, Input, Items, Layout, PointTable
from mdscli.errors import DataError, UsageError
from mdscli.files import objects
from mdscli.files.foreign import refuse_foreign
from mdscli.files.formats import Format, all_formats, hdf5
from mdscli.files.ids import match_rows
from mdscli.files.matrices import Matrix, interpret, to_points
from mdscli.files.source import Source
from mdscli.files.text import coordinates, tables
from mdscli.files.text.sheet import Sheet
from mdscli.files.write import layout_columns
from mdscli.options.reading import MEANINGS, ReadOptions


def _reading(options: ReadOptions | None, **changes: Any) -> ReadOptions:
    """A command's options, cut down to those of reading."""
    own = {name: getattr(options, name) for name in ReadOptions.__dataclass_fields__} if options else {}
    return ReadOptions(**{**own, **changes})


def open_source(source: Any, options: ReadOptions | None = None) -> Any:
    """What the readers can read again and again, though it came from a pipe."""
    if isinstance(source, str | os.PathLike):
        return Source(source)
    return objects.as_text(source, options or ReadOptions()) or source


def _format_of(source: Source, options: ReadOptions) -> Format | None:
    """None for a plain table."""
    if options.input_format not in (None, *MEANINGS):
        for each in all_formats():
            if options.input_format in each.names:
                return each
        known = ", ".join([*MEANINGS, *(each.names[0] for each in all_formats())])
        raise UsageError(f"--input-format must be one of {known}, not {options.input_format!r}")
    for each in all_formats():
        if not (each.resembles_edges and options.input_format == "edges") and each.recognises(source):
            return each
    refuse_foreign(source)
    return None


def _meaning_only(options: ReadOptions) -> ReadOptions:
    """Once a format is chosen, its name has no more to say."""
    return options if options.input_format in MEANINGS else replace(options, input_format=None)


def _load(source: Any, options: ReadOptions) -> Input | Layout | Matrix:
    if not isinstance(source, Source):
        if options.input_format not in (None, *MEANINGS):
            raise UsageError(f"--input-format must be one of {', '.join(MEANINGS)} for data in memory")
        options.refuse("header", "delimiter", "decimal", because="to data in memory")
        return objects.read(source, options)
    format = _format_of(source, options)
    if format is None:
        return tables.read(source, options)
    because = f"to {source.name}, which is no plain table"
    options.refuse("header", "delimiter", "decimal", because=because)
    if not format.has_columns:
        options.refuse("columns", because=because)
    return format.read(source, _meaning_only(options))


def _read(source: Any, options: ReadOptions) -> Input | Layout:
    found = _load(open_source(source, options), options)
    if isinstance(found, Matrix):
        found = interpret(found, _meaning_only(options))
    if not len(found):
        raise DataError(f"{found.name}: it has no vertices")
    if isinstance(found, Layout) and options.input_format == "points":
        return to_points(Matrix(found.coordinates, found.ids, name=found.name), options)
    return found


def _refuse_unused(found: Input | Layout, options: ReadOptions) -> None:
    because = f"to {found.name} ({found.reading or 'already read'})"
    if not isinstance(found, PointTable):
        options.refuse("metric", because=f"{because}; it needs --input-format points")
    if not isinstance(found, DistanceTable):
        options.refuse("symmetrize", "similarities", because=because)
    if not isinstance(found, Graph) and options.edge_values != "length":
        options.refuse("edge_values", because=because)
    kinds = {"points": PointTable, "distances": DistanceTable, "pairs": DistanceTable, "edges": Graph}
    if not isinstance(found, kinds.get(options.input_format or "", object)):
        options.refuse("input_format", because=because)


def read_any(source: Any, options: ReadOptions | None = None) -> Input | Layout:
    options = _reading(options)
    found = _read(source, options)
    _refuse_unused(found, options)
    return found


def read_input(source: Any, options: ReadOptions | None = None) -> Input:
    options = _reading(options)
    found = _read(source, options)
    if isinstance(found, Layout):
        if found.input is None:
            rows, columns = found.coordinates.shape
            raise DataError(
                f"{found.name}: this looks like coordinates ({rows:,} rows of {columns:,}), not a graph or a"
                " square table; give --input-format points to fit their distances, or --input-format edges"
            )
        found = found.input
    _refuse_unused(found, options)
    return found


def read_layout(source: Any) -> Layout:
    found = _read(source, ReadOptions(input_format="layout"))
    if not isinstance(found, Layout):
        raise DataError(
            f"{found.name}: a layout is expected, and this is an input ({found.reading}); lay it out first"
        )
    return found


def read_start(source: Any, items: Items) -> Array:
    """A layout's coordinates, in the order of `items`."""
    given = read_layout(source)
    return given.coordinates[match_rows(items.ids, given)]


class _WeightReading(ReadOptions):
    holds_weights = True


def read_weights(source: Any) -> DistanceTable:
    """Pair weights, in any form that distances take. The diagonal is passed over."""
    found = _read(source, _WeightReading(input_format="distances"))
    if not isinstance(found, DistanceTable):
        raise DataError(f"{found.name}: a table of weights is expected, not this ({found.reading})")
    return found


def read_matrix(source: Any, options: ReadOptions | None = None) -> Matrix:
    """Any rectangular table of numbers."""
    source, options = open_source(source), _reading(options, input_format="layout")
    if isinstance(source, Source) and _format_of(source, options) is None:
        return tables.read_matrix(source, options)
    found = _load(source, options)
    if isinstance(found, Matrix):
        return replace(found, values=np.asarray(found.values, float).reshape(len(found.values), -1))
    if isinstance(found, Graph):
        raise DataError(f"{found.name}: a table of numbers is expected, and this is a graph")
    if isinstance(found, Layout):
        return Matrix(found.coordinates, found.ids if found.has_ids else None, name=found.name, owned=False)
    values = found.points if isinstance(found, PointTable) else found.distances
    return Matrix(values, found.ids, name=found.name, owned=False)


def read_columns(source: Any) -> Columns:
    """A table with a header. Columns of numbers become numbers, with NaN for empty cells."""
    if isinstance(source, dict):
        return {name: np.asarray(values) for name, values in source.items()}
    source = open_source(source)
    if isinstance(source, Source) and _format_of(source, ReadOptions()) is None:
        return coordinates.read_columns(Sheet(source, ReadOptions()))
    if isinstance(source, Source) and hdf5.recognises(source) and hdf5.content(source) == "tables":
        return next(iter(hdf5.read_tables(source).values()), {})
    return layout_columns(read_layout(source))


def read_sources(source: Any, options: ReadOptions | None = None) -> dict[str, DistanceTable]:
    """The tables of a long file `source,a,b,distance`, or one ordinary table under its file's name."""
    options = _reading(options)
    source = open_source(source, options)
    if isinstance(source, Source) and options.columns and options.columns.count(",") == 3:
        return tables.read_sources(source, options)
    try:
        found = read_input(source, options)
    except tables.SeveralSources:
        return tables.read_sources(source, options)
    if found.reading.startswith("edge list") and isinstance(source, Source) and not options.columns:
        return tables.read_sources(source, options)
    if not isinstance(found, DistanceTable):
        raise DataError(f"{found.name}: a table of distances is expected, not this ({found.reading})")
    return {Path(found.name).name.partition(".")[0] or found.name: found}
