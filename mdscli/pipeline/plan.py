"""All that has been decided about a fit, in the form in which the pipeline takes it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mdscli.data import Array, Summary
from mdscli.models.model import Model
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Watch


class Starts(NamedTuple):
    """The starts that the user asked for. All but the first are random."""

    total: int = 1
    first: str = "random"  # or `classical` or `pivot`
    given: Array | None = None  # a layout in the input's order and units, which is then the first


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    model: Model
    solver: Solver[Any]
    starts: Starts = field(default_factory=Starts)
    seed: int = 0
    threads: int = 1
    watch: Watch = field(default_factory=Watch)
    description: Summary = field(default_factory=dict)  # the summary's words for the model, such as `weights`
    options: Summary = field(default_factory=dict)  # These are only copied to the layout, as a record.
