"""SGD around pinned items."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.distances.components import ComponentGroup
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector, load
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.automatic import finish
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.pins import is_free, placed
from mdscli.solvers.recipe import fit_part, run_schedule, starts_for
from mdscli.solvers.sgd import anneal, rescaled
from mdscli.solvers.sparse import Sparse
from mdscli.solvers.starts import separated
from mdscli.solvers.terms import AllPairs, Terms
from mdscli.stress.dense.kernels import closing_share, gap, squared_distance
from mdscli.stress.dense.traversal import Ends, sweep, to_state, traverse
from mdscli.stress.sums import StressSums

PASSES = 12


@inline
def _move(d: Vector, given: Vector, ends: Ends, sums: Array, settings: Any) -> None:
    share = closing_share(d, squared_distance(ends), given, settings[0], settings[1])
    one = share * load(ends.first, ends.i + len(ends.axes) * LANES)
    other = share * load(ends.second, ends.j + len(ends.axes) * LANES)
    for axis in range(len(ends.axes)):
        difference = gap(ends, axis)
        simd.add_to(ends.first, ends.i + axis * LANES, one * difference)
        simd.add_to(ends.second, ends.j + axis * LANES, -other * difference)


@kernel
def _move_free_ends(plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """The row after the coordinates is 1 for an item that may move, else 0."""
    traverse(_move, plan, state, axes, settings)


class _Anchored(ComponentGroup):
    def centred(self, coordinates: Array) -> Array:
        return coordinates


class _AtOwnScale(StressSums):
    best_scale = 1.0

    def at_best_scale(self) -> StressSums:
        return self


class _Held(Terms):
    """Terms under which every stage of SGD keeps the pins, and neither centres nor scales."""

    def __init__(self, terms: Terms, pins: Array) -> None:
        vars(self).update(vars(terms))  # a copy that shares the costly distances
        self.loose, self.part = terms, _Anchored(**vars(terms.part))
        self.pins, self.free = pins, is_free(pins)[:, None]

    def errors(self, coordinates: Array, *some: Any) -> StressSums:
        return _AtOwnScale(**vars(self.loose.errors(coordinates, *some)))

    def unload(self, state: Array) -> Array:
        return np.where(self.free, self.loose.unload(state)[:, : self.pins.shape[1]], self.pins)


class _HeldPairs(_Held, AllPairs):
    def load(self, coordinates: Array) -> Array:
        return to_state(self.tiles, np.hstack([np.where(self.free, coordinates, self.pins), self.free]))

    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        before = state.copy()
        sweep(self.tiles, _move_free_ends, state, self.pins.shape[1], (self.power, float(rate)), 0, visits)
        return long_move is None or np.abs(state - before).max() >= long_move

    def gradient(self, coordinates: Array, dtype: type | None = None) -> tuple[float, Array]:
        stress, gradient = super().gradient(coordinates, dtype)
        return stress, gradient * self.free


class _HeldSparse(_Held, Sparse):
    def move(self, state: Array, rate: float, visits: Array, long_move: float | None) -> bool:
        """Pins are put back after every few pivots."""
        before, pins = state.copy(), self.load(self.pins)
        at = np.flatnonzero(self.load(np.broadcast_to(~self.free, self.pins.shape)))
        for visit in range(len(visits)):
            self.loose.move(state, rate, visits[visit : visit + 1], None)
            state.flat[at] = pins.flat[at]
        return long_move is None or np.abs(state - before).max() >= long_move


def _cool(held: _Held, start: Fit, rate: float, passes: int, run: Run) -> Fit:
    fit = anneal(held, start, np.geomspace(rate, min(rate, 0.003 * held.rate_unit()), passes), run, "sgd")
    return finish(held, fit, run) if isinstance(held, AllPairs) else rescaled(held, fit)


def anneal_around(terms: Terms, pins: Array, given: Array | None, options: LayoutOptions, run: Run) -> Fit:
    """SGD for one component that has both pinned and free items."""
    held = (_HeldPairs if isinstance(terms, AllPairs) else _HeldSparse)(terms, pins)
    fits = []
    for start in starts_for(terms, given, options, run):
        refines = start.stages == ("given",) and not options.names_schedule
        if options.is_automatic:
            start = replace(fit_part(terms, None, replace(options, starts=1), run), steps=())
        start = placed(separated(start, run.rng), pins)
        start = rescaled(held, start)
        if options.is_automatic or refines:
            fits.append(_cool(held, start, 0.1 * terms.rate_unit(), options.max_iter or PASSES, run))
        else:
            fits.append(run_schedule(held, start, options, run))
        if options.is_automatic and not run.observer.stop_reason:
            # Where the pins disagree with the free fit, its shape has to melt.
            fits.append(_cool(held, start, 1 / terms.weight_range()[0], 2 * PASSES, run))
        fits.append(start if options.is_automatic else replace(start, termination="rejected_increase"))
    return min(fits, key=lambda fit: fit.stress)
