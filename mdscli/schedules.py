"""The published learning rates of SGD. Each subclass of Schedule is a value of `--schedule`.

A schedule's fields are the options that it takes. This module needs no numpy, so the help can import it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

PASSES = 30
EPSILON = 0.01


class Targets(Protocol):
    """What a schedule may know of the pairs. Their weights are 1/d^power."""

    power: int
    is_exact: bool  # false where pivots stand for most pairs

    def weight_range(self) -> tuple[float, float]: ...

    def rms_target(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Rates:
    """The learning rate of each pass. They are found one at a time, since there may be millions."""

    passes: int
    rate_after: Callable[[int], float]  # from the count of passes that are done
    keeps_best: bool = False  # whether the pass of least stress is the result, and not the last
    settled_move: float | None = None  # A pass with no move of this many mean edges is the last.

    def __len__(self) -> int:
        return self.passes

    def __iter__(self) -> Iterator[float]:
        return map(self.rate_after, range(self.passes))


@dataclass(frozen=True, kw_only=True, eq=False)
class Schedule(ABC):
    max_iter: int | None = None

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @abstractmethod
    def rates(self, targets: Targets) -> Rates:
        """Return the rates for some pairs."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Zheng(Schedule):
    """Zheng, Pawar and Goodman: exponential decay, from full steps for all to steps of at most epsilon."""

    epsilon: float = EPSILON

    def rates(self, targets: Targets) -> Rates:
        least, greatest = targets.weight_range()
        first = 1 / least
        last = self.epsilon / greatest
        passes = self.max_iter or PASSES
        return Rates(passes, lambda done: first * (last / first) ** (done / max(1, passes - 1)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Hybrid(Schedule):
    """Hangan, Kobourov and Miller: exponential decay to a tenth, then harmonic decay."""

    rate: float = 0.5
    final_rate: float = 0.01

    def rates(self, targets: Targets) -> Rates:
        passes = self.max_iter or (1000 if targets.is_exact else PASSES)
        switch = int(0.4 * passes)
        unit = targets.rms_target() ** targets.power  # as in the published rates
        first = unit * self.rate
        middle = first / 10 if switch else first
        last = min(unit * self.final_rate, middle)

        def rate_after(done: int) -> float:
            if done < switch:
                return first / 10 ** (done / switch)
            share = (done - switch) / (passes - switch)
            return 1 / ((1 - share) / middle + share / last)

        return Rates(passes, rate_after, keeps_best=targets.is_exact)


@dataclass(frozen=True, kw_only=True, eq=False)
class Convergent(Schedule):
    """Zheng's decay until no step is capped, then 1/t, under which SGD converges."""

    epsilon: float = EPSILON
    tol: float = 0.03

    def rates(self, targets: Targets) -> Rates:
        least, greatest = targets.weight_range()
        span = math.log(greatest / least)
        decay = (span - math.log(self.epsilon)) / (PASSES - 1)
        capped = math.floor(span / decay) + 1 if span else 1

        def rate_after(done: int) -> float:
            if done < capped:
                return math.exp(-decay * done) / least
            return 1 / (greatest * (1 + decay * (done - capped)))

        return Rates(self.max_iter or 200, rate_after, settled_move=self.tol)


SCHEDULES = {schedule.__name__.lower(): schedule for schedule in Schedule.__subclasses__()}
