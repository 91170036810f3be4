"""Graphs whose vertices and edges each have a record of named attributes, as in graph files and objects."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from mdscli.data import Array, Columns, Document, Graph, Input
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.edge_values import uses_values, value_candidates, wants_strengths, which_column
from mdscli.files.graphs import AXES, Edges, from_edges
from mdscli.files.ids import TEXT, as_ids, require_distinct
from mdscli.files.names import is_length, is_score
from mdscli.files.spelling import for_json
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
FILE_ID = "file_id"  # the attribute that keeps a file's own ids, where its labels serve as ours
MAX_EXACT_INTEGER = 2**53  # in a float
GRAPHVIZ_LENGTH = "len"  # it wins over other names, also once a DOT file has been converted
MAX_WARNINGS = 5
Record = Mapping[Any, Any]


@dataclass(kw_only=True, eq=False)
class AttributedGraph:
    """What a reader found. Where it leaves out `positions`, they are sought among the attributes."""

    labels: Sequence[object]
    ends: Sequence[int] | Sequence[tuple[int, int]]  # for each edge, two positions in `labels`
    directed: bool | None
    vertices: Columns
    edges: Columns
    positions: Array | None = None
    pinned: Array | None = None


@contextmanager
def passing_on_warnings(name: str) -> Iterator[None]:
    """Log a library's warnings under the file's name: they may be its only report of lost data."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    about_data = (found for found in caught if issubclass(found.category, UserWarning | RuntimeWarning))
    for message in list(dict.fromkeys(str(found.message) for found in about_data))[:MAX_WARNINGS]:
        log.warning("%s: %s", name, message.partition(" Location: ")[0][:200])


def _as_text(value: object) -> str:
    if isinstance(value, dict | list | tuple | np.ndarray | bool | np.bool_):
        return json.dumps(for_json(value), ensure_ascii=False, default=str)
    is_gap = value is None or (isinstance(value, float) and np.isnan(value))
    return "" if is_gap else str(value)


def as_column(values: Sequence[Any]) -> Array:
    """Return the values as truth values, integers or floats if all are such, and else as text."""
    kinds = set(map(type, values))
    if str in kinds and kinds - {str, type(None)}:  # empty text among numbers is a gap
        values = [None if isinstance(value, str) and not value else value for value in values]
        kinds = set(map(type, values))
    if kinds <= {bool, np.bool_}:
        return np.array(values, bool)
    if all(issubclass(kind, Real) and kind is not bool for kind in kinds - {type(None)}):
        integers = (abs(value) for value in values if isinstance(value, int))
        largest = max(integers, default=0)
        if all(issubclass(kind, Integral) for kind in kinds) and largest < 2**63:
            return np.array(values, np.int64)
        if largest <= MAX_EXACT_INTEGER:
            return np.array(values, float)
    texts = values if kinds == {str} else list(map(_as_text, values))
    require_memory(sum(map(len, texts)), "holding an attribute's text", "remove that attribute")
    return np.array(texts, TEXT)


def reserve_columns(columns: int, rows: int) -> None:
    job = f"holding {columns:,} attributes of {rows:,} vertices or edges"
    require_memory(16 * columns * rows, job, "remove some attributes")


def as_columns(records: Sequence[Record], defaults: Record | None = None) -> Columns:
    """Return a column for each name that has a value in some record, or a default."""
    defaults = defaults or {}
    names = dict.fromkeys(chain(chain.from_iterable(records), defaults))
    reserve_columns(len(names), len(records))
    columns = {}
    for name in names:
        default = defaults.get(name)
        values = [record.get(name, default) for record in records]
        if any(value is not None for value in values):
            columns[str(name)] = as_column(values)
    return columns


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def as_numbers(column: Array) -> Array:
    """Return a column as floats, with NaN for whatever is no number."""
    if column.dtype.kind == "T":
        return np.array(list(map(_number, column.tolist())), float)
    return column.astype(float)


