"""Every measure that `score` offers. To add one, add it to `_MEASURES`.

The help lists these, so nothing here may import numpy before a measure is called.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from mdscli.errors import UsageError
from mdscli.options.score import EXACT_GRID_NEIGHBOURHOODS, EXACT_GRID_PAIRS

if TYPE_CHECKING:
    from mdscli.scores.scored_layout import ScoredLayout
    from mdscli.stress.streaming.intervals import Estimated
    from mdscli.stress.streaming.measure import Stress

Need = Literal["input", "input or model", "graph", "plane", "reference", "grid"]
Setting = Literal["weights", "ties", "neighbours", "displacement_fit"]
Figure = Callable[["Stress"], float | None]


class Range(NamedTuple):
    """The values that a measure can take."""

    least: float
    text: str  # for the help


UNIT = Range(0.0, "0..1")
OPEN = Range(0.0, "0..∞")
CORRELATION = Range(-1.0, "−1..1")


@dataclass(frozen=True)
class Measure:
    name: str
    better: Literal["lower", "higher", ""]
    range: Range
    about: str
    compute: Callable[["ScoredLayout"], "float | Estimated | None"]  # None or NaN where it is undefined
    needs: tuple[Need, ...] = ("input",)
    follows: Setting | None = None  # it is reported beside the score, and its option then applies
    streamed: bool = False  # it comes from the sums of stress, which large inputs sample
    as_drawn: bool = False  # it depends on the layout's units, so it cannot rank layouts of different scales
    exact_up_to: float = math.inf  # items; past it, `compute` samples even with --exact

    @property
    def follows_model(self) -> bool:
        """Whether a run's own transform, table of weights or model changes it."""
        return "input or model" in self.needs


GRAPH: tuple[Need, ...] = ("graph",)
DRAWING: tuple[Need, ...] = ("graph", "plane")
GRID: tuple[Need, ...] = ("reference", "grid")


def _stress(
    name: str,
    range: Range,
    about: str,
    figure: Figure | None = None,
    follows: Setting | None = None,
    as_drawn: bool = False,
) -> Measure:
    """Describe a figure of the stress sums. By default it is the one of that name in a layout's summary."""

    def compute(layout: "ScoredLayout") -> "float | Estimated | None":
        return layout.from_stress(figure or (lambda stress: stress.figures()[name]))

    return Measure(name, "lower", range, about, compute, follows=follows, streamed=True, as_drawn=as_drawn)


def _fitted_stress(name: str, about: str) -> Measure:
    """Describe a figure that a run takes under its own model."""

    def compute(layout: "ScoredLayout") -> "float | Estimated | None":
        if layout.model:
            return layout.model.figures[name]
        return layout.from_stress(lambda stress: stress.figures()[name])

    needs: tuple[Need, ...] = ("input or model",)
    return Measure(name, "lower", OPEN, about, compute, needs, "weights", streamed=True, as_drawn=True)


