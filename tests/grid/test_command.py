"""`mdscli gridify`, as a user runs it."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import mdscli
from tests.conftest import ROOT, run_process

MESH = ROOT / "examples/mesh.txt"
TOWNS = "name,x,y,zip,row\nnw,0,9,007,5\nne,9,10,a b,5\nsw,1,0,1.50,5\nse,10,1,,5\n"


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_columns_pass_through_and_row_zero_is_the_top(cli):
    Path("towns.csv").write_text(TOWNS)
    run = cli("gridify", "towns.csv", "--summary", "run.json", "--diagnostics", "rounds.csv")
    assert run.out.startswith("id,x,y,col,row,zip\n")
    assert [
        (row["id"], float(row["x"]), float(row["y"]), row["col"], row["row"], row["zip"])
        for row in records(run.out)
    ] == [
        ("nw", 0, 10, "0", "0", "007"),
        ("ne", 10, 10, "1", "0", "a b"),
        ("sw", 0, 0, "0", "1", "1.50"),
        ("se", 10, 0, "1", "1", ""),
    ]
    assert "collisions 0, packing 1" in run.err and "termination optimal" in run.err
    assert json.loads(Path("run.json").read_text())["max_displacement"] == pytest.approx(0.1)
    assert [float(row["origin_y"]) for row in records(Path("rounds.points.csv").read_text())] == [
        9,
        10,
        0,
        1,
    ]


def test_a_graph_is_laid_out_first(cli):
    options = "--schedule", "hybrid", "--weights", "uniform", "--seed", 3
    cli("layout", MESH, *options, "-o", "mesh.h5")
    assert cli("gridify", MESH, *options).out == cli("gridify", "mesh.h5", "--seed", 3).out != ""
    assert len(mdscli.gridify("mesh.h5").input.edges) == len(mdscli.gridify(MESH).input.edges) > 0


def test_stdin_and_a_mask_file(tmp_path):
    (tmp_path / "mask.txt").write_text("0 1 0\n1 0 1\n0 1 0\n")
    run = run_process("gridify", "-", "--mask", tmp_path / "mask.txt", "-q", input=TOWNS)
    assert {row["col"] + row["row"] for row in records(run.stdout)} == {"10", "01", "21", "12"}
    assert (run.returncode, run.stderr) == (0, "")


def test_recorded_frames(cli):
    options = "--backend", "cmds", "--boundary", "-5,0,35,30", "--no-snap", "--record"
    assert cli("gridify", ROOT / "examples/cities.csv", *options, "-o", "run.h5").code == 0
    with h5py.File("run.h5") as file:
        assert len(file["frames/coordinates"]) == file.attrs["iterations"] + 1 > 1
        np.testing.assert_allclose(file["frames/coordinates"][-1], file["coordinates"], rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "options", "code", "message"),
    [
        (TOWNS, ["--cols", 3, "--rows", 1], 1, "too few cells"),
        ("id,x,y,z\na,1,2,3\nb,4,5,7\n", [], 1, "3-D"),
        ("id,x,y\na,1,2\nb,nan,5\n", [], 1, "finite"),
        (TOWNS, ["--no-snap"], 2, "--no-snap does not apply"),
        (TOWNS, ["--backend", "cmds", "--record"], 2, "HDF5"),
    ],
)
def test_errors_leave_no_output(cli, text, options, code, message):
    Path("in.csv").write_text(text)
    run = cli("gridify", "in.csv", *options, "-o", "out.csv")
    assert run.code == code and message in run.err and not Path("out.csv").exists()


def test_a_graph_file_with_positions_keeps_them(cli):
    Path("g.dot").write_text('graph {a [pos="0,9"]; b [pos="9,0"]; c [pos="9,9"]; d [pos="0,0"]; a--b--c--d}')
    cells = {row["id"]: row["col"] + row["row"] for row in records(cli("gridify", "g.dot").out)}
    assert cells == {"a": "00", "b": "11", "c": "10", "d": "01"}
    assert "laying out" in cli("gridify", "g.dot", "--layout-backend", "sgd").err
    assert records(cli("score", "g.dot", "--metrics", "crossings").out)[0]["crossings"] == "1"


def test_small_inputs_import_no_scipy(tmp_path):
    (tmp_path / "towns.csv").write_text(TOWNS)
    (tmp_path / "roads.txt").write_text("nw ne\nne se\nse sw\n")
    script = """
import sys, mdscli
for backend in "assign", "cmds":
    mdscli.score("roads.txt", mdscli.gridify("towns.csv", backend=backend), reference="towns.csv")
print("scipy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "False\n"
