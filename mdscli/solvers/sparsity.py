"""When pivots stand for all pairs."""

from mdscli.dissimilarities.components import ComponentGroup
from mdscli.errors import UsageError
from mdscli.limits import DEFAULT_PIVOTS, MAX_ALL_PAIRS
from mdscli.stress.sparsity import EveryScale, FixedPivots

# Past each of these sizes, terms serve once more. Searches outgrow the processor's cache, and slow down.
REUSING_SIZES = 80_000, 250_000


def pivot_count(group: ComponentGroup, asked: int | None, default: int) -> int:
    """Return how many pivots a group gets, or 0 for all pairs."""
    if group.distances.has_gaps and asked:
        raise UsageError("--pivots does not apply to a table with missing distances")
    if group.is_bundle or group.distances.has_gaps:  # In small components, all pairs cost less than pivots.
        return 0
    return min(group.size, default if asked is None else asked)


def sgd_pivot_count(group: ComponentGroup, asked: int | None, most_for_all_pairs: int = MAX_ALL_PAIRS) -> int:
    """A table that is in memory already gets pivots only if they are asked for."""
    is_large = group.size > most_for_all_pairs and not group.distances.is_stored
    return pivot_count(group, asked, default=DEFAULT_PIVOTS if is_large else 0)


def fixed_pivots(group: ComponentGroup, count: int, power: int) -> FixedPivots:
    """Choose the published terms. Ortmann's regions are made for graphs under inverse-squared weights."""
    return FixedPivots(count, by_region=power == 2 and group.distances.edges() is not None)


def every_scale(group: ComponentGroup, count: int, has_rough_targets: bool = False) -> EveryScale:
    """Choose the terms of the default fit."""
    return EveryScale(count, reuse=1 + sum(has_rough_targets or group.size > size for size in REUSING_SIZES))
