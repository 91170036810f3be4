"""Calling kernels, and what their cache's key follows."""

import math
import os
import pickle
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest

from mdscli.errors import MdsError
from mdscli.native import compiler_process
from mdscli.native.compiler_process import CompilationError
from mdscli.native.jit import inline, kernel, loading_seconds


@kernel
def identity(value):
    return value


@pytest.mark.parametrize(
    "value",
    [
        None,
        (True, np.False_, -(2**63), 0.1, math.inf),
        (np.uint8(200), np.int32(-7), np.uint64(2**64 - 1), np.float32(0.1), ((), (1, 2))),
    ],
)
def test_numbers_go_in_and_come_out(value):
    assert identity(value) == value


def test_what_a_kernel_cannot_take_is_refused():
    with pytest.raises(TypeError, match="not list"):
        identity([1])
    with pytest.raises(OverflowError):
        identity(2**63)


@kernel
def copy(source, goal):
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            goal[row, column] = source[row, column]
    return source.size


GRID = np.arange(24.0).reshape(4, 6)


@pytest.mark.parametrize(
    "source",
    [GRID, GRID.T, GRID[::-1, 1::2], GRID[:0], GRID.astype(np.uint8), np.broadcast_to(GRID[0], (3, 6))],
    ids=["contiguous", "transposed", "strided", "empty", "bytes", "read-only"],
)
def test_arrays_of_any_layout(source):
    goal = np.zeros(source.shape)
    assert copy(source, goal) == source.size
    np.testing.assert_array_equal(goal, source)


def test_an_unpickled_array_needs_no_other_variant():
    copy(GRID, np.zeros(GRID.shape))
    before = loading_seconds()
    assert copy(pickle.loads(pickle.dumps(GRID)), np.zeros(GRID.shape)) == GRID.size
    assert loading_seconds() == before


def test_a_read_only_array_is_not_written():
    with pytest.raises(CompilationError, match="readonly"):
        copy(GRID, np.broadcast_to(0.0, GRID.shape))


class Line(NamedTuple):
    values: np.ndarray
    weights: np.ndarray | None
    scale: float


class Place(IntEnum):
    SECOND = 1


FACTORS = np.array([2.0, 3.0])
BOUNDS = (1, 10.0)


@inline
def weighted(value, weights, shift=100):
    if weights is None:
        return value + shift
    return value * weights[0]


def test_named_tuples_constants_and_closures():
    offset = 0.5

    @kernel
    def combine(line):
        twin = Line(line.values, line.weights, 2 * line.scale)
        value = weighted(twin.values[Place.SECOND], twin.weights)
        return value * twin.scale * FACTORS[1] + BOUNDS[1] + math.sqrt(offset)

    values = np.array([5.0, 7.0])
    assert combine(Line(values, None, 2.0)) == 107 * 4 * 3 + 10 + math.sqrt(0.5)
    assert combine(Line(values, values, 2.0)) == 35 * 4 * 3 + 10 + math.sqrt(0.5)


def test_a_kernel_cannot_allocate():
    with pytest.raises(CompilationError, match="NRT"):
        kernel(lambda count: len(np.zeros(count)))(3)


def test_a_kernel_needs_none_of_numbas_c_code():
    assert kernel(lambda value: np.nextafter(value, np.inf))(1.0) == math.nextafter(1, 2)
    with pytest.raises(CompilationError, match="only numba has"):
        kernel(lambda value: math.gamma(value))(3.0)


def test_an_exception_in_a_kernel_is_raised():
    @kernel
    def count(step):
        return 10 // checked(step)

    @inline
    def checked(step):
        if step > 5:
            raise ValueError
        return step

    assert count(2) == 5
    with pytest.raises(RuntimeError, match="count raised"):
        count(6)


def test_a_compiler_that_dies_is_reported_and_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("MDSCLI_CACHE", str(tmp_path))
    tripled = kernel(lambda value: 3 * value)
    compiler_process._compiler(os.getpid()).kill()
    with pytest.raises(MdsError, match="compiler ended"):
        tripled(1)
    before = loading_seconds()
    assert tripled(1) == 3
    loaded = loading_seconds()
    assert tripled(2) == 6
    assert before < loaded == loading_seconds()


MODULE = '''
import math, types
from collections import namedtuple
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
HELP = "old"
OFFSET = 1
TABLE = (1, 2)
Pair = namedtuple("Pair", "low high")
other = types.ModuleType("other")
other.LIMIT = 5
def neighbour():
    return 7
@inline
def callee(value, factor=3):
    """Old words."""
    return math.sin(value) * factor + OFFSET + TABLE[0] + other.LIMIT + Pair(0, 4).low
@kernel
def caller(values):
    return callee(simd.lane_min(simd.load(values, 0)))
'''


def digest(text):
    exec(text, names := {})
    return names["caller"].digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("OFFSET = 1", "OFFSET = 1.0"),
        ("(1, 2)", "(2, 2)"),
        ("LIMIT = 5", "LIMIT = 6"),
        ("low high", "high low"),
        ("factor=3", "factor=4"),
        ("math.sin", "math.cos"),
        ("* factor", "/ factor"),
        ("lane_min", "lane_max"),
        ("values, 0", "values, 32"),
    ],
)
def test_the_key_follows_all_that_a_kernel_reaches(old, new):
    assert digest(MODULE.replace(old, new)) != digest(MODULE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"old"', '"new"'),
        ("return 7", "return 8"),
        ("Old words", "New words"),
        ("@inline", "\n# A note.\n@inline"),
    ],
)
def test_the_key_follows_nothing_else(old, new):
    assert old in MODULE
    assert digest(MODULE.replace(old, new)) == digest(MODULE)
