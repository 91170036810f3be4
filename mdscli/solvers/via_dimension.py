"""A fit in more dimensions first, where points can pass each other."""

from collections.abc import Iterator
from dataclasses import dataclass

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.models.objective import Scaled
from mdscli.models.pairs import PairObjective
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Fit, Run
from mdscli.starts.axes import principal_axes
from mdscli.stress.sparsity import Sparsity


@dataclass
class ViaDimension(Solver[PairObjective]):
    """Fit in `dim` dimensions with `first`, project on the principal axes, and go on with `then`."""

    dim: int
    first: Solver[PairObjective]
    then: Solver[PairObjective] | None

    def __post_init__(self) -> None:
        self.name = self.first.name
        self.reports_residuals = self.first.reports_residuals

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        return self.first.sparsity(group, power)

    def fit(self, objective: PairObjective, start_kind: str, run: Run) -> Fit:
        return self._descend(
            objective, self.first.fit(objective.in_dimension(self.dim), start_kind, run), run
        )

    def refine(self, objective: PairObjective, given: Array, run: Run) -> Fit:
        return self._descend(objective, self.first.refine(objective.in_dimension(self.dim), given, run), run)

    def improve(self, objective: PairObjective, start: Fit, run: Run) -> Fit:
        return self.refine(objective, start.coordinates, run)

    def further_fits(self, objective: PairObjective, best: Fit, run: Run) -> Iterator[Fit]:
        for fit in self.first.further_fits(objective.in_dimension(self.dim), best, run):
            yield self._descend(objective, fit, run)

    def _descend(self, objective: PairObjective, fit: Fit, run: Run) -> Fit:
        points = principal_axes(objective.components, fit.coordinates, objective.model.dim)
        fit = fit.after("project", points)
        if self.then and not run.should_stop():
            return self.then.improve(objective, fit, run)
        return fit.at(Scaled(points, objective.terms.stress_sums(points).stress))
