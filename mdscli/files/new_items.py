"""The items that `--onto` places on a run: rows of features, or distances to the run's own items."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array, DistanceTable, Items, Layout, PointTable
from mdscli.errors import DataError, MdsError, UsageError, quoted
from mdscli.files.distances import from_similarities
from mdscli.files.ids import as_ids, positions, require_distinct
from mdscli.files.matrices import Matrix
from mdscli.files.models import refuse_cells
from mdscli.files.questions import Choice, question
from mdscli.files.read import open_source, read_input, read_matrix, reading_options, with_attributes
from mdscli.options.reading import ReadOptions


def read_new_points(source: Any, fitted: PointTable, options: ReadOptions) -> PointTable:
    """Read rows of features for a fitted table's metric, which decides whether text can be a feature."""
    meaning = options.input_format or "points"
    reading = reading_options(options, metric=fitted.metric, input_format=meaning, attributes=None)
    new = _read_features(open_source(source, options), fitted, reading)
    if meaning == "counts":
        new = _with_unseen_features(fitted, new)
    new = replace(
        new, standardize=fitted.standardize, reading=f"points with {new.points.shape[1]:,} features"
    )
    return with_attributes(new, options.attributes)


def _read_features(source: Any, fitted: PointTable, options: ReadOptions) -> PointTable:
    """A few rows are poor evidence of which columns are features, so the fit's names have the last word."""
    try:
        new = read_input(source, options)
    except DataError:
        if named := _read_by_name(source, fitted, options):
            return named
        raise
    if not isinstance(new, PointTable):
        raise DataError(f"{new.name}: the run was fitted to rows of features, not to this ({new.reading})")
    if set(new.feature_names or []) == set(fitted.feature_names or []):
        return new
    named = _read_by_name(source, fitted, options)
    # A column of numbers that the fit never saw may be a new species, which must not be dropped unasked.
    unknown = set(new.feature_names or []) - {*(fitted.feature_names or []), *fitted.attributes}
    if named is None or not unknown:
        return named or new
    known_and_unknown = [*(fitted.feature_names or []), *unknown]
    return new.take_features(np.flatnonzero(np.isin(new.feature_names or [], known_and_unknown)))


def _read_by_name(source: Any, fitted: PointTable, options: ReadOptions) -> PointTable | None:
    """Read the columns that the fit had, unless the table lacks them or the options choose others."""
    if not fitted.feature_names or options.given("columns", "transpose") or options.input_format == "counts":
        return None
    with suppress(MdsError):
        found = read_input(source, reading_options(options, columns=fitted.feature_names, drop_columns=None))
        if isinstance(found, PointTable) and set(found.feature_names or []) == set(fitted.feature_names):
            return found
    return None


def _with_unseen_features(fitted: PointTable, new: PointTable) -> PointTable:
    """Add zeros for the features that a table of counts does not mention."""
    seen = set(new.feature_names or [])
    unseen = [name for name in fitted.feature_names or [] if name not in seen]
    if not unseen or seen.isdisjoint(fitted.feature_names or []):
        return new
    if isinstance(new.points, np.ndarray):
        points = np.pad(new.points, [(0, 0), (0, len(unseen))])
    else:
        points = new.points.copy()
        points.resize(len(new), len(seen) + len(unseen))
    return replace(new, points=points, feature_names=[*(new.feature_names or []), *unseen])


def read_new_distances(source: Any, run: Layout, options: ReadOptions) -> tuple[Items, Array]:
    """Return new items, and their distances to each of a run's items in turn, with NaN where unknown."""
    if options.input_format not in (None, "distances"):
        raise UsageError(
            f"{run.name} was not fitted to rows of features, so --onto needs a table of distances with a"
            " column for each of its items; leave out --input-format"
        )
    because = "to a table of distances from new items"
    options.refuse("symmetrize", "edge_values", "largest_component", because=because)
    matrix = read_matrix(source, options)
    require_distinct(matrix.row_ids, matrix.name)
    if matrix.first_id and not matrix.names and options.header is None:  # Only text has rows from 1.
        _ask_if_header(matrix, run)
    reading = f"distances to {matrix.values.shape[1]:,} of the run's {len(run):,} items"
    if conversion := options.similarities or _conversion_of(run):
        matrix = replace(matrix, values=_from_similarities(matrix.values, conversion, run))
        reading += f", from similarities ({conversion})"
    if options.clip_negative:
        matrix = replace(matrix, values=matrix.values.clip(0))
    table = _in_order_of(run, matrix)
    refuse_cells(matrix, matrix.values < 0, "negative; correct it, or give --clip-negative")
    refuse_cells(matrix, matrix.values == np.inf, "infinite; leave the cell empty")
    items = Items(
        ids=matrix.row_ids,
        name=matrix.name,
        reading=reading,
        attributes=matrix.attributes,
        nodes=matrix.nodes,
    )
    return with_attributes(items, options.attributes), table


def _ask_if_header(matrix: Matrix, run: Layout) -> None:
    """Stop at a first row of numbers that could as well be the ids of a run's items."""
    first = matrix.values[0]
    are_ids = run.ids.dtype.kind == "i" and np.isin(first, run.ids).all() and len(set(first)) == len(first)
    if are_ids and len(matrix.values) > 1:
        raise question(
            f"{matrix.name}: its first row could be distances, or the ids of the items of {run.name}",
            [Choice(["--header"], "they are ids"), Choice(["--no-header"], "they are distances")],
        )


def _conversion_of(run: Layout) -> str | None:
    """Return how a run's table was made of similarities. New rows of that table are similarities too."""
    return run.options.get("similarities") if isinstance(run.input, DistanceTable) else None


def _from_similarities(values: Array, conversion: str, run: Layout) -> Array:
    if conversion != "reverse":
        return from_similarities(values.copy(), conversion)
    if _conversion_of(run) != conversion:
        raise UsageError("--similarities reverse needs a run that was fitted with it, to know their range")
    assert isinstance(run.input, DistanceTable)
    # Reversing kept the range, so the run's distances still tell the largest and the smallest similarity.
    fitted = run.input.distances[np.triu_indices(len(run), 1)]
    return (np.nanmax(fitted) + np.nanmin(fitted) - values).clip(0)


def _in_order_of(run: Layout, matrix: Matrix) -> Array:
    """Match the columns to a run's items: by name if they have names, and else by position."""
    width = matrix.values.shape[1]
    if not matrix.names:
        if width != len(run):
            raise DataError(
                f"{matrix.name}: it has {width:,} columns and no header, for the {len(run):,} items of"
                f" {run.name}; give a column of distances for each, or name the columns and give --header"
            )
        return matrix.values
    names = as_ids(matrix.names)
    require_distinct(names, matrix.name)
    items = positions(names, run.ids)
    if (items < 0).any():
        raise DataError(
            f"{matrix.name}: its columns must be distances to the items of {run.name}, and"
            f" {quoted(names[items.argmin()])} is none of those; correct it, or give --drop-columns"
        )
    table = np.full((len(matrix.values), len(run)), np.nan)
    table[:, items] = matrix.values
    return table
