"""The arithmetic on one vector of pairs. Weights are 1/d^power, times any that were given.

Each kernel is an inline function for one vector, plugged into `traverse`.
"""

from typing import NamedTuple

from mdscli.data import Array
from mdscli.native import simd
from mdscli.native.jit import inline
from mdscli.native.simd import LANES, Vector, load, store
from mdscli.stress.dense.traversal import Ends, over_pairs
from mdscli.stress.sums import ZERO, add_errors, weight

TINY = 1e-36  # This is added to squared distances, so that coincident points divide safely.


class Update(NamedTuple):
    """The settings of an SGD pass."""

    power: int
    rate: float
    long_move: float = 0.0


class Weighting(NamedTuple):
    """The weights under which stress is summed."""

    powers: tuple[int, ...]
    floor: float = 0.0  # A shorter target is weighted as if it were this long.


@inline
def gap(ends: Ends, axis: int) -> Vector:
    """Return the first ends' coordinate less the second ends'."""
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
        difference = gap(ends, axis)
        at = (row + axis) * LANES
        one = load(ends.first, ends.i + at)
        other = load(ends.second, ends.j + at)
        store(ends.first, ends.i + at, simd.multiply_add(amount, difference, one))
        store(ends.second, ends.j + at, simd.multiply_add(-amount, difference, other))


@inline
def sgd_step(d: Vector, squared: Vector, given: Vector, power: int, rate: float) -> Vector:
    """Return the share of the gap by which an end moves away: Zheng's μ(d - r)/2r, with μ = min(ηw, 1)."""
    half_step = given * (rate / 2)
    if power:
        half_step *= simd.rough_reciprocal(d if power == 1 else d * d)
    return simd.where(d > 0, simd.minimum(half_step, 0.5) * (d * simd.rough_rsqrt(squared) - 1), 0)


@inline
def _add_to_both(amount: Vector, ends: Ends, row: int) -> None:
    simd.add_to(ends.first, ends.i + row * LANES, amount)
    simd.add_to(ends.second, ends.j + row * LANES, amount)


@inline
def _move(d: Vector, given: Vector, ends: Ends, sums: Array, update: Update) -> Vector:
    squared = squared_distance(ends)
    share = sgd_step(d, squared, given, update.power, update.rate)
    push_apart(share, ends, 0)
    return share * share * squared


@over_pairs
def move_pairs(d: Vector, given: Vector, ends: Ends, sums: Array, update: Update) -> None:
    """Make one SGD update for each pair."""
    _move(d, given, ends, sums, update)


@over_pairs
def move_pairs_and_count(d: Vector, given: Vector, ends: Ends, sums: Array, update: Update) -> None:
    """Make one SGD update for each pair, and count the long moves."""
    squared_move = _move(d, given, ends, sums, update)
    simd.add_to(sums, 0, simd.where(squared_move >= update.long_move**2, simd.full(d, 1), 0))


@over_pairs
def move_movable_ends(d: Vector, given: Vector, ends: Ends, sums: Array, update: Update) -> None:
    """Make one SGD update for each pair. The row after the coordinates is 1 for items that move, else 0."""
    share = sgd_step(d, squared_distance(ends), given, update.power, update.rate)
    first_share = share * load(ends.first, ends.i + len(ends.axes) * LANES)
    second_share = share * load(ends.second, ends.j + len(ends.axes) * LANES)
    for axis in range(len(ends.axes)):
        difference = gap(ends, axis)
        simd.add_to(ends.first, ends.i + axis * LANES, first_share * difference)
        simd.add_to(ends.second, ends.j + axis * LANES, -second_share * difference)


@over_pairs
def stress_and_gradient(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    """Sum the stress. Half its gradient, which is (V - B(X))X, goes in the rows after the coordinates."""
    squared = squared_distance(ends)
    inverse = simd.rsqrt(squared)
    error = squared * inverse - d
    force = weight(d, given, power) * error
    simd.add_to(sums, 0, force * error)
    push_apart(force * inverse, ends, len(ends.axes))


@inline
def _error(d: Vector, ends: Ends) -> Vector:
    squared = squared_distance(ends)
    return squared * simd.rsqrt(squared) - d


@over_pairs
def stress_sums(d: Vector, given: Vector, ends: Ends, sums: Array, weighting: Weighting) -> None:
    """Sum the fields of StressSums under each power."""
    floored = simd.where(d > 2 * ZERO, simd.maximum(d, weighting.floor), d)
    add_errors(sums, floored, _error(d, ends), given, weighting.powers)


@over_pairs
def stress_per_point(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    """Add each pair's stress to both its items, in the row after the coordinates."""
    error = _error(d, ends)
    _add_to_both(weight(d, given, power) * error * error, ends, len(ends.axes))


@over_pairs
def weight_per_point(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    """Add each pair's weight to both its items, in the first row. That makes the diagonal of V."""
    _add_to_both(weight(d, given, power), ends, 0)


@over_pairs
def multiply_by_laplacian(d: Vector, given: Vector, ends: Ends, sums: Array, power: int) -> None:
    """Put V times the coordinates in the rows after them."""
    push_apart(weight(d, given, power), ends, len(ends.axes))


@over_pairs
def multiply_by_targets(d: Vector, given: Vector, ends: Ends, sums: Array, squared: bool) -> None:
    """Put the matrix of the targets, or of their squares, times the coordinates in the rows after them."""
    entries = d * d if squared else d
    for axis in range(len(ends.axes)):
        at = axis * LANES
        goal = (len(ends.axes) + axis) * LANES
        simd.add_to(ends.first, ends.i + goal, entries * load(ends.second, ends.j + at))
        simd.add_to(ends.second, ends.j + goal, entries * load(ends.first, ends.i + at))
