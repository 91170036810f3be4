"""What mdscli needs of a machine, and what it leaves alone in a program that imports it."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

import mdscli
from tests.conftest import ROOT

MESH = ROOT / "examples/mesh.txt"
FITS = [{}, {"pivots": 40}, {"backend": "smacof"}, {"backend": "classical"}, {"backend": "pivot"}]


def run_python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
def test_whole_fits_with_generic_code(tmp_path):
    """One graph serves every backend, so that they share most of their kernels."""
    saved = str(tmp_path / "layouts.npy")
    fits = f"[mdscli.layout({str(MESH)!r}, **options).coordinates for options in {FITS}]"
    code = f"import mdscli, numpy; numpy.save({saved!r}, {fits})"
    run_python(code, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2")

    graph = mdscli.read(MESH)
    adjacency = coo_array((np.ones(len(graph.edges)), graph.edges.T), shape=(len(graph), len(graph)))
    hops = squareform(shortest_path(adjacency, directed=False))

    def stress(coordinates):
        return np.sum((pdist(coordinates) / hops - 1) ** 2)

    for options, generic in zip(FITS, np.load(saved), strict=True):
        assert stress(generic) == pytest.approx(stress(mdscli.layout(MESH, **options).coordinates), rel=0.01)


def test_a_fit_needs_no_numba_and_no_posix_module():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["numba", "resource", "fcntl", "termios", "pty"]))
import mdscli
mdscli.score({str(MESH)!r}, mdscli.layout({str(MESH)!r}))
"""
    mdscli.score(MESH, mdscli.layout(MESH))  # a cold cache would need numba, though in another process
    run_python(code)


def test_importing_changes_no_global_state():
    code = """
import gc, importlib, logging, os, pkgutil, signal, sys, threading
import numpy as np, pyarrow

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE)]
    logs = [(log.level, log.handlers[:], log.filters[:]) for log in map(logging.getLogger, ["", "mdscli"])]
    numpy = np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()
    python = dict(os.environ), gc.get_threshold(), sys.excepthook, threading.active_count()
    return handlers, logs, numpy, python

def refuse(*arguments):
    raise AssertionError("pyarrow's settings were changed")

pyarrow.enable_signal_handlers = pyarrow.set_cpu_count = pyarrow.set_memory_pool = refuse
before = state()
import mdscli
for module in pkgutil.walk_packages(mdscli.__path__, "mdscli."):
    if not module.name.startswith(("mdscli.native.compiler.", "mdscli.plots.", "mdscli.workers.remote")):
        importlib.import_module(module.name)
assert state() == before
assert "numba" not in sys.modules
"""
    run_python(code)
