"""The distances of one input, with the work on them that several fits can share."""

from typing import NamedTuple

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import ComponentGroup, split
from mdscli.observer import Observer
from mdscli.stress.dense.terms import DenseTerms


class Division(NamedTuple):
    """Distances, divided into groups of components."""

    distances: Distances
    groups: list[ComponentGroup]
    merged: Array | None = None  # each item's position in `distances`, if duplicates were merged


class SharedDistances:
    """The distances of one input. An experiment keeps them for all its fits, so that each is found once."""

    def __init__(self, distances: Distances, is_kept: bool = True) -> None:
        self.distances = distances
        self.is_kept = is_kept
        self._divisions: dict[bool, Division] = {}
        self._terms: dict[ComponentGroup, DenseTerms] = {}

    def division(self, merges_duplicates: bool) -> Division:
        """Return the groups. Inverse weights need the items at distance zero to be merged first."""
        if merges_duplicates not in self._divisions:
            if not merges_duplicates:
                division = Division(self.distances, split(self.distances))
            elif found := self.distances.merge_duplicates():
                distances, positions = found
                division = Division(distances, split(distances), positions)
            else:
                division = self.division(merges_duplicates=False)
            self._divisions[merges_duplicates] = division
        return self._divisions[merges_duplicates]

    def dense_terms(self, group: ComponentGroup, power: int, threads: int, observer: Observer) -> DenseTerms:
        """Return the terms of all of a group's pairs. This may raise `Unfinished`."""
        if group in self._terms:
            return self._terms[group].with_power(power)
        observer.raise_if_stopped()
        terms = DenseTerms.from_group(group, power, threads, observer)
        if self.is_kept:
            self._terms[group] = terms
        return terms
