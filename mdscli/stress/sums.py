"""The stress formulas, from one vector of pairs up to the reported figures."""

import math
from dataclasses import dataclass
from typing import Any, Self

from mdscli.data import Array, Graph, Input, Summary
from mdscli.native import simd
from mdscli.native.jit import inline
from mdscli.native.simd import LANES, Vector

POWERS = {"uniform": 0, "inverse": 1, "inverse-squared": 2}  # weights are 1/d^power
ZERO = 1e-18  # stands for a true distance of zero where 0 means no pair; its square is a normal float32


def default_weights(source: Input) -> str:
    return "inverse-squared" if isinstance(source, Graph) else "uniform"


@inline
def weight(d: Vector, given: Vector, power: int) -> Vector:
    if power == 0:
        return simd.where(d > 0, given, 0)
    return simd.where(d > 2 * ZERO, given * simd.reciprocal(d if power == 1 else d * d), 0)


@inline
def add_errors(sums: Array, d: Vector, error: Vector, given: Vector, powers: Any) -> None:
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
        return self.targets + 2 * self.bias + self.stress

    @property
    def collapsed(self) -> bool:
        return self._drawn <= 1e-14 * self.targets

    @property
    def best_scale(self) -> float:
        return 1.0 if self.collapsed else (self.targets + self.bias) / self._drawn

    def at_best_scale(self) -> "StressSums":
        if self.collapsed:
            return self
        # Dividing first keeps these products of squares in range, in any units.
        stress = max(0.0, self.targets / self._drawn * self.stress - self.bias / self._drawn * self.bias)
        return StressSums(self.targets, -stress, stress)

    @property
    def normalized(self) -> float:
        return math.sqrt(self.stress / self.targets) if self.targets else math.nan


def figures(own: StressSums, uniform: StressSums, relative: StressSums) -> Summary:
    """The figures of a summary, from sums in the input's units. `own` is under the fit's weights."""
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
