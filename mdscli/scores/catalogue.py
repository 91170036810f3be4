"""Every measure that `score` offers. To add one, add it to MEASURES.

The help lists these, so nothing here may import numpy before a measure is called.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from mdscli.errors import UsageError

if TYPE_CHECKING:
    from mdscli.scores.case import Case

Need = Literal["input", "graph", "plane", "reference", "grid"]


@dataclass(frozen=True)
class Measure:
    name: str
    better: Literal["lower", "higher", ""]
    range: str
    about: str
    compute: Callable[["Case"], Any]  # None or NaN where it is undefined
    needs: tuple[Need, ...] = ("input",)
    streamed: bool = False  # computed from `case.stress` alone, so it can be estimated, with an interval
    weighted: bool = False  # follows --weights
    exact_up_to: Callable[["Case"], float] = lambda case: math.inf  # items; past it, it samples by itself


def _stress(name: str, range: str, about: str, compute: Any = None, weighted: bool = False) -> Measure:
    compute = compute or (lambda case: case.stress.figures()[name])
    return Measure(name, "lower", range, about, compute, streamed=True, weighted=weighted)


def _on_grid(name: str, better: Any, range: str, about: str, compute: Any, **more: Any) -> Measure:
    return Measure(name, better, range, about, compute, ("reference", "grid"), **more)


UNIT, OPEN = "0..1", "0..∞"
GRAPH: tuple[Need, ...] = ("graph",)
DRAWING: tuple[Need, ...] = ("graph", "plane")

# fmt: off
_MEASURES = [
    _stress("scaled_relative_error", UNIT, "relative_error at its best scale"),
    _stress("scale_normalized_stress", UNIT, "uniform_error at its best scale"),
    _stress("scaled_normalized_error", UNIT, "normalized_error at its best scale",
            lambda case: case.stress.best(case.power)[1].normalized, weighted=True),
    _stress("scaled_raw_stress", OPEN, "raw_stress at its best scale",
            lambda case: case.stress.best(case.power)[1].stress, weighted=True),
    Measure("best_scale", "", OPEN, "the factor that makes raw_stress least",
            lambda case: case.stress.best(case.power)[0], streamed=True, weighted=True),
    _stress("raw_stress", OPEN, "Σw(e−d)², as drawn", weighted=True),
    _stress("normalized_error", OPEN, "√(raw_stress / Σwd²)", weighted=True),
    _stress("stress_1", OPEN, "SMACOF's name for normalized_error", weighted=True),
    _stress("uniform_error", OPEN, "normalized_error with w = 1"),
    _stress("relative_error", OPEN, "normalized_error with w = 1/d²"),
    _stress("kamada_kawai_stress", OPEN, "raw_stress with w = 1/d²",
            lambda case: case.stress.under(2).stress),
    _stress("sammon_stress", OPEN, "Σ((e−d)²/d) / Σd",
            lambda case: case.stress.under(1).normalized ** 2),
    Measure("kruskal_stress", "lower", UNIT, "error from the best monotone fit",
            lambda case: case.order.kruskal_stress),
    Measure("shepard_goodness", "higher", "−1..1", "rank correlation of d and e",
            lambda case: case.order.correlation),
    Measure("trustworthiness", "higher", UNIT, "drawn neighbours are truly near",
            lambda case: case.neighbour_ranks[0]),
    Measure("continuity", "higher", UNIT, "true neighbours are drawn near",
            lambda case: case.neighbour_ranks[1]),
    Measure("neighbourhood_preservation", "higher", UNIT, "adjacent vertices are drawn nearest",
            lambda case: case.drawing.neighbourhood_preservation(), GRAPH),
    Measure("edge_length_uniformity", "lower", OPEN, "deviation over mean of edge lengths",
            lambda case: case.drawing.edge_length_uniformity(), GRAPH),
    Measure("crossings", "lower", OPEN, "pairs of edges that cross",
            lambda case: case.crossings.count, DRAWING),
    Measure("crossing_angle", "higher", UNIT, "mean crossing angle over 90°",
            lambda case: case.crossings.angle, DRAWING),
    Measure("angular_resolution", "higher", UNIT, "how evenly edges leave a vertex",
            lambda case: case.drawing.angular_resolution(), DRAWING),
    Measure("node_resolution", "higher", UNIT, "least over greatest drawn distance",
            lambda case: case.drawing.node_resolution(), ("plane",)),
    Measure("aspect_ratio", "higher", UNIT, "short over long side of the box",
            lambda case: case.drawing.aspect_ratio(), ("plane",)),
    Measure("procrustes_disparity", "lower", UNIT, "misfit to --reference, once aligned",
            lambda case: case.disparity, ("reference",)),
    _on_grid("collisions", "lower", OPEN, "points less occupied cells",
             lambda case: case.grid.collisions(case.cells)),
    _on_grid("packing", "higher", UNIT, "share of the box's cells in use",
             lambda case: case.grid.packing(case.cells)),
    _on_grid("mean_displacement", "lower", OPEN, "cells moved from --reference",
             lambda case: case.displacements.mean()),
    _on_grid("max_displacement", "lower", OPEN, "the longest such move",
             lambda case: case.displacements.max()),
    _on_grid("mean_squared_displacement", "lower", OPEN, "the mean square of those moves",
             lambda case: (case.displacements**2).mean()),
    _on_grid("grid_neighbourhood_preservation", "higher", UNIT, "nearest points that stay nearest",
             lambda case: case.grid.neighbourhood_preservation(
                 case.reference, case.cells, case.study.neighbours, case.options.seed),
             exact_up_to=lambda case: case.grid.EXACT_NEIGHBOURHOODS),
    _on_grid("distance_correlation", "higher", "−1..1", "Pearson's, before and on the grid",
             lambda case: case.grid.distance_correlation(case.reference, case.cells, case.options.seed),
             exact_up_to=lambda case: case.grid.EXACT_PAIRS),
    _on_grid("orthogonal_ordering", "lower", UNIT, "orders along an axis that reverse",
             lambda case: case.grid.orthogonal_ordering(case.reference, case.cells)),
    _on_grid("dpq_16", "higher", UNIT, "distance preservation quality, p = 16",
             lambda case: case.grid.distance_preservation_quality(
                 case.reference, case.cells, 16, case.options.seed),
             exact_up_to=lambda case: case.grid.EXACT_PAIRS),
]
# fmt: on
MEASURES = {measure.name: measure for measure in _MEASURES}

LEADING = {
    "inverse-squared": "scaled_relative_error",
    "uniform": "scale_normalized_stress",
    "inverse": "scaled_normalized_error",
}
DEFAULT = [
    *("scaled_relative_error", "scale_normalized_stress", "best_scale", "raw_stress", "normalized_error"),
    *("stress_1", "uniform_error", "relative_error", "sammon_stress"),
    *(measure.name for measure in _MEASURES if "reference" in measure.needs),
]
SETS = {"default": DEFAULT, "all": list(MEASURES)}


def canonical(name: str, among: Any = (*MEASURES, *SETS)) -> str:
    """A name as typed, in any case, with hyphens or American spelling. An unknown one is an error."""
    plain = name.strip().lower().replace("-", "_").replace("neighbor", "neighbour")
    if plain in among:
        return plain
    from difflib import get_close_matches

    close = [each for each in among if plain and plain in each][:3] or get_close_matches(plain, among, 1)
    hint = f"did you mean {' or '.join(close)}?" if close else "mdscli score --help lists them"
    raise UsageError(f"there is no measure {name!r}; {hint}")
