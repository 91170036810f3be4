"""A whole input: split it, fit each part, and put the parts together."""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from mdscli.data import Array, Graph, Input, Layout, Summary
from mdscli.distances.components import Part, count_components, metric_of, split
from mdscli.distances.pivots import build_pivots
from mdscli.distances.streaming import measure_stress
from mdscli.distances.tables import Table
from mdscli.distances.tiles import Tiles, build_tiles
from mdscli.errors import Stopped, UsageError
from mdscli.observer import Observer
from mdscli.options.layout import ALL_PAIRS_LIMIT, DEFAULT_PIVOTS, LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.history import frames_of, iteration_table
from mdscli.solvers.packing import pack
from mdscli.solvers.recipe import fit_part
from mdscli.solvers.sparse import Sparse
from mdscli.solvers.starts import rough_fit
from mdscli.solvers.terms import AllPairs, Terms
from mdscli.stress import POWERS, ZERO, Errors, default_weights, figures

CONVERGED = ("stress_tolerance", "movement_tolerance", "closed_form")
SAMPLED_SOURCES = 16  # for the figures of a large fit, or more where they come cheap
SAMPLED_PAIRS = 250_000


def pivot_count(part: Part, options: LayoutOptions) -> int:
    """Zero for all pairs, which cost less than pivots in a bundle of small components."""
    if part.metric.has_gaps and options.pivots:
        raise UsageError("--pivots does not apply to a table with missing distances")
    if len(part.sizes) > 1 or part.metric.has_gaps:
        return 0
    large = part.metric.size > ALL_PAIRS_LIMIT and not isinstance(part.metric, Table)
    wanted = options.backend == "pivot" or (
        large and options.backend == "sgd" and str(options.init) != "classical"
    )
    return min(part.metric.size, DEFAULT_PIVOTS * wanted if options.pivots is None else options.pivots)


@dataclass
class Split:
    """The items that a fit moves. Under inverse weights, those at distance zero count as one."""

    size: int
    unit: float
    parts: list[Part]
    merged: Array | None  # each input item's position among these
    tiles: dict[int, Tiles] = field(default_factory=dict)


