"""`mdscli.stability`."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mdscli.api.plan import plan
from mdscli.api.public import InputLike, takes_options
from mdscli.api.stability_studies import choose_study, read_with_options, refuse_unsuited
from mdscli.data import Array, Layout
from mdscli.errors import DataError, Stopped
from mdscli.files.column_names import renamed
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.cluster import ClusterOptions
from mdscli.options.layout import LayoutOptions
from mdscli.options.stability import DEFAULT_LEVEL, StabilityOptions
from mdscli.ordination.resampling import Refit, Resampling, Study
from mdscli.ordination.spread import spread_of
from mdscli.pipeline.run import lay_out
from mdscli.workers.executor import Executor
from mdscli.workers.observers import TaskObserver
from mdscli.workers.tasks import Task

log = logging.getLogger("mdscli")
MIN_REFITS = 5  # A study that is stopped with fewer has nothing to say of ellipses or of p.
MAX_FAILED_SHARE = 0.1  # With more failures, the refits that remain are no fair sample.
SAME_STRESS = 1e-6  # A shuffled input that fits this nearly as well counts as fitting as well.


@takes_options(StabilityOptions, ClusterOptions, omit=["shard"])
def stability(source: InputLike, *, observer: Observer | None = None, **keywords: Any) -> Layout:
    """Fit an input many times over, to see how far its layout can be trusted.

    Parameters
    ----------
    source : path, graph, data frame, array or result
        An input, as for `layout`. A result or a saved run gives its input, and the options of its fit.
    observer : Observer, optional
        It is told of the progress, and may stop the work, which then reports on the refits so far.
    {options}

    Returns
    -------
    Layout
        The fit of the whole input. `dimensions` adds that table to its `diagnostics`. `permutation` adds
        the table `permutations`, and `p` to its `summary`. `bootstrap` and `jackknife` add each point's
        covariance to its `attributes`, as `var_1`, `var_2`, `cov_1_2` and so on.
    """
    workers = ClusterOptions.take(keywords)
    workers.refuse("shard", because="to stability, whose refits make one result")
    options = StabilityOptions.parse(keywords)
    observer = observer or Observer()
    with observer.time_limit(options.time_limit), single_threaded_blas():
        with observer.reading():
            items, of_run = read_with_options(source, options)
        fit = LayoutOptions.parse(options.fit_keywords(of_run))
        refuse_unsuited(items, fit, options)
        whole = lay_out(items, plan(fit, items), TaskObserver(partial(_stop_if_asked, observer)))
        study = choose_study(items, whole, fit, options, observer)
        refits = _refits(study, whole.name, Executor(workers, study.count, options.threads, observer))
        if len(refits) < (1 if options.method == "dimensions" else min(MIN_REFITS, study.count)):
            observer.expect_no_result()
            raise Stopped
        return _result(whole, study, refits, options, observer.stop_reason)


def _stop_if_asked(observer: Observer) -> None:
    """The first fit is no result by itself, so a stop gives it up."""
    observer.progress("fitting", 0, 1)
    if observer.should_stop():
        raise Stopped


def _shared(study: Study, observer: Observer) -> Study:
    return study


def _refit(number: int, study: Study, observer: Observer) -> Refit:
    with single_threaded_blas():
        return study.refit(number, observer)


def _refits(study: Study, name: str, executor: Executor) -> dict[int, Refit]:
    """Return the refits by their numbers, in order, but for a few that fail and any that a stop prevents."""
    setup = partial(_shared, replace(study, plan=replace(study.plan, threads=executor.threads)))
    tasks = (Task(number, partial(_refit, number), setup) for number in range(study.count))
    refits: dict[int, Refit] = {}
    errors = []
    with suppress(Stopped), executor.run(tasks, "refits") as outcomes:
        for number, outcome in outcomes:
            if outcome.error is None:
                refits[number] = outcome.value
                if len(refits) == MIN_REFITS:
                    executor.observer.expect_result()
                continue
            errors.append(outcome.error.removeprefix(f"{name}: "))
            if len(errors) > MAX_FAILED_SHARE * study.count:
                raise DataError(f"{name}: {len(errors):,} of {study.count:,} refits failed: {errors[0]}")
    if errors:
        log.warning(
            "%s: %d of %d refits failed, and are left out: %s", name, len(errors), study.count, errors[0]
        )
    if collapsed := sum(refit.has_collapsed for refit in refits.values()):
        log.warning(
            "%s: %d of %d refits have collapsed, so their low stress means little",
            name,
            collapsed,
            len(refits),
        )
    return dict(sorted(refits.items()))


def _result(
    whole: Layout, study: Study, refits: dict[int, Refit], options: StabilityOptions, stop_reason: str | None
) -> Layout:
    summary = whole.summary | {"method": options.method, "replicates": len(refits)}
    if stop_reason and len(refits) < study.count:
        summary |= {"termination": stop_reason, "converged": False}
        log.warning("%s: stopped after %d of %d refits", whole.name, len(refits), study.count)
    result = replace(
        whole, summary=summary, options=options.as_dict() | whole.options, diagnostics=dict(whole.diagnostics)
    )
    numbers = np.array(list(refits)) + 1
    stresses = np.array([refit.stress_1 for refit in refits.values()])
    if options.method == "dimensions":
        result.diagnostics["dimensions"] = {"dim": numbers, "stress_1": stresses}
        return result
    table = {"replicate": numbers, "stress_1": stresses}
    if options.method == "permutation":
        test = _permutation_test(whole.summary["stress_1"], stresses)
        result.summary |= test
        result.diagnostics["permutations"] = table
        result.diagnostics["test"] = {name: np.array([value]) for name, value in test.items()}
        return result
    assert isinstance(study, Resampling)
    spread = spread_of([refit.coordinates for refit in refits.values()], whole.coordinates, study.inflation)
    result.summary |= {
        "level": options.level or DEFAULT_LEVEL,
        "degrees_of_freedom": study.degrees_of_freedom(len(refits)),
        **spread.figures,
    }
    result.attributes = renamed(whole.attributes, spread.columns()) | spread.columns()
    result.diagnostics["replicates"] = table | {"procrustes_disparity": spread.misfits}
    return result


def _permutation_test(observed: float, shuffled: Array) -> dict[str, float]:
    """The real input counts among the permutations, so that p is never 0 and the test is exact."""
    as_good = int(np.count_nonzero(shuffled <= observed + SAME_STRESS))
    return {
        "stress_1": observed,
        "p": (1 + as_good) / (1 + len(shuffled)),
        "replicates": len(shuffled),
        "shuffled_least": float(shuffled.min()),
        "shuffled_mean": float(shuffled.mean()),
    }
