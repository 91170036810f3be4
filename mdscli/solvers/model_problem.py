"""A whole input under a model: given weights, pins, a transform or a constraint. And SMACOF's diagnostics."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, Input, Layout, Summary
from mdscli.distances.components import ComponentGroup, split
from mdscli.errors import DataError, Unfinished
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.packing import set_beside
from mdscli.solvers.pinned_sgd import anneal_around
from mdscli.solvers.pins import is_free, merged_pins, placed
from mdscli.solvers.problem import BRIEF_PAIRS, Job, Problem
from mdscli.solvers.smacof.models import Model
from mdscli.solvers.smacof.ratio import Ratio
from mdscli.solvers.smacof.report import Report, joined, labelled, percentages, restated, stress_1, stride_for
from mdscli.solvers.smacof.result import describe_model, require_connected
from mdscli.solvers.spectrum import add_spectrum
from mdscli.solvers.split import Split
from mdscli.solvers.summary import searched_figures
from mdscli.solvers.terms import AllPairs, Terms
from mdscli.solvers.weights import PairWeights
from mdscli.stress.sums import POWERS, default_weights

UNWEIGHTED = ("uniform_error", "relative_error", "scale_normalized_stress", "scaled_relative_error")


def _separated(part: ComponentGroup, alone: Array) -> list[ComponentGroup]:
    """A bundle, with the chosen components taken out as parts of their own."""
    if not part.is_bundle or not alone.any():
        return [part]
    rest, bounds = np.flatnonzero(~part.spread(alone)), part.bounds
    spans = {at: slice(int(bounds[at]), int(bounds[at + 1])) for at in np.flatnonzero(alone)}
    parts = [
        ComponentGroup(part.distances.take(span), part.members[span], part.sizes[[at]])
        for at, span in spans.items()
    ]
    return parts + (
        [ComponentGroup(part.distances.take(rest), part.members[rest], part.sizes[~alone])]
        if len(rest)
        else []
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
        super().__init__(source, precise=options.transform != "ratio")  # rounding would make ties
        self.options, self.weights, self.given_pins, self.variables = options, weights, pins, variables
        self.whole = self.metric
        self.metric = weights.without_unweighted(self.whole) if weights else self.whole
        merge = not weights and POWERS[options.weights or default_weights(source)] > 0
        self.items = items = self.split(merge)
        self.pins = None if pins is None else merged_pins(pins, source, items)
        if options.constraint or options.surface:
            model = options.smacof_options[0]
            if items.merged is not None and options.constraint:
                raise DataError(
                    f"{source.name}: with items at distance zero, {model} needs --weights uniform"
                )
            require_connected(items.parts, source.ids[items.representatives()], source.name, model)
        items.parts = [each for part in items.parts for each in _separated(part, self._fitted_alone(part))]
        self.pair_count = sum(part.pair_count for part in items.parts)
        self.stride = stride_for(self.pair_count, options)
        self.reports: list[tuple[Array, Report]] = []  # with the members of each part
        self.attributes: Columns = {}
        self.parameters: Summary = {}

    def _fitted_alone(self, part: ComponentGroup) -> Array:
        alone = (part.sizes > 2) & (self.options.transform != "ratio")
        if self.pins is not None:
            alone |= part.sum_by_component(~is_free(self.pins[part.members])) > 0
        return alone

    def _pins_of(self, part: ComponentGroup) -> Array | None:
        pins = None if self.pins is None else self.pins[part.members]
        return None if pins is None or is_free(pins).all() else pins

    def terms(self, job: Job, number: int) -> Terms:
        if self.options.smacof_options:  # a stand-in would not obey the model
            job = replace(job, observer=Observer())
        terms = super().terms(job, number)
        if self.weights and isinstance(terms, AllPairs):
            self.weights.attach(terms.tiles)
        return terms

    def stand_in(self, job: Job, part: ComponentGroup, start: Array | None) -> Fit:
        fit, pins = super().stand_in(job, part, start), self._pins_of(part)
        return fit if pins is None else placed(fit, pins)

    def fit(self, terms: Terms, start: Array | None, options: LayoutOptions, run: Run) -> Fit:
        members, pins = terms.part.members, self._pins_of(terms.part)
        # Far from the origin, as map coordinates are, float32 would have no digits left for the fit.
        origin = 0 if pins is None else np.nanmean(pins, axis=0)
        pins = None if pins is None else pins - origin
        report = None
        if pins is not None and (terms.is_flat or not is_free(pins).any()):
            fit = Fit(np.nan_to_num(pins), termination="closed_form")  # any free item lies amid the pins
        elif pins is not None and options.backend == "sgd":
            fit = anneal_around(terms, pins, start, options, run)
        elif pins is not None or (options.smacof_options and not terms.part.is_bundle and not terms.is_flat):
            assert isinstance(terms, AllPairs)
            fit, report = self._fit_model(terms, pins, start, options, run)
        else:
            fit = super().fit(terms, start, options, run)
        if "points" in options.tables and isinstance(terms, AllPairs):
            observer = run.observer.unless_brief(self.pair_count <= BRIEF_PAIRS / 3)
            report = report or Ratio(terms, options.dim, observer).report(fit.coordinates, self.stride)
            self.reports.append((members, report))
        steps = tuple(
            step if step.frame is None else step._replace(frame=step.frame + origin) for step in fit.steps
        )
        return replace(fit, coordinates=fit.coordinates + origin, steps=steps)

    def _fit_model(
        self, terms: AllPairs, pins: Array | None, start: Array | None, options: LayoutOptions, run: Run
    ) -> tuple[Fit, Report]:
        members, unit = terms.part.members, self.items.unit
        variables = None if self.variables is None else self.variables[members]
        model = Model(terms, options, run, pins, variables, self.pair_count)
        if model.has_no_order and len(members) == self.items.size > 2:
            raise DataError(
                f"{self.source.name}: all its distances are equal, so --transform {options.transform} has no"
                " order to fit; use --transform ratio"
            )
        fit = model.fit(start)
        points = fit.coordinates[: len(members)]
        report = model.loss.report(points, self.stride)
        if not report.is_measured and fit.iterations:
            report.stress = fit.stress
        if options.surface:
            scales = (fit.coordinates[-1] * unit).tolist()
            self.parameters = (
                {"radius": scales[0]} if options.surface == "sphere" else {"axis_scales": scales}
            )
        elif options.constraint == "unique":
            self.attributes["uniqueness"] = np.abs(points[members.argsort(), -1]) * unit
        points = points[:, : options.dim]
        if start is None and pins is None and not options.surface and options.constraint != "diagonal":
            points = principal_axes(terms.part, points, options.dim)
        return replace(fit, coordinates=points), report

    def shifts(self, items: Split, coordinates: Array) -> Array:
        """Components with a pin stay. The others are packed to their right."""
        if self.pins is None:
            return super().shifts(items, coordinates)
        pinned = ~is_free(self.pins)
        held = pinned.copy()
        for part in items.parts:
            held[part.members] = pinned[part.members].any()
        shifts = super().shifts(items, np.where(held[:, None], 0, coordinates))
        shifts[held] = np.where(pinned[:, None], self.pins - coordinates, 0)[held]
        if not held.all():
            packed = coordinates + shifts
            shifts[~held] += set_beside(packed[held], packed[~held], self.gap(items))
        return shifts

    def figures(self, job: Job, final: Array) -> Summary:
        found = super().figures(job, final)
        if self.weights and job.has_all_sums:
            found["raw_stress"] *= self.weights.unit
        elif self.weights:  # a search knows nothing of the given weights
            found |= dict.fromkeys(("raw_stress", "normalized_error", "stress_1"))
            found.pop("normalized_error_margin", None)
        if self.whole is not self.metric:  # a pair of no weight still counts in the unweighted figures
            plain: Summary = {}
            with suppress(Unfinished):
                observer = job.observer.unless_brief(self.whole.size**2 <= BRIEF_PAIRS / 3)
                plain = searched_figures(self.whole, split(self.whole), final, 0, True, job.options, observer)
            found |= {name: plain.get(name) for name in UNWEIGHTED}
        return found

    def layout(self, observer: Observer, start: Array | None) -> Layout:
        options = self.options
        layout = self.solve(
            replace(options, weights="uniform", pivots=0) if self.weights else options, observer, start
        )
        layout.options = options.as_dict()
        layout.attributes |= self.attributes
        layout.summary |= self.parameters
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
            layout.summary["stress_1"] = stress_1(stress, total)
        if not all(report.is_measured for _, report in self.reports):
            return
        shares = np.zeros(items.size)
        for members, report in self.reports:
            shares[members] = report.by_item
        layout.diagnostics["points"] = {"id": ids, "stress_share": percentages(shares[items.positions])}
        if self.stride:
            pairs = joined([restated(each.pairs, members, items.unit) for members, each in self.reports])
            layout.diagnostics["pairs"] = labelled(restated(pairs, items.representatives(), 1), ids)
        if options.backend == "classical" and layout.summary["converged"]:
            add_spectrum(layout, items.parts[0], items.unit, options.trace)
