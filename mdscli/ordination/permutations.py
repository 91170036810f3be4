"""Seeded permutations of the items, and the p-value that they give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mdscli.data import Array
from mdscli.observer import Observer
from mdscli.ordination.permutation_kernels import shuffle

BATCH_CELLS = 1 << 16  # A batch of orders this large stays in the processor's cache.
TIE = 1e-9  # Statistics that differ by less than this share differ only by rounding.


@dataclass(frozen=True)
class Permutations:
    """`count` random orders. They depend on the seed alone, so no test changes the result of another."""

    count: int
    seed: int
    strata: Array | None = None  # a code for each item; items change places only within a stratum

    def among(self, kept: Array) -> "Permutations":
        """Return the permutations of the items that the mask `kept` marks."""
        return self if self.strata is None else replace(self, strata=self.strata[kept])

    def of(self, values: Array, observer: Observer) -> Iterator[Array]:
        """Yield (orders, items) arrays of the values. The first holds only the values as they are."""
        yield values[None]
        size = len(values)
        strata = np.zeros(size, int) if self.strata is None else self.strata
        members = strata.argsort(kind="stable")
        choices = np.arange(1, size + 1) - strata[members].searchsorted(strata[members])
        rng = np.random.default_rng(self.seed)
        step = max(1, BATCH_CELLS // size)
        for done in range(0, self.count, step):
            observer.check("permutations", done, self.count)
            shape = min(step, self.count - done), size
            draws = rng.bit_generator.random_raw((shape[0], -(-size // 2))).view(np.uint32)
            orders = np.empty(shape, np.int64)
            shuffle(draws, members.view(np.uint64), choices.view(np.uint64), orders.view(np.uint64))
            yield values.take(orders)


def p_value(statistics: Array) -> float:
    """Return the share of the statistics that reach the first, which is the observed one and counts too."""
    observed = statistics[0]
    if len(statistics) == 1 or np.isnan(observed):
        return np.nan
    return float(np.mean(statistics >= observed - TIE * abs(observed)))
