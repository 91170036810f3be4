"""One timed fit of a comparison, and the distances that an input's fits share."""

import sys
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from numba.core.event import install_timer

from mdscli.data import Array, Input, Summary
from mdscli.distances.base import SMALL
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.problem import Problem

MOST_TRIES = 3
BRIEF = 0.05  # loading that takes no more of a fit's time than this is just subtracted
IMPORT_SECONDS = 0.2  # about the longest that an import takes


def prepare(items: Input, methods: list[LayoutOptions], observer: Observer) -> Problem:
    """One iteration of each method finds the distances and loads the kernels, outside any fit's time."""
    problem = Problem(items, keep=True)
    for options in methods:
        if options.backend == "smacof" and options.weights != "uniform" and len(items) > SMALL:
            import_module("scipy.linalg")  # needed only after many iterations, and then in every worker
        with suppress(Exception), single_threaded_blas():  # the fit itself will fail again, and say why
            problem.solve(replace(options, max_iter=options.max_iter and 1, time_limit=None), observer)
    return problem


def fit(
    keywords: dict[str, Any], keep_coordinates: bool, problem: Problem, observer: Observer
) -> tuple[Summary, Array | None]:
    """A fit that spent long on loading code is timed again. Its result is the same."""
    options = LayoutOptions.parse(keywords)
    for _ in range(MOST_TRIES):
        modules, loading = len(sys.modules), list[float]()
        with (
            install_timer("numba:compiler_lock", loading.append),
            single_threaded_blas(),
            observer.time_limit(options.time_limit),
        ):
            layout = problem.solve(options, observer)
        importing = IMPORT_SECONDS if len(sys.modules) > modules else 0
        if sum(loading) + importing <= BRIEF * layout.summary["seconds"]:
            layout.summary["seconds"] -= sum(loading)
            break
    return layout.summary, layout.coordinates if keep_coordinates else None
