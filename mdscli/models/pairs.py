"""The objective of one graph, table or set of points."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mdscli.data import Array, Layout
from mdscli.errors import Unfinished
from mdscli.models.constraints.base import Unconstrained
from mdscli.models.findings import Findings, Residuals
from mdscli.models.losses import PairLoss, RatioLoss, TransformedLoss
from mdscli.models.objective import Estimate, Majorization, Objective, Scaled
from mdscli.starts.axes import principal_axes
from mdscli.starts.choose import Start, given_start, named_start
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.laplacian import Demand, Laplacian
from mdscli.stress.pair_list import PairList
from mdscli.stress.sums import StressSums, SummarySums
from mdscli.stress.terms import Terms


@dataclass(eq=False)
class PairObjective(Objective):
    """Stress over `terms`. SGD and the closed forms can fit this too, unless its disparities are fitted."""

    terms: Terms
    weight_unit: float = 1.0  # of any given weights
    is_brief: bool = True  # whether a stopped run has the time to list its pairs
    _majorizations: dict[Demand, Majorization] = field(default_factory=dict, init=False)

    @property
    def dense_terms(self) -> DenseTerms:
        """The terms, for a method that is only ever given all pairs."""
        assert isinstance(self.terms, DenseTerms)
        return self.terms

    @property
    def pair_count(self) -> int:
        return self.terms.pair_count

    @property
    def is_flat(self) -> bool:
        return self.terms.is_flat

    @property
    def has_gaps(self) -> bool:
        return self.terms.group.distances.has_gaps

    @property
    def is_plain(self) -> bool:
        return not (self.model.lists_pairs or self.model.constraint.binds)

    def unconstrained(self) -> "PairObjective":
        """Return the same objective with no constraint."""
        return replace(self, model=replace(self.model, constraint=Unconstrained()))

    def in_dimension(self, dim: int) -> "PairObjective":
        """Return the same objective for another count of axes."""
        return replace(self, model=replace(self.model, dim=dim))

    def start(self, kind: str, rng: np.random.Generator) -> Start:
        return named_start(self.terms, kind, self.model.dim, rng, self.threads, self.observer)

    def given_start(self, coordinates: Array) -> Start:
        return given_start(self.terms, coordinates, self.model.dim)

    def scaled(self, coordinates: Array) -> Scaled:
        centred = self.components.centred(coordinates)
        sums = self.terms.stress_sums(centred)
        return Scaled(centred * sums.best_scale, sums.at_best_scale().stress)

    def settled(self, coordinates: Array) -> Scaled:
        """Return a permitted layout with its stress. If there is no constraint, centre and scale it first."""
        if self.model.constraint.binds:
            return Scaled(coordinates, self.terms.stress_sums(coordinates).stress)
        return self.scaled(coordinates)

    def rough_sums(self, coordinates: Array) -> StressSums:
        """Return sums that rank permitted layouts as `settled` would, from only some of the pairs."""
        sums = self.terms.rough_sums(coordinates)
        return sums if self.model.constraint.binds else sums.at_best_scale()

    def stress_by_component(self, coordinates: Array) -> Array:
        return self.components.sum_by_component(self.dense_terms.stress_per_point(coordinates)) / 2

    @cached_property
    def loss(self) -> PairLoss:
        """The loss of the model. It may hold a sorted list of all pairs, so it is made only once."""
        terms = self.dense_terms
        has_own_axes = self.model.constraint.has_own_axes
        if self.model.lists_pairs and not self.is_flat:
            # If the run stops first, no iteration follows, and any loss will do to place the start.
            with suppress(Unfinished), self.observer.uninterruptible(self.is_brief or has_own_axes):
                pairs = PairList.from_terms(terms, self.threads, self.observer, has_own_axes)
                return TransformedLoss(pairs, self.model.transform.regression(pairs))
        return RatioLoss(terms, self.model.dim)

    def pair_list(self) -> PairList | None:
        if isinstance(self.loss, TransformedLoss):
            return self.loss.pairs
        if self.model.lists_pairs:  # The table is flat, or a stop came before the list was made.
            return None
        with self.observer.uninterruptible():
            return PairList.from_terms(self.dense_terms, self.threads, self.observer, has_own_axes=False)

    def majorization(self, demand: Demand) -> Majorization:
        if demand not in self._majorizations:  # Further starts share an inverted Laplacian.
            constraint = self.model.constraint
            laplacian = Laplacian(self.dense_terms, demand, self.observer, constraint.movable)
            self._majorizations[demand] = Majorization(
                self.loss, constraint.projection(laplacian, self.model.dim)
            )
        return self._majorizations[demand]

    def estimate(self, state: Array, majorization: Majorization | None, may_turn: bool) -> Estimate:
        coordinates = state
        own_axes = state[:, :0]
        findings = Findings()
        if majorization:
            coordinates = majorization.projection.coordinates(state)
            own_axes = majorization.projection.points(state)[:, self.model.dim :]
            findings = majorization.projection.findings(state, self.unit)
        if may_turn:
            coordinates = principal_axes(self.components, coordinates, self.model.dim)
        constraint = self.model.constraint
        coordinates = constraint.enforce(coordinates) * constraint.enlargement
        if constraint.enlargement > 1:
            findings |= Findings({"enlargement": constraint.enlargement})
        return Estimate(coordinates, np.hstack([coordinates, own_axes]), findings, constraint.enlargement)

    def points_of(self, layout: Layout, coordinates: Array) -> Array:
        if not self.model.constraint.has_own_axes:
            return coordinates
        return np.column_stack(
            [coordinates, layout.attributes["uniqueness"][self.components.members] / self.unit]
        )

    def summary_sums(self, points: Array) -> SummarySums | None:
        if not self.terms.is_exact:
            return None
        sums = self.dense_terms.summary_sums(points[:, : self.model.dim])
        return sums.in_input_units(self.unit, self.terms.power, self.weight_unit)

    def residuals(self, points: Array, stride: int) -> tuple[Residuals, Findings]:
        self.observer.raise_if_stopped()
        return self.loss.residuals(points, stride), Findings()
