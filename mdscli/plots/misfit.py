"""How a layout departs from its input, as pictures show it: pair by pair, and point by point."""

import numpy as np

from mdscli.data import Array, Columns, Input, Layout
from mdscli.files.ids import match_rows, matched_points
from mdscli.observer import Observer
from mdscli.plots.scene import Pairs
from mdscli.stress.sums import POWERS, default_weights

SHEPARD_PAIRS = 10_000
SAME_SCALE = (0.9, 1.1)  # a layout within these multiples of the input's scale is judged as it is


def saved_pairs(table: Columns) -> Pairs:
    """Return the pairs that a fit kept among its diagnostics, or a sample of them."""
    count = len(table["distance"])
    rows = np.random.default_rng(0).permutation(count)[:SHEPARD_PAIRS]
    given, drawn, fitted = (table[name][rows] for name in ("dissimilarity", "distance", "disparity"))
    return Pairs(given, drawn, fitted, is_sample=len(rows) < count)


class Misfit:
    """Compares a layout with its input's distances. `scale` is the length that it gives to one unit."""

    def __init__(self, layout: Layout, source: Input, weights: str | None, threads: int) -> None:
        from mdscli.scores.pointwise import shepard_pairs

        own_weights = layout.summary.get("weights")
        self._weights = weights or (own_weights if own_weights in list(POWERS) else default_weights(source))
        self._source = source
        self._threads = threads
        self._rows = match_rows(source.ids, layout)
        self._xy = matched_points(source.ids, layout)
        self._sample = shepard_pairs(source, self._xy, SHEPARD_PAIRS, 0, threads)
        self.scale = self._best_scale()

    def _best_scale(self) -> float:
        are_apart = self._sample.distances > 0
        given = self._sample.distances[are_apart]
        drawn = self._sample.drawn[are_apart]
        weighted = drawn / given ** POWERS[self._weights]
        scale = float(weighted @ drawn / (weighted @ given)) if weighted.any() else 1
        return 1 if SAME_SCALE[0] < scale < SAME_SCALE[1] else scale

    def pairs(self) -> Pairs:
        """Return every pair with a known distance, or a sample of them."""
        sample = self._sample
        return Pairs(sample.distances, sample.drawn, sample.distances * self.scale, sample.sampled)

    def stress_shares(self, observer: Observer) -> Array:
        """Return each point's percentage of the stress, in the layout's order."""
        from mdscli.scores.pointwise import stress_per_point

        shares = np.empty(len(self._rows))
        xy = self._xy / self.scale
        shares[self._rows] = stress_per_point(self._source, xy, self._weights, self._threads, observer)
        return np.nan_to_num(shares)
