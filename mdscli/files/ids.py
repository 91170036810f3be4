"""Labels: keeping them as typed, numbering them, and matching the rows of two files."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar
from unicodedata import normalize

import numpy as np

from mdscli.data import Array, Items, Layout
from mdscli.errors import DataError, quoted
from mdscli.files.names import is_id
from mdscli.files.spelling import restored_labels

log = logging.getLogger("mdscli")
SomeItems = TypeVar("SomeItems", bound=Items)
TEXT = np.dtypes.StringDType()
CHECKED_LABELS = 20_000  # among which labels that differ only in letter case are sought
MAX_EXACT_INTEGER = 2**53  # that a float holds
FARTHEST = 1e100  # sums of squares must not overflow
_WHOLE = re.compile(r"[0-9]+(\.0+)?|[1-9](\.[0-9]+)?e\+0[1-9]")  # R writes 100000 as 1e+05
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Coded(NamedTuple):
    labels: Array  # distinct, in order of appearance
    codes: Array  # each cell's position among them


def as_ids(labels: Iterable[object]) -> Array:
    """Return the labels as integers if writing those gives every label back, or else as text."""
    texts = list(map(str, labels))
    if all(map(_PLAIN_INTEGER.fullmatch, texts)):
        return np.array(texts, np.int64)
    return np.array(texts, TEXT)


def numbered(count: int, first: int = 1) -> Array:
    return np.arange(first, first + count)


def are_numbered(ids: Array) -> bool:
    """Tell whether ids only count the rows, from 0 or from 1."""
    return ids.dtype.kind == "i" and any(np.array_equal(ids, numbered(len(ids), first)) for first in (0, 1))


def two_sided(rows: Array, columns: Array) -> Array:
    """Return ids for a bipartite graph whose sides are numbered alike: r1, r2, ..., c1, c2, ..."""
    return np.concatenate([np.strings.add("r", rows.astype(TEXT)), np.strings.add("c", columns.astype(TEXT))])


def factorize(keys: Array) -> Coded:
    """Number an array of integers in the order of their first appearance."""
    flat = keys.ravel()
    is_compact = len(flat) and flat.min() >= 0 and flat.max() < 4 * len(flat)
    if is_compact:  # then a table with a place for every integer saves a sort
        values = np.arange(int(flat.max()) + 1)
        places = flat
    else:
        values, places = np.unique(flat, return_inverse=True)
    first_seen = np.full(len(values), len(flat), np.uint32)
    np.minimum.at(first_seen, places, np.arange(len(flat), dtype=np.uint32))
    order = places[np.sort(first_seen[first_seen < len(flat)])]
    code_at = np.empty(len(values), np.int32)
    code_at[order] = np.arange(len(order))
    return Coded(values[order], code_at[places].reshape(keys.shape))


def factorize_text(labels: Sequence[str], restore: bool = True) -> Coded:
    """Number labels in the order of their first appearance. `restore` undoes a CSV file's apostrophes."""
    code_of = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.int32, len(labels))
    return Coded(as_ids(restored_labels(code_of) if restore else code_of), codes)


def _plainly_spelt(label: str) -> str:
    """Return `2` for `2.0`, `100000` for `1e+05`, and an accent in its composed form."""
    if not _WHOLE.fullmatch(label):
        return normalize("NFC", label)
    return f"{float(label):.15g}" if "e" in label else label.partition(".")[0]


def merge_spellings(ids: Array, codes: Array, name: str) -> tuple[Array, Array]:
    """Make one vertex of `2` and `2.0`, or of two encodings of an accent. Warn of other near misses."""
    if ids.dtype.kind != "T":
        return ids, codes
    labels = ids.tolist()
    keys = None
    if all(map(_WHOLE.fullmatch, labels)):
        keys = list(map(_plainly_spelt, labels))
    elif not all(map(str.isascii, labels)):
        keys = [normalize("NFC", label) for label in labels]
    if keys is not None and len(set(keys)) < len(keys):
        ids, merged = factorize_text(keys, restore=False)
        codes = merged[codes]
    seen: dict[str, str] = {}
    for label in map(str, ids[:CHECKED_LABELS].tolist()):
        twin = seen.setdefault(normalize("NFKC", label).casefold().strip(". "), label)
        if twin != label and len(label) > 2:
            log.warning("%s: %s and %s are read as two vertices", name, quoted(twin), quoted(label))
            break
    return ids, codes


