"""What a measure may ask about a layout. Each thing is worked out on first use, and once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Graph
from mdscli.observer import Observer
from mdscli.options.score import ScoreOptions
from mdscli.scores.catalogue import Need
from mdscli.scores.drawing import Drawing
from mdscli.scores.input_cache import InputCache
from mdscli.scores.neighbours import NeighbourRanks
from mdscli.scores.ranks import Agreement
from mdscli.scores.reference import AgainstReference
from mdscli.stress.streaming.intervals import Estimated
from mdscli.stress.streaming.measure import Stress
from mdscli.stress.sums import POWERS


class OwnModel(NamedTuple):
    """The stress of a run under the transform, table of weights or model that it was fitted with."""

    name: str
    figures: dict[str, float | None]  # as in the run's summary
    per_point: Array  # percentages


@dataclass(kw_only=True)
class ScoredLayout:
    """A layout with a row for each of `ids`, and whatever it can be measured against."""

    name: str
    ids: Array
    points: Array
    weights: str
    options: ScoreOptions
    observer: Observer
    cache: InputCache | None = None  # None where there is no input
    index: int = 0  # among the cache's layouts
    model: OwnModel | None = None
    against: AgainstReference | None = None

    def lacks(self, need: Need) -> str | None:
        """Say what a measure with this need is missing, or return None if the need is met."""
        dim = self.points.shape[1]
        match need:
            case "input" if self.cache is None:
                return f"a graph or a table, and {self.name} holds none; name the input first"
            case "input or model" if self.model is None:
                return self.lacks("input")
            case "graph" if self.graph is None:
                return f"a graph, and {self.cache.items.name if self.cache else self.name} is not one"
            case "plane" | "grid" if dim != 2:
                return f"a 2-D layout, and {self.name} is {dim}-D"
            case "reference" | "grid" if self.against is None:
                return "--reference LAYOUT"
            case "grid" if self.reference.points.shape[1] != 2:
                return "a 2-D --reference"
            case "grid" if not self.reference.is_on_grid:
                return f"a gridified layout, and {self.name} has no col and row, nor evenly spaced points"
        return None

    @property
    def input(self) -> InputCache:
        assert self.cache is not None, "the measure must state that it needs the input"
        return self.cache

    @property
    def reference(self) -> AgainstReference:
        assert self.against is not None, "the measure must state that it needs a reference"
        return self.against

    @property
    def graph(self) -> Graph | None:
        return self.cache.items if self.cache and isinstance(self.cache.items, Graph) else None

    @property
    def ties(self) -> str:
        return self.options.ties or "primary"

    @property
    def neighbours(self) -> int:
        return self.options.neighbours_among(len(self.points), self.name)

    @cached_property
    def is_one_point(self) -> bool:
        return bool((self.points == self.points[0]).all())

    @cached_property
    def stress(self) -> Stress:
        return replace(self.input.stress[self.index], power=POWERS[self.weights])

    def from_stress(self, figure: Callable[[Stress], float | None]) -> float | Estimated | None:
        """Compute a figure of the stress sums, with its margin if they were sampled."""
        value = figure(self.stress)
        if value is None or self.stress.sources is None:
            return value
        return Estimated(value, self.stress.margin(figure))

    @cached_property
    def order(self) -> Agreement:
        return self.input.ranked_pairs.agreement(self.points, secondary_ties=self.ties == "secondary")

    @property
    def neighbour_ranks(self) -> NeighbourRanks:
        return self.input.neighbour_ranks[self.index]

    @cached_property
    def drawing(self) -> Drawing:
        graph = self.graph
        edges = np.empty((0, 2), np.int32) if graph is None else graph.edges
        lengths = None if graph is None else graph.lengths
        return Drawing(self.points, edges, lengths, self.options.thread_count, self.observer)
