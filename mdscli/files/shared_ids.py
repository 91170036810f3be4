"""Match the rows of two files that need not hold the same items, such as two snapshots of a network."""

import logging
import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Items, Layout
from mdscli.errors import DataError, quoted
from mdscli.files.ids import keyed_by, match_rows, positions, require_distinct

log = logging.getLogger("mdscli")

# Of the shorter file's ids. Snapshots far apart in time still share more, and unrelated files share fewer.
MIN_SHARE = 0.2
SHOWN_IDS = 3


class SharedRows(NamedTuple):
    """Where each shared id stands in two lists of ids. `own` is in rising order."""

    own: Array
    other: Array


def shared_rows(ids: Array, other: Items, *, at_least: int = 1) -> SharedRows:
    """Find the ids that `other` holds too, and note their number if either side has more.

    Sharing fewer than `at_least` ids, or under a fifth of the shorter list, is an error: `other` is then
    probably the wrong file. A layout without ids is matched by position, so it needs a row for every id.
    """
    other = keyed_by(ids, other)
    is_bare = isinstance(other, Layout) and not other.has_ids
    if is_bare or (ids.dtype == other.ids.dtype and np.array_equal(ids, other.ids)):
        return SharedRows(np.arange(len(ids)), match_rows(ids, other))

    require_distinct(other.ids, other.name)
    rows = positions(ids, other.ids)
    own = np.flatnonzero(rows >= 0)
    shared = SharedRows(own, rows[own])
    if len(own) == len(ids) == len(other):
        return shared

    needed = max(at_least, math.ceil(MIN_SHARE * min(len(ids), len(other))))
    if len(own) < needed:
        raise DataError(
            f"{other.name}: {len(own):,} of its {len(other):,} ids match, and at least {needed:,} must;"
            f" it has ids like {_examples(other.ids)}, where {_examples(ids)} are expected."
            " Is it the right file?"
        )
    counted = "one id" if len(own) == 1 else f"{len(own):,} ids"
    note = f"{other.name}: using the {counted} that it shares, of {len(ids):,}"
    unmatched = np.delete(other.ids, shared.other)
    if len(unmatched):
        note += f"; {len(unmatched):,} of its own match nothing ({_examples(unmatched)})"
    log.info("%s", note)
    return shared


def _examples(ids: Array) -> str:
    shown = ", ".join(map(quoted, ids[:SHOWN_IDS]))
    return f"{shown}, ..." if len(ids) > SHOWN_IDS else shown
