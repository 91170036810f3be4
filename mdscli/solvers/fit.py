"""A fit as it passes from stage to stage, and the run that it is part of."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.observer import Observer

FRAME_MEMORY = 1e9  # bytes that recorded frames may take


class Step(NamedTuple):
    """A row of the diagnostics, or a frame within a pass."""

    stage: str
    iteration: float  # within the stage; fractional inside a pass
    rate: float
    normalized_error: float  # NaN where nobody asked for it
    seconds: float
    pairs: int  # updated or examined since the step before
    frame: Array | None


@dataclass
class Fit:
    """Coordinates with the history that led to them. Stages return a new Fit, and leave the old whole."""

    coordinates: Array
    stress: float = math.nan
    termination: str = "iteration_limit"
    iterations: int = 0
    stages: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()

    def after(
        self, stage: str, coordinates: Array, steps: Any = (), iterations: int = 0, **changes: Any
    ) -> "Fit":
        changes = {"stress": math.nan, "iterations": self.iterations + iterations, **changes}
        return replace(
            self,
            coordinates=coordinates,
            stages=(*self.stages, stage),
            steps=(*self.steps, *steps),
            **changes,
        )


@dataclass
class Run:
    rng: np.random.Generator
    observer: Observer
    trace: bool = False  # measure the error after every pass, even where the solver does not need it
    record: bool = False
    record_every: int | None = None  # pairs between frames
    began: float = field(default_factory=time.perf_counter)

    def step(
        self,
        stage: str,
        iteration: float,
        error: float,
        frame: Callable[[], Array],
        pairs: int = 0,
        rate: float = math.nan,
    ) -> Step:
        kept = frame().astype(np.float32) if self.record else None
        return Step(stage, iteration, rate, error, time.perf_counter() - self.began, pairs, kept)

    def reserve_frames(self, fit: Fit, count: int) -> None:
        size = (len(fit.steps) + count) * fit.coordinates.size * 4
        if self.record and size > FRAME_MEMORY:
            raise DataError(
                f"--record needs {size / 1e9:,.1f} GB for {count:,} frames, over its cap of 1 GB; "
                "lower --max-iter, or raise --record-every"
            )
