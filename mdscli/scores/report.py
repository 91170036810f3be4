"""From the layouts of one input to a flat row of figures for each."""

import math
from collections import defaultdict

import numpy as np

from mdscli.data import Array, Columns, Summary
from mdscli.dissimilarities.components import count_components
from mdscli.errors import UsageError
from mdscli.scores.catalogue import LEADING, MEASURES, SETS, Measure
from mdscli.scores.scored_layout import ScoredLayout
from mdscli.stress.streaming.intervals import Estimated
from mdscli.stress.streaming.measure import stress_per_point
from mdscli.stress.sums import percentages


def report(layouts: list[ScoredLayout], names: list[str], per_vertex: bool) -> list[Summary]:
    """Return a row for each layout, with the measures and sets that `names` lists."""
    chosen = [_choose(layout, names) for layout in layouts]
    _refuse_unused(layouts[0], [measure for measures in chosen for measure in measures], per_vertex)
    rows = [_row(layout, measures) for layout, measures in zip(layouts, chosen, strict=True)]
    if per_vertex:
        for row, table in zip(rows, _per_vertex(layouts), strict=True):
            row["per_vertex"] = table
    return rows


def _first_lack(layout: ScoredLayout, measure: Measure) -> str | None:
    return next(filter(None, map(layout.lacks, measure.needs)), None)


def _choose(layout: ScoredLayout, names: list[str]) -> list[Measure]:
    """A set gives those of its measures that apply. A measure that is named must apply."""
    leading = "stress_1" if layout.model else LEADING[layout.weights]
    chosen: list[str] = []
    for name in names:
        if name in SETS:
            members = leading, *SETS[name]
            chosen += [member for member in members if not _first_lack(layout, MEASURES[member])]
        elif lack := _first_lack(layout, MEASURES[name]):
            raise UsageError(f"{name} needs {lack}")
        else:
            chosen.append(name)
    return [MEASURES[name] for name in dict.fromkeys(chosen)]


def _refuse_unused(layout: ScoredLayout, measures: list[Measure], per_vertex: bool) -> None:
    """An option that none of the measures uses is an error."""
    options = layout.options
    followed = {measure.follows for measure in measures}
    for option in "ties", "neighbours":
        if option not in followed:
            users = " or ".join(name for name, measure in MEASURES.items() if measure.follows == option)
            options.refuse(option, because=f"unless --metrics has {users}")
    if not any(measure.streamed for measure in measures):
        options.refuse("sources", because="unless --metrics has a stress")
        if not per_vertex:
            options.refuse("weights", because="unless --metrics has a stress")
    if not any("reference" in measure.needs for measure in measures):
        options.refuse("reference", because="unless --metrics has a measure that uses it")
    for measure in measures:
        if options.exact and len(layout.points) > measure.exact_up_to:
            raise UsageError(
                f"--exact does not apply to {measure.name}, which samples above"
                f" {measure.exact_up_to:,} points; leave it out of --metrics"
            )
    if per_vertex and (lack := layout.lacks("input or model")):
        raise UsageError(f"--per-vertex needs {lack}")


def _number(value: float | None) -> float | None:
    """Return a plain Python number, or None for an undefined score."""
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(value, int | np.integer) else float(value)


def _compute(layout: ScoredLayout, measures: list[Measure]) -> dict[str, float | Estimated | None]:
    # Rank measures may be refused for want of memory, and should not wait for the stress to find that out.
    # The angles of crossings come first too, since finding them gives the count for nothing.
    in_order = [measure for measure in MEASURES.values() if measure in measures]
    in_order.sort(key=lambda measure: (measure.streamed, measure.name == "crossings"))
    values: dict[str, float | Estimated | None] = {}
    for measure in in_order:
        # Every order agrees with a layout that is one point, and none of its edges cross.
        is_undefined = layout.is_one_point and not measure.streamed and "grid" not in measure.needs
        values[measure.name] = None if is_undefined else measure.compute(layout)
    return values


