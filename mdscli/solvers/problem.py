"""A whole input: split it, fit each part, and put the parts together."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mdscli.data import Array, Graph, Input, Layout, Summary
from mdscli.distances.components import ComponentGroup, count_components, distances_of, split
from mdscli.errors import Unfinished
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.history import frames_of, iteration_table
from mdscli.solvers.packing import pack
from mdscli.solvers.recipe import fit_part
from mdscli.solvers.sparse import Sparse
from mdscli.solvers.split import Split, pivot_count
from mdscli.solvers.starts import rough_fit
from mdscli.solvers.summary import UNMEASURED, fit_summary, input_summary, searched_figures, summed_figures
from mdscli.solvers.terms import AllPairs, Terms
from mdscli.stress.dense.tiles import build_tiles
from mdscli.stress.sums import POWERS, StressSums, default_weights

log = logging.getLogger("mdscli")
# After a stop, figures may take about a third of a second:
BRIEF_PAIRS = 1.5e8  # to sum exactly
BRIEF_SEARCH = 600_000  # items and edges, to estimate


@dataclass
class Job:
    """One call of `solve`."""

    options: LayoutOptions
    observer: Observer
    items: Split
    power: int
    seconds: float = 0.0
    sums: list[tuple[StressSums, StressSums, StressSums]] = field(
        default_factory=list
    )  # of the parts that have them

    @property
    def has_all_sums(self) -> bool:
        return len(self.sums) == len(self.items.parts)


class Problem:
    """An input, ready for any number of fits. A model overrides the methods that follow `solve`.

    `keep` is for experiments: their fits share the distances, and are measured even after a stop.
    """

    def __init__(self, source: Input, keep: bool = False, precise: bool = False) -> None:
        self.source, self.keep, self.metric = source, keep, distances_of(source, precise)
        self._splits: dict[bool, Split] = {}

    def split(self, merge: bool) -> Split:
        if merge not in self._splits:
            if not merge:
                self._splits[merge] = Split(self.metric, split(self.metric))
            elif joined := self.metric.merge_duplicates():
                self._splits[merge] = Split(joined[0], split(joined[0]), joined[1])
            else:
                self._splits[merge] = self.split(merge=False)
        return self._splits[merge]

    def _fit_and_measure(self, job: Job, number: int, start: Array | None) -> Fit:
        """Only the first part, which is the largest, is traced or recorded."""
        options, observer = job.options, job.observer
        try:
            terms = self.terms(job, number)
        except Unfinished:
            return self.stand_in(job, job.items.parts[number], start)
        record = options.record and not number
        trace = record or (options.trace and not number)
        rng = np.random.default_rng([options.seed, number])
        run = Run(rng, observer, trace, record, options.record_every)
        fit = self.fit(terms, start, options, run)
        observer.expect_result()
        job.seconds += time.perf_counter() - run.began
        hurried = observer.stop_reason and terms.count > BRIEF_PAIRS and not self.keep
        if isinstance(terms, AllPairs) and job.items.merged is None and not hurried:
            own, uniform, relative = terms.measure(fit.coordinates)
            if terms.is_flat:  # all that was summed of the targets is what stands for zero
                own, uniform = StressSums(stress=own.stress), StressSums(stress=uniform.stress)
            job.sums.append((own * job.items.unit ** (2 - job.power), uniform, relative))
        return fit

    def solve(self, options: LayoutOptions, observer: Observer, start: Array | None = None) -> Layout:
        """`start` has a row for each item, in the input's order and units."""
        weights = options.weights or default_weights(self.source)
        items = self.split(merge=POWERS[weights] > 0)
        job = Job(options, observer, items, POWERS[weights])
        given = None if start is None else items.from_input(start)
        coordinates = np.zeros((items.size, options.dim))
        lead = Fit(coordinates, termination="closed_form")
        for number, part in enumerate(items.parts):
            fit = self._fit_and_measure(job, number, None if given is None else given[part.members])
            coordinates[part.members] = fit.coordinates
            lead = lead if number else fit
        shifts = self.shifts(items, coordinates)
        final = items.to_input(coordinates + shifts)
        pivots = pivot_count(items.parts[0], options) if items.parts else 0
        measured = self.figures(job, final)
        layout = Layout(ids=self.source.ids, name=self.source.name, coordinates=final, input=self.source)
        layout.attributes, layout.nodes = dict(self.source.attributes), self.source.nodes
        layout.options = options.as_dict()
        layout.summary = input_summary(self.source, count_components(items.size, items.parts))
        layout.summary |= fit_summary(lead, weights, pivots, job.seconds, options, observer) | measured
        layout.diagnostics["iterations"] = iteration_table(lead.steps, estimated=pivots > 0)
        if options.record and lead.steps:
            layout.frames = frames_of(lead.steps, items.parts[0], coordinates, shifts, estimated=pivots > 0)
            layout.frames.coordinates = items.to_input(layout.frames.coordinates)
        return layout

    def terms(self, job: Job, number: int) -> Terms:
        options, part = job.options, job.items.parts[number]
        count = pivot_count(part, options)
        if number in job.items.tiles and not count:
            return AllPairs(job.items.tiles[number], job.power)
        job.observer.raise_if_stopped()
        if count:
            return Sparse.of(
                part,
                count,
                job.power,
                by_region=options.backend == "pivot" or (job.power == 2 and isinstance(self.source, Graph)),
                siblings=not (options.names_schedule or options.max_iter),
                rng=np.random.default_rng([options.seed, number, count]),
                threads=options.thread_count,
                observer=job.observer,
            )
        tiles = build_tiles(part, options.thread_count, job.observer)
        if self.keep:
            job.items.tiles[number] = tiles
        return AllPairs(tiles, job.power)

    def fit(self, terms: Terms, start: Array | None, options: LayoutOptions, run: Run) -> Fit:
        if terms.is_flat:
            return Fit(np.zeros((terms.part.distances.size, options.dim)), termination="closed_form")
        fit = fit_part(terms, start, options, run)
        if start is not None:  # the user's orientation is worth keeping
            return fit
        return replace(fit, coordinates=principal_axes(terms.part, fit.coordinates, options.dim))

    def stand_in(self, job: Job, part: ComponentGroup, start: Array | None) -> Fit:
        """For a part whose distances were not ready when the run had to stop."""
        job.observer.expect_result()
        return rough_fit(part, start, job.options.dim)

    def gap(self, items: Split) -> float:
        """Between components."""
        return self.metric.spacing.step * self.metric.unit / items.unit

    def shifts(self, items: Split, coordinates: Array) -> Array:
        """What sets the components side by side."""
        if count_components(items.size, items.parts) == 1:
            return np.zeros_like(coordinates)
        return pack(coordinates, items.component_numbers(), self.gap(items))

    def figures(self, job: Job, final: Array) -> Summary:
        if job.has_all_sums:
            return summed_figures(job.sums)
        parts = self.split(merge=False).parts
        search = partial(searched_figures, self.metric, parts, final, job.power)
        if not any(pivot_count(part, job.options) for part in parts):
            with suppress(Unfinished):
                return search(True, job.options, job.observer)
        size = len(self.source) + (len(self.source.edges) if isinstance(self.source, Graph) else 0)
        with suppress(Unfinished):
            return search(False, job.options, job.observer.unless_brief(self.keep or size <= BRIEF_SEARCH))
        log.info("%s: stopped without measuring its stress, which `mdscli score` can do", self.source.name)
        return UNMEASURED
