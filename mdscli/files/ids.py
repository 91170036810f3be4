"""Labels: keeping them as typed, numbering them, and matching the rows of two files."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from mdscli.data import Array, Items, Layout
from mdscli.errors import DataError
from mdscli.files.spelling import restored

TEXT = np.dtypes.StringDType()
CHECKED_LABELS = 20_000
log = logging.getLogger("mdscli")
_WHOLE = re.compile(r"[0-9]+(\.0+)?|[1-9](\.[0-9]+)?e\+0[1-9]")  # R writes 100000 as 1e+05
FARTHEST = 1e100  # sums of squares must not overflow
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Coded(NamedTuple):
    labels: Array  # distinct, in order of appearance
    codes: Array  # each cell's position among them


def as_ids(labels: Iterable[Any]) -> Array:
    """Integers where writing them gives every label back, else text."""
    texts = list(map(str, labels))
    if all(map(_PLAIN_INTEGER.fullmatch, texts)):
        return np.array(texts, np.int64)
    return np.array(texts, TEXT)


def numbered(count: int, first: int = 1) -> Array:
    return np.arange(first, first + count)


def two_sided(rows: Array, columns: Array) -> Array:
    """Ids for a bipartite graph whose sides are numbered alike: r1, r2, ..., c1, c2, ..."""
    return np.concatenate([np.strings.add("r", rows.astype(TEXT)), np.strings.add("c", columns.astype(TEXT))])


def factorize(keys: Array) -> Coded:
    """Of integers."""
    flat = keys.ravel()
    if len(flat) and flat.min() >= 0 and flat.max() < 4 * len(flat):
        values, small = np.arange(flat.max() + 1), flat
    else:
        values, small = np.unique(flat, return_inverse=True)
    first_seen = np.full(len(values), len(flat), np.uint32)
    np.minimum.at(first_seen, small, np.arange(len(flat), dtype=np.uint32))
    order = small[np.sort(first_seen[first_seen < len(flat)])]
    position = np.empty(len(values), np.int32)
    position[order] = np.arange(len(order))
    return Coded(values[order], position[small].reshape(keys.shape))


def factorize_text(labels: Sequence[str], restore: bool = True) -> Coded:
    position = {label: index for index, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(position.__getitem__, labels), np.int32, len(labels))
    return Coded(as_ids(map(restored, position) if restore else position), codes)


def _plainly_spelt(label: str) -> str:
    if not _WHOLE.fullmatch(label):
        return label
    return f"{float(label):.15g}" if "e" in label else label.partition(".")[0]


def merge_spellings(ids: Array, codes: Array, name: str) -> tuple[Array, Array]:
    """Make one vertex of `2` and `2.0`, or of two encodings of an accent. Warn of other near misses."""
    if ids.dtype.kind != "T":
        return ids, codes
    labels = ids[:CHECKED_LABELS].tolist()
    if all(map(_WHOLE.fullmatch, labels)):
        keys = list(map(_plainly_spelt, ids.tolist()))
    elif "".join(labels).isascii():
        keys = labels
    else:
        keys = [normalize("NFC", label) for label in ids.tolist()]
    if len(set(keys)) < len(keys):
        ids, merged = factorize_text(keys, restore=False)
        labels, codes = list(map(str, ids[:CHECKED_LABELS].tolist())), merged[codes]
    seen: dict[str, str] = {}
    for label in labels:
        twin = seen.setdefault(normalize("NFKC", label).casefold().strip(". "), label)
        if twin != label and len(label) > 2:
            log.warning("%s: %s and %s are read as two vertices", name, quoted(twin), quoted(label))
            break
    return ids, codes


def require_distinct(ids: Array, name: str) -> None:
    if ids.dtype.kind == "T" and len(set(ids.tolist())) == len(ids):
        return
    if ids.dtype.kind != "T" and (ids[1:] > ids[:-1]).all():
        return
    ordered = np.sort(ids)
    if len(repeats := ordered[1:][ordered[1:] == ordered[:-1]]):
        raise DataError(f"{name}: the id {quoted(repeats[0])} is repeated; give each row its own")


def quoted(label: Any) -> str:
    """A user's text, short enough for a message."""
    text = str(label)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def positions(ids: Array, among: Array) -> Array:
    if ids.dtype.kind == "T" or among.dtype.kind == "T" or not len(among):
        position = {label: index for index, label in enumerate(among.astype(TEXT).tolist())}
        labels = ids.astype(TEXT).tolist()
        rows = np.array([position.pop(label, -1) for label in labels], np.int64)
        position = {normalize("NFC", label): index for label, index in position.items()}
        rows[rows < 0] = [position.pop(normalize("NFC", labels[at]), -1) for at in np.flatnonzero(rows < 0)]
        return rows
    order = np.argsort(among)
    found = order[np.minimum(np.searchsorted(among[order], ids), len(among) - 1)]
    return np.where(among[found] == ids, found, -1)


def match_rows(ids: Array, other: Items, *, subset: bool = False) -> Array:
    """The row of `other` for each id. With `subset`, `other` may lack ids, whose rows are given as -1."""
    if not getattr(other, "has_ids", True):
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
    used = np.zeros(len(other), bool)
    used[rows[rows >= 0]] = True
    faults = [
        f"the id {quoted(some[0])}{f' (and {len(some) - 1:,} more)' if len(some) > 1 else ''} {fault}"
        for some, fault in (
            (ids[:0] if subset else ids[rows < 0], "is missing"),
            (other.ids[~used], "is extra"),
        )
        if len(some)
    ]
    if faults:
        raise DataError(f"{other.name}: {', and '.join(faults)}; rows are matched by id")
    return rows


def matched_points(ids: Array, layout: Layout) -> Array:
    """The layout's coordinates, with a row for each id."""
    points = np.ascontiguousarray(layout.coordinates[match_rows(ids, layout)], float)
    if not (fine := np.abs(points) <= FARTHEST).all():
        raise DataError(
            f"{layout.name}: point {ids[np.argwhere(~fine)[0, 0]]} is out of range;"
            f" coordinates must be finite, and within ±{FARTHEST:g}"
        )
    return points
