"""SGD as Zheng, Pawar and Goodman (2018) published it."""

from dataclasses import dataclass

from mdscli.dissimilarities.components import ComponentGroup
from mdscli.models.objective import Scaled
from mdscli.models.pairs import PairObjective
from mdscli.schedules import Schedule
from mdscli.solvers.annealing import anneal, settled
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Fit, Run, no_worse_than
from mdscli.solvers.sparsity import every_scale, fixed_pivots, sgd_pivot_count
from mdscli.solvers.starting import readied_for_sgd
from mdscli.stress.sparsity import Sparsity


@dataclass(frozen=True)
class Sgd(Solver[PairObjective]):
    """One anneal under a named schedule, and nothing more."""

    schedule: Schedule
    pivots: int | None = None
    has_every_scale: bool = False  # whether sparse terms are the default fit's, and not the published ones
    name = "sgd"

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        count = sgd_pivot_count(group, self.pivots)
        if not count:
            return None
        return every_scale(group, count) if self.has_every_scale else fixed_pivots(group, count, power)

    def improve(self, objective: PairObjective, start: Fit, run: Run) -> Fit:
        terms = objective.terms
        start, beginning, _ = readied_for_sgd(objective, start, run)
        fit = anneal(objective, beginning, self.schedule.rates(terms), run, self.schedule.name)
        if terms.is_exact:
            fit = settled(objective, fit)
        else:  # The published sparse method keeps the scale that its terms give.
            fit = fit.at(Scaled(fit.coordinates, terms.stress_sums(fit.coordinates).stress))
        return no_worse_than(start, fit, run) if objective.model.constraint.only_holds else fit
