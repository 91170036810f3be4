import csv
import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import mdscli
from tests.conftest import ROOT, run_process

MESH = ROOT / "examples/mesh.txt"


def test_a_pipe_gives_what_python_gives():
    done = run_process("layout", "-", "--dim", 3, input=MESH.read_text())
    header, *rows = csv.reader(done.stdout.splitlines())
    expected = mdscli.layout(MESH, dim=3)
    assert header == ["id", "x", "y", "z"]
    np.testing.assert_array_equal(
        np.array(rows, float), np.column_stack([expected.ids, expected.coordinates])
    )
    assert "vertices 294, edges 798, components 1" in done.stderr


def test_all_outputs_agree(cli):
    outputs = "-o", "run.h5", "--summary", "run.json", "--diagnostics", "passes.csv"
    done = cli("layout", MESH, "--max-iter", 5, "-q", *outputs)
    assert (done.code, done.out, done.err) == (0, "", "")
    summary = json.loads(Path("run.json").read_text())
    passes = list(csv.DictReader(Path("passes.csv").read_text().splitlines()))
    assert [row["iteration"] for row in passes] == list("012345")
    assert float(passes[-1]["normalized_error"]) == pytest.approx(summary["normalized_error"], rel=1e-5)
    with h5py.File("run.h5") as file:
        assert file.attrs["raw_stress"] == summary["raw_stress"]
    (scores,) = json.loads(cli("score", "run.h5", "--format", "json", "--metrics", "raw_stress").out)
    assert scores["raw_stress"] == pytest.approx(summary["raw_stress"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("--backend smacof --schedule zheng", "--schedule"),
        ("--backend classical --starts 2", "--starts"),
        ("--backend smacof --pivots 5", "--pivots"),
        ("--pivots 5 --init classical", "--pivots"),
        ("--schedule hybrid --epsilon 0.1", "--epsilon"),
        ("--rate 0.1", "--rate"),
        ("--backend pivot --pivots 2", "--pivots"),
        ("--tol 0.1", "--tol"),
        ("--no-refine", "refine"),
        ("--via-dim 2", "--via-dim"),
        ("--dim 0", "--dim"),
        ("--time-limit nan", "--time-limit"),
        ("--record-every 5", "--record-every"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(cli, arguments, named):
    done = cli("layout", MESH, *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert named in done.err


def test_bad_input_leaves_the_old_output(cli):
    Path("bad.txt").write_text("0 1 -1\n1 2 1\n")
    Path("old.csv").write_text("old")
    done = cli("layout", "bad.txt", "-o", "old.csv")
    assert done.code == 1
    assert all(word in done.err for word in ("bad.txt", "line 1", "--edge-values"))
    assert Path("old.csv").read_text() == "old"


def test_the_input_is_never_overwritten(cli):
    shutil.copy(MESH, "mesh.txt")
    assert cli("layout", "mesh.txt", "-o", "./mesh.txt").code != 0
    assert Path("mesh.txt").read_text() == MESH.read_text()


def test_a_job_too_large_names_the_mend(cli):
    Path("path.txt").write_text("".join(f"{k} {k + 1}\n" for k in range(1_000_000)))
    done = cli("layout", "path.txt", "--pivots", 0)
    assert done.code == 1
    assert "GB" in done.err and "--pivots 200" in done.err


def test_a_sparse_fit_says_so(cli):
    assert "pivots 20" in cli("layout", MESH, "--pivots", 20).err


def test_the_suffix_chooses_the_format(cli):
    for name in "xy.csv", "xy.tsv", "xy.npy":
        assert cli("layout", MESH, "--backend", "pivot", "-o", name).code == 0
    rows = np.loadtxt("xy.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert (np.loadtxt("xy.tsv", delimiter="\t", skiprows=1, usecols=(1, 2)) == rows).all()
    assert (np.load("xy.npy") == rows).all()
    scores = json.loads(cli("score", MESH, "xy.csv", "xy.tsv", "xy.npy", "--format", "json").out)
    assert len({row["raw_stress"] for row in scores}) == 1


@pytest.mark.parametrize(
    "line",
    [
        "layout in.csv -o out.xlsx",
        "layout in.csv --diagnostics out.npy",
        "gridify in.csv -o out.png",
        "compare in.csv -o out.json",
        "score in.csv xy.csv -o out.dot",
        "generate helix -o out.mtx.gz",
    ],
)
def test_csv_is_not_written_under_another_suffix(cli, line):
    result = cli(*line.split())
    assert (result.code, os.listdir()) == (2, [])
    assert "use .csv" in result.err
