"""The default solver: SGD that is free to find the best layout that it quickly can."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType

from mdscli.dissimilarities.components import ComponentGroup
from mdscli.limits import MAX_ALL_PAIRS, MAX_ALL_PAIRS_IN_GRAPH
from mdscli.models.pairs import PairObjective
from mdscli.solvers import auto_constrained, auto_dense
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Fit, Run, best_of, no_worse_than
from mdscli.solvers.sparsity import every_scale, sgd_pivot_count
from mdscli.solvers.starting import readied_for_sgd
from mdscli.stress.sparsity import Sparsity

RESHAPED_SHARE = 0.05  # A free fit that a constraint will reshape is worth this share of the spare work.
FEW_PAIRS = 5000  # SMACOF takes a moment on so few.
SAME_MINIMUM = 1e-4  # Fits whose stress differs by less than this share have found the same minimum.
MIN_GAP_SHARE = 0.25  # With more of its pairs missing than this, a table folds from a random start.
MAX_FILLED_PAIRS = 2e6  # Shortest paths through more known distances than this would take too long.


def _recipe(objective: PairObjective) -> ModuleType:
    """Return the module whose `fit` and `refine` suit the terms."""
    if objective.terms.is_exact:
        return auto_dense
    from mdscli.solvers import auto_sparse

    return auto_sparse


@dataclass(frozen=True, eq=False)
class AutoSgd(Solver[PairObjective]):
    """SGD in stages, with rates and budgets that follow from the input."""

    pivots: int | None = None
    refining_passes: int | None = None  # for a layout that is given
    has_rough_targets: bool = False  # If so, the last percent of stress is not worth many searches.
    name = "sgd"

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        is_graph = group.distances.edges() is not None
        count = sgd_pivot_count(group, self.pivots, MAX_ALL_PAIRS_IN_GRAPH if is_graph else MAX_ALL_PAIRS)
        return every_scale(group, count, self.has_rough_targets) if count else None

    def fit(self, objective: PairObjective, start_kind: str, run: Run) -> Fit:
        recipe = _recipe(objective)
        constraint = objective.model.constraint
        if not constraint.binds:
            return recipe.fit(objective, run)
        spare_share = run.spare_share * (RESHAPED_SHARE if constraint.moves_far else 1)
        free = recipe.fit(objective.unconstrained(), replace(run, spare_share=spare_share))
        return auto_constrained.fit(objective, replace(free, steps=()), run)

    def improve(self, objective: PairObjective, start: Fit, run: Run) -> Fit:
        """Refine a layout at rates that are too low to change its overall shape."""
        start, beginning, lacked_axis = readied_for_sgd(objective, start, run)
        constraint = objective.model.constraint
        if constraint.binds:
            fit = auto_constrained.refine(objective, beginning, run, self.refining_passes)
        else:
            fit = _recipe(objective).refine(objective, beginning, run, self.refining_passes)
        if lacked_axis and not run.should_stop():  # Low rates cannot sort out an axis of noise.
            fits = [fit, self.fit(objective, "random", run)]
            if not constraint.only_holds:
                fits.append(auto_constrained.refine_flat(objective, start, run, self.refining_passes))
            fit = best_of(objective, fits)
        return no_worse_than(start, fit, run) if constraint.only_holds else fit

    def further_fits(self, objective: PairObjective, best: Fit, run: Run) -> Iterator[Fit]:
        """Run SMACOF from the classical start too, on a table that is small or has many gaps."""
        if not objective.terms.is_exact or objective.terms.group.distances.edges() is not None:
            return
        known = objective.dense_terms.pairs_per_point.sum() / 2
        has_many_gaps = known <= min((1 - MIN_GAP_SHARE) * objective.pair_count, MAX_FILLED_PAIRS)
        if has_many_gaps or objective.pair_count <= FEW_PAIRS:
            from mdscli.solvers.smacof import Smacof

            fit = Smacof().fit(objective, "classical", run)
            if fit.stress < best.stress * (1 - SAME_MINIMUM) or objective.components.is_bundle:
                yield fit
