"""An input that is ready to be fitted under a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdscli.data import Array, Items, Summary
from mdscli.dissimilarities.components import Components
from mdscli.dissimilarities.merging import Merging
from mdscli.models.constraints.base import Constraint
from mdscli.models.objective import Objective
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan
from mdscli.solvers.base import Shortcut
from mdscli.solvers.fit import Run
from mdscli.starts.choose import Start
from mdscli.stress.sums import SummarySums, figures

# After a stop, a run still does the work that takes about a third of a second. That is enough to sum the
# stress of this many pairs:
BRIEF_PAIRS = 1.5e8
# Other work on a pair costs so many times as much:
RESIDUALS_COST = 3
TRANSFORM_COST = 50


def is_brief(cost: float) -> bool:
    """Tell whether a stopped run has the time for work that costs as much as summing so many pairs."""
    return cost <= BRIEF_PAIRS


@dataclass(eq=False)
class Problem(ABC):
    """The points to fit, in groups that share no distance. No fit changes a problem."""

    source: Items
    plan: Plan
    merging: Merging
    groups: Sequence[Components]  # largest first; an isolated point is in none
    constraint: Constraint  # the model's, on the merged points
    observer: Observer

    @property
    def pair_count(self) -> int:
        return sum(group.pair_count for group in self.groups)

    @property
    def component_count(self) -> int:
        return self.merging.size + sum(len(group.sizes) - group.size for group in self.groups)

    @property
    def fits_disparities(self) -> bool:
        """Whether stress-1 compares the distances with something other than the dissimilarities."""
        return True

    @property
    def gap(self) -> float:
        """The space to leave between components."""
        return 1.0

    @property
    def pivots(self) -> int:
        """How many pivots stand for the pairs of the largest group, or 0 if none do."""
        return 0

    @abstractmethod
    def objective(self, number: int) -> Objective:
        """Find the distances of one group, and bind the model to them. This may raise `Unfinished`."""

    def start_of(self, number: int, given: Array) -> Array | None:
        """Complete a group's part of the given layout, which has NaN for the items that it lacks."""
        return np.where(np.isnan(given), np.nanmean(given, axis=0), given)

    def shortcut(self, number: int, run: Run) -> Shortcut | None:
        """Return a group's layout if the solver needs no objective for it. This may raise `Unfinished`."""
        return None

    def fallback(self, number: int, given: Array | None) -> tuple[Start, Constraint]:
        """Return a rough layout and its constraint, for a group whose objective raised `Unfinished`."""
        raise NotImplementedError

    def can_sum(self, objective: Objective) -> bool:
        """Tell whether a finished group's own sums should give the figures."""
        return True

    def figures(self, coordinates: Array, sums: list[SummarySums | None]) -> Summary:
        """Return the figures of the finished layout, given the sums of each group that has them."""
        return {**figures(*SummarySums.total([own for own in sums if own])), "estimated": False}

    def component_numbers(self) -> Array:
        """Number the component of each point. Isolated points come last."""
        numbers = np.full(self.merging.size, -1)
        count = 0
        for group in self.groups:
            numbers[group.members] = count + group.spread(np.arange(len(group.sizes)))
            count += len(group.sizes)
        isolated = np.flatnonzero(numbers < 0)
        numbers[isolated] = count + np.arange(len(isolated))
        return numbers