def _are_distinct(ids: Array) -> bool:
    if ids.dtype.kind == "T":
        return len(set(ids.tolist())) == len(ids)
    ordered = ids if (ids[1:] > ids[:-1]).all() else np.sort(ids)
    return bool((ordered[1:] != ordered[:-1]).all())


def require_distinct(ids: Array, name: str, hint: str = "") -> None:
    """Refuse a repeated id. `hint` is a further remedy."""
    if not _are_distinct(ids):
        ordered = np.sort(ids)
        repeat = ordered[1:][ordered[1:] == ordered[:-1]][0]
        raise DataError(f"{name}: the id {quoted(repeat)} is repeated; give each row its own{hint}")


def positions(ids: Array, among: Array) -> Array:
    """Return the position of each id `among` the others, or -1. Another spelling of an id also matches."""
    if ids.dtype.kind != "T" and among.dtype.kind != "T" and len(among):
        order = np.argsort(among)
        found = order[np.minimum(np.searchsorted(among[order], ids), len(among) - 1)]
        return np.where(among[found] == ids, found, -1)
    row_of = {label: row for row, label in enumerate(among.astype(TEXT).tolist())}
    labels = ids.astype(TEXT).tolist()
    rows = np.array([row_of.pop(label, -1) for label in labels], np.int64)
    unmatched = np.flatnonzero(rows < 0)
    if len(unmatched):
        row_of = {_plainly_spelt(label): row for label, row in row_of.items()}
        rows[unmatched] = [row_of.pop(_plainly_spelt(labels[index]), -1) for index in unmatched]
    return rows


def count_held(ids: Array, column: Array) -> int:
    """Return how many of the ids a column holds, or 0 if it could be no column of ids."""
    if column.dtype.kind not in "iufT" or not _are_distinct(column):
        return 0
    return int(np.count_nonzero(positions(ids, column) >= 0))


def keyed_by(ids: Array, other: SomeItems) -> SomeItems:
    """Return `other`, with one of its attributes as its ids if that is the column which holds `ids`."""
    if not other.attributes or (
        ids.dtype == other.ids.dtype and np.array_equal(ids, other.ids) and _has_ids(other)
    ):
        return other
    most = count_held(ids, other.ids) if _has_ids(other) else 0
    if most == len(other):
        return other
    keyed = other
    for name, column in other.attributes.items():
        may_be_chance = column.dtype.kind != "T" and are_numbered(ids) and not is_id(name)  # as with ranks
        held = 0 if may_be_chance else count_held(ids, column)
        if held > most and 2 * held > len(other):
            most = held
            keyed = replace(other, ids=as_ids(column.tolist()))
    if keyed is not other and isinstance(keyed, Layout):
        keyed.has_ids = True
    return keyed


def _has_ids(items: Items) -> bool:
    return not isinstance(items, Layout) or items.has_ids


def match_rows(ids: Array, other: Items, *, subset: bool = False) -> Array:
    """Return the row of `other` for each id. With `subset`, `other` may lack ids, whose rows are -1."""
    other = keyed_by(ids, other)
    if not _has_ids(other):
        if len(other) != len(ids):
            raise DataError(
                f"{other.name}: it has {len(other):,} rows and no ids, for {len(ids):,} items;"
                " give it a row for each, or an id column"
            )
        return np.arange(len(ids))
    if ids.dtype == other.ids.dtype and np.array_equal(ids, other.ids):
        return np.arange(len(ids))
    require_distinct(other.ids, other.name)
    rows = positions(ids, other.ids)
    faults = []
    if not subset and (rows < 0).any():
        faults.append(f"{_some_of(ids[rows < 0])} is missing")
    if len(extra := np.delete(other.ids, rows[rows >= 0])):
        faults.append(f"{_some_of(extra)} is extra")
    if faults:
        raise DataError(f"{other.name}: {', and '.join(faults)}; rows are matched by id")
    return rows


def _some_of(ids: Array) -> str:
    return f"the id {quoted(ids[0])}" + (f" (and {len(ids) - 1:,} more)" if len(ids) > 1 else "")


def matched_points(ids: Array, layout: Layout) -> Array:
    """Return the layout's coordinates, with a row for each id."""
    points = np.ascontiguousarray(layout.coordinates[match_rows(ids, layout)], float)
    if not (in_range := np.abs(points) <= FARTHEST).all():
        raise DataError(
            f"{layout.name}: point {ids[np.argwhere(~in_range)[0, 0]]} is out of range;"
            f" coordinates must be finite, and within ±{FARTHEST:g}"
        )
    return points
