"""One timed fit of a comparison, and the distances that an input's fits share."""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

from mdscli.data import Array, Input, Layout, Summary
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.components import distances_of
from mdscli.native.jit import loading_seconds
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.backends import CLOSED_FORMS
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.run import lay_out
from mdscli.pipeline.shared_distances import SharedDistances
from mdscli.workers.tasks import Outcome

MAX_TRIES = 3  # a second try seldom loads anything
MAX_LOADING_SHARE = 0.05  # loading that takes no more of a fit's time than this is just subtracted
IMPORT_SECONDS = 0.2  # about the longest that an import takes

Keywords = dict[str, Any]  # those of `mdscli.layout`


class Steps(NamedTuple):
    """What a fit needs from the public functions, which this package lies below and cannot import."""

    plan: Callable[[Keywords, Input], Plan]
    score: Callable[..., list[Summary]]


class PreparedInput(NamedTuple):
    items: Input
    distances: SharedDistances


class FitResult(NamedTuple):
    summary: Summary
    coordinates: Array | None
    scoring: Outcome  # its value is the row of `score`, if any measure was asked for


def prepare(items: Input, methods: list[Keywords], steps: Steps, observer: Observer) -> PreparedInput:
    """Find the distances and load the kernels outside any fit's time, by one iteration of each method."""
    distances = SharedDistances(distances_of(items))
    for keywords in methods:
        if keywords["backend"] == "smacof" and keywords["weights"] != "uniform" and len(items) > SMALL:
            import_module("scipy.linalg")  # needed only after many iterations, and then in every worker
        brief = {} if keywords["backend"] in CLOSED_FORMS else {"max_iter": 1}
        with suppress(Exception), single_threaded_blas():  # the fit itself will fail again, and say why
            lay_out(items, steps.plan(keywords | brief, items), observer, distances)
    return PreparedInput(items, distances)


def fit(
    prepared: PreparedInput,
    *,
    keywords: Keywords,
    measures: list[str],
    keep_coordinates: bool,
    steps: Steps,
    observer: Observer,
) -> FitResult:
    """Make the fit that `layout` would make with these keywords, and score it by `measures`."""
    plan = steps.plan(keywords, prepared.items)
    layout = timed_fit(prepared, plan, keywords["time_limit"], observer)
    scoring = Outcome()
    if measures:
        try:
            (scoring.value,) = steps.score(layout, metrics=measures, threads=plan.threads, observer=observer)
        except Exception as error:
            scoring = Outcome.from_error(error)
    return FitResult(layout.summary, layout.coordinates if keep_coordinates else None, scoring)


def timed_fit(prepared: PreparedInput, plan: Plan, time_limit: float, observer: Observer) -> Layout:
    """Fit, and fit again if much of the time went on loading code. The result is the same."""
    for _ in range(MAX_TRIES):
        modules_before = len(sys.modules)
        loading_before = loading_seconds()
        with single_threaded_blas(), observer.time_limit(time_limit):
            layout = lay_out(prepared.items, plan, observer, prepared.distances)
        loading = loading_seconds() - loading_before
        importing = IMPORT_SECONDS if len(sys.modules) > modules_before else 0
        if loading + importing <= MAX_LOADING_SHARE * layout.summary["seconds"]:
            layout.summary["seconds"] -= loading
            break
    return layout
