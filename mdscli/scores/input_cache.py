"""The work on one input's distances that all of its layouts share. Each part is done on first use."""

import math
from dataclasses import dataclass
from functools import cached_property

from mdscli.data import Array, Input
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import ComponentGroup, distances_of, split
from mdscli.observer import Observer
from mdscli.options.score import DEFAULT_SOURCES, EXACT_LIMIT, ScoreOptions
from mdscli.scores.neighbours import NeighbourRanks, neighbour_ranks
from mdscli.scores.ranks import RankedPairs
from mdscli.stress.streaming.measure import Stress, measure_stress


@dataclass
class InputCache:
    items: Input
    layouts: list[Array]  # each has a row for each item, in the input's order
    options: ScoreOptions
    observer: Observer

    @cached_property
    def distances(self) -> Distances:
        return distances_of(self.items, precise=True)

    @cached_property
    def groups(self) -> list[ComponentGroup]:
        return split(self.distances)

    @property
    def _sources(self) -> int | None:
        """How many sources to estimate the stress from, or None to sum all pairs."""
        is_large = sum(group.pair_count for group in self.groups) > math.comb(EXACT_LIMIT, 2)
        if is_large and not self.options.exact:
            return self.options.sources or DEFAULT_SOURCES
        return self.options.sources

    @cached_property
    def stress(self) -> list[Stress]:
        """The sums of each layout, which hold those of every weighting."""
        return measure_stress(
            self.distances,
            self.groups,
            self.layouts,
            power=0,
            threads=self.options.thread_count,
            observer=self.observer,
            sources=self._sources,
            seed=self.options.seed,
        )

    @cached_property
    def ranked_pairs(self) -> RankedPairs:
        return RankedPairs(self.groups, self.options.thread_count, self.observer)

    @cached_property
    def neighbour_ranks(self) -> list[NeighbourRanks]:
        k = self.options.neighbours_among(len(self.items), self.items.name)
        return neighbour_ranks(self.distances, self.layouts, k, self.options.thread_count, self.observer)
