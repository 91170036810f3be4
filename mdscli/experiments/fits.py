"""One timed fit of a comparison, and the distances that an input's fits share."""

import sys
from contextlib import suppress
from dataclasses import replace

from numba.core.event import install_recorder

from mdscli.data import Array, Input, Summary
from mdscli.machine.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.problem import Problem

MOST_TRIES = 3


def prepare(items: Input, methods: list[LayoutOptions], observer: Observer) -> Problem:
    """One iteration of each method finds the distances and loads the kernels, outside any fit's time."""
    problem = Problem(items, keep=True)
    for options in methods:
        with suppress(Exception), single_threaded_blas():  # the fit itself will fail again, and say why
            problem.solve(replace(options, max_iter=options.max_iter and 1, time_limit=None), observer)
    return problem


def fit(
    options: LayoutOptions, keep_coordinates: bool, problem: Problem, observer: Observer
) -> tuple[Summary, Array | None]:
    """A fit that had to compile or import something is timed again. Its result is the same."""
    for _ in range(MOST_TRIES):
        modules = len(sys.modules)
        with (
            install_recorder("numba:compiler_lock") as compilations,
            single_threaded_blas(),
            observer.time_limit(options.time_limit),
        ):
            layout = problem.solve(options, observer)
        if not compilations.buffer and len(sys.modules) == modules:
            break
    return layout.summary, layout.coordinates if keep_coordinates else None
