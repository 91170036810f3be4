"""From a study to a flat row of figures for each layout."""

import copy
import math
from typing import Any, get_args

import numpy as np

from mdscli.data import Columns, Graph, Layout, Summary
from mdscli.distances.components import count_components
from mdscli.errors import UsageError
from mdscli.scores.case import Case, Study
from mdscli.scores.catalogue import LEADING, MEASURES, SETS, Measure, Setting
from mdscli.scores.pointwise import percentages
from mdscli.stress.streaming.measure import Stress, stress_by_item


def _chosen(case: Case, names: list[str]) -> list[Measure]:
    """A set gives those of its measures that apply. One that is named must apply."""
    chosen: dict[str, Measure] = {}
    for name in names:
        for each in [LEADING[case.weights], *SETS[name]] if name in SETS else [name]:
            lack = next(filter(None, map(case.lacks, MEASURES[each].needs)), None)
            if lack and name not in SETS:
                raise UsageError(f"{name} needs {lack}")
            if not lack:
                chosen[each] = MEASURES[each]
    return list(chosen.values())


def _refuse_unused(study: Study, per_vertex: bool) -> None:
    options, case = study.options, study.cases[0]
    measures = [measure for each in study.cases for measure in each.measures]
    followed, streamed = {each.follows for each in measures}, any(each.streamed for each in measures)
    for option in "ties", "neighbours":
        if option not in followed:
            users = " or ".join(name for name, each in MEASURES.items() if each.follows == option)
            options.refuse(option, because=f"unless --metrics has {users}")
    if not streamed:
        options.refuse("sources", because="unless --metrics has a stress")
    if not (streamed or per_vertex or "weights" in followed):
        options.refuse("weights", because="unless --metrics has a stress")
    if not any("reference" in measure.needs for measure in measures):
        options.refuse("reference", because="unless --metrics has a measure that uses it")
    for measure in measures:
        if options.exact and len(case.points) > measure.exact_up_to:
            raise UsageError(
                f"--exact does not apply to {measure.name}, which samples above"
                f" {measure.exact_up_to:,} points; leave it out of --metrics"
            )
    if per_vertex and (lack := case.lacks("input")):
        raise UsageError(f"--per-vertex needs {lack}")


def _number(value: Any) -> float | int | None:
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(value, int | np.integer) else float(value)


def _interval(case: Case, measure: Measure, value: float | None) -> Summary:
    def recomputed(stress: Stress) -> float:
        other = copy.copy(case)
        other.stress = stress
        return measure.compute(other)

    low = high = None
    if value is not None and (margin := _number(case.stress.margin(recomputed))) is not None:
        low, high = max(value - margin, 0.0), value + margin
    return {f"{measure.name}_low": low, f"{measure.name}_high": high}


def _circumstances(case: Case) -> Summary:
    study, size = case.study, len(case.points)
    about: Summary = {"vertices": size}
    if not isinstance(items := study.items, Layout):
        about = {"input": items.name, "reading": items.reading, **about}
        about["edges"] = len(items.edges) if isinstance(items, Graph) else None
        about["components"] = count_components(size, study.parts)
    if any(measure.streamed for measure in case.measures):
        pairs = case.stress.pairs - (case.stress.zero_pairs if case.power else 0)
        about |= {"weights": case.weights, "pairs": pairs, "excluded_pairs": math.comb(size, 2) - pairs}
    followed = {measure.follows for measure in case.measures}
    return about | {name: getattr(case, name) for name in get_args(Setting) if name in followed}


def _values(case: Case) -> Summary:
    """Those that may be refused for want of memory are listed early, and do not wait for the stress."""
    values = {}
    for measure in sorted(MEASURES.values(), key=lambda each: each.streamed):
        if measure in case.measures:
            # Every order agrees with a layout that is one point, and none of its edges cross.
            undefined = not measure.streamed and "grid" not in measure.needs and case.collapsed
            values[measure.name] = None if undefined else _number(measure.compute(case))
    return values


def _row(case: Case) -> Summary:
    row: Summary = {"layout": case.name}
    values, estimates, sources = _values(case), [], None
    for measure in case.measures:
        row[measure.name] = values[measure.name]
        if measure.streamed and case.stress.sources:
            row |= _interval(case, measure, row[measure.name])
            sources = case.stress.sources
            estimates.append(measure.name)
        elif len(case.points) > measure.exact_up_to:
            estimates.append(measure.name)
    row |= {**_circumstances(case), "estimated": bool(estimates)}
    if estimates:
        row |= {"estimates": " ".join(estimates), "sources": sources, "seed": case.options.seed}
    return row


def _per_vertex(study: Study) -> list[Columns]:
    """Each item's percentage of the stress, as drawn and at the best scale."""
    tables: dict[int, Columns] = {}
    for power in {case.power for case in study.cases}:
        cases = [case for case in study.cases if case.power == power]
        layouts = [case.points * scale for case in cases for scale in (1, case.best_scale)]
        threads = study.options.thread_count
        stress = stress_by_item(study.metric, study.parts, layouts, power, threads, study.observer)
        shares = percentages(stress)
        for case, drawn, scaled in zip(cases, shares[::2], shares[1::2], strict=True):
            tables[case.index] = {
                "id": study.items.ids,
                "stress_percent": drawn,
                "scaled_stress_percent": scaled,
            }
    return [tables[case.index] for case in study.cases]


def report(study: Study, names: list[str], per_vertex: bool) -> list[Summary]:
    for case in study.cases:
        case.measures = _chosen(case, names)
    _refuse_unused(study, per_vertex)
    rows = [_row(case) for case in study.cases]
    if per_vertex:
        for row, table in zip(rows, _per_vertex(study), strict=True):
            row["per_vertex"] = table
    return rows
