"""What a solver is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, TypeVar

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.models.findings import Findings
from mdscli.models.objective import Objective
from mdscli.solvers.fit import Fit, Run
from mdscli.stress.sparse.terms import Sparsity

Kind = TypeVar("Kind", bound=Objective)


class Solver(ABC, Generic[Kind]):
    """A way to minimise some kind of objective. A subclass needs only `name` and `improve`.

    The pipeline calls `fit` or `refine` once for each start of each group of components, keeps the fit of
    least stress, and does all that follows.
    """

    name: str  # the summary's `backend`
    reports_residuals = False  # whether its layouts come with the tables `points` and `pairs`

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        """Choose the terms that stand for a group's pairs, or return None to have them all."""
        return None

    def fit(self, objective: Kind, start_kind: str, run: Run) -> Fit:
        """Fit from nothing. `start_kind` is `random`, `classical` or `pivot`."""
        return self.improve(objective, Fit.from_start(objective.start(start_kind, run.rng)), run)

    def refine(self, objective: Kind, given: Array, run: Run) -> Fit:
        """Fit from the user's layout."""
        return self.improve(objective, Fit.from_start(objective.given_start(given)), run)

    @abstractmethod
    def improve(self, objective: Kind, start: Fit, run: Run) -> Fit:
        """Fit from a start of any scale, which may break the constraint. Set the result's `stress`."""

    def further_fits(self, objective: Kind, best: Fit, run: Run) -> Iterator[Fit]:
        """Yield fits from any starts that the solver adds of its own accord, to improve on `best`."""
        return iter(())

    def findings(self, objective: Kind, coordinates: Array, run: Run) -> Findings:
        """Return what there is to report of the largest group's finished layout."""
        return Findings()
