"""The choice of the terms that stand for all pairs of a large component."""

from typing import NamedTuple

import numpy as np

from mdscli.dissimilarities.components import ComponentGroup
from mdscli.observer import Observer
from mdscli.stress.terms import Terms


class FixedPivots(NamedTuple):
    """The published sparse stress: the edges, and the same pivots throughout."""

    pivots: int
    by_region: bool  # whether they are spread out and weighted by their regions, or a plain sample

    def terms(
        self, group: ComponentGroup, power: int, rng: np.random.Generator, threads: int, observer: Observer
    ) -> Terms:
        from mdscli.dissimilarities.pivots import build_pivots
        from mdscli.stress.sparse.terms import SparseTerms

        pivots = build_pivots(group.distances, self.pivots, self.by_region, rng, threads, observer, power > 0)
        return SparseTerms(group, pivots, power, threads)


class EveryScale(NamedTuple):
    """Terms at every scale, which are drawn afresh as the fit goes on."""

    pivots: int  # the far sources of each pass
    reuse: int = 1  # Near terms serve this many times, as do far ones while the layout is hot.

    def terms(
        self, group: ComponentGroup, power: int, rng: np.random.Generator, threads: int, observer: Observer
    ) -> Terms:
        from mdscli.stress.multiscale.terms import MultiscaleTerms

        return MultiscaleTerms(group, power, self.pivots, rng, threads, observer, self.reuse)


Sparsity = FixedPivots | EveryScale
