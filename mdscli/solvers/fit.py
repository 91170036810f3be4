"""A fit as it passes from stage to stage, and the run that it is part of."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.models.objective import Majorization, Objective, Scaled
from mdscli.observer import Observer
from mdscli.starts.choose import Start

MAX_FRAME_BYTES = 1e9


class Step(NamedTuple):
    """A row of the diagnostics, or a frame within a pass."""

    stage: str
    iteration: float  # within the stage; fractional inside a pass
    rate: float
    normalized_error: float  # NaN where nobody asked for it
    seconds: float
    pairs: int  # updated or examined since the step before
    frame: Array | None


@dataclass(frozen=True, eq=False)
class Fit:
    """Coordinates, with the history that led to them. After SMACOF they are a state of its projection."""

    coordinates: Array
    stress: float = math.nan
    termination: str = "iteration_limit"
    iterations: int = 0
    stages: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    majorization: Majorization | None = None

    @classmethod
    def from_start(cls, start: Start) -> "Fit":
        return cls(start.coordinates, stages=(start.stage,))

    def at(self, scaled: Scaled) -> "Fit":
        """Return the same history with other coordinates, whose stress is known."""
        return replace(self, coordinates=scaled.coordinates, stress=scaled.stress)

    def moved(self, coordinates: Array) -> "Fit":
        """Return the same history with other coordinates, whose stress is not known."""
        return replace(self, coordinates=coordinates, stress=math.nan)

    def after(
        self,
        stage: str,
        coordinates: Array,
        steps: Iterable[Step] = (),
        iterations: int = 0,
        stress: float = math.nan,
        termination: str | None = None,
    ) -> "Fit":
        """Return the fit that a further stage has made of this one."""
        return Fit(
            coordinates,
            stress,
            termination or self.termination,
            self.iterations + iterations,
            (*self.stages, stage),
            (*self.steps, *steps),
        )


class Watch(NamedTuple):
    """What to keep of a fit's course."""

    trace: bool = False  # the error after every pass, even where the solver does not need it
    record: bool = False  # the coordinates after every pass
    record_every: int | None = None  # and also after about this many pairs


@dataclass(eq=False)
class Run:
    """What the fits of one group of components share."""

    rng: np.random.Generator
    observer: Observer
    watch: Watch = field(default_factory=Watch)
    spare_share: float = 1.0  # its share of the work that a small input may spend on a better minimum
    began: float = field(default_factory=time.perf_counter)
    step_count: int = 0  # over all its fits
    minima: list[float] = field(default_factory=list)  # the stress-1 that each start of SMACOF has reached

    def should_stop(self) -> bool:
        return self.observer.should_stop()

    def termination(self, otherwise: str) -> str:
        """Return why the run was stopped, if it was."""
        return (self.observer.stop_reason if self.should_stop() else None) or otherwise

    def step(
        self,
        stage: str,
        iteration: float,
        error: float,
        frame: Callable[[], Array],
        pairs: int = 0,
        rate: float = math.nan,
    ) -> Step:
        """Describe a step. `frame` returns its coordinates, and is called only if they are recorded."""
        self.step_count += 1
        kept = frame().astype(np.float32) if self.watch.record else None
        return Step(stage, iteration, rate, error, time.perf_counter() - self.began, pairs, kept)

    def reserve_frames(self, fit: Fit, count: int) -> None:
        """Refuse a stage whose `count` frames would take too much memory."""
        size = (len(fit.steps) + count) * fit.coordinates.size * 4
        if self.watch.record and size > MAX_FRAME_BYTES:
            raise DataError(
                f"--record needs {size / 1e9:,.1f} GB for {count:,} frames, over its cap of 1 GB; "
                "lower --max-iter, or raise --record-every"
            )


def best_of(objective: Objective, fits: list[Fit]) -> Fit:
    """Return the fit of least stress. In a bundle, each component takes its own best."""
    winner = min(fits, key=lambda fit: fit.stress)
    components = objective.components
    if len(fits) == 1 or not components.is_bundle:
        return winner
    stresses = np.array([objective.stress_by_component(fit.coordinates) for fit in fits])
    best_for_item = components.spread(stresses.argmin(axis=0))
    chosen = np.array([fit.coordinates for fit in fits])[best_for_item, np.arange(components.size)]
    return winner.at(Scaled(chosen, stresses.min(axis=0).sum()))


def no_worse_than(start: Fit, fit: Fit, run: Run) -> Fit:
    """Return the fit, but with the coordinates of its start if those have less stress."""
    if fit.stress <= start.stress:
        return fit
    rejected = fit.at(Scaled(start.coordinates, start.stress))
    return replace(rejected, termination=run.termination("rejected_increase"))
