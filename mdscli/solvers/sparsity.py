"""When pivots stand for all pairs."""

from mdscli.dissimilarities.components import ComponentGroup
from mdscli.errors import UsageError
from mdscli.limits import DEFAULT_PIVOTS, MAX_ALL_PAIRS
from mdscli.stress.sparse.terms import Sparsity


def pivot_count(group: ComponentGroup, asked: int | None, default: int) -> int:
    """Return how many pivots a group gets, or 0 for all pairs."""
    if group.distances.has_gaps and asked:
        raise UsageError("--pivots does not apply to a table with missing distances")
    if group.is_bundle or group.distances.has_gaps:  # In small components, all pairs cost less than pivots.
        return 0
    return min(group.size, default if asked is None else asked)


def sgd_sparsity(group: ComponentGroup, power: int, asked: int | None, is_published: bool) -> Sparsity | None:
    """Choose SGD's terms. Ortmann's regions are made for graphs under inverse-squared weights."""
    is_large = group.size > MAX_ALL_PAIRS and not group.distances.is_stored
    count = pivot_count(group, asked, default=DEFAULT_PIVOTS if is_large else 0)
    by_region = power == 2 and group.distances.edges() is not None
    return Sparsity(count, by_region, with_siblings=not is_published) if count else None
