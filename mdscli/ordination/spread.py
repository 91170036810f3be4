"""How far each point moves among the refits of a bootstrap or a jackknife."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Summary
from mdscli.procrustes import aligned

MIN_PLACES = 3  # Fewer lie on a line, and make no ellipse.


class Spread(NamedTuple):
    covariances: Array  # (items, dim, dim), with NaN for an item that too few refits hold
    misfits: (
        Array  # for each refit, its squared distance from the whole fit, as a share of that fit's variance
    )
    figures: Summary

    def columns(self) -> Columns:
        """Return `var_1`, `var_2`, ... and `cov_1_2`, ..., with a row for each item."""
        axes = range(self.covariances.shape[1])
        variances = {f"var_{axis + 1}": self.covariances[:, axis, axis] for axis in axes}
        pairs = combinations(axes, 2)
        return variances | {f"cov_{a + 1}_{b + 1}": self.covariances[:, a, b] for a, b in pairs}


def spread_of(refits: list[Array], whole: Array, inflation: float) -> Spread:
    """Turn, shift and resize each refit onto the whole fit, and measure what differences remain.

    A refit has NaN for the items that it left out. `inflation` is how many times the variance of the whole
    fit exceeds that among the refits.
    """
    whole = whole - whole.mean(axis=0)
    is_held = ~np.isnan([refit[:, 0] for refit in refits])
    offsets = np.zeros((len(refits), *whole.shape))
    for offset, refit, held in zip(offsets, refits, is_held, strict=True):
        offset[held] = aligned(refit[held], whole[held], scale=True) - whole[held]
    misfits = np.square(offsets).sum(axis=(1, 2)) / (is_held @ np.square(whole).sum(axis=1))

    counts = is_held.sum(axis=0)
    bias = offsets.sum(axis=0) / np.maximum(counts, 1)[:, None]
    deviations = (offsets - bias) * is_held[:, :, None]
    freedom = np.where(counts >= MIN_PLACES, counts - 1, np.nan)
    covariances = inflation * np.einsum("ria,rib->iab", deviations, deviations) / freedom[:, None, None]

    # These are de Leeuw and Meulman's (1986) figures. An item that was left out counts at its mean place.
    scatter = np.square(deviations).sum()
    total = scatter + len(refits) * np.square(whole + bias).sum()
    instability = float(scatter / total)
    drift = float(len(refits) * np.square(bias).sum() / total)
    figures = {"stability": 1 - instability, "cross_validity": 1 - drift, "dispersion": instability + drift}
    return Spread(covariances, misfits, figures)