def _with_interval(measure: Measure, estimate: Estimated) -> Summary:
    margin = _number(estimate.margin)
    value = _number(estimate.value)
    low = high = None
    if value is not None and margin is not None:
        low = max(value - margin, measure.range.least)
        high = value + margin
    return {measure.name: value, f"{measure.name}_low": low, f"{measure.name}_high": high}


def _row(layout: ScoredLayout, measures: list[Measure]) -> Summary:
    row: Summary = {"layout": layout.name}
    values = _compute(layout, measures)
    estimated = []
    for measure in measures:
        value = values[measure.name]
        if isinstance(value, Estimated):
            row |= _with_interval(measure, value)
            estimated.append(measure)
        else:
            row[measure.name] = _number(value)
    row |= _about_input(layout, measures)
    row |= _settings(layout, measures)
    row["estimated"] = bool(estimated)
    if estimated:
        row["estimates"] = " ".join(measure.name for measure in estimated)
        row["sources"] = layout.stress.sources if any(measure.streamed for measure in estimated) else None
        row["seed"] = layout.options.seed
    return row


def _about_input(layout: ScoredLayout, measures: list[Measure]) -> Summary:
    size = len(layout.points)
    if layout.cache is None:
        return {"vertices": size}
    about: Summary = {
        "input": layout.cache.items.name,
        "reading": layout.cache.items.reading,
        "vertices": size,
        "edges": None if layout.graph is None else len(layout.graph.edges),
        "components": count_components(size, layout.cache.groups),
    }
    if any(measure.streamed for measure in measures):
        stress = layout.stress
        pairs = stress.pairs - stress.zero_pairs if stress.power else stress.pairs
        about |= {"weights": layout.weights, "pairs": pairs, "excluded_pairs": math.comb(size, 2) - pairs}
    return about


def _settings(layout: ScoredLayout, measures: list[Measure]) -> Summary:
    """Return what else a reader must know to compare these measures with others."""
    followed = {measure.follows for measure in measures}
    settings: Summary = {}
    if layout.model and any(measure.follows_model for measure in measures):
        settings["model"] = layout.model.name
    if "ties" in followed:
        settings["ties"] = layout.ties
    if "neighbours" in followed:
        settings["neighbours"] = layout.neighbours
    if "displacement_fit" in followed:
        settings["displacement_fit"] = "aspect kept"
    if any("reference" in measure.needs for measure in measures):
        settings["shared_ids"] = len(layout.reference.shared)
    return settings


def _per_vertex(layouts: list[ScoredLayout]) -> list[Columns]:
    """Return each item's percentage of the stress, as drawn and at the best scale."""
    shares = {}
    plain_by_weights = defaultdict(list)
    for at, layout in enumerate(layouts):
        if layout.model:  # A fit leaves a run at the best scale for its own model.
            shares[at] = layout.model.per_point, layout.model.per_point
        else:
            plain_by_weights[layout.weights].append(at)
    for alike in plain_by_weights.values():
        found = _plain_shares([layouts[at] for at in alike])
        for at, (drawn, scaled) in zip(alike, found, strict=True):
            shares[at] = drawn, scaled
    return [
        {"id": layout.ids, "stress_percent": shares[at][0], "scaled_stress_percent": shares[at][1]}
        for at, layout in enumerate(layouts)
    ]


def _plain_shares(layouts: list[ScoredLayout]) -> Array:
    """Return (layouts, 2, items), for layouts with the same weights. They share one pass over the pairs."""
    cache = layouts[0].input
    power = layouts[0].stress.power
    sized = [layout.points * scale for layout in layouts for scale in (1, layout.stress.best(power)[0])]
    threads = cache.options.thread_count
    stress = stress_per_point(cache.distances, cache.groups, sized, power, threads, cache.observer)
    return percentages(stress).reshape(len(layouts), 2, -1)
