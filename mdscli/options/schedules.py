"""The options that tune SGD's learning rates and SMACOF's stopping."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal

from mdscli.options.base import Options, option
from mdscli.schedules import SCHEDULES

# The options that each schedule takes, and all those that only some of them do:
TAKEN_BY = {name: [field.name for field in fields(schedule)] for name, schedule in SCHEDULES.items()}
CONSTANTS = tuple(dict.fromkeys(name for names in TAKEN_BY.values() for name in names if name != "max_iter"))
SGD_ONLY = ("schedule", *(name for name in CONSTANTS if name != "tol"))
if TYPE_CHECKING:
    ScheduleName = str
else:
    ScheduleName = Literal[*SCHEDULES]


@dataclass(kw_only=True, eq=False, repr=False)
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
        """Whether the user chose a schedule, or tuned one."""
        return bool(self.given(*SGD_ONLY))

    def check_schedule(self) -> None:
        """Refuse the constants of every schedule but the chosen one."""
        for constant in CONSTANTS:
            takers = [name for name, taken in TAKEN_BY.items() if constant in taken]
            if self.schedule_name not in takers:
                self.refuse(constant, because=f"to SGD without --schedule {' or '.join(takers)}")
