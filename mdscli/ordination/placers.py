"""Choose how a run takes new items, and recover from it what that needs."""

import numpy as np

from mdscli.data import DistanceTable, Layout
from mdscli.dissimilarities.components import distances_of
from mdscli.errors import DataError
from mdscli.observer import Observer
from mdscli.options.backends import CLOSED_FORMS
from mdscli.ordination.disparities import DisparityCurve
from mdscli.ordination.placing import GowerPlacer, Placer, StressPlacer
from mdscli.stress.sums import POWERS

KNOWN_ITEMS = 16  # So many for each axis are placed afresh, to find the constants of Gower's formula.


def placer_for(run: Layout, threads: int, observer: Observer) -> Placer:
    """Return the way in which a result of `layout`, with its input, takes new items."""
    if run.summary["backend"] in CLOSED_FORMS:
        return _gower_placer(run, threads, observer)
    table = None
    if isinstance(run.input, DistanceTable) and not (run.input.stepacross or run.input.correction):
        table = run.input.distances
    return StressPlacer(run.coordinates, POWERS[run.summary["weights"]], _curve(run), table)


def _gower_placer(run: Layout, threads: int, observer: Observer) -> GowerPlacer:
    assert run.input is not None
    if run.summary.get("missing_pairs") or run.summary["components"] > 1:
        raise DataError(
            f"{run.name}: it lacks some distances, and Gower's formula needs them all;"
            " fit it with --backend smacof"
        )
    count = min(len(run), KNOWN_ITEMS * run.coordinates.shape[1])
    items = np.random.default_rng(0).choice(len(run), count, replace=False)
    distances = distances_of(run.input, precise=True, threads=threads, observer=observer)
    return GowerPlacer(run.coordinates, items, distances.rows(items) * distances.unit)


def _curve(run: Layout) -> DisparityCurve | None:
    """Return the transform that a run has fitted, or None if it kept the dissimilarities as they were."""
    transform = run.summary.get("transform", "ratio")
    if transform == "ratio" or not run.coordinates.any():
        return None
    if "pairs" not in run.diagnostics:
        raise DataError(
            f"{run.name}: it does not hold the transform that it fitted; fit it again, to the end"
        )
    pairs = run.diagnostics["pairs"]
    return DisparityCurve.through(pairs["dissimilarity"], pairs["disparity"], transform == "interval")
