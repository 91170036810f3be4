"""What `help()`, an editor and a type checker see, and what a wrong type gets."""

import inspect
import pkgutil
import re
import subprocess
import sys

import numpy as np
import pytest

import mdscli
from mdscli.options.base import flag
from tests.conftest import ROOT

FUNCTIONS = [name for name in mdscli.__all__ if inspect.isfunction(getattr(mdscli, name))]
TRIANGLE = [("a", "b"), ("b", "c"), ("a", "c")]
POINTS = np.array([[0.0, 0.0], [1.0, 0.1], [0.3, 1.0]])
VALID_ARGUMENTS = {
    "align": (POINTS, POINTS),
    "compare": (TRIANGLE,),
    "generate": ("blobs",),
    "gridify": (POINTS,),
    "gridify_steps": (POINTS,),
    "layout": (TRIANGLE,),
    "read": (TRIANGLE,),
    "score": (1 - np.eye(3), POINTS),
}


def parameters(name):
    return inspect.signature(getattr(mdscli, name)).parameters


def test_no_public_name_is_also_a_submodules():
    """Importing the submodule would replace the function."""
    assert not {module.name for module in pkgutil.iter_modules(mdscli.__path__)} & set(mdscli.__all__)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_explains_every_parameter(name):
    text = getattr(mdscli, name).__doc__
    headings = re.findall(r"^([*\w, ]+) : .*\n(?:\S.*\n)* {4}\S", text, re.MULTILINE)
    explained = set(re.findall(r"\w+", " ".join(headings)))
    assert explained >= parameters(name).keys()
    assert not set(re.findall(r"--[a-z-]+", text)) & set(map(flag, parameters(name)))


def test_a_signature_has_real_types_and_defaults():
    dim = parameters("layout")["dim"]
    assert (dim.annotation, dim.default) == ("int | None", 2)
    assert "dim : int, default 2\n    Dimensions of the layout." in mdscli.layout.__doc__
    for name in FUNCTIONS:
        assert all(given.kind is not given.VAR_KEYWORD for given in parameters(name).values()), name


def test_mypy_rejects_a_misspelt_keyword_and_a_wrong_type(tmp_path):
    """Only the stub is read, since following its imports takes a minute."""
    pytest.importorskip("mypy")
    (tmp_path / "mdscli.pyi").write_text((ROOT / "mdscli/__init__.pyi").read_text())
    calls = ['dim=3, backend="smacof", seed=None', "dimm=3", 'backend="smackof"', 'trace="no"']
    lines = ["import mdscli", *(f'mdscli.layout("a.txt", {call})' for call in calls)]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "--no-site-packages", "user.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={}).stdout
    assert re.findall(r"user.py:(\d): error", report) == ["3", "4", "5"]


@pytest.mark.parametrize("name", VALID_ARGUMENTS)
@pytest.mark.parametrize("wrong", [None, 3.5, True, b"a.txt", {1, 2}, object(), len])
def test_a_source_of_the_wrong_type(name, wrong):
    with pytest.raises(mdscli.UsageError):
        getattr(mdscli, name)(wrong, *VALID_ARGUMENTS[name][1:])


@pytest.mark.parametrize("name", VALID_ARGUMENTS)
def test_every_keyword_of_the_wrong_type(name):
    for keyword, parameter in parameters(name).items():
        if parameter.kind is not parameter.KEYWORD_ONLY:
            continue
        is_switch = parameter.annotation in (bool, "bool | None")
        for wrong in object(), "no" if is_switch else True:
            with pytest.raises(mdscli.UsageError):
                getattr(mdscli, name)(*VALID_ARGUMENTS[name], **{keyword: wrong})
                pytest.fail(f"{keyword}={wrong!r} was accepted")


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(mdscli.UsageError, match="'dimm'; did you mean 'dim'"):
        mdscli.generate("blobs", dimm=3)


def test_numpy_scalars_are_numbers_and_switches():
    assert len(mdscli.generate("blobs", points=np.int64(7)).reference) == 7
    assert len(mdscli.read(1 - np.eye(3), symmetrize=np.True_)) == 3


def test_read_opens_inputs_and_runs(cli):
    cli("layout", ROOT / "examples/cities.csv", "-o", "run.h5")
    table = mdscli.read(ROOT / "examples/cities.csv")
    run = mdscli.read("run.h5")
    assert (type(table), type(run), type(mdscli.read(TRIANGLE))) == (
        mdscli.DistanceTable,
        mdscli.Layout,
        mdscli.Graph,
    )
    assert np.array_equal(mdscli.layout(table).coordinates, run.coordinates)


def test_importing_changes_no_logger():
    script = """
import logging, mdscli
for name in "layout", "compare", "score":
    getattr(mdscli, name)
log = logging.getLogger("mdscli")
assert (log.filters, log.handlers, log.level) == ([], [], logging.NOTSET)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
