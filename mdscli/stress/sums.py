"""The stress formulas, from one vector of pairs up to the reported figures."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

from mdscli.data import Array, Graph, Items, Summary
from mdscli.native import simd
from mdscli.native.jit import inline
from mdscli.native.simd import LANES, Vector

POWERS = {"uniform": 0, "inverse": 1, "inverse-squared": 2}  # A pair's weight is 1/d^power.
# Where 0 means that there is no pair, this stands for a distance of zero. Its square is a normal float32.
ZERO = 1e-18


def default_weights(source: Items) -> str:
    """Name the weighting that an input gets unless the user chooses one."""
    return "inverse-squared" if isinstance(source, Graph) else "uniform"


@inline
def weight(d: Vector, given: Vector, power: int) -> Vector:
    """Return the weights given/d^power, with zero where there is no pair or no inverse."""
    if power == 0:
        return simd.where(d > 0, given, 0)
    return simd.where(d > 2 * ZERO, given * simd.reciprocal(d if power == 1 else d * d), 0)


@inline
def add_errors(sums: Array, d: Vector, error: Vector, given: Vector, powers: tuple[int, ...]) -> None:
    """Add the fields of StressSums to three vectors of `sums` for each power. The first takes `given`."""
    for index in range(len(powers)):
        w = weight(d, simd.full(d, 1) if index else given, powers[index])
        simd.add_to(sums, 3 * index * LANES, w * d * d)
        simd.add_to(sums, (3 * index + 1) * LANES, w * d * error)
        simd.add_to(sums, (3 * index + 2) * LANES, w * error * error)


@dataclass(frozen=True)
class StressSums:
    """Sums over pairs under one weighting, with targets d and drawn distances e.

    They are sums of residuals, so the error at the best scale does not cancel away in a good fit.
    """

    targets: float = 0.0  # Σw d²
    bias: float = 0.0  # Σw d(e - d)
    stress: float = 0.0  # Σw (e - d)²

    def __add__(self, other: Self) -> "StressSums":
        return StressSums(self.targets + other.targets, self.bias + other.bias, self.stress + other.stress)

    def __mul__(self, factor: float) -> "StressSums":
        return StressSums(self.targets * factor, self.bias * factor, self.stress * factor)

    @property
    def _drawn(self) -> float:
        """Σw e²."""
        return self.targets + 2 * self.bias + self.stress

    @property
    def collapsed(self) -> bool:
        """Whether the layout is a single point."""
        return self._drawn <= 1e-14 * self.targets

    @property
    def best_scale(self) -> float:
        """The factor for the coordinates that gives the least stress."""
        return 1.0 if self.collapsed else (self.targets + self.bias) / self._drawn

    def at_best_scale(self) -> "StressSums":
        """Return the sums that the layout would have at its best scale."""
        if self.collapsed:
            return self
        # Dividing first keeps these products of squares in range, in any units.
        stress = max(0.0, self.targets / self._drawn * self.stress - self.bias / self._drawn * self.bias)
        return StressSums(self.targets, -stress, stress)

    @property
    def normalized(self) -> float:
        """The normalized error √(Σw(e − d)² / Σw d²), or NaN if every target is zero."""
        return math.sqrt(self.stress / self.targets) if self.targets else math.nan


class SummarySums(NamedTuple):
    """The sums behind the figures of a summary."""

    own: StressSums  # under the fit's weights
    uniform: StressSums
    relative: StressSums  # under inverse-squared weights

    def in_input_units(self, unit: float, power: int, weight_unit: float = 1.0) -> "SummarySums":
        """Convert sums over distances that were in multiples of `unit`."""
        return SummarySums(
            self.own * unit ** (2 - power) * weight_unit, self.uniform * unit**2, self.relative
        )

    @classmethod
    def total(cls, terms: list["SummarySums"]) -> "SummarySums":
        """Add up the sums of several components or sources."""
        return cls(*(sum((term[field] for term in terms), StressSums()) for field in range(len(cls._fields))))


def figures(own: StressSums, uniform: StressSums, relative: StressSums) -> Summary:
    """Return the figures of a summary, from the fields of SummarySums in the input's units."""
    values = {
        "raw_stress": own.stress,
        "normalized_error": own.normalized,
        "stress_1": own.normalized,
        "uniform_error": uniform.normalized,
        "relative_error": relative.normalized,
        "scale_normalized_stress": uniform.at_best_scale().normalized,
        "scaled_relative_error": relative.at_best_scale().normalized,
    }
    return {name: None if math.isnan(value) else float(value) for name, value in values.items()}


def percentages(stress: Array) -> Array:
    """Return each value's share of its row, in percent. Where there is no stress, every share is zero."""
    totals = stress.sum(axis=-1, keepdims=True)
    totals[totals == 0] = 1
    return 100 * stress / totals
