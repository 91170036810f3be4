"""From a study to a flat row of figures for each layout."""

import copy
import math
from typing import Any

import numpy as np

from mdscli.data import Columns, Graph, Layout, Summary
from mdscli.distances.components import count_components
from mdscli.distances.streaming import Stress, stress_by_item
from mdscli.errors import UsageError
from mdscli.scores.case import Case, Study
from mdscli.scores.catalogue import LEADING, MEASURES, SETS, Measure
from mdscli.scores.pointwise import percentages

NEIGHBOURLY = {"trustworthiness", "continuity", "grid_neighbourhood_preservation"}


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


def _refuse_unused(case: Case, measures: list[Measure], per_vertex: bool) -> None:
    options, names = case.options, {measure.name for measure in measures}
    streamed = any(measure.streamed for measure in measures)
    for option, used, users in (
        ("ties", "kruskal_stress" in names, "kruskal_stress"),
        ("neighbours", names & NEIGHBOURLY, "trustworthiness, continuity or a grid's neighbourhoods"),
        ("sources", streamed, "a stress"),
        ("weights", streamed or per_vertex, "a stress"),
        ("reference", any("reference" in measure.needs for measure in measures), "a measure that uses it"),
    ):
        if not used:
            options.refuse(option, because=f"unless --metrics has {users}")
    for measure in measures:
        if options.exact and len(case.points) > (most := measure.exact_up_to(case)):
            raise UsageError(
                f"--exact does not apply to {measure.name}, which samples above {most:,} points;"
                " leave it out of --metrics"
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

    margin = None if value is None else _number(case.stress.margin(recomputed))
    ends = (None, None) if value is None or margin is None else (max(value - margin, 0.0), value + margin)
    return dict(zip((f"{measure.name}_low", f"{measure.name}_high"), ends, strict=True))


def _circumstances(case: Case, measures: list[Measure]) -> Summary:
    study, size, names = case.study, len(case.points), {measure.name for measure in measures}
    about: Summary = {"vertices": size}
    if not isinstance(items := study.items, Layout):
        about = {"input": items.name, "reading": items.reading, **about}
        about["edges"] = len(items.edges) if isinstance(items, Graph) else None
        about["components"] = count_components(size, study.parts)
    if any(measure.streamed for measure in measures):
        pairs = case.stress.pairs - (case.stress.zero_pairs if case.power else 0)
        about |= {"weights": case.weights, "pairs": pairs, "excluded_pairs": math.comb(size, 2) - pairs}
    if "kruskal_stress" in names:
        about["ties"] = case.options.ties or "primary"
    if names & NEIGHBOURLY:
        about["neighbours"] = study.neighbours
    if any(name.endswith("_displacement") for name in names):
        about["displacement_fit"] = "aspect kept"
    return about


def _row(case: Case, measures: list[Measure]) -> Summary:
    row: Summary = {"layout": case.name}
    estimates, sources = [], None
    case.with_angles = MEASURES["crossing_angle"] in measures
    for measure in measures:
        # Every order agrees with a layout that is one point, and none of its edges cross.
        undefined = not measure.streamed and "grid" not in measure.needs and case.collapsed
        row[measure.name] = None if undefined else _number(measure.compute(case))
        if measure.streamed and case.stress.sources:
            row |= _interval(case, measure, row[measure.name])
            sources = case.stress.sources
            estimates.append(measure.name)
        elif len(case.points) > measure.exact_up_to(case):
            estimates.append(measure.name)
    row |= {**_circumstances(case, measures), "estimated": bool(estimates)}
    if estimates:
        row |= {"estimates": " ".join(estimates), "sources": sources, "seed": case.options.seed}
    return row


def _per_vertex(study: Study) -> list[Columns]:
    """Each item's percentage of the stress, as drawn and at the best scale."""
    tables: dict[int, Columns] = {}
    for power in {case.power for case in study.cases}:
        cases = [case for case in study.cases if case.power == power]
        layouts = [case.points * scale for case in cases for scale in (1, case.stress.best(power)[0])]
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
    chosen = [_chosen(case, names) for case in study.cases]
    _refuse_unused(study.cases[0], [measure for measures in chosen for measure in measures], per_vertex)
    rows = [_row(case, measures) for case, measures in zip(study.cases, chosen, strict=True)]
    for row, table in zip(rows, _per_vertex(study) if per_vertex else [], strict=False):
        row["per_vertex"] = table
    return rows
