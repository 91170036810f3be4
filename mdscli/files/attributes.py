"""Join the columns of another table to items, by their ids."""

import logging

import numpy as np

from mdscli.data import Array, Columns, Items
from mdscli.errors import DataError, quoted
from mdscli.files.ids import TEXT, are_numbered, count_held, positions, require_distinct
from mdscli.files.names import JUDGED_COLUMNS, id_column

log = logging.getLogger("mdscli")


def _key_column(columns: Columns, items: Items) -> str | None:
    """Return the column that holds the most ids of the items. One that is named like ids wins a tie."""
    titles = list(columns)
    likeliest = titles[id_column(titles) or 0]
    counts: dict[str, int] = {}
    for title in [likeliest, *titles[:JUDGED_COLUMNS]]:
        count = count_held(items.ids, columns[title])
        # A column of measurements can hold some numeric ids by chance, but seldom all of them.
        may_be_chance = columns[title].dtype.kind != "T" and title != likeliest
        counts[title] = 0 if may_be_chance and (count < len(items) or counts[likeliest]) else count
        if counts[title] == len(items):
            break
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] and len(columns) > 1 else None


def with_gaps(column: Array, rows: Array) -> Array:
    """Return these rows of a column, with a gap for row -1."""
    if (rows >= 0).all():
        return column[rows]
    if column.dtype.kind in "iuf":
        return np.where(rows < 0, np.nan, column[rows])
    taken = column.astype(TEXT)[rows]
    taken[rows < 0] = ""
    return taken


def joined_columns(columns: Columns, items: Items, name: str) -> Columns:
    """Return the columns of the table `name` with a row for each item, less the column of ids.

    The table may lack some items, and have others. A table with no ids at all is joined by position.
    """
    if not columns:
        raise DataError(f"{name}: it has no columns")
    titles = list(columns)
    named = id_column(titles)
    key = _key_column(columns, items)
    if key is None:
        likeliest = columns[titles[named or 0]]
        if len(columns) > 1 and (positions(items.ids, likeliest) >= 0).any():
            require_distinct(likeliest, name)
        has_row_for_each = len(columns[titles[0]]) == len(items)
        if has_row_for_each and (are_numbered(items.ids) or (len(columns) == 1 and named is None)):
            log.info("%s: it has none of the ids of %s, so its rows are joined in order", name, items.name)
            return columns
        raise DataError(
            f"{name}: it has none of the ids of {items.name}, such as {quoted(items.ids[0])};"
            " put them in a column named id, once each"
        )
    rows = positions(items.ids, columns[key])
    if lacking := np.count_nonzero(rows < 0):
        example = quoted(items.ids[rows.argmin()])
        log.warning("%s: %d of the %d items are not in it, such as %s", name, lacking, len(items), example)
    return {title: with_gaps(column, rows) for title, column in columns.items() if title != key}
