"""What the options and the cells of a table of points say about its distances."""

import logging
from dataclasses import replace
from typing import TypeVar

import numpy as np

from mdscli.data import Adjustable, Array, Features, PointTable
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files import metrics
from mdscli.files.questions import Choice, question
from mdscli.files.spelling import is_missing
from mdscli.limits import MAX_SPARSE_DENSITY, MIN_SPARSE_CELLS
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")
Table = TypeVar("Table", bound=Adjustable)
NAMED_CATEGORIES = 3


def describe_points(table: PointTable) -> str:
    """Return the start of a reading: what the features are, and how distances come from them."""
    width = table.points.shape[1]
    features = "1 feature" if width == 1 else f"{width} features"
    if table.categories:
        titles = [_title(table, column) for column in list(table.categories)[:NAMED_CATEGORIES]]
        others = len(table.categories) - len(titles)
        features += f" (categories in {', '.join(titles)}{f' and {others:,} more' if others else ''})"
    return f"points with {features}, {metrics.describe(table.metric, table.standardize)}"


def _title(table: PointTable, column: int) -> str:
    return quoted(table.feature_names[column]) if table.feature_names else f"column {column + 1}"


def from_cells(shape: tuple[int, int], cells: tuple[Array, Array], amounts: Array, name: str) -> Features:
    """Return the table that has amounts in some cells, and 0 elsewhere. Repeats add up.

    A large table that is mostly zeros stays sparse.
    """
    size = int(shape[0]) * int(shape[1])
    if size >= MIN_SPARSE_CELLS and len(amounts) < MAX_SPARSE_DENSITY * size and np.isfinite(amounts).all():
        from scipy.sparse import csr_array

        table = csr_array((amounts.astype(float), cells), shape)
        table.sum_duplicates()
        return table
    require_memory(8 * size, f"{name}: a table of {size:,} values", "use a smaller input")
    values = np.zeros(shape)
    np.add.at(values, cells, amounts)
    return values


def coded_categories(cells: Array) -> tuple[Array, list[str]]:
    """Return a column as positions in the list of its labels, with NaN for a missing cell, and that list."""
    texts = [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells.tolist()]
    labels = sorted(label for label in set(texts) if not is_missing(label) or label in ("None", "none"))
    code_of = {label: code for code, label in enumerate(labels)}
    return np.array([code_of.get(text, np.nan) for text in texts], float), labels


def check_categories(table: PointTable) -> None:
    """Refuse to do arithmetic on the codes of categories."""
    if not table.categories:
        return
    title = _title(table, min(table.categories))
    if table.metric != "gower":
        raise UsageError(f"{table.name}: {title} holds categories, which only --metric gower can compare")
    if table.standardize:
        raise UsageError(
            f"{table.name}: --standardize does not apply to categories, as in {title};"
            " --metric gower scales each column by itself"
        )


def check_missing_cells(table: PointTable, options: ReadOptions) -> None:
    """Say how missing cells are treated, or ask if they could stand for zero."""
    is_gap = np.isnan(table.points)
    if (is_blank := is_gap.all(axis=1)).any():
        raise DataError(
            f"{table.name}: every feature of {quoted(table.ids[is_blank.argmax()])} is missing;"
            " remove the row, or give --input-format counts if an empty cell means 0"
        )
    are_counts = metrics.compares_counts(table.metric, table.standardize)
    if are_counts and not options.input_format and not (table.points == 0).any():
        raise question(
            f"{table.name}: it has empty cells and no zeros, so an empty cell could mean 0",
            [
                Choice(["--input-format", "counts"], "an empty cell means 0"),
                Choice(["--input-format", "points"], "an empty cell was not measured"),
            ],
        )
    row, column = divmod(int(is_gap.argmax()), is_gap.shape[1])
    log.warning(
        "%s: %s of %s cells are missing, first %s of %s, so each pair is compared on the features that"
        " both have; if an empty cell means 0, give --input-format counts",
        table.name,
        f"{np.count_nonzero(is_gap):,}",
        f"{is_gap.size:,}",
        _title(table, column),
        quoted(table.ids[row]),
    )


def with_metric(table: PointTable, options: ReadOptions) -> PointTable:
    """Return points that were read before, or that a run holds, under any metric that the options give."""
    metric = metrics.full_name(options.metric or table.metric)
    standardize = metrics.standardizations(options.standardize) or table.standardize
    if (metric, standardize) == (table.metric, table.standardize):
        return table
    changed = replace(table, metric=metric, standardize=standardize)
    check_categories(changed)
    changed.reading = describe_points(changed) + _describe_adjustments(changed)
    return changed


def with_adjustments(table: Table, options: ReadOptions) -> Table:
    """Return the table with any `--stepacross` and `--correction`, beside those that it has already."""
    if not options.given("stepacross", "correction"):
        return table
    changed = replace(
        table,
        stepacross=options.stepacross or table.stepacross,
        correction=options.correction or table.correction,
    )
    changed.reading = table.reading.removesuffix(_describe_adjustments(table))
    changed.reading += _describe_adjustments(changed)
    return changed


def _describe_adjustments(table: Adjustable) -> str:
    stepped = ", stepped across" if table.stepacross else ""
    return stepped + (f", {table.correction.title()}'s correction" if table.correction else "")
