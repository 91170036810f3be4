"""The coordinates that a fit begins from."""

from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.gaps import with_gaps_filled
from mdscli.errors import Unfinished
from mdscli.observer import Observer
from mdscli.starts.axes import in_dimensions
from mdscli.starts.classical import classical, small_classical
from mdscli.starts.pivot_mds import far_apart, pivot_mds
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.sparse.terms import SparseTerms
from mdscli.stress.terms import Terms

MEAN_FILLED = "mean-filled"  # This kind is SMACOF's published classical start, whose gaps take the mean.
PIVOTS = 200  # PivotMDS takes this many, unless the terms have pivots of their own.
QUICKLY_SOLVED = 10_000  # Classical scaling of this many items in small components takes a moment.
QUICKLY_SEARCHED = 2e6  # So do searches that reach this many items in all.


class Start(NamedTuple):
    coordinates: Array
    stage: str  # its name in the summary


def named_start(
    terms: Terms, kind: str, dim: int, rng: np.random.Generator, threads: int, observer: Observer
) -> Start:
    """Return the `random`, `classical` or `pivot` start, or a rougher one if the run must stop first."""
    if kind == "random":
        return Start(rng.standard_normal((terms.group.size, dim)), kind)
    try:
        if kind in ("classical", MEAN_FILLED) and isinstance(terms, DenseTerms):
            return Start(classical(terms, dim, threads, observer, by_mean=kind == MEAN_FILLED), "classical")
        return Start(_pivot_layout(terms, dim, rng, observer), "pivot")
    except Unfinished:  # The first steps of an eigensolver give only noise.
        return fallback_layout(terms.group, None, dim)


def _pivot_layout(terms: Terms, dim: int, rng: np.random.Generator, observer: Observer) -> Array:
    group = with_gaps_filled(terms.group, observer)
    if group.is_bundle:
        return small_classical(group, dim)
    if isinstance(terms, SparseTerms):
        rows = terms.pivots.rows(terms.pivots.count, group.size)
    else:
        rows = group.distances.rows(rng.permutation(group.size)[:PIVOTS])
    coordinates = group.centred(pivot_mds(rows, dim))
    return coordinates * terms.stress_sums(coordinates).best_scale


def given_start(terms: Terms, given: Array, dim: int) -> Start:
    """Bring a layout in any units near the right size, before float32 sums over it would fail."""
    centred = terms.group.centred(given)
    resized = centred / (np.abs(centred).max() or 1) * (terms.longest / 2)
    return Start(in_dimensions(terms.group, resized, dim), "given")


def fallback_layout(group: ComponentGroup, given: Array | None, dim: int) -> Start:
    """Return the given start at the right scale, or else the best layout that takes next to no time."""
    if given is None and group.is_bundle:
        if group.size <= QUICKLY_SOLVED and not group.distances.has_gaps:
            return Start(small_classical(group, dim), "classical")
        return Start(np.random.default_rng(0).random((group.size, dim)), "random")
    pivots, targets = far_apart(group.distances, int(np.clip(QUICKLY_SEARCHED / group.size, 3, 8)))
    is_known = np.isfinite(targets)
    targets[~is_known] = targets.mean(where=is_known)  # There is no time for a better estimate.
    points = pivot_mds(targets, dim) if given is None else in_dimensions(group, given, dim)
    drawn = np.where(is_known, [np.linalg.norm(points - points[pivot], axis=1) for pivot in pivots], 0)
    scale = np.vdot(drawn, targets) / (np.vdot(drawn, drawn) or 1)
    if given is None:
        return Start(points * scale, "pivot")
    is_near = 2 / 3 < scale < 3 / 2  # So few pairs could only spoil such a scale.
    return Start(points if is_near else points * scale, "given")
