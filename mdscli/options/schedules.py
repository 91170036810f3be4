"""SGD's learning rates, and the options that tune them. Each subclass of Schedule is a `--schedule`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from mdscli.options.base import Options, option

PASSES = 30
EPSILON = 0.01


class Targets(Protocol):
    """What a schedule may know of the pairs. Their weights are 1/d^power."""

    power: int
    exact: bool  # false where pivots stand for most pairs

    def weight_range(self) -> tuple[float, float]: ...

    def rms_target(self) -> float: ...


class Schedule(ABC):
    constants: ClassVar[tuple[str, ...]] = ()  # the options that it takes; with `tol`, it ends once settled
    keeps_best = False  # the pass of least stress, and not the last
    passes: int

    @abstractmethod
    def __init__(self, targets: Targets, options: "ScheduleOptions") -> None: ...

    @abstractmethod
    def rate(self, done: int) -> float:
        """After so many passes."""

    def __len__(self) -> int:
        return self.passes

    def __iter__(self) -> Iterator[float]:
        return map(self.rate, range(self.passes))


class Zheng(Schedule):
    """Zheng, Pawar and Goodman: exponential decay, from full steps for all to steps of at most epsilon."""

    constants = ("epsilon",)

    def __init__(self, targets: Targets, options: "ScheduleOptions") -> None:
        least, greatest = targets.weight_range()
        self.first, self.last = 1 / least, (options.epsilon or EPSILON) / greatest
        self.passes = options.max_iter or PASSES

    def rate(self, done: int) -> float:
        return self.first * (self.last / self.first) ** (done / max(1, self.passes - 1))


class Hybrid(Schedule):
    """Hangan, Kobourov and Miller: exponential decay to a tenth, then harmonic decay."""

    constants = ("rate", "final_rate")

    def __init__(self, targets: Targets, options: "ScheduleOptions") -> None:
        self.passes = options.max_iter or (1000 if targets.exact else PASSES)
        self.keeps_best, self.switch = targets.exact, int(0.4 * self.passes)
        unit = targets.rms_target() ** targets.power  # as in the published rates
        self.first = unit * (options.rate or 0.5)
        self.middle = self.first / 10 if self.switch else self.first
        self.last = min(unit * (options.final_rate or 0.01), self.middle)

    def rate(self, done: int) -> float:
        if done < self.switch:
            return self.first / 10 ** (done / self.switch)
        share = (done - self.switch) / (self.passes - self.switch)
        return 1 / ((1 - share) / self.middle + share / self.last)


class Convergent(Schedule):
    """Zheng's decay until no step is capped, then 1/t, under which SGD converges."""

    constants = ("epsilon", "tol")

    def __init__(self, targets: Targets, options: "ScheduleOptions") -> None:
        self.least, self.greatest = targets.weight_range()
        span = math.log(self.greatest / self.least)
        self.decay = (span - math.log(options.epsilon or EPSILON)) / (PASSES - 1)
        self.capped = math.floor(span / self.decay) + 1 if span else 1
        self.passes = options.max_iter or 200

    def rate(self, done: int) -> float:
        if done < self.capped:
            return math.exp(-self.decay * done) / self.least
        return 1 / (self.greatest * (1 + self.decay * (done - self.capped)))


SCHEDULES = {each.__name__.lower(): each for each in Schedule.__subclasses__()}
CONSTANTS = tuple(dict.fromkeys(name for each in SCHEDULES.values() for name in each.constants))
SGD_ONLY = ("schedule", *(name for name in CONSTANTS if name != "tol"))
if TYPE_CHECKING:
    ScheduleName = str
else:
    ScheduleName = Literal[*SCHEDULES]


@dataclass(kw_only=True)
class ScheduleOptions(Options):
    schedule: ScheduleName | None = option(
        None, "Run plain SGD with these learning rates.", "Tuning", shown="zheng, once any tuning is named"
    )
    max_iter: int | None = option(
        None, "Most passes or iterations.", "Tuning", least=1, most=10**8, shown="by method"
    )
    tol: float | None = option(
        None,
        "SMACOF ends when normalized stress falls by less; convergent, when no move is this many edges long.",
        "Tuning",
        least=0,
        shown="1e-8; 0.03",
    )
    epsilon: float | None = option(
        None, "The last step size of zheng and convergent.", "Tuning", above=0, most=1, shown="0.01"
    )
    rate: float | None = option(None, "The first rate of hybrid.", "Tuning", above=0, shown="0.5")
    final_rate: float | None = option(None, "The last rate of hybrid.", "Tuning", above=0, shown="0.01")

    @property
    def schedule_name(self) -> str:
        return self.schedule or "zheng"

    @property
    def names_schedule(self) -> bool:
        return bool(self.given(*SGD_ONLY))

    def check_schedule(self) -> None:
        for constant in CONSTANTS:
            takers = [name for name, each in SCHEDULES.items() if constant in each.constants]
            if self.schedule_name not in takers:
                self.refuse(constant, because=f"to SGD without --schedule {' or '.join(takers)}")
