"""What a measure may ask about a layout. Each thing is worked out on first use, and once."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdscli import procrustes
from mdscli.data import Array, Graph, Input, Layout
from mdscli.distances.components import Part, metric_of, split
from mdscli.distances.metric import Metric
from mdscli.distances.streaming import Stress, measure_stress
from mdscli.errors import UsageError
from mdscli.files.ids import match_rows, matched_points
from mdscli.observer import Observer
from mdscli.options.score import DEFAULT_NEIGHBOURS, DEFAULT_SOURCES, EXACT_LIMIT, ScoreOptions
from mdscli.scores import crossings, grid, neighbours, ranks
from mdscli.scores.drawing import Drawing
from mdscli.scores.numbering import with_evident_ids
from mdscli.stress import POWERS

if TYPE_CHECKING:
    from mdscli.scores.catalogue import Need


@dataclass
class Study:
    """One input, and the work on its distances that its layouts share. Without one, `items` is a layout."""

    items: Input | Layout
    options: ScoreOptions
    observer: Observer
    reference: Layout | None = None
    cases: list["Case"] = field(default_factory=list)

    def add(self, layout: Layout, weights: str) -> None:
        layout = with_evident_ids(layout, self.items)
        rows = match_rows(self.items.ids, layout)
        lines = {name.lower(): column for name, column in layout.attributes.items()}
        lines = {name: lines[name][rows] for name in ("col", "row") if name in lines}
        points = matched_points(self.items.ids, layout)
        self.cases.append(Case(self, len(self.cases), layout.name, points, weights, lines))

    @cached_property
    def reference_points(self) -> Array:
        assert self.reference is not None
        return matched_points(self.items.ids, with_evident_ids(self.reference, self.items))

    @cached_property
    def metric(self) -> Metric:
        assert not isinstance(self.items, Layout)
        return metric_of(self.items, precise=True)

    @cached_property
    def parts(self) -> list[Part]:
        return split(self.metric)

    @cached_property
    def stress(self) -> list[Stress]:
        options, layouts = self.options, [case.points for case in self.cases]
        large = sum(part.pair_count for part in self.parts) > math.comb(EXACT_LIMIT, 2)
        sources = options.sources or (DEFAULT_SOURCES if large and not options.exact else None)
        return measure_stress(
            self.metric, self.parts, layouts, 0, options.thread_count, self.observer, sources, options.seed
        )

    @cached_property
    def ranked_pairs(self) -> ranks.RankedPairs:
        return ranks.RankedPairs(self.parts, self.options.thread_count, self.observer)

    @cached_property
    def neighbour_ranks(self) -> Array:
        layouts = [case.points for case in self.cases]
        return neighbours.trust_and_continuity(
            self.metric, layouts, self.neighbours, self.options.thread_count, self.observer
        )

    @property
    def neighbours(self) -> int:
        size = len(self.items)
        most = (size - 1) // 2
        if (self.options.neighbours or 0) > most:
            raise UsageError(f"--neighbours must be below half of the {size:,} items of {self.items.name}")
        return self.options.neighbours or min(DEFAULT_NEIGHBOURS, most)


@dataclass
class Case:
    """One layout of a study. Every array has a row an item, in the input's order."""

    study: Study
    index: int
    name: str
    points: Array
    weights: str
    lines: dict[str, Array]  # the columns `col` and `row`, where the layout has them
    with_angles: bool = False
    grid: Any = grid

    def lacks(self, need: "Need") -> str | None:
        """What a measure with this need is missing, in words."""
        items, reference = self.study.items, self.study.reference
        if need == "input" and isinstance(items, Layout):
            return f"the input, and {self.name} holds none; name the graph or table first"
        if need == "graph" and not isinstance(items, Graph):
            return f"a graph, and {items.name} is not one"
        if need in ("plane", "grid") and self.points.shape[1] != 2:
            return f"a 2-D layout, and {self.name} is {self.points.shape[1]}-D"
        if need in ("reference", "grid") and reference is None:
            return "--reference LAYOUT"
        if need == "grid" and self.reference.shape[1] != 2:
            return "a 2-D --reference"
        if need == "grid" and self.cells is None:
            return f"a gridified layout, and {self.name} has no col and row, nor evenly spaced points"
        return None

    @property
    def options(self) -> ScoreOptions:
        return self.study.options

    @property
    def power(self) -> int:
        return POWERS[self.weights]

    @cached_property
    def collapsed(self) -> bool:
        return bool((self.points == self.points[0]).all())

    @cached_property
    def stress(self) -> Stress:
        return replace(self.study.stress[self.index], power=self.power)

    @cached_property
    def order(self) -> ranks.Agreement:
        return self.study.ranked_pairs.agreement(self.points, self.options.ties == "secondary")

    @property
    def neighbour_ranks(self) -> Array:
        return self.study.neighbour_ranks[self.index]

    @cached_property
    def drawing(self) -> Drawing:
        items = self.study.items
        edges, lengths = (
            (items.edges, items.lengths) if isinstance(items, Graph) else (np.empty((0, 2)), None)
        )
        return Drawing(self.points, edges, lengths, self.options.thread_count)

    @cached_property
    def crossings(self) -> "crossings.Crossings":
        threads, observer = self.options.thread_count, self.study.observer
        return crossings.find_crossings(self.points, self.drawing.edges, self.with_angles, threads, observer)

    @property
    def reference(self) -> Array:
        return self.study.reference_points

    @property
    def disparity(self) -> float:
        return procrustes.disparity(self.points, self.reference)

    @cached_property
    def cells(self) -> Any:
        """Whole-numbered grid positions, or None if the layout is on no grid."""
        if len(self.lines) == 2 and all(line.dtype.kind in "iu" for line in self.lines.values()):
            return grid.grid_cells(self.lines["col"], self.lines["row"])
        lines = [_line_numbers(axis) for axis in self.points.T]
        return None if any(each is None for each in lines) else np.column_stack(lines)  # type: ignore[arg-type]

    @cached_property
    def displacements(self) -> Array:
        return grid.displacements(self.reference, self.cells)


def _line_numbers(values: Array) -> Array | None:
    """Where values lie on evenly spaced lines, to within rounding: the line of each."""
    values = values - values.min()
    gaps = np.diff(np.sort(values))
    if not len(gaps := gaps[gaps > 1e-9 * values.max()]):
        return np.zeros(len(values), np.int64)
    lines = values * (round(values.max() / gaps.min()) / values.max())
    # Coordinates cut to a few decimals lie on a grid too, but on one that is nearly empty.
    regular = lines.max() <= 10 * len(gaps) and np.abs(lines - lines.round()).max() < 0.01
    return lines.round().astype(np.int64) if regular else None
