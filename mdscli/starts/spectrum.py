"""The eigenvalues behind a classical layout, and each axis's share of them."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Columns, Summary
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.gaps import with_gaps_filled
from mdscli.limits import MAX_WHOLE_SPECTRUM
from mdscli.observer import Observer
from mdscli.starts.classical import inner_products
from mdscli.stress.dense.terms import DenseTerms

MAX_CHEAP_SPECTRUM = 600  # Finding every eigenvalue of so many items takes a fiftieth of a second.


class Spectrum(NamedTuple):
    table: Columns
    summary: Summary


def spectrum(terms: DenseTerms, coordinates: Array, unit: float, is_wanted: bool) -> Spectrum:
    """Return the largest component's eigenvalues: all where that is cheap, or else those of its axes."""
    group = terms.group
    size = int(group.sizes[0])
    dim = coordinates.shape[1]
    is_euclidean = group.distances.euclidean_points() is not None  # Then the trace says all that is needed.
    most = MAX_WHOLE_SPECTRUM if is_wanted else SMALL if is_euclidean else MAX_CHEAP_SPECTRUM
    if group.is_bundle or size <= most:
        largest = with_gaps_filled(group.between(0, 1), Observer())
        values = np.linalg.eigvalsh(inner_products(largest.distances.square()))[::-1]
        trace = values.sum()
        rounding = 1e-6 if group.distances.dtype == np.float32 else 1e-11
        values[np.abs(values) < rounding * values[0]] = 0
        return _described(values, dim, unit, trace, _whole_totals(values))
    if group.distances.has_gaps:
        trace = np.square(with_gaps_filled(group, Observer()).distances.square()).sum() / (2 * size)
    else:
        trace = terms.multiply_by_squares(np.ones((size, 1))).sum() / (2 * size)
    values = coordinates.var(axis=0) * size
    if is_euclidean:
        return euclidean_spectrum(values, dim, unit, trace)
    return _described(values, dim, unit, trace, None)


def euclidean_spectrum(values: Array, dim: int, unit: float, trace: float) -> Spectrum:
    """Describe the leading eigenvalues of distances that are known to have no negative one."""
    return _described(values, dim, unit, trace, _Totals(positive=trace, negative=0.0, negative_count=0))


class _Totals(NamedTuple):
    """Sums over all eigenvalues."""

    positive: float
    negative: float  # of their absolute values
    negative_count: int


def _whole_totals(values: Array) -> _Totals:
    return _Totals(values[values > 0].sum(), np.abs(values[values < 0]).sum(), int((values < 0).sum()))


def _described(values: Array, dim: int, unit: float, trace: float, totals: _Totals | None) -> Spectrum:
    denominators = {
        "share": totals.positive + totals.negative if totals else np.nan,
        "share_of_positive": totals.positive if totals else np.nan,
        "share_of_trace": trace,
    }
    shares = {name: values / (total or 1) for name, total in denominators.items()}
    table = {"axis": np.arange(1, len(values) + 1), "eigenvalue": values * unit**2, **shares}
    name = "share_of_positive" if totals else "share_of_trace"
    summary: Summary = {
        "axis_shares": shares[name][:dim].clip(0).tolist(),
        "axis_shares_of": "positive eigenvalues" if totals else "trace",
        "share_of_trace": float(shares["share_of_trace"][:dim].clip(0).sum()),
    }
    if totals:
        summary["eigenvalue_share"] = float(shares["share"][:dim].clip(0).sum())
        summary["negative_eigenvalues"] = totals.negative_count
        summary["negative_share"] = float(totals.negative / (denominators["share"] or 1))
    return Spectrum(table, summary)
