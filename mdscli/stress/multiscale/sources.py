"""Choose the far sources, batch after batch."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.search import BATCH

GOLDEN_RATIO = (1 + 5**0.5) / 2  # Its multiples have fractions that are evenly spread, however many.
PROBES = 8  # The distances from this many items show how remote each item is.
TURN = 25  # lanes, from one batch to the next; it has no factor in common with BATCH


class SourceBatch(NamedTuple):
    items: Array
    pairs: Array  # how many of an item's pairs its term with each stands for


class Sources:
    """A systematic sample: the items lie along a line, nearby ones together, and each lane has a stretch.

    Successive batches fill the gaps that earlier ones left, so that many are more even than a random sample.
    """

    def __init__(self, distances: Distances, power: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._order = distances.source_order
        self._widths = np.ones(distances.size) if power else _remoteness(distances, rng)[self._order]
        self._ends = self._widths.cumsum()
        self._phases = rng.random(BATCH)
        self._stretches = rng.permutation(BATCH)

    def batch(self, number: int) -> SourceBatch:
        stretch = self._ends[-1] / BATCH
        fractions = (self._phases + number * GOLDEN_RATIO) % 1
        # Turning the stretches keeps any one part of the input from always having the last word.
        positions = np.roll(self._stretches + fractions, number * TURN) * stretch
        places = self._ends[:-1].searchsorted(positions)
        return SourceBatch(self._order[places], stretch / self._widths[places])


def _remoteness(distances: Distances, rng: np.random.Generator) -> Array:
    """Under uniform weights a few outliers bear much of the stress, so they must be sources more often."""
    probes = rng.integers(distances.size, size=PROBES)
    remoteness = np.median([distances.row(probe) for probe in probes], axis=0) ** 2
    return 1 + remoteness / (remoteness.mean() or 1)
