"""One group space G for several tables. Source k sees G·Aₖ (Carroll & Chang 1970)."""

import math
import time
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, DistanceTable, Items, Layout
from mdscli.distances.components import ComponentGroup, split
from mdscli.distances.tables import TableDistances
from mdscli.errors import DataError
from mdscli.files.ids import TEXT
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Run
from mdscli.solvers.recipe import starts_for
from mdscli.solvers.smacof.laplacian import Laplacian, conjugate_gradients
from mdscli.solvers.smacof.loop import Loss, Projection, iterate
from mdscli.solvers.smacof.models import loss_for
from mdscli.solvers.smacof.report import Report, joined, labelled, percentages, restated, stress_1, stride_for
from mdscli.solvers.smacof.result import describe_model, layout_of, require_connected
from mdscli.solvers.summary import summed_figures
from mdscli.solvers.terms import AllPairs
from mdscli.solvers.weights import PairWeights
from mdscli.stress.dense.tiles import build_tiles
from mdscli.stress.sums import POWERS, StressSums


class _Source:
    """One table. In the common units, Σw·disparity² is the count of all pairs, known or not."""

    def __init__(
        self,
        table: DistanceTable,
        weights: PairWeights | None,
        options: LayoutOptions,
        observer: Observer,
        all_pairs: int,
    ) -> None:
        size, power = len(table), 0 if weights else POWERS[options.weights or "uniform"]
        metric = TableDistances.of(table, options.transform != "ratio")
        if power and np.count_nonzero(table.distances == 0) > size:
            raise DataError(f"{table.name}: a distance of zero has no inverse; use --weights uniform")
        part = ComponentGroup.whole(weights.without_unweighted(metric) if weights else metric)
        self.terms = terms = AllPairs(build_tiles(part, options.thread_count, Observer()), power)
        if terms.is_flat:
            raise DataError(f"{table.name}: it has no distance above zero; leave this source out")
        if weights:
            weights.attach(terms.tiles)
        self.loss, self.laplacian = loss_for(terms, options, observer, all_pairs), Laplacian(terms, options)
        self.share = terms.count / self.loss.total
        self.stretch = np.sqrt(terms.rms_target() ** power / self.share)  # from common units to its own
        self.unit, self.weight_unit = part.distances.unit, weights.unit if weights else 1

    def sums(self, points: Array) -> tuple[StressSums, StressSums, StressSums]:
        """For `figures`, from points in the common units."""
        own, uniform, relative = self.terms.measure(points * self.stretch)
        return own * self.unit ** (2 - self.terms.power) * self.weight_unit, uniform * self.unit**2, relative


class _Pooled(Loss):
    def __init__(self, sources: list[_Source]) -> None:
        self.sources = sources
        self.total = self.count = sum(source.terms.count for source in sources)

    def _each(self, method: str, points: Array) -> tuple[float, Array]:
        stress, gradient = 0.0, np.empty_like(points)
        for source, own, out in zip(self.sources, points, gradient, strict=True):
            some, out[:] = getattr(source.loss, method)(own * source.stretch)
            out *= source.share * source.stretch
            stress += source.share * some
        return stress, gradient

    def begin(self, points: Array) -> tuple[float, Array]:
        return self._each("begin", points)

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self._each("evaluate", points)

    def sharpen(self) -> bool:
        return sum(source.loss.sharpen() for source in self.sources) > 0


class _GroupSpace(Projection):
    """The state is G, with each source's square of weights below it."""

    def __init__(self, sources: list[_Source], model: str | None) -> None:
        self.laplacians, self.model = [source.laplacian for source in sources], model
        self.factors = np.array([source.share * source.stretch**2 for source in sources])
        self.diagonal = np.average([each.diagonal for each in self.laplacians], 0, self.factors)

    def shown(self, state: Array) -> Array:
        return state[: len(self.diagonal)]

    def weights(self, state: Array) -> Array:
        return state[len(self.diagonal) :].reshape(len(self.factors), state.shape[1], -1)

    def points(self, state: Array) -> Array:
        return self.shown(state) @ self.weights(state)

    def _spread(self, group: Array) -> Array:
        """VₖG for each source."""
        if all(each.uniform for each in self.laplacians):
            return self.factors[:, None, None] * self.laplacians[0].multiply(group)
        return self.factors[:, None, None] * [each.multiply(group) for each in self.laplacians]

    def advance(self, state: Array, gradient: Array) -> Array:
        group, weights = self.shown(state), self.weights(state)
        spread = self._spread(group)
        change = np.linalg.pinv((group.T @ spread) * self._free(state), hermitian=True) @ (group.T @ gradient)
        change *= self._free(state)
        weights = weights - change
        residual, squares = ((spread @ change - gradient) @ weights.mT).sum(axis=0), weights @ weights.mT
        inverse = np.linalg.pinv(np.tensordot(self.factors, squares, 1), hermitian=True)
        move = conjugate_gradients(
            lambda trial: (self._spread(trial) @ squares).sum(axis=0),
            lambda left: left @ inverse / self.diagonal,
            residual - residual.mean(axis=0),
            1e-6 if len(group) <= 256 else 1e-3,
        )
        return np.vstack([group + move - move.mean(axis=0), *weights])

    def _free(self, state: Array) -> Array | float:
        """Which of a source's weights are fitted."""
        return np.eye(state.shape[1]) if self.model == "indscal" else float(self.model == "idioscal")

    def standardized(self, state: Array, part: ComponentGroup) -> tuple[Array, Array]:
        """The same fit with the mean AₖAₖ' the identity, and every choice that is left made in one way."""
        group, weights, dim = self.shown(state), self.weights(state), state.shape[1]
        if self.model == "indscal":
            diagonals = np.abs(weights.diagonal(axis1=1, axis2=2))
            sizes = np.sqrt((diagonals**2).mean(axis=0))
            group = group * sizes * np.where((group**3).sum(axis=0) < 0, -1, 1)
            order = np.argsort(-group.var(axis=0), kind="stable")
            return group[:, order], (diagonals / np.where(sizes > 0, sizes, 1))[:, None, order] * np.eye(dim)
        if self.model == "identity":
            return principal_axes(part, group, dim), weights
        group = principal_axes(part, group @ _root((weights @ weights.mT).mean(axis=0)), dim)
        weights = np.linalg.pinv(group) @ self.points(state)
        return group, _root(weights @ weights.mT)


