"""Signs that an ordinal fit's low stress says nothing about the data."""

import numpy as np

from mdscli.models.findings import Findings, Residuals, collapse

LOW_STRESS = 0.02
NEARLY_ZERO = 1e-3  # This is the stress-1 at which vegan's metaMDS warns.
POOR_METRIC_FIT = 0.01  # With less error than this, the dissimilarities themselves fit, and zero is honest.
DISTANCE_LEVELS = 50
SHRUNK = 0.5  # A collapse draws pairs at less than this share of their dissimilarity,
SHRUNK_SHARE = 0.02  # and does so to at least this share of them.


def _has_collapsed(residuals: Residuals) -> bool:
    """Tell whether a fit owes a stress near zero to drawing groups of different items as points."""
    pairs = residuals.pairs
    is_apart = pairs.dissimilarity > 0
    distinct = len(np.unique(pairs.dissimilarity[is_apart]))
    if not residuals.sums.normalized <= LOW_STRESS or distinct < 4:
        return False
    if np.mean(pairs.distance < SHRUNK * pairs.dissimilarity) < SHRUNK_SHARE:  # Tight groups can be real.
        return False
    drawn = np.sort(pairs.distance[is_apart])
    # Either a twentieth of the distances are ten times shorter than all the rest,
    is_jump = drawn[:-1] < 0.1 * drawn[1:]
    if is_jump[max(2, len(drawn) // 20) :].any():
        return True
    # or nearly all of them take one of three values, where the dissimilarities take many.
    counts = np.sort(np.bincount(np.round(drawn / drawn[-1] * DISTANCE_LEVELS).astype(int)))
    return distinct >= 10 and bool(counts[-3:].sum() >= 0.95 * len(drawn))


def degeneracy(residuals: list[Residuals], stress_1: float | None, metric_error: float | None) -> Findings:
    """Report whether an ordinal fit has collapsed, or has too few items to constrain it."""
    hint = "use --transform spline or ratio, or fit each group alone"
    findings = collapse(any(map(_has_collapsed, residuals)), "groups of items are drawn as points", hint)
    if findings.summary["collapsed"] or stress_1 is None or metric_error is None:
        return findings
    if stress_1 < NEARLY_ZERO and metric_error > POOR_METRIC_FIT:
        warning = (
            "the stress is nearly zero, so there may be too few items to settle an ordinal fit;"
            " lower --dim, or use --transform ratio"
        )
        return findings | Findings({"warning": warning})
    return findings
