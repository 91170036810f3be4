"""The eigenvalues behind a classical layout."""

import numpy as np

from mdscli.data import Layout
from mdscli.distances.base import SMALL
from mdscli.distances.components import ComponentGroup
from mdscli.solvers.classical import inner_products

WHOLE_SPECTRUM = 2500  # items; beyond them, finding every eigenvalue takes over a second


def add_spectrum(layout: Layout, part: ComponentGroup, unit: float, wanted: bool) -> None:
    """Add the largest component's eigenvalues to a classical layout: all, or else only those of its axes."""
    size = int(part.sizes[0])
    if size > (WHOLE_SPECTRUM if wanted else SMALL):
        points = layout.coordinates[part.members]
        values = ((points - points.mean(axis=0)) ** 2).sum(axis=0)
        shares = positive_shares = np.full(len(values), np.nan)
    else:
        values = np.linalg.eigvalsh(inner_products(part.distances.take(slice(0, size)).square()))[::-1]
        values[np.abs(values) < (1e-11 if part.distances.dtype != np.float32 else 1e-6) * values[0]] = 0
        shares = values / (np.abs(values).sum() or 1)
        positive_shares = values / (values[values > 0].sum() or 1)
        layout.summary["negative_eigenvalues"] = int((values < 0).sum())
        layout.summary["eigenvalue_share"] = float(shares[: layout.coordinates.shape[1]].clip(0).sum())
        values = values * unit**2
    layout.diagnostics["eigenvalues"] = {
        "axis": np.arange(1, len(values) + 1),
        "eigenvalue": values,
        "share": shares,
        "share_of_positive": positive_shares,
    }