def as_positions(points: Sequence[Sequence[Any]] | Array) -> Array | None:
    """Return rows of two or three coordinates, NaN where a vertex has none, or None if no vertex has."""
    positions = np.full((len(points), 3), np.nan)
    for row, point in zip(positions, points, strict=True):
        row[: len(point)] = list(map(_number, point[:3]))
    placed = np.isfinite(positions[:, :2]).all(axis=1)
    positions[:, 2] = np.nan_to_num(positions[:, 2], posinf=0, neginf=0)
    positions[~placed] = np.nan
    if not placed.any():
        return None
    is_flat = np.ptp(positions[placed, 2]) == 0
    return positions[:, :2].copy() if is_flat else positions


def _positions_among(attributes: Columns) -> Array | None:
    """Find positions in `x`, `y` and `z`, or in a `pos` such as networkx's and Graphviz's."""
    if "x" in attributes and "y" in attributes:
        return as_positions(
            np.column_stack([as_numbers(attributes[axis]) for axis in AXES if axis in attributes])
        )
    if "pos" in attributes:
        return as_positions([str(text).strip("[]()!").split(",") for text in attributes["pos"].tolist()])
    return None


def names_among(attributes: Columns, *candidates: str) -> list[str] | None:
    """Return the first of these attributes that tells all the vertices apart."""
    for column in (attributes[name] for name in candidates if name in attributes):
        values = [value for value in column.tolist() if value == value and value != ""]
        if len(set(values)) == len(column):
            return [f"{value:.17g}" if isinstance(value, float) else str(value) for value in values]
    return None


def _value_attribute(found: AttributedGraph, options: ReadOptions, name: str) -> str | None:
    """Choose the attribute that holds the edges' values. `--columns` overrules the names."""

    def is_numeric(title: str) -> bool:
        column = found.edges[title]
        return column.dtype.kind != "b" and not np.isnan(as_numbers(column)).all()

    if options.columns:
        for title in sorted(found.edges, key=lambda title: title != options.columns):
            if title.lower() == options.columns.lower() and is_numeric(title):
                return title
        numeric = ", ".join(filter(is_numeric, found.edges)) or "none"
        raise UsageError(f"--columns: the numeric edge attributes of {name} are: {numeric}")
    titles = list(filter(is_numeric, found.edges))
    if GRAPHVIZ_LENGTH in titles and not wants_strengths(options):
        return GRAPHVIZ_LENGTH
    candidates = value_candidates(titles, options)
    if not uses_values(options, are_lengths=any(map(is_length, candidates))):
        return next(iter(candidates + list(filter(is_score, titles))), None)
    candidates = candidates or titles
    if len(candidates) > 1 and options.input_format != "layout":  # which asks only for the vertices
        raise which_column(name, {title: title for title in candidates}, options)
    return next(iter(candidates), None)


def from_attributed(
    found: AttributedGraph,
    options: ReadOptions,
    name: str,
    form: str,
    *,
    document: tuple[str, bytes] | None = None,
) -> Input:
    """Return the input that a reader found. `document` is the format and text to keep for writing back."""
    if not len(found.labels):
        raise DataError(f"{name}: this {form} has no vertices")
    ids = as_ids(found.labels)
    require_distinct(ids, name)
    first, second = np.asarray(found.ends, np.int32).reshape(-1, 2).T
    edges = Edges(
        ids,
        first,
        second,
        directed=found.directed,
        attributes=found.edges,
        vertex_attributes=found.vertices,
        is_graph=True,
    )
    if title := _value_attribute(found, options, name):
        edges.values = as_numbers(found.edges[title])
        edges.values_name = f"attribute {quoted(title)}"
        edges.are_lengths = bool(options.columns) or is_length(title)
        if options.input_format == "layout" and not (edges.values >= 0).all():
            edges.are_lengths = False  # the positions are wanted, and they are sound without lengths
    graph = from_edges(edges, options, name, form)
    if isinstance(graph, Graph):
        graph.positions = _positions_among(found.vertices) if found.positions is None else found.positions
        graph.pinned = found.pinned
        graph.document = Document(*document, tuple(found.vertices)) if document else None
    return graph
