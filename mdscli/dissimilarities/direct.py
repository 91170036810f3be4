"""What tables and points have in common: any distance can be had directly, with no search."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import FLOAT32_RANGE, SMALL, Distances, Spacing, round_off
from mdscli.dissimilarities.search import BATCH

SAMPLED_ROWS = 16


class DirectDistances(Distances):
    """Distances that are looked up or computed pair by pair."""

    @abstractmethod
    def plain_rows(self, sources: Array) -> Array:
        """Return a row for each source, in the input's units, with NaN where a distance is unknown."""

    @abstractmethod
    def _fill(self, sources: Array, out: Array) -> None:
        """Write the first columns of `from_sources`."""

    @cached_property
    def _sample(self) -> Array:
        """The distances from a few items, in the input's units, with NaN where they are zero or unknown."""
        chosen = np.linspace(0, self.size - 1, min(self.size, SAMPLED_ROWS)).astype(np.uint32)
        found = self.plain_rows(chosen)
        found = np.where(found > 0, found, np.nan)
        return found[~np.isnan(found).all(axis=1)]

    def near_distances(self) -> Array:
        return np.nanmin(self._sample, axis=1) / self.unit if len(self._sample) else np.ones(1)

    @cached_property
    def spacing(self) -> Spacing:
        nearest = float(np.median(self.near_distances()))
        return Spacing(nearest, 2 * nearest)

    @cached_property
    def dtype(self) -> np.dtype:  # type: ignore[override]
        if self.precise or not len(self._sample):
            return np.dtype(np.float64)
        sample = self._sample[self._sample > 0][:: 1 + self.size // 256]
        short = np.quantile(sample, 0.01)
        return np.dtype(np.float32 if sample.max() < short * FLOAT32_RANGE else np.float64)

    def from_source(self, source: int, ceiling: Array | None = None) -> Array:
        distances = self.row(source).astype(self.dtype)
        return distances if ceiling is None else np.minimum(ceiling, distances, out=ceiling)

    def from_sources(self, sources: Array) -> Array:
        out = np.empty((self.size, BATCH), self.dtype)
        out[:, len(sources) :] = np.inf
        self._fill(sources, out)
        return round_off(out) if self.size <= SMALL and self.dtype == np.float64 else out

    def row(self, source: int) -> Array:
        found = self.plain_rows(np.array([source]))[0].astype(float, copy=False) / self.unit
        found[np.isnan(found)] = np.inf
        return found
