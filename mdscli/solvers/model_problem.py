"""A whole input under a model: given weights, pins, a transform or a constraint. And SMACOF's diagnostics."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, Input, Layout, Summary
from mdscli.distances.components import Part, metric_of, split
from mdscli.distances.streaming import measure_stress
from mdscli.errors import DataError
from mdscli.files.ids import quoted
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.classical import spectrum
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pins import anneal_around, is_free
from mdscli.solvers.problem import Problem, Split, default_weights
from mdscli.solvers.smacof.models import Model
from mdscli.solvers.smacof.ratio import Ratio
from mdscli.solvers.smacof.report import Report, joined, labelled, percentages, restated, stride_for
from mdscli.solvers.smacof.result import describe_model, require_connected
from mdscli.solvers.terms import AllPairs, Terms
from mdscli.solvers.weights import PairWeights
from mdscli.stress import POWERS, ZERO

UNWEIGHTED = ("uniform_error", "relative_error", "scale_normalized_stress", "scaled_relative_error")


def _separated(part: Part, alone: Array) -> list[Part]:
    """A bundle, with the chosen components taken out as parts of their own."""
    if len(part.sizes) == 1 or not alone.any():
        return [part]
    rest, bounds = np.flatnonzero(~part.spread(alone)), part.bounds
    spans = {at: slice(int(bounds[at]), int(bounds[at + 1])) for at in np.flatnonzero(alone)}
    parts = [Part(part.metric.take(span), part.members[span], part.sizes[[at]]) for at, span in spans.items()]
    return parts + (
        [Part(part.metric.take(rest), part.members[rest], part.sizes[~alone])] if len(rest) else []
    )


class ModelProblem(Problem):
    """For one fit. `pins` (NaN where free) and `variables` have a row for each item of the input."""

    def __init__(
        self,
        source: Input,
        options: LayoutOptions,
        weights: PairWeights | None,
        pins: Array | None,
        variables: Array | None,
    ) -> None:
        super().__init__(source)
        self.options, self.weights, self.given_pins, self.variables = options, weights, pins, variables
        if options.transform != "ratio":  # rounding would make ties
            self.metric = metric_of(source, precise=True)
        self.whole = self.metric
        self.metric = (weights and weights.without_unweighted(self.whole)) or self.whole
        self.items = items = self._split(
            not weights and POWERS[options.weights or default_weights(source)] > 0
        )
        self.positions = np.arange(items.size) if items.merged is None else items.merged
        self.pins = None if pins is None else self._merged_pins(pins)
        if options.constraint or options.surface:
            model = options.smacof_options[0]
            if items.merged is not None and options.constraint:
                raise DataError(
                    f"{source.name}: with items at distance zero, {model} needs --weights uniform"
                )
            require_connected(items.parts, source.ids[self._representatives()], source.name, model)
        items.parts = [each for part in items.parts for each in _separated(part, self._fitted_alone(part))]
        self.stride = stride_for(
            sum(int(part.sizes @ (part.sizes - 1)) // 2 for part in items.parts), options
        )
        self.reports: list[tuple[Array, Report]] = []
        self.columns: Columns = {}
        self.figures: Summary = {}

    def _representatives(self) -> Array:
        """The first input item at each position."""
        return np.unique(self.positions, return_index=True)[1]

    def _merged_pins(self, pins: Array) -> Array:
        merged, pinned = np.full((self.items.size, pins.shape[1]), np.nan), np.flatnonzero(~is_free(pins))
        merged[self.positions[pinned]] = pins[pinned]
        if (torn := (merged[self.positions[pinned]] != pins[pinned]).any(axis=1)).any():
            raise DataError(
                f"{self.source.name}: {quoted(self.source.ids[pinned[torn][0]])} is pinned apart from an item"
                " at distance zero; pin them together, or use --weights uniform"
            )
        return merged / self.items.unit

    def _fitted_alone(self, part: Part) -> Array:
        alone = (part.sizes > 2) & (self.options.transform != "ratio")
        if self.pins is not None:
            alone |= part.sum_by_component(~is_free(self.pins[part.members])) > 0
        return alone

    def _terms(
        self, items: Split, index: int, power: int, options: LayoutOptions, observer: Observer
    ) -> Terms:
        # What stands in for a fit that a time limit cut off this early would be no fit of the model.
        terms = super()._terms(
            items, index, power, options, Observer() if options.smacof_options else observer
        )
        if self.weights and isinstance(terms, AllPairs):
            self.weights.attach(terms.tiles)
        return terms

    def _fit(self, terms: Terms, start: Array | None, options: LayoutOptions, run: Run) -> Fit:
        members = terms.part.members
        pins = None if self.pins is None or is_free(self.pins[members]).all() else self.pins[members]
        # Far from the origin, as map coordinates are, float32 would have no digits left for the fit.
        origin = 0 if pins is None else np.nanmean(pins, axis=0)
        flat, report = terms.longest <= 2 * ZERO, None
        if pins is not None and not is_free(pins).any():
            fit = Fit(pins - origin, termination="closed_form")
        elif pins is not None and options.backend == "sgd" and not (flat and isinstance(terms, AllPairs)):
            fit = anneal_around(terms, pins - origin, start, options, run)
        elif pins is not None or (options.smacof_options and len(terms.part.sizes) == 1 and not flat):
            assert isinstance(terms, AllPairs)
            fit, report = self._fit_model(terms, None if pins is None else pins - origin, start, options, run)
        else:
            fit = super()._fit(terms, start, options, run)
        if "points" in options.tables and isinstance(terms, AllPairs):
            report = report or Ratio(terms, options.dim).report(fit.coordinates, self.stride)
            self.reports.append((members, report))
        steps = tuple(
            step if step.frame is None else step._replace(frame=step.frame + origin) for step in fit.steps
        )
        return replace(fit, coordinates=fit.coordinates + origin, steps=steps)

    def _fit_model(
        self, terms: AllPairs, pins: Array | None, start: Array | None, options: LayoutOptions, run: Run
    ) -> tuple[Fit, Report]:
        members, unit = terms.part.members, self.items.unit
        model = Model(terms, options, run, pins, None if self.variables is None else self.variables[members])
        if model.has_no_order and len(members) == self.items.size > 2:
            raise DataError(
                f"{self.source.name}: all its distances are equal, so --transform {options.transform} has no"
                " order to fit; use --transform ratio"
            )
        fit = model.fit(start)
        points = fit.coordinates[: len(members)]
        report = model.loss.report(points, self.stride)
        if options.surface:
            scales = (fit.coordinates[-1] * unit).tolist()
            self.figures = {"radius": scales[0]} if options.surface == "sphere" else {"axis_scales": scales}
        elif options.constraint == "unique":
            self.columns["uniqueness"] = np.abs(points[members.argsort(), -1]) * unit
        points = points[:, : options.dim]
        if start is None and pins is None and not options.surface and options.constraint != "diagonal":
            points = principal_axes(terms.part, points, options.dim)
        return replace(fit, coordinates=points), report

    def _packing(self, items: Split, coordinates: Array) -> Array:
        """Components with a pin stay. The others are packed to their right."""
        if self.pins is None:
            return super()._packing(items, coordinates)
        pinned = ~is_free(self.pins)
        held = pinned.copy()
        for part in items.parts:
            held[part.members] = pinned[part.members].any()
        shifts = super()._packing(items, np.where(held[:, None], 0, coordinates))
        shifts[held] = np.where(pinned[:, None], self.pins - coordinates, 0)[held]
        if not held.all():
            placed, loose = (coordinates + shifts)[held], (coordinates + shifts)[~held]
            offset = placed.mean(axis=0) - loose.mean(axis=0)
            gap = self.metric.spacing()[1] * self.metric.unit / items.unit
            offset[0] = placed[:, 0].max() + gap - loose[:, 0].min()
            shifts[~held] += offset
        return shifts

    def _figures(
        self, sums: list, unit: float, power: int, final: Array, options: LayoutOptions, observer: Observer
    ) -> Summary:
        found = super()._figures(sums, unit, power, final, options, observer)
        if self.weights and None in sums:
            found |= dict.fromkeys(("raw_stress", "normalized_error", "stress_1"))
        elif self.weights:
            found["raw_stress"] *= self.weights.unit
        if self.whole is not self.metric:  # a pair of no weight still counts in the unweighted figures
            (stress,) = measure_stress(
                self.whole, split(self.whole), [final], 0, options.thread_count, Observer()
            )
            found |= {name: stress.figures()[name] for name in UNWEIGHTED}
        return found

    def layout(self, observer: Observer, start: Array | None) -> Layout:
        options = self.options
        layout = self.solve(
            replace(options, weights="uniform", pivots=0) if self.weights else options, observer, start
        )
        layout.options = options.as_dict()
        layout.attributes |= self.columns
        layout.summary |= self.figures
        if self.given_pins is not None:
            layout.coordinates = np.where(np.isnan(self.given_pins), layout.coordinates, self.given_pins)
            layout.summary["pinned"] = int((~is_free(self.given_pins)).sum())
        describe_model(layout, options, [report for _, report in self.reports])
        if self.reports:
            self._add_diagnostics(layout)
        return layout

    def _add_diagnostics(self, layout: Layout) -> None:
        options, ids, items = self.options, self.source.ids, self.items
        if options.transform != "ratio" or options.constraint == "unique":
            stress, total = np.sum([(each.stress, each.total) for _, each in self.reports], axis=0)
            layout.summary["stress_1"] = float(np.sqrt(stress / total)) if total > 1e-20 else None
        shares = np.zeros(items.size)
        for members, report in self.reports:
            shares[members] = report.by_item
        layout.diagnostics["points"] = {"id": ids, "stress_share": percentages(shares[self.positions])}
        if self.stride:
            pairs = joined([restated(each.pairs, members, items.unit) for members, each in self.reports])
            layout.diagnostics["pairs"] = labelled(restated(pairs, self._representatives(), 1), ids)
        if options.backend == "classical":
            spectrum(layout, items.parts[0], items.unit, options.trace)