def _root(squares: Array) -> Array:
    values, vectors = np.linalg.eigh(squares)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.mT


def _mean_terms(tables: list[DistanceTable], weights: PairWeights | None, options: LayoutOptions) -> AllPairs:
    sums, counts = np.zeros(tables[0].distances.shape), np.zeros(tables[0].distances.shape, np.float32)
    for table in tables:
        sums += np.nan_to_num(table.distances)
        counts += ~np.isnan(table.distances)
    mean = TableDistances.of(replace(tables[0], distances=sums / np.where(counts > 0, counts, np.nan)))
    metric = weights.without_unweighted(mean) if weights else mean
    require_connected(split(metric), tables[0].ids, tables[0].name, f"--model {options.model}")
    return AllPairs(build_tiles(ComponentGroup.whole(metric), options.thread_count, Observer()), 0)


def fit_three_way(
    lead: Items,
    tables: dict[str, DistanceTable],
    weights: PairWeights | None,
    start: Array | None,
    options: LayoutOptions,
    observer: Observer,
) -> Layout:
    """The tables have the same items, in the same order."""
    dim, job = options.dim, f"fitting {len(tables):,} tables of {len(lead):,} items"
    cell = 8 + 8 * bool(weights) + 32 * (options.transform != "ratio")
    require_memory((len(tables) * (8 + cell) + 40) * len(lead) ** 2, job, "use fewer sources or items")
    all_pairs = len(tables) * math.comb(len(lead), 2)
    sources = [_Source(table, weights, options, observer, all_pairs) for table in tables.values()]
    mean = _mean_terms(list(tables.values()), weights, options)
    loss, space = _Pooled(sources), _GroupSpace(sources, options.model)
    run, fits = Run(np.random.default_rng([options.seed, 0]), observer, options.trace, options.record), []
    for fit in starts_for(mean, start, options, run):
        state = np.vstack([fit.coordinates, *[np.eye(dim)] * len(sources)])
        state[: len(lead)] *= loss.best_scale(space.points(state))
        fits.append(iterate(loss, space, replace(fit, coordinates=state), options, run))
    fit, seconds = min(fits, key=lambda fit: fit.stress), time.perf_counter() - run.began
    group, squares = space.standardized(fit.coordinates, mean.part)
    scales = np.array([source.stretch * source.unit for source in sources])
    unit = scales.max() * np.sqrt(np.mean((scales / scales.max()) ** 2))
    views, stride = list(zip(sources, group @ squares, strict=True)), stride_for(loss.count, options)
    reports = [source.loss.report(points * source.stretch, stride) for source, points in views]
    stresses, names = np.array([each.stress / each.total for each in reports]), np.array(list(tables), TEXT)
    layout = layout_of(lead, group, fit, mean.part, unit, seconds, options, observer)
    layout.summary |= summed_figures([source.sums(points) for source, points in views])
    layout.summary |= {"stress_1": stress_1(stresses.sum(), len(sources)), "sources": len(sources)}
    describe_model(layout, options, reports)
    is_measured = all(report.is_measured for report in reports)
    if is_measured:
        shares = np.mean([percentages(each.by_item) for each in reports], axis=0)
        layout.diagnostics["points"] = {"id": lead.ids, "stress_share": percentages(shares)}
    layout.diagnostics["sources"] = {
        "source": names,
        "stress_1": np.sqrt(stresses),
        "stress_share": percentages(stresses),
        "scale": scales / unit,
        **_weight_columns(squares, options.model),
    }
    if stride and is_measured:
        layout.diagnostics["pairs"] = _pairs(lead.ids, names, sources, reports)
    return layout


def _pairs(ids: Array, names: Array, sources: list[_Source], reports: list[Report]) -> Columns:
    tables = [
        labelled(restated(report.pairs, np.arange(len(ids)), source.unit), ids)
        for source, report in zip(sources, reports, strict=True)
    ]
    return {"source": names.repeat([len(table["first"]) for table in tables]), **joined(tables)}


def _weight_columns(squares: Array, model: str | None) -> Columns:
    axes = range(squares.shape[1])
    if model == "idioscal":
        return {f"weight_{row + 1}_{column + 1}": squares[:, row, column] for row in axes for column in axes}
    return {f"weight_{axis + 1}": squares[:, axis, axis] for axis in axes}
