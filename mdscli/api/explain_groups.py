"""The tests that `explain` makes on the input's distances: PERMANOVA and dispersion."""

import logging

import numpy as np

from mdscli.api.explain_variables import Factor
from mdscli.data import Array, Graph, Input, Layout, PointTable, Summary
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import distances_of
from mdscli.dissimilarities.square import square_table
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.explain import ExplainOptions
from mdscli.ordination.dispersion import dispersion, distances_to_centroids, distances_to_medians
from mdscli.ordination.permanova import group_squares, permanova
from mdscli.ordination.permutations import Permutations

log = logging.getLogger("mdscli")
GROUP_TESTS = ("permanova_f", "permanova_r2", "permanova_p", "dispersion_f", "dispersion_p")
MEDIAN_TABLES = 6  # Finding every principal coordinate takes the room of this many tables of distances.


def group_tests(
    layout: Layout,
    factors: list[Factor],
    permutations: Permutations,
    options: ExplainOptions,
    observer: Observer,
) -> dict[str, Summary]:
    """Return the `GROUP_TESTS` of each factor by its name, or say why there are none."""
    source = layout.input
    if source is None:
        log.warning("there is no PERMANOVA, since %s %s", layout.name, _lack_of(layout))
        return {}
    if options.dispersion == "median":
        job = f"--dispersion median of {len(source):,} items"
        require_memory(MEDIAN_TABLES * 8 * len(source) ** 2, job, "use --dispersion centroid")
    threads = options.thread_count
    distances = distances_of(source, True, threads, observer)
    found = group_squares(distances, [factor.values for factor in factors], permutations, threads, observer)
    if found is None:
        cause = "is not connected" if isinstance(source, Graph) else "has unknown distances"
        log.warning("there is no PERMANOVA, since %s %s", source.name, cause)
        return {}
    log.info("PERMANOVA on %s; dispersion about each group's %s", _described(source), options.dispersion)
    if len(factors) > 1:
        log.info("each factor is tested alone; for a design with several, export `mdscli distances`")

    tests = {}
    for factor, squares in zip(factors, found, strict=True):
        known = factor.known
        codes = factor.values[known]
        if options.dispersion == "centroid":
            spreads = distances_to_centroids(squares.to_own_group[known], codes)
        else:
            spreads = distances_to_medians(_table_among(known, distances, threads, observer), codes)
        figures = *permanova(squares, codes), *dispersion(spreads, codes, permutations.among(known), observer)
        tests[factor.name] = dict(zip(GROUP_TESTS, figures, strict=True))
    return tests


def _lack_of(layout: Layout) -> str:
    if layout.model_input is not None:
        return "is not the fit of one square table; name one with --input"
    return "holds no distances; save the run with -o FILE.h5, or name its input with --input"


def _described(source: Input) -> str:
    if isinstance(source, Graph):
        return "the graph's shortest paths"
    changes = [*getattr(source, "standardize", ()), source.stepacross and "stepacross", source.correction]
    listed = ", ".join(change for change in changes if change)
    plain = f"{source.metric} distances" if isinstance(source, PointTable) else "the given distances"
    return f"{plain} (with {listed})" if listed else plain


def _table_among(kept: Array, distances: Distances, threads: int, observer: Observer) -> Array:
    return square_table(distances, threads, observer)[np.ix_(kept, kept)] / distances.unit
