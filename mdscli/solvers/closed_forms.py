"""Classical scaling and PivotMDS, as solvers. Each is a start with no iteration after it."""

from dataclasses import dataclass, replace

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.limits import DEFAULT_PIVOTS, MAX_ALL_PAIRS
from mdscli.models.findings import Findings
from mdscli.models.pairs import PairObjective
from mdscli.solvers.base import Shortcut, Solver
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.sparsity import pivot_count
from mdscli.starts.spectrum import euclidean_spectrum, spectrum
from mdscli.stress.sparsity import FixedPivots, Sparsity

MAX_MEASURED_POINTS = 1000  # The exact stress of so few points takes only a moment.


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

    def shortcut(self, group: ComponentGroup, dim: int, unit: float, run: Run) -> Shortcut | None:
        """Euclidean points are projected on their principal axes. The stress of many is estimated."""
        if group.is_bundle or (points := group.distances.euclidean_points()) is None:
            return None
        # Only tables of points need these.
        from mdscli.starts.principal_components import CentredPoints, has_small_covariance
        from mdscli.stress.projection_estimate import estimate_projection

        most = MAX_ALL_PAIRS if run.watch.trace else MAX_MEASURED_POINTS
        is_measured = group.size <= max(most, 8 * dim)
        if is_measured and not has_small_covariance(points, dim):
            return None  # The pairs are needed anyway, and are the shorter way to the axes.
        centred = CentredPoints(points, unit)
        coordinates = centred.leading_axes(dim, run.observer)
        run.observer.expect_result()
        fit = Fit(coordinates, stages=(self.name,), termination="closed_form")
        values = np.square(coordinates).sum(axis=0) if centred.eigenvalues is None else centred.eigenvalues
        table, summary = euclidean_spectrum(values, dim, unit, centred.squared_lengths.sum())
        findings = Findings(summary, tables={"eigenvalues": table})
        if is_measured:
            return Shortcut(fit, findings)
        stress = estimate_projection(points, unit, centred.squared_lengths, coordinates, run.rng)
        findings |= Findings({"estimated": True, "normalized_error_margin": stress.margin})
        return Shortcut(fit, findings, stress.sums.in_input_units(unit, power=0))

    def findings(self, objective: PairObjective, coordinates: Array, run: Run) -> Findings:
        findings = super().findings(objective, coordinates, run)
        if run.should_stop():
            return findings
        table, summary = spectrum(objective.dense_terms, coordinates, objective.unit, run.watch.trace)
        return findings | Findings(summary, tables={"eigenvalues": table})


@dataclass(frozen=True)
class PivotMds(ClosedForm):
    """Brandes and Pich's PivotMDS."""

    pivots: int | None = None
    name = "pivot"

    def sparsity(self, group: ComponentGroup, power: int) -> Sparsity | None:
        count = pivot_count(group, self.pivots, default=DEFAULT_PIVOTS)
        return FixedPivots(count, by_region=True) if count else None
