"""Prepare a graph, a table of distances or a set of points."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mdscli.data import Array, Graph, Input, Summary
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import ComponentGroup, distances_of, require_connected, split
from mdscli.dissimilarities.merging import Merging
from mdscli.dissimilarities.pair_weights import PairWeights
from mdscli.errors import DataError, Unfinished
from mdscli.models.constraints.base import Constraint
from mdscli.models.model import Model
from mdscli.models.objective import Objective
from mdscli.models.pairs import PairObjective
from mdscli.models.transforms.base import Transform
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.problem import RESIDUALS_COST, TRANSFORM_COST, Problem, is_brief
from mdscli.pipeline.shared_distances import Division, SharedDistances
from mdscli.solvers.base import Shortcut
from mdscli.solvers.fit import Run
from mdscli.starts.choose import Start, fallback_layout
from mdscli.starts.newcomers import with_newcomers
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.pair_list import PairList
from mdscli.stress.sparsity import Sparsity
from mdscli.stress.sums import ZERO, StressSums, SummarySums, figures
from mdscli.stress.terms import Terms

log = logging.getLogger("mdscli")
SAMPLED_SOURCES = 16  # The figures of a large fit are estimated from this many sources,
SAMPLED_PAIRS = 250_000  # or from more, where those make up no more pairs than this.
SEARCH_COST = 250  # Estimating them takes as long, for each item and edge, as summing this many pairs.
WEIGHTED_FIGURES = ("raw_stress", "normalized_error", "stress_1")
UNMEASURED = {**dict.fromkeys(figures(StressSums(), StressSums(), StressSums())), "estimated": False}


@dataclass(eq=False)
class PairProblem(Problem):
    """A problem with one distance for each pair. Those of a group are found only when it is fitted."""

    source: Input
    groups: list[ComponentGroup]
    shared: SharedDistances  # without the pairs that have no weight
    whole: Distances  # with them
    weights: PairWeights | None

    @classmethod
    def from_input(
        cls, source: Input, plan: Plan, observer: Observer, shared: SharedDistances | None
    ) -> "PairProblem":
        model = plan.model
        weights = None if model.weights is None else PairWeights(model.weights)
        if shared is None:
            # Rounding to float32 would make ties, which a transform would see.
            whole = distances_of(source, model.transform.is_free, plan.threads, observer)
            shared = SharedDistances(weights.without_unweighted(whole) if weights else whole, is_kept=False)
        else:
            whole = shared.distances
        distances, groups, merged = shared.division(merges_duplicates=model.power > 0)
        merging = Merging(distances.size, distances.unit, merged)
        constraint = model.constraint.merged(merging, source)
        if constraint.needs_one_component:
            require_connected(groups, source.ids[merging.representatives], source.name, constraint.name)
        fitted_apart = []
        for group in groups:
            fitted_apart += group.taken_apart(_is_alone(group, model, constraint))
        return cls(source, plan, merging, fitted_apart, constraint, observer, shared, whole, weights)

    @property
    def fits_disparities(self) -> bool:
        return self.plan.model.lists_pairs

    @property
    def gap(self) -> float:
        distances = self.shared.distances
        return distances.spacing.step * distances.unit / self.merging.unit

    def _sparsity(self, group: ComponentGroup) -> Sparsity | None:
        return None if self.weights else self.plan.solver.sparsity(group, self.plan.model.power)

    @property
    def pivots(self) -> int:
        sparsity = self._sparsity(self.groups[0]) if self.groups else None
        return sparsity.pivots if sparsity else 0

    def shortcut(self, number: int, run: Run) -> Shortcut | None:
        model = self.plan.model
        if model.power or self.weights or model.constraint.binds:
            return None
        return self.plan.solver.shortcut(self.groups[number], model.dim, self.merging.unit, run)

    def objective(self, number: int) -> Objective:
        group = self.groups[number]
        model = replace(self.plan.model, constraint=self.constraint.within(group))
        if group.is_bundle:  # Its components have one pair each, which no transform could improve on.
            model = replace(model, transform=Transform())
        if model.lists_pairs:
            _require_room_for_list(group, model)
        # A rough layout could stand in for a plain fit, but would not obey such a model.
        with self.observer.uninterruptible(model.lists_pairs or model.constraint.needs_one_component):
            terms = self._terms(number)
        is_whole = group.size == self.merging.size > 2
        if model.transform.is_free and is_whole and _are_all_equal(terms):
            raise DataError(
                f"{self.source.name}: all its distances are equal, so --transform {model.transform.name} has"
                " no order to fit; use --transform ratio"
            )
        return PairObjective(
            group,
            model,
            self.merging.unit,
            self.plan.threads,
            self.observer,
            terms,
            weight_unit=self.weights.unit if self.weights else 1.0,
            is_brief=is_brief(TRANSFORM_COST * self.pair_count),
        )

    def _terms(self, number: int) -> Terms:
        group = self.groups[number]
        plan = self.plan
        if sparsity := self._sparsity(group):
            self.observer.raise_if_stopped()
            rng = np.random.default_rng([plan.seed, number, sparsity.pivots])
            return sparsity.terms(group, plan.model.power, rng, plan.threads, self.observer)
        terms = self.shared.dense_terms(group, plan.model.power, plan.threads, self.observer)
        with self.observer.uninterruptible():
            return terms.with_weights(self.weights, self.observer) if self.weights else terms

    def start_of(self, number: int, given: Array) -> Array | None:
        return with_newcomers(self.groups[number], given, np.random.default_rng([self.plan.seed, number, 1]))

    def fallback(self, number: int, given: Array | None) -> tuple[Start, Constraint]:
        group = self.groups[number]
        return fallback_layout(group, given, self.plan.model.dim), self.constraint.within(group)

    def can_sum(self, objective: Objective) -> bool:
        has_time = self.shared.is_kept or is_brief(objective.pair_count) or not self.observer.should_stop()
        return has_time and self.merging.merged is None  # Merged items would count only once.

    def figures(self, coordinates: Array, sums: list[SummarySums | None]) -> Summary:
        if all(sums):
            found = super().figures(coordinates, sums)
        else:
            found = self._search_for_figures(coordinates)
            if self.weights:  # A search knows nothing of the given weights.
                found |= dict.fromkeys(WEIGHTED_FIGURES)
                found.pop("normalized_error_margin", None)
        if self.whole.added_constant is not None:
            found["correction_constant"] = self.whole.added_constant
        if self.whole is not self.shared.distances:  # A pair of no weight still counts in the other figures.
            plain = UNMEASURED
            with (
                suppress(Unfinished),
                self.observer.uninterruptible(is_brief(RESIDUALS_COST * self.whole.size**2)),
            ):
                plain = self._searched(Division(self.whole, split(self.whole)), coordinates, is_exact=True)
            found |= {name: plain[name] for name in plain.keys() - {*WEIGHTED_FIGURES, "estimated"}}
        return found

    def _search_for_figures(self, coordinates: Array) -> Summary:
        """Find the distances afresh: all of them where the fit had all, and there is time."""
        division = self.shared.division(merges_duplicates=False)
        if not any(map(self._sparsity, division.groups)):
            with suppress(Unfinished):
                return self._searched(division, coordinates, is_exact=True)
        size = len(self.source) + (len(self.source.edges) if isinstance(self.source, Graph) else 0)
        with (
            suppress(Unfinished),
            self.observer.uninterruptible(self.shared.is_kept or is_brief(SEARCH_COST * size)),
        ):
            return self._searched(division, coordinates, is_exact=False)
        log.info("%s: stopped without measuring its stress, which `mdscli score` can do", self.source.name)
        return dict(UNMEASURED)

    def _searched(self, division: Division, coordinates: Array, is_exact: bool) -> Summary:
        """Return the figures over all pairs, or an estimate of them, without storing any distances."""
        from mdscli.stress.streaming.measure import measure_stress  # Most fits can do without it.

        self.observer.raise_if_stopped()
        plan = self.plan
        power = plan.model.power
        sources = None if is_exact else max(SAMPLED_SOURCES, SAMPLED_PAIRS // len(coordinates))
        (stress,) = measure_stress(
            division.distances,
            division.groups,
            [coordinates],
            power,
            plan.threads,
            self.observer,
            sources,
            plan.seed,
        )
        if stress.sources is None:
            return {**stress.figures(), "estimated": False}
        margin = stress.margin(lambda sample: sample.under(power).normalized)
        return {**stress.figures(), "estimated": True, "normalized_error_margin": margin}


def _is_alone(group: ComponentGroup, model: Model, constraint: Constraint) -> Array:
    """Tell for each component whether it needs a fit of its own, and so cannot stay in a bundle."""
    is_anchored = group.sum_by_component(constraint.anchors(group.members)) > 0
    return (is_anchored & constraint.needs_own_fit) | ((group.sizes > 2) & model.transform.is_free)


def _are_all_equal(terms: Terms) -> bool:
    """Tell whether the targets that count all have one value, and that is not zero."""
    assert isinstance(terms, DenseTerms)
    if terms.is_flat or terms.shortest < terms.longest * (1 - 1e-12):
        return False
    return terms.power > 0 or all((pairs.targets > ZERO).all() for pairs in terms.pairs())


def _require_room_for_list(group: ComponentGroup, model: Model) -> None:
    """Refuse a transform that would not fit in memory, before any distance is found."""
    known = group.pair_count - group.distances.count_gaps()
    is_weighted = model.power > 0 or model.weights is not None
    size = DenseTerms.bytes_for(group) + PairList.bytes_for(known, is_weighted)
    require_memory(size, f"transforming {known:,} dissimilarities", "use --transform ratio, or fewer items")
