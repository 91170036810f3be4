"""The limits that a script sets on scores, with --fail-above and --fail-below."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from mdscli.cli.score_table import Row
from mdscli.errors import UsageError
from mdscli.scores.catalogue import MEASURES, canonical

Side = Literal["above", "below"]


@dataclass
class Gate:
    side: Side
    name: str
    limit: float

    @classmethod
    def parse(cls, side: Side, text: str) -> Self:
        name, _, value = text.partition("=")
        try:
            limit = float(value)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise UsageError(f"--fail-{side} takes NAME=VALUE, such as crossings=0, not {text!r}")
        return cls(side, canonical(name, MEASURES), limit)

    def _is_past(self, value: float) -> bool:
        return value > self.limit if self.side == "above" else value < self.limit

    def failure(self, row: Row) -> str | None:
        """Say why a layout fails, or return None. An estimate passes only if its whole interval does."""
        value = row[self.name]
        subject = f"{row['layout']}: {self.name} is"
        if value is None:
            return f"{subject} undefined, so it fails --fail-{self.side}"
        if self._is_past(value):
            return f"{subject} {value}, {self.side} {self.limit:g}"
        worst = row.get(f"{self.name}_{'high' if self.side == 'above' else 'low'}", value)
        if worst is not None and not self._is_past(worst):
            return None
        reach = "no interval" if worst is None else f"an interval that reaches {worst:.6g}"
        hint = "; --exact, or more --sources, would tell" if MEASURES[self.name].streamed else ""
        return (
            f"{subject} estimated at {value:.6g}, with {reach}, so it may be {self.side} {self.limit:g}{hint}"
        )
