"""Every measure that `score` offers. To add one, add it to `_MEASURES`.

The help lists these, so nothing here may import numpy before a measure is called.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from mdscli.errors import UsageError
from mdscli.options.score import EXACT_GRID_NEIGHBOURHOODS, EXACT_GRID_PAIRS

if TYPE_CHECKING:
    from mdscli.scores.case import Case

Need = Literal["input", "graph", "plane", "reference", "grid"]
Setting = Literal["weights", "ties", "neighbours", "displacement_fit"]  # each is an attribute of a Case


@dataclass(frozen=True)
class Measure:
    name: str
    better: Literal["lower", "higher", ""]
    range: str
    about: str
    compute: Callable[["Case"], Any]  # None or NaN where it is undefined
    needs: tuple[Need, ...] = ("input",)
    follows: Setting | None = None  # it is reported beside the score, and its option then applies
    streamed: bool = False  # computed from `case.stress` alone, so it can be estimated, with an interval
    exact_up_to: float = math.inf  # items; past it, `compute` samples


def _stress(name: str, range: str, about: str, compute: Any = None, **more: Any) -> Measure:
    """Without `compute`, it is the figure of that name in a layout's summary."""
    compute = compute or (lambda case: case.stress.figures()[name])
    return Measure(name, "lower", range, about, compute, streamed=True, **more)


UNIT, OPEN = "0..1", "0..∞"
GRAPH: tuple[Need, ...] = ("graph",)
DRAWING: tuple[Need, ...] = ("graph", "plane")
GRID: tuple[Need, ...] = ("reference", "grid")

# fmt: off
_MEASURES = [
    _stress("scaled_relative_error", UNIT, "relative_error at its best scale"),
    _stress("scale_normalized_stress", UNIT, "uniform_error at its best scale"),
    _stress("scaled_normalized_error", UNIT, "normalized_error at its best scale",
            lambda case: case.at_best_scale.normalized, follows="weights"),
    _stress("scaled_raw_stress", OPEN, "raw_stress at its best scale",
            lambda case: case.at_best_scale.stress, follows="weights"),
    Measure("best_scale", "", OPEN, "the factor that makes raw_stress least",
            lambda case: case.best_scale, streamed=True, follows="weights"),
    _stress("raw_stress", OPEN, "Σw(e−d)², as drawn", follows="weights"),
    _stress("normalized_error", OPEN, "√(raw_stress / Σwd²)", follows="weights"),
    _stress("stress_1", OPEN, "SMACOF's name for normalized_error", follows="weights"),
    _stress("uniform_error", OPEN, "normalized_error with w = 1"),
    _stress("relative_error", OPEN, "normalized_error with w = 1/d²"),
    _stress("kamada_kawai_stress", OPEN, "raw_stress with w = 1/d²",
            lambda case: case.stress.under(2).stress),
    _stress("sammon_stress", OPEN, "Σ((e−d)²/d) / Σd",
            lambda case: case.stress.under(1).normalized ** 2),
    Measure("kruskal_stress", "lower", UNIT, "error from the best monotone fit",
            lambda case: case.order.kruskal_stress, follows="ties"),
    Measure("shepard_goodness", "higher", "−1..1", "rank correlation of d and e",
            lambda case: case.order.correlation),
    Measure("trustworthiness", "higher", UNIT, "drawn neighbours are truly near",
            lambda case: case.neighbour_ranks.trustworthiness, follows="neighbours"),
    Measure("continuity", "higher", UNIT, "true neighbours are drawn near",
            lambda case: case.neighbour_ranks.continuity, follows="neighbours"),
    Measure("neighbourhood_preservation", "higher", UNIT, "adjacent vertices are drawn nearest",
            lambda case: case.drawing.neighbourhood_preservation(), GRAPH),
    Measure("edge_length_uniformity", "lower", OPEN, "deviation over mean of edge lengths",
            lambda case: case.drawing.edge_length_uniformity(), GRAPH),
    Measure("crossings", "lower", OPEN, "pairs of edges that cross",
            lambda case: case.crossing_count, DRAWING),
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
    Measure("collisions", "lower", OPEN, "points less occupied cells",
            lambda case: case.grid.collisions(case.cells), GRID),
    Measure("packing", "higher", UNIT, "share of the box's cells in use",
            lambda case: case.grid.packing(case.cells), GRID),
    Measure("mean_displacement", "lower", OPEN, "cells moved from --reference",
            lambda case: case.displacements.mean(), GRID, follows="displacement_fit"),
    Measure("max_displacement", "lower", OPEN, "the longest such move",
            lambda case: case.displacements.max(), GRID, follows="displacement_fit"),
    Measure("mean_squared_displacement", "lower", OPEN, "the mean square of those moves",
            lambda case: (case.displacements**2).mean(), GRID, follows="displacement_fit"),
    Measure("grid_neighbourhood_preservation", "higher", UNIT, "nearest points that stay nearest",
            lambda case: case.grid.neighbourhood_preservation(
                case.reference, case.cells, case.neighbours, case.options.seed, case.threads),
            GRID, follows="neighbours", exact_up_to=EXACT_GRID_NEIGHBOURHOODS),
    Measure("distance_correlation", "higher", "−1..1", "Pearson's, before and on the grid",
            lambda case: case.grid.distance_correlation(case.reference, case.cells, case.options.seed),
            GRID, exact_up_to=EXACT_GRID_PAIRS),
    Measure("orthogonal_ordering", "lower", UNIT, "orders along an axis that reverse",
            lambda case: case.grid.orthogonal_ordering(case.reference, case.cells), GRID),
    Measure("dpq_16", "higher", UNIT, "distance preservation quality, p = 16",
            lambda case: case.grid.distance_preservation_quality(
                case.reference, case.cells, 16, case.options.seed),
            GRID, exact_up_to=EXACT_GRID_PAIRS),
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


def canonical(name: str, among: Collection[str] = (*MEASURES, *SETS)) -> str:
    """A name as typed, in any case, with hyphens or American spelling. An unknown one is an error."""
    plain = name.strip().lower().replace("-", "_").replace("neighbor", "neighbour")
    if plain in among:
        return plain
    from difflib import get_close_matches

    close = [each for each in among if plain and plain in each][:3] or get_close_matches(plain, among, 1)
    hint = f"did you mean {' or '.join(close)}?" if close else "mdscli score --help lists them"
    raise UsageError(f"there is no measure {name!r}; {hint}")
