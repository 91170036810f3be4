"""What a solver is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.models.findings import Findings
from mdscli.models.objective import Objective
from mdscli.solvers.fit import Fit, Run, best_of
from mdscli.stress.sparsity import Sparsity
from mdscli.stress.sums import SummarySums

Kind = TypeVar("Kind", bound=Objective)


class Shortcut(NamedTuple):
    """A group's finished layout, found with no terms."""

    fit: Fit
    findings: Findings
    sums: SummarySums | None = None  # in the input's units; None if the terms are to measure the layout


class Solver(ABC, Generic[Kind]):
    """A way to minimise some kind of objective. A subclass needs only `name` and `improve`.

    The pipeline calls `best_fit` once for each group of components, and does all that follows.
    """

    name: str  # the summary's `backend`
    reports_residuals = False  # whether its layouts come with the tables `points` and `pairs`

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        """Choose the terms that stand for a group's pairs, or return None to have them all."""
        return None

    def shortcut(self, group: ComponentGroup, dim: int, unit: float, run: Run) -> Shortcut | None:
        """Lay out a group under the plain model without finding its pairs, if there is a way to."""
        return None

    def best_fit(self, objective: Kind, first: str | Array, count: int, run: Run) -> Fit:
        """Fit from `count` starts, then from any that the solver adds, and keep the best.

        `first` is a kind of start, or the user's layout. The other starts are random.
        """
        if isinstance(first, str):
            best = self.fit(objective, first, run)
        else:
            best = self.refine(objective, first, run)
        asked_for = (self.fit(objective, "random", run) for _ in range(count - 1))
        best = _keep_best(objective, best, asked_for, run)
        return _keep_best(objective, best, self.further_fits(objective, best, run), run)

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


def _keep_best(objective: Objective, best: Fit, rivals: Iterator[Fit], run: Run) -> Fit:
    """Make each rival fit in turn, until the run must stop, and return the best."""
    while not run.should_stop() and (rival := next(rivals, None)):
        best = best_of(objective, [best, rival])
    return best
