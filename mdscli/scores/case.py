"""What a measure may ask about a layout. Each thing is worked out on first use, and once."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdscli import procrustes
from mdscli.data import Array, Columns, Graph, Input, Layout
from mdscli.distances.base import Distances
from mdscli.distances.components import ComponentGroup, distances_of, split
from mdscli.errors import UsageError
from mdscli.files.ids import match_rows
from mdscli.observer import Observer
from mdscli.options.score import DEFAULT_SOURCES, EXACT_LIMIT, ScoreOptions, default_neighbours
from mdscli.scores import grid
from mdscli.scores.catalogue import Measure, Need
from mdscli.scores.cells import find_cells
from mdscli.scores.crossings import Crossings, find_crossings
from mdscli.scores.drawing import Drawing
from mdscli.scores.neighbours import NeighbourRanks, neighbour_ranks
from mdscli.scores.ranks import Agreement, RankedPairs
from mdscli.scores.rows import measurable_points, with_evident_ids
from mdscli.stress.streaming.measure import Stress, measure_stress
from mdscli.stress.sums import POWERS, StressSums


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
        rows, points = match_rows(self.items.ids, layout), measurable_points(self.items.ids, layout)
        lines = {name.lower(): column for name, column in layout.attributes.items()}
        lines = {name: lines[name][rows] for name in ("col", "row") if name in lines}
        self.cases.append(Case(self, len(self.cases), layout.name, points, weights, lines))

    @cached_property
    def reference_points(self) -> Array:
        assert self.reference is not None
        return measurable_points(self.items.ids, with_evident_ids(self.reference, self.items))

    @cached_property
    def metric(self) -> Distances:
        assert not isinstance(self.items, Layout)
        return distances_of(self.items, precise=True)

    @cached_property
    def parts(self) -> list[ComponentGroup]:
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
    def ranked_pairs(self) -> RankedPairs:
        return RankedPairs(self.parts, self.options.thread_count, self.observer)

    @cached_property
    def neighbour_ranks(self) -> list[NeighbourRanks]:
        layouts, k = [case.points for case in self.cases], self.cases[0].neighbours
        return neighbour_ranks(self.metric, layouts, k, self.options.thread_count, self.observer)


@dataclass
class Case:
    """One layout of a study. Every array has a row an item, in the input's order."""

    study: Study
    index: int
    name: str
    points: Array
    weights: str
    lines: Columns  # `col` and `row`, where the layout has them
    measures: list[Measure] = field(default_factory=list)  # those to report

    displacement_fit = "aspect kept"
    grid = grid  # for the catalogue, which cannot import it without numpy

    def lacks(self, need: Need) -> str | None:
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
    def threads(self) -> int:
        return self.options.thread_count

    @property
    def power(self) -> int:
        return POWERS[self.weights]

    @property
    def ties(self) -> str:
        return self.options.ties or "primary"

    @property
    def neighbours(self) -> int:
        size, asked = len(self.points), self.options.neighbours
        if asked and 2 * asked >= size:
            raise UsageError(
                f"--neighbours must be below half of the {size:,} items of {self.study.items.name}"
            )
        return asked or default_neighbours(size)

    @cached_property
    def collapsed(self) -> bool:
        return bool((self.points == self.points[0]).all())

    @cached_property
    def stress(self) -> Stress:
        return replace(self.study.stress[self.index], power=self.power)

    @property
    def best_scale(self) -> float:
        return self.stress.best(self.power)[0]

    @property
    def at_best_scale(self) -> StressSums:
        return self.stress.best(self.power)[1]

    @cached_property
    def order(self) -> Agreement:
        return self.study.ranked_pairs.agreement(self.points, self.ties == "secondary")

    @property
    def neighbour_ranks(self) -> NeighbourRanks:
        return self.study.neighbour_ranks[self.index]

    @cached_property
    def drawing(self) -> Drawing:
        if isinstance(graph := self.study.items, Graph):
            return Drawing(self.points, graph.edges, graph.lengths, self.threads)
        return Drawing(self.points, np.empty((0, 2), np.int32), None, self.threads)

    @cached_property
    def crossings(self) -> Crossings:
        return find_crossings(self.points, self.drawing.edges, self.threads, self.study.observer)

    @cached_property
    def crossing_count(self) -> int:
        """Quicker than `crossings`, unless the angles must be found anyway."""
        if any(measure.name == "crossing_angle" for measure in self.measures):
            return self.crossings.pairs
        edges, observer = self.drawing.edges, self.study.observer
        return find_crossings(self.points, edges, self.threads, observer, with_angles=False).pairs

    @property
    def reference(self) -> Array:
        return self.study.reference_points

    @property
    def disparity(self) -> float:
        return procrustes.disparity(self.points, self.reference)

    @cached_property
    def cells(self) -> Any:
        """Whole-numbered grid positions, or None if the layout is on no grid."""
        found = find_cells(self.points, self.lines)
        return found and found.cells

    @cached_property
    def displacements(self) -> Array:
        return grid.displacements(self.reference, self.cells)
