"""The vector operations that each kind of processor does in its own way, beside numpy."""

import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from mdscli.native import simd
from mdscli.native.jit import kernel
from mdscli.native.simd import LANES, load, store


@kernel
def operations(values, table, positions, out):
    for at in range(0, len(values), LANES):
        store(out[0], at, simd.rsqrt(load(values, at)))
        store(out[1], at, simd.reciprocal(load(values, at)))
        store(out[2], at, simd.rough_rsqrt(load(values, at)))
        store(out[3], at, simd.rough_reciprocal(load(values, at)))
        store(out[4], at, simd.look_up(load(table, 0, 16), load(positions, at)))
        store(out[5], at, abs(-load(positions, at) + 8))


@pytest.mark.parametrize(
    ("dtype", "fine", "rough"), [(np.float32, 2**-21, 2**-11), (np.float64, 2**-50, 2**-50)]
)
def test_this_processor(dtype, fine, rough):
    rng = np.random.default_rng(0)
    size = 1000 * LANES
    values = (10 ** rng.uniform(-36, 36, size)).astype(dtype)
    table = rng.normal(size=16).astype(dtype)
    positions = (rng.integers(64, size=size) / 4).astype(dtype)
    out = np.empty((6, size), dtype)
    operations(values, table, positions, out)
    exact = values.astype(float) ** [[-0.5], [-1]]
    np.testing.assert_allclose(out[:2], exact, rtol=fine)
    np.testing.assert_allclose(out[2:4], exact, rtol=rough)
    np.testing.assert_array_equal(out[4], table[positions.astype(int)])
    np.testing.assert_array_equal(out[5], np.abs(8 - positions))


@pytest.mark.parametrize(("name", "feature"), [("haswell", "avx2"), ("x86-64", "sse2")])
def test_older_processors(name, feature):
    if not get_host_cpu_features().get(feature):
        pytest.skip(f"this processor has no {feature}")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", f"{__file__}::test_this_processor", "-p", "no:cacheprovider"],
        env={**os.environ, "NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": f"+{feature}"},
        capture_output=True,
        text=True,
    )
    assert "2 passed" in run.stdout, run.stdout
