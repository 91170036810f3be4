"""Classical scaling and PivotMDS, as solvers. Each is a start with no iteration after it."""

from dataclasses import dataclass, replace

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.limits import DEFAULT_PIVOTS
from mdscli.models.findings import Findings
from mdscli.models.pairs import PairObjective
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.sparsity import pivot_count
from mdscli.starts.spectrum import spectrum
from mdscli.stress.sparse.terms import Sparsity


class ClosedForm(Solver[PairObjective]):
    """A method that needs every distance, and so estimates any that are missing."""

    def fit(self, objective: PairObjective, start_kind: str, run: Run) -> Fit:
        return super().fit(objective, self.name, run)

    def improve(self, objective: PairObjective, start: Fit, run: Run) -> Fit:
        return replace(start, termination="closed_form")

    def findings(self, objective: PairObjective, coordinates: Array, run: Run) -> Findings:
        if not objective.has_gaps:
            return Findings()
        gaps = objective.pair_count - round(objective.dense_terms.pairs_per_point.sum() / 2)
        warning = (
            f"{gaps:,} of {objective.pair_count:,} distances are missing, and were estimated from the others;"
            " --backend smacof would leave them out"
        )
        return Findings({"missing_pairs": gaps, "warning": warning} if gaps else {})


class Classical(ClosedForm):
    """Torgerson's classical scaling."""

    name = "classical"
    reports_residuals = True

    def findings(self, objective: PairObjective, coordinates: Array, run: Run) -> Findings:
        findings = super().findings(objective, coordinates, run)
        if run.should_stop():
            return findings
        table, summary = spectrum(objective.terms.group, coordinates, objective.unit, run.watch.trace)
        return findings | Findings(summary, tables={"eigenvalues": table})


@dataclass(frozen=True)
class PivotMds(ClosedForm):
    """Brandes and Pich's PivotMDS."""

    pivots: int | None = None
    name = "pivot"

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        count = pivot_count(group, self.pivots, default=DEFAULT_PIVOTS)
        return Sparsity(count, by_region=True, with_siblings=False) if count else None
