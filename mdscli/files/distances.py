"""From a square of numbers to a distance table: symmetric, with a zero diagonal and nothing negative."""

from collections.abc import Iterator

import numpy as np

from mdscli.data import Array, DistanceTable
from mdscli.errors import DataError, quoted
from mdscli.files.ids import require_distinct
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions

TILE = 256  # a tile and its mirror image fit in the cache
ROUNDING = 1e-6  # of a value: differences below this are not real


def reserve_table(name: str, count: int) -> None:
    require_memory(8 * count**2, f"{name}: a table of {count:,} items", "give them as a graph or as points")


def _tiles(count: int) -> Iterator[tuple[slice, slice]]:
    for top in range(0, count, TILE):
        for left in range(top, count, TILE):
            yield slice(top, top + TILE), slice(left, left + TILE)


def _largest(values: Array) -> float:
    return float(np.max(values, initial=0, where=np.isfinite(values)))


def from_similarities(table: Array, how: str) -> Array:
    """Turn similarities into distances, in place."""
    with np.errstate(all="ignore"):
        if how == "reciprocal":
            return np.divide(1, table, out=table)
        top = np.fmax.reduce(table, None) + np.fmin.reduce(table, None) if how == "reverse" else 1
        np.subtract(top, table, out=table)
        return np.sqrt(table, out=table, where=table > 0) if how == "correlation" else table


def _check_diagonal(table: Array, ids: Array, options: ReadOptions, name: str, noise: float) -> None:
    diagonal = table.diagonal()
    if not (real := np.abs(diagonal) > noise).any():
        return
    at = int(real.argmax())
    where = f"{name}: {quoted(ids[at])} is at {diagonal[at]:g} from itself, not 0"
    if np.mean(diagonal >= np.fmax.reduce(table, axis=1)) > 0.5:
        conversion = "complement" if diagonal[at] <= 1 + ROUNDING else "reverse"
        raise DataError(
            f"{where}, so these look like similarities; convert them, as with --similarities {conversion}"
        )
    if not options.symmetrize:
        raise DataError(
            f"{where}; --symmetrize zeroes the diagonal,"
            " and --input-format points or edges reads other tables"
        )


def _zeroed_side(table: Array) -> str | None:
    """Return the side that is all zeros, as where a triangle was saved without its mirror image."""
    for side, square in ("upper", table), ("lower", table.T):
        if len(table) > 2 and not any(row[at + 1 :].any() for at, row in enumerate(square)):
            return side
    return None


def to_distances(
    table: Array, ids: Array, options: ReadOptions, name: str, form: str, *, owned: bool
) -> DistanceTable:
    """Check a square, and return it as distances. Unless it is `owned`, it is copied before any change."""
    require_distinct(ids, name)
    one_sided = _zeroed_side(table)
    if options.similarities or one_sided or table.diagonal().any() or not table.flags.c_contiguous:
        table = np.array(table, order="C", copy=None if owned else True)
        owned = True
    if one_sided:
        square = table if one_sided == "upper" else table.T
        for at, row in enumerate(square):
            row[at + 1 :] = square[at + 1 :, at]
    if options.similarities:
        np.fill_diagonal(table, np.nan)
        table = from_similarities(table, options.similarities)
        form += f", from similarities ({options.similarities})"
    noise = ROUNDING * _largest(table[:: len(table) // 8 + 1])
    if not options.holds_weights:
        _check_diagonal(table, ids, options, name, noise)
    if owned:
        np.fill_diagonal(table, 0)
    for rows, columns in _tiles(len(table)):
        upper = table[rows, columns]
        lower = table[columns, rows].T
        if np.array_equal(upper, lower) and upper.min() >= 0 and upper.max() < np.inf:
            continue
        both = _reconciled(upper, lower, ids[rows], ids[columns], options, name, noise * ROUNDING)
        if not owned:
            table = table.copy()
            owned = True
        table[rows, columns] = both
        table[columns, rows] = both.T
    if options.symmetrize:
        form += ", symmetrized"
    if options.clip_negative:
        form += ", negative values as 0"
    return DistanceTable(ids=ids, distances=table, name=name, reading=form)


def _reconciled(
    upper: Array, lower: Array, rows: Array, columns: Array, options: ReadOptions, name: str, noise: float
) -> Array:
    """Return the mean of a tile and its mirror image, or refuse a pair. `rows` and `columns` hold ids."""

    def first_of(faults: Array) -> tuple[tuple[int, int], str]:
        row, column = np.argwhere(faults)[0]
        return (row, column), f"{quoted(rows[row])} and {quoted(columns[column])}"

    low = np.fmin(upper, lower)
    high = np.fmax(upper, lower)
    if options.clip_negative:
        low = np.maximum(low, 0)
        high = np.maximum(high, 0)
    if (
        options.holds_weights
        and (faults := (low < 0) | (high == np.inf) | (high > low * (1 + ROUNDING))).any()
    ):
        at, items = first_of(faults)
        found = (
            f"{low[at]:.9g}" if low[at] == high[at] else f"{low[at]:.9g} one way and {high[at]:.9g} the other"
        )
        raise DataError(f"{name}: the weight of {items} is {found}; give one finite value, 0 or more")
    if (low < -noise).any():
        at, items = first_of(low < -noise)
        hint = "correct it, or set negative values to 0 with --clip-negative"
        if options.similarities:
            hint = "choose another conversion"
        raise DataError(f"{name}: the distance between {items} is negative ({low[at]:g}); {hint}")
    if (high == np.inf).any():
        _, items = first_of(high == np.inf)
        raise DataError(f"{name}: the distance between {items} is infinite; leave the cell empty")
    gap = high - low
    if not options.symmetrize and (is_real := gap > ROUNDING * high + noise).any():
        at, items = first_of(is_real)
        raise DataError(
            f"{name}: the table is not symmetric: {items} are {upper[at]:.9g} apart one way"
            f" and {lower[at]:.9g} the other; --symmetrize averages the two"
        )
    return np.maximum(low + gap / 2, 0)