class Problem:
    """An input, ready for any number of fits. With `keep`, they share its distances."""

    def __init__(self, source: Input, keep: bool = False) -> None:
        self.source, self.keep, self.metric = source, keep, metric_of(source)
        self._splits: dict[bool, Split] = {}

    def _split(self, merge: bool) -> Split:
        if merge not in self._splits:
            joined = self.metric.merge_duplicates() if merge else None
            metric, merged = joined or (self.metric, None)
            whole = merge and not joined
            self._splits[merge] = (
                self._split(False) if whole else Split(metric.size, metric.unit, split(metric), merged)
            )
        return self._splits[merge]

    def _terms(
        self, items: Split, index: int, power: int, options: LayoutOptions, observer: Observer
    ) -> Terms:
        part, threads = items.parts[index], options.thread_count
        if count := pivot_count(part, options):
            rng = np.random.default_rng([options.seed, index, count])
            by_region = options.backend == "pivot" or (power == 2 and isinstance(self.source, Graph))
            pivots = build_pivots(
                part.metric, count, by_region, rng, threads, observer, apart_from_edges=power > 0
            )
            return Sparse(
                part,
                pivots,
                power,
                threads,
                None if options.given("schedule", "max_iter", "epsilon") else rng,
            )
        tiles = items.tiles.get(index) or build_tiles(part, threads, observer)
        if self.keep:
            items.tiles[index] = tiles
        return AllPairs(tiles, power)

    def solve(self, options: LayoutOptions, observer: Observer, start: Array | None = None) -> Layout:
        """`start` has a row for each item, in the input's order and units."""
        weights = options.weights or default_weights(self.source)
        power = POWERS[weights]
        items = self._split(power > 0)
        if start is not None:
            given = np.empty((items.size, start.shape[1]))
            given[slice(None) if items.merged is None else items.merged] = start / items.unit
        coordinates, seconds = np.zeros((items.size, options.dim)), 0.0
        fits: list[Fit] = []
        sums: list[tuple[Errors, ...] | None] = []
        for index, part in enumerate(items.parts):
            own_start = None if start is None else given[part.members]
            try:
                terms = self._terms(items, index, power, options, observer)
            except Stopped:
                if not fits and observer.stop_reason != "time_limit":
                    raise
                fits.append(rough_fit(part, own_start, options.dim))
                sums.append(None)
            else:
                trace = (options.trace or options.record) and not fits
                rng = np.random.default_rng([options.seed, index])
                run = Run(rng, observer, trace, options.record and not fits, options.record_every)
                fits.append(self._fit(terms, own_start, options, run))
                observer.expect_result()
                seconds += time.perf_counter() - run.began
                sums.append(
                    terms.measure(fits[-1].coordinates)
                    if isinstance(terms, AllPairs) and items.merged is None
                    else None
                )
                del terms
            coordinates[part.members] = fits[-1].coordinates
        lead = fits[0] if fits else Fit(coordinates, termination="closed_form")
        shifts = self._packing(items, coordinates)
        restore = slice(None) if items.merged is None else items.merged
        final = ((coordinates + shifts) * items.unit)[restore]
        pivots = pivot_count(items.parts[0], options) if items.parts else 0
        summary = {
            **self._counts(items),
            **fit_summary(lead, weights, pivots, seconds, options, observer),
            **self._figures(sums, items.unit, power, final, options, observer),
        }
        layout = Layout(ids=self.source.ids, name=self.source.name, coordinates=final, summary=summary)
        layout.options, layout.input = options.as_dict(), self.source
        layout.diagnostics["iterations"] = iteration_table(lead.steps)
        if options.record and lead.steps:
            layout.frames = frames_of(lead.steps, items.parts[0], coordinates, shifts)
            layout.frames.coordinates = layout.frames.coordinates[:, restore] * np.float32(items.unit)
        if summary["pivots"]:
            for table in (
                layout.diagnostics["iterations"],
                *([layout.frames.figures] if layout.frames else []),
            ):
                table["estimated_error"] = table.pop("normalized_error")
        return layout

    def _packing(self, items: Split, coordinates: Array) -> Array:
        component, count = np.full(items.size, -1), 0
        for part in items.parts:
            component[part.members] = count + part.spread(np.arange(len(part.sizes)))
            count += len(part.sizes)
        alone = np.flatnonzero(component < 0)
        component[alone] = count + np.arange(len(alone))
        several = count + len(alone) > 1
        return pack(
            coordinates, component, self.metric.spacing()[1] * self.metric.unit / items.unit if several else 0
        )

    def _counts(self, items: Split) -> Summary:
        return {
            "input": self.source.name,
            "reading": self.source.reading,
            "vertices": len(self.source),
            "edges": len(self.source.edges) if isinstance(self.source, Graph) else None,
            "components": count_components(items.size, items.parts),
        }

    def _figures(
        self, sums: list, unit: float, power: int, final: Array, options: LayoutOptions, observer: Observer
    ) -> Summary:
        if None not in sums:
            own, uniform, relative = (sum((each[kind] for each in sums), Errors()) for kind in range(3))
            return {**figures(own * unit ** (2 - power), uniform, relative), "estimated": False}
        parts, sources = self._split(False).parts, max(SAMPLED_SOURCES, SAMPLED_PAIRS // len(final))
        exact = not observer.stop_reason and not any(pivot_count(part, options) for part in parts)
        (stress,) = measure_stress(
            self.metric,
            parts,
            [final],
            power,
            options.thread_count,
            Observer(),
            None if exact else sources,
            options.seed,
        )
        if stress.sources is None:
            return {**stress.figures(), "estimated": False}
        margin = stress.margin(lambda sample: sample.under(power).normalized)
        return {**stress.figures(), "estimated": True, "normalized_error_margin": margin}

    def _fit(self, terms: Terms, start: Array | None, options: LayoutOptions, run: Run) -> Fit:
        if terms.longest <= 2 * ZERO:
            return Fit(np.zeros((terms.part.metric.size, options.dim)), termination="closed_form")
        fit = fit_part(terms, start, options, run)
        if start is not None:  # the user's orientation is worth keeping
            return fit
        return replace(fit, coordinates=principal_axes(terms.part, fit.coordinates, options.dim))


def fit_summary(
    lead: Fit, weights: str, pivots: int, seconds: float, options: LayoutOptions, observer: Observer
) -> Summary:
    termination = observer.stop_reason or lead.termination
    return {
        "backend": options.backend,
        "weights": weights,
        "pivots": pivots,
        "dim": options.dim,
        "seed": options.seed,
        "stages": list(lead.stages),
        "iterations": lead.iterations,
        "termination": termination,
        "converged": termination in CONVERGED,
        "seconds": seconds,
    }
