"""The eigenvalues behind a classical layout."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Summary
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.gaps import with_gaps_filled
from mdscli.observer import Observer
from mdscli.starts.classical import inner_products

MAX_WHOLE_SPECTRUM = 2500  # With more items, finding every eigenvalue takes over a second.


class Spectrum(NamedTuple):
    table: Columns
    summary: Summary


def spectrum(group: ComponentGroup, coordinates: Array, unit: float, is_wanted: bool) -> Spectrum:
    """Return the largest component's eigenvalues: all where that is cheap, or else those of its axes."""
    size = int(group.sizes[0])
    summary: Summary = {}
    if size > (MAX_WHOLE_SPECTRUM if is_wanted else SMALL):
        values = coordinates.var(axis=0) * size
        shares = positive_shares = np.full(len(values), np.nan)
    else:
        largest = with_gaps_filled(group.between(0, 1), Observer())
        values = np.linalg.eigvalsh(inner_products(largest.distances.square()))[::-1]
        rounding = 1e-6 if group.distances.dtype == np.float32 else 1e-11
        values[np.abs(values) < rounding * values[0]] = 0
        shares = values / (np.abs(values).sum() or 1)
        positive_shares = values / (values[values > 0].sum() or 1)
        summary["negative_eigenvalues"] = int((values < 0).sum())
        summary["eigenvalue_share"] = float(shares[: coordinates.shape[1]].clip(0).sum())
    table = {
        "axis": np.arange(1, len(values) + 1),
        "eigenvalue": values * unit**2,
        "share": shares,
        "share_of_positive": positive_shares,
    }
    return Spectrum(table, summary)
