"""Whole jobs on ARM give what they give on this machine.

Run `tools/aarch64/install.sh FOLDER`, and then `ARM_PYTHON=FOLDER/python pytest tools/aarch64`. Compiling
under emulation is slow, so this takes some minutes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FITS = [
    "mesh.txt",
    "mesh.txt --pivots 40",
    "mesh.txt --backend smacof",
    "mesh.txt --backend classical",
    "mesh.txt --backend pivot",
    "wetland.csv --metric braycurtis --backend nmds",
]
pytestmark = pytest.mark.timeout(3600)


def on_both(command: str) -> list[str]:
    """Return what a command prints on this machine, and on ARM."""
    return [
        subprocess.check_output([python, "-m", "mdscli", *command.split()], cwd=EXAMPLES, text=True)
        for python in (sys.executable, os.environ["ARM_PYTHON"])
    ]


def test_the_interpreter_is_for_arm() -> None:
    code = "from mdscli.native.target import processor; print(processor().triple)"
    assert subprocess.check_output([os.environ["ARM_PYTHON"], "-c", code], text=True).startswith("aarch64")


@pytest.mark.parametrize("fit", FITS)
def test_a_fit_reaches_the_same_stress(fit: str, tmp_path: Path) -> None:
    printed = on_both(f"layout {fit} --threads 2 -o {tmp_path / 'run.h5'} --summary -")
    here, on_arm = (json.loads(text)["stress_1"] for text in printed)
    assert on_arm == pytest.approx(here, rel=0.01)


def test_a_grid_and_its_scores_are_the_same(tmp_path: Path) -> None:
    layout = tmp_path / "layout.csv"
    subprocess.run(
        [sys.executable, "-m", "mdscli", "layout", EXAMPLES / "mesh.txt", "-o", layout], check=True
    )
    here, on_arm = on_both(f"gridify {layout}")
    assert on_arm == here
    scores, on_arm_too = (json.loads(text)[0] for text in on_both(f"score mesh.txt {layout} --format json"))
    numbers = {name: value for name, value in scores.items() if isinstance(value, float)}
    assert {name: on_arm_too[name] for name in numbers} == pytest.approx(numbers, rel=1e-6)
