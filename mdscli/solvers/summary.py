"""The summary of a finished fit."""

from mdscli.data import Array, Graph, Items, Summary
from mdscli.distances.base import Distances
from mdscli.distances.components import ComponentGroup
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.fit import Fit
from mdscli.stress.streaming.measure import measure_stress
from mdscli.stress.sums import StressSums, figures

CONVERGED = ("stress_tolerance", "movement_tolerance", "closed_form")
SAMPLED_SOURCES = 16  # for the figures of a large fit, or more where they come cheap
SAMPLED_PAIRS = 250_000
UNMEASURED = {**dict.fromkeys(figures(StressSums(), StressSums(), StressSums())), "estimated": False}


def input_summary(source: Items, components: int) -> Summary:
    return {
        "input": source.name,
        "reading": source.reading,
        "vertices": len(source),
        "edges": len(source.edges) if isinstance(source, Graph) else None,
        "components": components,
    }


def fit_summary(
    lead: Fit, weights: str, pivots: int, seconds: float, options: LayoutOptions, observer: Observer
) -> Summary:
    termination = observer.stop_reason or lead.termination
    return {
        "backend": options.backend,
        "weights": weights,
        "pivots": pivots,
        "dim": options.dim,
        "seed": options.seed,
        "stages": list(lead.stages),
        "iterations": lead.iterations,
        "termination": termination,
        "converged": termination in CONVERGED,
        "seconds": seconds,
    }


def summed_figures(sums: list[tuple[StressSums, StressSums, StressSums]]) -> Summary:
    """From the sums of several parts or sources, each as `figures` takes them."""
    own, uniform, relative = (sum((each[kind] for each in sums), StressSums()) for kind in range(3))
    return {**figures(own, uniform, relative), "estimated": False}


def searched_figures(
    metric: Distances,
    parts: list[ComponentGroup],
    coordinates: Array,
    power: int,
    exact: bool,
    options: LayoutOptions,
    observer: Observer,
) -> Summary:
    """From distances found afresh: all of them if `exact`, else those of a sample of sources."""
    observer.raise_if_stopped()
    sources = None if exact else max(SAMPLED_SOURCES, SAMPLED_PAIRS // len(coordinates))
    (stress,) = measure_stress(
        metric, parts, [coordinates], power, options.thread_count, observer, sources, options.seed
    )
    if stress.sources is None:
        return {**stress.figures(), "estimated": False}
    margin = stress.margin(lambda sample: sample.under(power).normalized)
    return {**stress.figures(), "estimated": True, "normalized_error_margin": margin}
