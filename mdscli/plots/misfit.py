"""How a layout departs from its input, as pictures show it: pair by pair, and point by point."""

import numpy as np

from mdscli.data import Array, Input, Layout
from mdscli.files.ids import match_rows, matched_points
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.scores.pointwise import shepard_pairs, stress_per_point
from mdscli.stress.sums import POWERS, default_weights


class Misfit:
    def __init__(self, layout: Layout, source: Input, options: PlotOptions, pair_count: int) -> None:
        own = layout.summary.get("weights")
        self._weights = options.weights or (own if own in list(POWERS) else default_weights(source))
        self._rows, self._xy = match_rows(source.ids, layout), matched_points(source.ids, layout)
        self._source, self._threads = source, options.thread_count
        self.pairs = shepard_pairs(source, self._xy, pair_count, 0, self._threads)
        self.scale = self._best_scale()

    def _best_scale(self) -> float:
        """The length that the layout gives to one unit of the input, or 1 if it is about that."""
        apart = self.pairs.distances > 0
        given, drawn = self.pairs.distances[apart], self.pairs.drawn[apart]
        pull = drawn / given ** POWERS[self._weights]
        scale = float(pull @ drawn / (pull @ given)) if pull.any() else 1
        return 1 if 0.9 < scale < 1.1 else scale

    def stress_shares(self, observer: Observer) -> Array:
        """In the layout's order."""
        shares = np.empty(len(self._rows))
        xy = self._xy / self.scale
        shares[self._rows] = stress_per_point(self._source, xy, self._weights, self._threads, observer)
        return np.nan_to_num(shares)