# fmt: off
_MEASURES = [
    _stress("scaled_relative_error", UNIT, "relative_error at its best scale"),
    _stress("scale_normalized_stress", UNIT, "uniform_error at its best scale"),
    _stress("scaled_normalized_error", UNIT, "normalized_error at its best scale",
            lambda stress: stress.best(stress.power)[1].normalized, follows="weights"),
    _stress("scaled_raw_stress", OPEN, "raw_stress at its best scale",
            lambda stress: stress.best(stress.power)[1].stress, follows="weights"),
    Measure("best_scale", "", OPEN, "the factor that makes raw_stress least",
            lambda layout: layout.from_stress(lambda stress: stress.best(stress.power)[0]),
            follows="weights", streamed=True),
    _fitted_stress("raw_stress", "Σw(e−d)², as drawn"),
    _fitted_stress("normalized_error", "√(raw_stress / Σwd²)"),
    _fitted_stress("stress_1", "the same, but against a run's disparities"),
    _stress("uniform_error", OPEN, "normalized_error with w = 1", as_drawn=True),
    _stress("relative_error", OPEN, "normalized_error with w = 1/d²", as_drawn=True),
    _stress("kamada_kawai_stress", OPEN, "raw_stress with w = 1/d²",
            lambda stress: stress.under(2).stress, as_drawn=True),
    _stress("sammon_stress", OPEN, "Σ((e−d)²/d) / Σd",
            lambda stress: stress.under(1).normalized ** 2, as_drawn=True),
    Measure("kruskal_stress", "lower", UNIT, "error from the best monotone fit",
            lambda layout: layout.order.kruskal_stress, follows="ties"),
    Measure("shepard_goodness", "higher", CORRELATION, "rank correlation of d and e",
            lambda layout: layout.order.correlation),
    Measure("trustworthiness", "higher", UNIT, "drawn neighbours are truly near",
            lambda layout: layout.neighbour_ranks.trustworthiness, follows="neighbours"),
    Measure("continuity", "higher", UNIT, "true neighbours are drawn near",
            lambda layout: layout.neighbour_ranks.continuity, follows="neighbours"),
    Measure("neighbourhood_preservation", "higher", UNIT, "adjacent vertices are drawn nearest",
            lambda layout: layout.drawing.neighbourhood_preservation(), GRAPH),
    Measure("edge_length_uniformity", "lower", OPEN, "deviation over mean of edge lengths",
            lambda layout: layout.drawing.edge_length_uniformity(), GRAPH),
    Measure("crossings", "lower", OPEN, "pairs of edges that cross",
            lambda layout: layout.drawing.crossing_count(), DRAWING),
    Measure("crossing_angle", "higher", UNIT, "mean crossing angle over 90°",
            lambda layout: layout.drawing.crossing_angle(), DRAWING),
    Measure("angular_resolution", "higher", UNIT, "how evenly edges leave a vertex",
            lambda layout: layout.drawing.angular_resolution(), DRAWING),
    Measure("node_resolution", "higher", UNIT, "least over greatest drawn distance",
            lambda layout: layout.drawing.node_resolution(), ("plane",)),
    Measure("aspect_ratio", "higher", UNIT, "short over long side of the box",
            lambda layout: layout.drawing.aspect_ratio(), ("plane",)),
    Measure("procrustes_disparity", "lower", UNIT, "misfit to --reference, once aligned",
            lambda layout: layout.reference.disparity(), ("reference",)),
    Measure("collisions", "lower", OPEN, "points less occupied cells",
            lambda layout: layout.reference.collisions(), GRID),
    Measure("packing", "higher", UNIT, "share of the box's cells in use",
            lambda layout: layout.reference.packing(), GRID),
    Measure("mean_displacement", "lower", OPEN, "cells moved from --reference",
            lambda layout: layout.reference.displacements.mean(), GRID, follows="displacement_fit"),
    Measure("max_displacement", "lower", OPEN, "the longest such move",
            lambda layout: layout.reference.displacements.max(), GRID, follows="displacement_fit"),
    Measure("mean_squared_displacement", "lower", OPEN, "the mean square of those moves",
            lambda layout: (layout.reference.displacements**2).mean(), GRID, follows="displacement_fit"),
    Measure("grid_neighbourhood_preservation", "higher", UNIT, "nearest points that stay nearest",
            lambda layout: layout.reference.neighbourhood_preservation(layout.neighbours),
            GRID, follows="neighbours", exact_up_to=EXACT_GRID_NEIGHBOURHOODS),
    Measure("distance_correlation", "higher", CORRELATION, "Pearson's, before and on the grid",
            lambda layout: layout.reference.distance_correlation(), GRID, exact_up_to=EXACT_GRID_PAIRS),
    Measure("orthogonal_ordering", "lower", UNIT, "orders along an axis that reverse",
            lambda layout: layout.reference.orthogonal_ordering(), GRID),
    Measure("dpq_16", "higher", UNIT, "distance preservation quality, p = 16",
            lambda layout: layout.reference.distance_preservation_quality(16),
            GRID, exact_up_to=EXACT_GRID_PAIRS),
]
# fmt: on
MEASURES = {measure.name: measure for measure in _MEASURES}

# The measure that a set starts with, by the weights in use.
LEADING = {
    "inverse-squared": "scaled_relative_error",
    "uniform": "scale_normalized_stress",
    "inverse": "scaled_normalized_error",
}
DEFAULT = [
    "scaled_relative_error",
    "scale_normalized_stress",
    "best_scale",
    "raw_stress",
    "normalized_error",
    "stress_1",
    "uniform_error",
    "relative_error",
    "sammon_stress",
    *(measure.name for measure in _MEASURES if "reference" in measure.needs),
]
SETS = {"default": DEFAULT, "all": list(MEASURES)}


def canonical(name: str, among: Collection[str] = (*MEASURES, *SETS)) -> str:
    """Return the name meant by one in any case, with hyphens or in American spelling, or raise an error."""
    plain = name.strip().lower().replace("-", "_").replace("neighbor", "neighbour")
    if plain in among:
        return plain
    from difflib import get_close_matches

    containing = [known for known in among if plain and plain in known]
    close = containing[:3] or get_close_matches(plain, among, 1)
    hint = f"did you mean {' or '.join(close)}?" if close else "mdscli score --help lists them"
    raise UsageError(f"there is no measure {name!r}; {hint}")


def parse_names(text: str) -> list[str]:
    """Return the measures and sets that a value of --metrics names."""
    return [canonical(name) for name in text.replace(",", " ").split() or [""]]
