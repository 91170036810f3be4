"""The arithmetic on one vector of pairs. Weights are 1/d^power, times any that were given."""

from typing import Any

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.simd import LANES, Vector, load, store
from mdscli.stress.dense.traversal import Ends, traverse
from mdscli.stress.sums import add_errors, weight

TINY = 1e-36  # added to squared distances, so that coincident points divide safely


@inline
def gap(ends: Ends, axis: int) -> Vector:
    return load(ends.first, ends.i + axis * LANES) - load(ends.second, ends.j + axis * LANES)


@inline
def squared_distance(ends: Ends) -> Vector:
    total = simd.full(load(ends.first, ends.i), TINY)
    for axis in range(len(ends.axes)):
        difference = gap(ends, axis)
        total += difference * difference
    return total


@inline
def push_apart(amount: Vector, ends: Ends, row: int) -> None:
    """Add `amount` times the gap to the first end's rows from `row` on, and take it from the second's."""
    for axis in range(len(ends.axes)):
        difference, at = gap(ends, axis), (row + axis) * LANES
        one, other = load(ends.first, ends.i + at), load(ends.second, ends.j + at)
        store(ends.first, ends.i + at, simd.multiply_add(amount, difference, one))
        store(ends.second, ends.j + at, simd.multiply_add(-amount, difference, other))


@inline
def closing_share(d: Vector, squared: Vector, given: Vector, power: int, rate: float) -> Vector:
    """Zheng's update: an end moves away by this share of the gap, μ(d - r)/2r with μ = min(ηw, 1)."""
    half_step = given * (rate / 2)
    if power:
        half_step *= simd.rough_reciprocal(d if power == 1 else d * d)
    return simd.where(d > 0, simd.minimum(half_step, 0.5) * (d * simd.rough_rsqrt(squared) - 1), 0)


@inline
def add_to_both(amount: Vector, ends: Ends, row: int) -> None:
    simd.add_to(ends.first, ends.i + row * LANES, amount)
    simd.add_to(ends.second, ends.j + row * LANES, amount)


@inline
def _move(d: Vector, given: Vector, ends: Ends, sums: Array, settings: Any) -> Vector:
    squared = squared_distance(ends)
    share = closing_share(d, squared, given, settings[0], settings[1])
    push_apart(share, ends, 0)
    return share * share * squared


@kernel
def move_pairs(plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """One SGD update a pair. Settings: power and rate."""
    traverse(_move, plan, state, axes, settings)


@inline
def _move_and_count(d: Vector, given: Vector, ends: Ends, sums: Array, settings: Any) -> None:
    moved = _move(d, given, ends, sums, settings)
    simd.add_to(sums, 0, simd.where(moved >= settings[2] ** 2, simd.full(d, 1), 0))


@kernel
def move_pairs_and_count(plan: Any, state: Array, axes: Any, settings: Any) -> None:
    """The same, counting the moves at least as long as a third setting."""
    traverse(_move_and_count, plan, state, axes, settings)


@inline
def _pull(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    squared = squared_distance(ends)
    inverse = simd.rsqrt(squared)
    error = squared * inverse - d
    force = weight(d, given, power) * error
    simd.add_to(sums, 0, force * error)
    push_apart(force * inverse, ends, len(ends.axes))


@kernel
def pull_pairs(plan: Any, state: Array, axes: Any, power: int) -> None:
    """Sum the stress. Half its gradient, which is (V - B(X))X, goes in the rows after the coordinates."""
    traverse(_pull, plan, state, axes, power)


@inline
def _error(d: Vector, ends: Ends) -> Vector:
    squared = squared_distance(ends)
    return squared * simd.rsqrt(squared) - d


@inline
def _measure(d: Vector, given: Vector, ends: Ends, sums: Array, powers: Any) -> None:
    add_errors(sums, d, _error(d, ends), given, powers)


@kernel
def measure_pairs(plan: Any, state: Array, axes: Any, powers: Any) -> None:
    """Sum the fields of StressSums under each of `powers`."""
    traverse(_measure, plan, state, axes, powers)


@inline
def _blame(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    error = _error(d, ends)
    add_to_both(weight(d, given, power) * error * error, ends, len(ends.axes))


@kernel
def blame_items(plan: Any, state: Array, axes: Any, power: int) -> None:
    """Each pair's stress goes to both its items, in the row after the coordinates."""
    traverse(_blame, plan, state, axes, power)


@inline
def _weigh(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    add_to_both(weight(d, given, power), ends, 0)


@kernel
def weigh_items(plan: Any, state: Array, axes: Any, power: int) -> None:
    """Each item's total weight, the diagonal of V, goes in the first row."""
    traverse(_weigh, plan, state, axes, power)
