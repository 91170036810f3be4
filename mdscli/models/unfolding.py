"""Unfolding: a point for each row and each column of a table, with distances known only between the two."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mdscli.data import Array, Layout
from mdscli.models.findings import Findings, Residuals, collapse
from mdscli.models.losses import TransformedLoss
from mdscli.models.objective import Estimate, Majorization, Objective, Scaled
from mdscli.models.penalty import PenalizedLoss
from mdscli.models.projections import Subspace
from mdscli.starts.axes import in_dimensions, principal_axes
from mdscli.starts.choose import Start
from mdscli.starts.classical import ROUNDING
from mdscli.stress.laplacian import Demand, conjugate_gradients
from mdscli.stress.pair_list import PairList
from mdscli.stress.sums import StressSums, SummarySums, percentages

ACCURACY = 1e-7  # of a step by conjugate gradients
MIN_VARIATION = 0.1  # Disparities with a lower coefficient of variation are as good as constant.


def _classical(table: Array, dim: int) -> Array:
    """Return the leading singular vectors of the double-centred squares (Schönemann 1970)."""
    products = np.where(np.isnan(table), np.nanmean(table), table) ** 2
    products -= products.mean(axis=0)
    products = -0.5 * (products - products.mean(axis=1, keepdims=True))
    is_tall = products.shape[0] > products.shape[1]
    values, vectors = np.linalg.eigh(products.T @ products if is_tall else products @ products.T)
    kept = np.flatnonzero(values > ROUNDING * values[-1])[: -dim - 1 : -1]
    left = products @ vectors[:, kept] / np.sqrt(values[kept]) if is_tall else vectors[:, kept]
    return np.vstack([side / (np.linalg.norm(side) or 1) for side in (left, products.T @ left)])


def _sums(targets: Array, drawn: Array, weights: Array | float) -> StressSums:
    errors = drawn - targets
    return StressSums(
        *(float(np.sum(weights * terms)) for terms in (targets**2, targets * errors, errors**2))
    )


@dataclass
class UnfoldingObjective(Objective):
    """The stress of a rectangular table. Its items are the rows, and then the columns."""

    ids: Array
    table: Array  # in multiples of the unit, with NaN where a value is missing
    cell_weights: Array
    pairs: PairList
    _loss: TransformedLoss = field(init=False)  # the one whose disparities go with the estimate

    def __post_init__(self) -> None:
        self._loss = self._plain_loss = TransformedLoss(self.pairs, None)
        self._regression = self.model.transform.regression(self.pairs)

    @property
    def pair_count(self) -> int:
        return len(self.pairs)

    @property
    def is_worth_searching(self) -> bool:
        """The lowest minima of penalized stress lie toward the constant disparities that it is to prevent."""
        return self._regression is None

    def start(self, kind: str, rng: np.random.Generator) -> Start:
        if kind == "random":
            return Start(rng.standard_normal((self.components.size, self.model.dim)), kind)
        return self.given_start(_classical(self.table, self.model.dim))._replace(stage="classical")

    def given_start(self, coordinates: Array) -> Start:
        return Start(in_dimensions(self.components, coordinates, self.model.dim), "given")

    def scaled(self, coordinates: Array) -> Scaled:
        points = self.components.centred(coordinates)
        points /= np.abs(points).max() or 1
        points *= self._plain_loss.best_scale(points)
        return Scaled(points, self._plain_loss.evaluate_start(points)[0])

    def pair_list(self) -> PairList | None:
        is_one_list = len(self.pairs.partitions) == 2
        return self.pairs if is_one_list and not self.model.transform.is_free else None

    def _new_loss(self) -> TransformedLoss:
        if self._regression is None:
            return self._plain_loss
        return PenalizedLoss(self.pairs, self._regression, self.model.penalty)

    def majorization(self, demand: Demand) -> Majorization:
        loss = self._new_loss()
        return Majorization(
            loss, Subspace(partial(self._solve, loss)), can_accelerate=self._regression is None
        )

    def _solve(self, loss: TransformedLoss, gradient: Array) -> Array:
        """Return V⁺ times the gradient. With no gaps, that takes two products with the table of weights."""
        weights = self.cell_weights
        if isinstance(loss, PenalizedLoss):
            weights = weights / loss.squares[:, None]
        rows = len(weights)
        diagonal = np.concatenate([weights.sum(axis=1), weights.sum(axis=0)])[:, None]

        def multiply(points: Array) -> Array:
            return diagonal * points - np.vstack([weights @ points[rows:], weights.T @ points[:rows]])

        if (is_free := self.model.constraint.is_free) is None:
            mobility = 1 / diagonal
            gradient = gradient - gradient.mean(axis=0)
        else:
            mobility = is_free / diagonal
        return conjugate_gradients(multiply, lambda residual: mobility * residual, gradient, ACCURACY)

    def estimate(self, state: Array, majorization: Majorization | None, may_turn: bool) -> Estimate:
        rows, columns = self.table.shape
        findings = Findings({"rows": rows, "columns": columns}, {"kind": self._kinds})
        scale = 1.0
        if majorization and isinstance(majorization.loss, PenalizedLoss):
            self._loss = loss = majorization.loss
            loss.settle(state, self.observer)
            scale = loss.normalize()
            figures = loss.figures(state * scale)
            is_constant = figures["disparity_variation"] < MIN_VARIATION
            hint = "raise --penalty, or use --transform ratio"
            findings |= Findings(figures) | collapse(is_constant, "its disparities are nearly equal", hint)
        points = state * scale
        if may_turn:
            points = principal_axes(self.components, points, self.model.dim)
        elif not self.model.constraint.binds:
            points = self.components.centred(points)
        return Estimate(points, points, findings, scale)

    def points_of(self, layout: Layout, coordinates: Array) -> Array:
        self._loss = self._new_loss()
        if isinstance(self._loss, PenalizedLoss):
            self._loss.settle(coordinates, self.observer)
        return coordinates

    @property
    def _kinds(self) -> Array:
        return np.array(["row", "column"], np.dtypes.StringDType()).repeat(self.table.shape)

    @property
    def _weights(self) -> Array | float:
        return 1.0 if self.pairs.weights is None else self.pairs.weights

    def summary_sums(self, points: Array) -> SummarySums | None:
        targets = self.pairs.targets
        drawn = self.pairs.distances(points)
        inverse_squares = np.divide(1, targets**2, out=np.zeros(len(targets)), where=targets > 0)
        sums = SummarySums(
            *(_sums(targets, drawn, weights) for weights in (self._weights, 1.0, inverse_squares))
        )
        return sums.in_input_units(self.unit, self.model.power)

    def residuals(self, points: Array, stride: int) -> tuple[Residuals, Findings]:
        """Here stress-1 is taken at the best scale, and the rows and the columns each share out 100%."""
        residuals = self._loss.residuals(points, stride)
        values, scale = self._loss.disparities(points)
        sums = _sums(values * scale, self.pairs.distances(points), self._weights).at_best_scale()
        shares = np.concatenate(
            [percentages(side) for side in np.split(residuals.per_point, [len(self.table)])]
        )
        table = {"id": self.ids, "kind": self._kinds, "stress_share": shares}
        return Residuals(sums, shares, residuals.pairs), Findings(tables={"points": table})
