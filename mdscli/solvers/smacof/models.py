"""From the options to the loss and the projection that fit one component."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.errors import Unfinished
from mdscli.observer import Observer
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.axes import principal_axes
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.gaps import path_start
from mdscli.solvers.pins import is_free, placed
from mdscli.solvers.recipe import starts_for
from mdscli.solvers.smacof.constraints import External, Unique
from mdscli.solvers.smacof.laplacian import Laplacian
from mdscli.solvers.smacof.loop import Subspace, iterate
from mdscli.solvers.smacof.pair_list import PairList
from mdscli.solvers.smacof.ratio import Ratio
from mdscli.solvers.smacof.report import PairLoss
from mdscli.solvers.smacof.surfaces import Surface
from mdscli.solvers.smacof.transformed import Transformed, transform_for
from mdscli.solvers.terms import AllPairs

BRIEF_PAIRS = 3e6  # to sort, transform and report on after a stop


def loss_for(terms: AllPairs, options: LayoutOptions, observer: Observer, all_pairs: int) -> PairLoss:
    """`all_pairs` counts those of the whole job."""
    observer, unique = observer.unless_brief(all_pairs <= BRIEF_PAIRS), options.constraint == "unique"
    if options.transform != "ratio" or unique:
        with suppress(Unfinished):  # then no iteration follows, and any loss will do to place the start
            pairs = PairList.of(terms, options.thread_count, Observer() if unique else observer)
            pairs.own_axes = unique
            return Transformed(pairs, transform_for(pairs, options))
    return Ratio(terms, options.dim, observer)


class Model:
    """`pins` and `variables` have a row for each of the part's items."""

    def __init__(
        self,
        terms: AllPairs,
        options: LayoutOptions,
        run: Run,
        pins: Array | None,
        variables: Array | None,
        all_pairs: int,
    ) -> None:
        self.terms, self.options, self.run, self.pins = terms, options, run, pins
        self.loss = loss_for(terms, options, run.observer, all_pairs)
        self.has_no_order = isinstance(self.loss, Transformed) and not self.loss.transform
        self.has_no_order &= options.transform != "ratio"
        self.laplacian = Laplacian(terms, options, None if pins is None else is_free(pins), run.observer)
        self.projection = Subspace(self.laplacian.solve)
        if variables is not None:
            self.projection = External(self.laplacian, variables, options.constraint == "diagonal")
        elif options.constraint == "unique":
            self.projection = Unique(self.laplacian, options.dim)

    def fit(self, given: Array | None) -> Fit:
        """The best fit. Its coordinates are a state of the projection."""
        starts = starts_for(self.terms, given, self.options, self.run)
        fit_from = self._fit_on_surface if self.options.surface else self._fit_in_subspace
        fits = list(map(fit_from, starts))
        if start := path_start(self.terms, self.options, self.run):
            fits.append(fit_from(start))
        return min(fits, key=lambda fit: fit.stress)

    def _fit_in_subspace(self, start: Fit) -> Fit:
        if self.pins is not None:
            start = placed(start, self.pins)
        elif isinstance(self.projection, External):
            start = self.projection.enter(start, self.run.rng)
            start.coordinates /= np.abs(start.coordinates).max()
            start.coordinates *= self.loss.best_scale(start.coordinates)
        elif isinstance(self.projection, Unique):
            own = np.full((len(start.coordinates), 1), 0.1 * self.terms.rms_target())
            start = replace(start, coordinates=np.hstack([start.coordinates, own]))
        return iterate(self.loss, self.projection, start, self.options, self.run)

    def _fit_on_surface(self, start: Fit) -> Fit:
        options, run, surface = self.options, self.run, Surface(self.options.surface or "", self.laplacian)
        free = iterate(self.loss, self.projection, start, options, replace(run, record=False))
        poses = surface.starts(
            *(principal_axes(self.terms.part, each.coordinates, options.dim) for each in (start, free))
        )
        fits = []
        for state in poses:
            fits.append(iterate(self.loss, surface, start.after("unconstrained", state), options, run))
            if run.observer.stop_reason:
                break
        return min(fits, key=lambda fit: fit.stress)
