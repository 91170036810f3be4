"""One group space G for several tables. Source k sees G·Aₖ (Carroll & Chang 1970).

The *common units* are those in which each source's Σw·disparity² is the count of all pairs, known or not.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdscli.data import Array, Columns, Layout
from mdscli.dissimilarities.base import SMALL
from mdscli.dissimilarities.components import Components
from mdscli.models.findings import Findings, Residuals, ShepardPairs
from mdscli.models.losses import Loss
from mdscli.models.objective import Estimate, Majorization, Objective, Scaled
from mdscli.models.pairs import PairObjective
from mdscli.models.projections import Entry, Projection
from mdscli.starts.axes import principal_axes
from mdscli.starts.choose import Start
from mdscli.stress.laplacian import Demand, Laplacian, conjugate_gradients
from mdscli.stress.sums import StressSums, SummarySums, percentages

Evaluation = Callable[[Array], tuple[float, Array]]


class Source:
    """One table's own objective, with the factors between it and the common units."""

    def __init__(self, name: str, objective: PairObjective) -> None:
        terms = objective.dense_terms
        self.name = name
        self.objective = objective
        self.loss = objective.loss
        self.share = terms.pair_count / self.loss.total  # from its own stress to the common one
        self.stretch = np.sqrt(
            terms.rms_target() ** terms.power / self.share
        )  # from common lengths to its own


class _PooledLoss(Loss):
    """The sum of the sources' losses. Its points are a stack, with one layout for each source."""

    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self.total = self.pair_count = sum(source.objective.pair_count for source in sources)

    def _pooled(self, evaluations: Iterable[Evaluation], points: Array) -> tuple[float, Array]:
        stress = 0.0
        gradient = np.empty_like(points)
        for at, (source, evaluate) in enumerate(zip(self._sources, evaluations, strict=True)):
            own_stress, own_gradient = evaluate(points[at] * source.stretch)
            stress += source.share * own_stress
            gradient[at] = own_gradient * (source.share * source.stretch)
        return stress, gradient

    def evaluate_start(self, points: Array) -> tuple[float, Array]:
        return self._pooled((source.loss.evaluate_start for source in self._sources), points)

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self._pooled((source.loss.evaluate for source in self._sources), points)

    def switch_to_float64(self) -> bool:
        changes = [source.loss.switch_to_float64() for source in self._sources]
        return any(changes)


class _GroupSpace(Projection):
    """The state is G, with each source's square of weights Aₖ below it."""

    def __init__(self, sources: list[Source], laplacians: list[Laplacian], kind: str) -> None:
        self._laplacians = laplacians
        self._kind = kind
        self._factors = np.array([source.share * source.stretch**2 for source in sources])
        self._diagonal = np.average([laplacian.diagonal for laplacian in laplacians], 0, self._factors)

    def coordinates(self, state: Array) -> Array:
        return state[: len(self._diagonal)]

    def points(self, state: Array) -> Array:
        group, weights = _unpack(state, len(self._diagonal))
        return group @ weights

    def enter(self, entry: Entry) -> Iterator[Array]:
        identities = [np.eye(entry.coordinates.shape[1])] * len(self._factors)
        scale = entry.loss.best_scale(self.points(np.vstack([entry.coordinates, *identities])))
        yield np.vstack([entry.coordinates * scale, *identities])

    def _spread(self, group: Array) -> Array:
        """Return VₖG for each source."""
        if all(laplacian.is_uniform for laplacian in self._laplacians):
            return self._factors[:, None, None] * self._laplacians[0].multiply(group)
        return self._factors[:, None, None] * [laplacian.multiply(group) for laplacian in self._laplacians]

    def advance(self, state: Array, gradient: Array) -> Array:
        """Find the best weights for this group space, and then the best group space for those."""
        group, weights = _unpack(state, len(self._diagonal))
        dim = group.shape[1]
        is_fitted = {"identity": 0.0, "indscal": np.eye(dim), "idioscal": 1.0}[self._kind]
        spread = self._spread(group)
        change = np.linalg.pinv((group.T @ spread) * is_fitted, hermitian=True) @ (group.T @ gradient)
        change *= is_fitted
        weights = weights - change
        residual = ((spread @ change - gradient) @ weights.mT).sum(axis=0)
        squares = weights @ weights.mT
        inverse = np.linalg.pinv(np.tensordot(self._factors, squares, 1), hermitian=True)
        move = conjugate_gradients(
            lambda trial: (self._spread(trial) @ squares).sum(axis=0),
            lambda left: left @ inverse / self._diagonal,
            residual - residual.mean(axis=0),
            accuracy=1e-6 if len(group) <= SMALL else 1e-3,
        )
        return np.vstack([group + move - move.mean(axis=0), *weights])


def _unpack(state: Array, size: int) -> tuple[Array, Array]:
    """Return G, and the stack of the Aₖ."""
    dim = state.shape[1]
    return state[:size], state[size:].reshape(-1, dim, dim)


