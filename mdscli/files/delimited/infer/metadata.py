"""Find the numbers that describe a sample, and are not among what was measured in it."""

import logging
from itertools import takewhile

from mdscli.errors import quoted
from mdscli.files import metrics, names
from mdscli.files.delimited.infer.sample import Column, Grid, references
from mdscli.files.edge_values import MAX_CHOICES
from mdscli.files.questions import Choice, question
from mdscli.options.reading import ReadOptions

log = logging.getLogger("mdscli")


def check_features(grid: Grid, free: list[Column], features: list[Column], options: ReadOptions) -> None:
    """Stop where the features should all be of one kind, and some seem not to be.

    `free` are the columns that no option has taken or dropped.
    """
    steps = metrics.standardizations(options.standardize)
    has_metric_for_counts = metrics.compares_counts(metrics.full_name(options.metric), steps)
    are_counts = options.input_format == "counts" or has_metric_for_counts
    is_doubtful = are_counts or (options.transpose and _among_words(free, features))
    suspects = _metadata(free, features) if is_doubtful else []
    measured = [column for column in features if column not in suspects] if suspects else features
    if are_counts and len(measured) == 1:
        _refuse_long_table(grid, free, measured[0])
    if options.drop_columns:
        return
    if suspects and measured:
        kind = "an item" if options.transpose else "a count"
        raise question(
            f"{grid.sample.name}: {suspects[0].title} does not seem to be {kind} like the others",
            [
                Choice(["--drop-columns", references(*suspects)], "keep such columns out of the fit"),
                Choice(["--columns", _all_of(features)], "fit every numeric column"),
            ],
        )
    _warn_beside_series(grid, features)


def _metadata(free: list[Column], features: list[Column]) -> list[Column]:
    """Return the features that their names, their place or their values set apart."""
    outer = features[: names.JUDGED_COLUMNS] + features[names.JUDGED_COLUMNS :][-names.JUDGED_COLUMNS :]
    found = {column for column in outer if names.is_circumstance(column.name)}
    found.update(_among_words(free, features), _unlike_counts(features), _unlike_counts(features[::-1]))
    return sorted(found, key=lambda column: column.position)


def _among_words(free: list[Column], features: list[Column]) -> list[Column]:
    """Return the features before a column of words, if more follow it."""
    worded = [
        column
        for column in free[: names.JUDGED_COLUMNS]
        if column.position < features[-1].position and not column.share_of_numbers and not column.is_empty
    ]
    before = [column for column in features if worded and column.position < worded[-1].position]
    return before if 2 * len(before) < len(features) else []


def _unlike_counts(features: list[Column]) -> list[Column]:
    """Return the first features if they have fractions and no zeros, and the others are whole numbers."""
    first = list(takewhile(_is_continuous, features[: names.JUDGED_COLUMNS]))
    others = features[len(first) :][: names.JUDGED_COLUMNS]
    are_apart = 0 < len(first) < len(others) and not any(column.has_fractions for column in others)
    return first if are_apart else []


def _is_continuous(column: Column) -> bool:
    return len(column.cells) > 3 and column.has_fractions and column.labels.isdisjoint({"0", "0.0"})


def _refuse_long_table(grid: Grid, free: list[Column], amount: Column) -> None:
    """Stop at rows of item, feature and amount that have further columns, such as a year."""
    labels = [column for column in free if column is not amount and not column.is_distinct]
    worded = [column for column in labels if not column.is_numeric and column.position < amount.position]
    if not worded or len(labels) < 2:
        return
    feature = worded[-1]
    items = [column for column in labels if column is not feature and len(column.labels) > 1]
    choices = [
        Choice(
            ["--input-format", "counts", "--columns", references(item, feature, amount)],
            f"add up {amount.title} for each value of {item.title} and of {feature.title}",
        )
        for item in items[:MAX_CHOICES]
    ]
    choices.append(Choice(["--columns", amount.reference], "each row is an item, with one feature"))
    raise question(f"{grid.sample.name}: only {amount.title} holds amounts\n{grid.describe()}", choices)


def _all_of(features: list[Column]) -> str:
    first = features[0].position + 1
    last = features[-1].position + 1
    return f"{first}-{last}" if last + 1 - first == len(features) else references(*features)


def _warn_beside_series(grid: Grid, features: list[Column]) -> None:
    """Warn of a few columns beside a long series, such as `Otu1,Otu2,...`."""
    series = set(names.series([column.name for column in features]))
    others = [column for place, column in enumerate(features) if place not in series]
    if others and len(series) > 2 * len(others):
        log.warning(
            "%s: %s fitted beside the %d columns like %s; --drop-columns leaves a column out",
            grid.sample.name,
            ", ".join(column.title for column in others[:3]) + (" is" if len(others) == 1 else " are"),
            len(series),
            quoted(features[min(series)].name),
        )
