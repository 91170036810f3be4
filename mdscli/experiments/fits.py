"""One timed fit of a comparison, and the distances that an input's fits share."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

import mdscli
from mdscli.data import Array, Input, Layout, Summary
from mdscli.distances.base import SMALL
from mdscli.native.jit import loading_seconds
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.problem import Problem
from mdscli.workers.tasks import Outcome

MAX_TRIES = 3  # a second try seldom loads anything
MAX_LOADING_SHARE = 0.05  # loading that takes no more of a fit's time than this is just subtracted
IMPORT_SECONDS = 0.2  # about the longest that an import takes


class FitResult(NamedTuple):
    summary: Summary
    coordinates: Array | None
    scoring: Outcome  # its value is the row of `score`, if any measure was asked for


def prepare(items: Input, methods: list[dict[str, Any]], observer: Observer) -> Problem:
    """Find the distances and load the kernels outside any fit's time, by one iteration of each method."""
    problem = Problem(items, keep=True)
    for keywords in methods:
        brief = {"max_iter": 1} if keywords["backend"] in ("sgd", "smacof") else {}
        options = LayoutOptions.parse({**keywords, **brief, "time_limit": None})
        if options.backend == "smacof" and options.weights != "uniform" and len(items) > SMALL:
            import_module("scipy.linalg")  # needed only after many iterations, and then in every worker
        with suppress(Exception), single_threaded_blas():  # the fit itself will fail again, and say why
            problem.solve(options, observer)
    return problem


def fit(
    keywords: dict[str, Any],
    measures: list[str],
    keep_coordinates: bool,
    problem: Problem,
    observer: Observer,
) -> FitResult:
    """Make the fit that `layout` would make with these keywords, and score it by `measures`."""
    options = LayoutOptions.parse(keywords)
    layout = timed_fit(problem, options, observer)
    scoring = Outcome()
    if measures:
        try:
            (scoring.value,) = mdscli.score(
                layout, metrics=",".join(measures), threads=options.threads, observer=observer
            )
        except Exception as error:
            scoring = Outcome.from_error(error)
    return FitResult(layout.summary, layout.coordinates if keep_coordinates else None, scoring)


def timed_fit(problem: Problem, options: LayoutOptions, observer: Observer) -> Layout:
    """Fit, and fit again if much of the time went on loading code. The result is the same."""
    for _ in range(MAX_TRIES):
        modules = len(sys.modules)
        loaded_before = loading_seconds()
        with single_threaded_blas(), observer.time_limit(options.time_limit):
            layout = problem.solve(options, observer)
        loading = loading_seconds() - loaded_before
        importing = IMPORT_SECONDS if len(sys.modules) > modules else 0
        if loading + importing <= MAX_LOADING_SHARE * layout.summary["seconds"]:
            layout.summary["seconds"] -= loading
            break
    return layout