def _standardized(state: Array, components: Components, kind: str) -> tuple[Array, Array]:
    """Return the same fit with the mean AₖAₖ′ the identity, and every choice that is left made in one way."""
    group, weights = _unpack(state, components.size)
    dim = state.shape[1]
    if kind == "identity":
        return principal_axes(components, group, dim), weights
    if kind == "indscal":
        diagonals = np.abs(weights.diagonal(axis1=1, axis2=2))
        sizes = np.sqrt((diagonals**2).mean(axis=0))
        group = group * sizes * np.where((group**3).sum(axis=0) < 0, -1, 1)
        order = np.argsort(-group.var(axis=0), kind="stable")
        return group[:, order], (diagonals / np.where(sizes > 0, sizes, 1))[:, None, order] * np.eye(dim)
    views = group @ weights
    group = principal_axes(components, group @ _root((weights @ weights.mT).mean(axis=0)), dim)
    weights = np.linalg.pinv(group) @ views
    return group, _root(weights @ weights.mT)


def _root(squares: Array) -> Array:
    """Return the symmetric square root of a matrix, or of each in a stack."""
    values, vectors = np.linalg.eigh(squares)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.mT


@dataclass
class ThreeWayObjective(Objective):
    """The stress of several tables over the same items. Starts come from their `mean`."""

    ids: Array
    sources: list[Source]
    mean: PairObjective

    @property
    def pair_count(self) -> int:
        return sum(source.objective.pair_count for source in self.sources)

    @property
    def has_gaps(self) -> bool:
        return self.mean.has_gaps

    @cached_property
    def _source_units(self) -> Array:
        """The common unit of length, in each source's input units."""
        return np.array([source.stretch * source.objective.unit for source in self.sources])

    @cached_property
    def _group_unit(self) -> float:
        """The common unit of length in the units of the output, which is their root mean square."""
        largest = self._source_units.max()
        return largest * np.sqrt(np.mean((self._source_units / largest) ** 2))

    def start(self, kind: str, rng: np.random.Generator) -> Start:
        return self.mean.start(kind, rng)

    def given_start(self, coordinates: Array) -> Start:
        return self.mean.given_start(coordinates)

    def scaled(self, coordinates: Array) -> Scaled:
        return self.mean.scaled(coordinates)

    def majorization(self, demand: Demand) -> Majorization:
        laplacians = [
            Laplacian(source.objective.dense_terms, demand, self.observer) for source in self.sources
        ]
        projection = _GroupSpace(self.sources, laplacians, self.model.source_weights)
        return Majorization(_PooledLoss(self.sources), projection)

    def estimate(self, state: Array, majorization: Majorization | None, may_turn: bool) -> Estimate:
        """The points of a three-way estimate are a standardized state, in the common units."""
        group, weights = _standardized(state, self.components, self.model.source_weights)
        scale = self._group_unit / self.unit
        table = self._source_table(weights, np.full(len(self.sources), np.nan))
        findings = Findings({"sources": len(self.sources)}, tables={"sources": table})
        return Estimate(group * scale, np.vstack([group, *weights]), findings, scale)

    def points_of(self, layout: Layout, coordinates: Array) -> Array:
        weights = np.zeros((len(self.sources), self.model.dim, self.model.dim))
        for name, (row, column) in self._weight_names().items():
            weights[:, row, column] = layout.diagnostics["sources"][name]
        return np.vstack([coordinates * self.unit / self._group_unit, *weights])

    def _views(self, points: Array) -> Iterator[tuple[PairObjective, Array]]:
        """Yield each source's objective, with the layout that it sees, in its own units."""
        group, weights = _unpack(points, self.components.size)
        for source, own in zip(self.sources, weights, strict=True):
            yield source.objective, group @ own * source.stretch

    def summary_sums(self, points: Array) -> SummarySums | None:
        sums = [objective.summary_sums(view) for objective, view in self._views(points)]
        return SummarySums.total([own for own in sums if own])

    def residuals(self, points: Array, stride: int) -> tuple[Residuals, Findings]:
        found = [objective.residuals(view, stride)[0] for objective, view in self._views(points)]
        stresses = np.array([residuals.sums.normalized**2 for residuals in found])
        tables = {"sources": self._source_table(_unpack(points, self.components.size)[1], stresses)}
        if stride:
            tables["pairs"] = self._pair_table(found)
        pooled = Residuals(
            StressSums(targets=len(found), stress=stresses.sum()),
            np.mean([percentages(residuals.per_point) for residuals in found], axis=0),
            ShepardPairs.joined([residuals.pairs for residuals in found[:1]]),
        )
        return pooled, Findings(tables=tables)

    @property
    def _names(self) -> Array:
        return np.array([source.name for source in self.sources], np.dtypes.StringDType())

    def _weight_names(self) -> dict[str, tuple[int, int]]:
        """Name the entries of Aₖ that are reported."""
        axes = range(self.model.dim)
        if self.model.source_weights == "idioscal":
            return {f"weight_{row + 1}_{column + 1}": (row, column) for row in axes for column in axes}
        return {f"weight_{axis + 1}": (axis, axis) for axis in axes}

    def _source_table(self, weights: Array, stresses: Array) -> Columns:
        return {
            "source": self._names,
            "stress_1": np.sqrt(stresses),
            "stress_share": percentages(stresses),
            "scale": self._source_units / self._group_unit,
            **{name: weights[:, row, column] for name, (row, column) in self._weight_names().items()},
        }

    def _pair_table(self, found: list[Residuals]) -> Columns:
        tables = [
            residuals.pairs.restated(self.components.members, source.objective.unit).as_table(self.ids)
            for source, residuals in zip(self.sources, found, strict=True)
        ]
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return {"source": self._names.repeat([len(table["first"]) for table in tables]), **columns}
