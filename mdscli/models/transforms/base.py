"""What a transform is, and the one that changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array
from mdscli.stress.pair_list import PairList

Regression = Callable[[Array], None]  # It replaces a value for each pair by its weighted least-squares fit.


@dataclass(frozen=True)
class Transform:
    """A family of disparities. This base is the ratio transform: they are the dissimilarities themselves."""

    name = "ratio"
    is_free = False  # whether the disparities are fitted
    can_collapse = False  # whether drawing groups of items as points can bring the stress to zero

    @property
    def parts_ties(self) -> bool:
        """Whether equal dissimilarities may have any disparities between those of their neighbours."""
        return False

    def suits_bins(self, pairs: PairList) -> bool:
        """Tell whether disparities that are constant over narrow bins can come close to this family's."""
        return True

    def basis(self, pairs: PairList, targets: Array) -> Array:
        """Return, at `targets`, a row for each function whose mixtures make up this family.

        No function's share is negative. With no rows, the family is all that rises.
        """
        return targets[None]

    def regression(self, pairs: PairList) -> Regression | None:
        """Return the regression onto this family, or None if it has only the dissimilarities to offer."""
        return None


def has_order(pairs: PairList) -> bool:
    """Tell whether any two dissimilarities differ."""
    return bool(np.count_nonzero(pairs.starts_tie) > 2)
