import csv
import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.files.write import write_input
from mdscli.scores.catalogue import MEASURES
from tests.conftest import COMMAND, ROOT, run_process
from tests.support.scoring import noisy_grid

FILES = {
    "ring.txt": "a b\nb c\nc d\nd a\n",
    "square.csv": "id,x,y\nc,1,1\na,0,0\nb,1,0\nd,0,1\n",
    "bow.csv": "id,x,y\na,0,0\nb,1,1\nc,1,0\nd,0,1\n",
}
SQUARE_STRESS = 2 * (2 - 2**0.5) ** 2 / 4


@pytest.fixture(autouse=True)
def files(cli):
    for name, text in FILES.items():
        Path(name).write_text(text)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bare.txt", "0 0\n1 0\n1 1\n0 1\n"),
        ("array.mtx", "%%MatrixMarket matrix array real general\n4 2\n0\n1\n1\n0\n0\n0\n1\n1\n"),
        (
            "neato.plain",
            "graph 1 1 1\nnode d 0 1 1 1\nnode a 0 0 1 1\nnode b 1 0 1 1\nnode c 1 1 1 1\nstop\n",
        ),
    ],
)
def test_layouts_of_any_tool_get_a_row_each(cli, name, text):
    Path(name).write_text(text)
    rows = rows_of(cli("score", "ring.txt", "square.csv", name).out)
    assert list(rows[0])[:2] == ["layout", "scaled_relative_error"]
    assert [row["layout"] for row in rows] == ["square.csv", name]
    assert [float(row["raw_stress"]) for row in rows] == pytest.approx([SQUARE_STRESS] * 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [("a,0,0\nb,1,1\nc,1,0", "'d' is missing"), ("a,0,0\nb,1,1\nc,1,0\nd,0,1\ne,2,2", "'e' is extra"),
     ("a,0,0\nb,1,1\nc,1,0\nc,0,1", "'c' is repeated"), ("a,0,0\nb,1e200,1\nc,1,0\nd,0,1", "point b")],
)  # fmt: skip
def test_a_faulty_row_is_named(cli, text, words):
    Path("bad.csv").write_text(f"id,x,y\n{text}\n")
    result = cli("score", "ring.txt", "square.csv", "bad.csv")
    assert (result.code, result.out) == (1, "") and "bad.csv" in result.err and words in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ring.txt", "name a layout"),
        ("square.csv bow.csv", "name the graph or table first"),
        ("ring.txt - -", "stdin"),
        ("ring.txt bow.csv --metrics crosings", "did you mean crossings"),
        ("ring.txt bow.csv --metrics packing", "--reference"),
        ("ring.txt bow.csv --ties secondary", "--ties does not apply"),
        ("ring.txt bow.csv --metrics continuity --neighbours 2", "below half"),
        ("ring.txt bow.csv --metrics crossings --weights uniform", "--weights does not apply"),
        ("ring.txt bow.csv --exact --sources 20", "--sources does not apply"),
        ("ring.txt bow.csv --fail-above crossings", "NAME=VALUE"),
        ("ring.txt bow.csv --format json -o scores.csv", "suffix"),
        ("ring.txt bow.csv -o bow.csv", "also an input"),
        ("square.csv bow.csv --input-format points --metrics crossings", "needs a graph"),
    ],
)
def test_bad_usage(cli, arguments, words):
    result = cli("score", *arguments.split())
    assert (result.code, result.out) == (2, "") and words in result.err


def test_runs_are_scored_on_their_own_inputs_and_weights(cli):
    runs = {
        "a.h5": ["ring.txt"],
        "b.h5": ["ring.txt", "--weights", "inverse"],
        "c.h5": [ROOT / "examples/cities.csv"],
    }
    for name, arguments in runs.items():
        cli("layout", *arguments, "-o", name, "--summary", f"{name}.json")
    rows = json.loads(cli("score", "a.h5", "square.csv", "b.h5", "c.h5", "--format", "json").out)
    assert rows.pop(1)["raw_stress"] == pytest.approx(SQUARE_STRESS)
    for name, row in zip(runs, rows, strict=True):
        summary = json.loads(Path(f"{name}.json").read_text())
        shared = summary.keys() & row.keys()
        assert {"raw_stress", "stress_1", "scale_normalized_stress", "weights", "input"} < shared
        assert {key: row[key] for key in shared} == pytest.approx({key: summary[key] for key in shared})
    assert [list(row)[1] for row in rows] == [
        "scaled_relative_error",
        "scaled_normalized_error",
        "scale_normalized_stress",
    ]
    result = mdscli.layout("ring.txt", weights="inverse")
    assert mdscli.score(result)[0]["raw_stress"] == pytest.approx(result.summary["raw_stress"])
    assert mdscli.score(result, weights="uniform")[0]["weights"] == "uniform"


def test_every_output_holds_every_measure(cli):
    command = "score", "ring.txt", "square.csv", "bow.csv", "--reference", "bow.csv", "--metrics", "all"
    for name in "s.csv", "s.json", "s.h5":
        assert cli(*command, "-o", name).out == ""
    table, written = cli(*command, "--format", "table").out, rows_of(Path("s.csv").read_text())
    rows = json.loads(Path("s.json").read_text())
    assert [row["crossings"] for row in written] == ["0", "1"]
    with h5py.File("s.h5") as file:
        for name in MEASURES:
            assert f" {name} " in table
            values = [row[name] for row in rows]
            assert file["scores"][name][:].tolist() == [float(row[name]) for row in written] == values


def test_gates_fail_after_writing(cli):
    assert cli("score", "ring.txt", "square.csv", "--fail-above", "crossings=0").code == 0
    gates = "--fail-above", "crossings=0", "--fail-below", "Aspect-Ratio=0.5"
    result = cli("score", "ring.txt", "square.csv", "bow.csv", *gates, "-q")
    assert (result.code, len(rows_of(result.out))) == (1, 2)
    assert result.err == "mdscli: failed: bow.csv: crossings is 1, above 0\n"
    Path("dot.csv").write_text("0,0\n" * 4)
    assert "undefined" in cli("score", "ring.txt", "dot.csv", *gates).err


def test_stress_per_vertex(cli):
    Path("path.txt").write_text("a b\nb c\n")
    Path("long.csv").write_text("id,x1\na,0\nb,1\nc,3\n")
    cli("score", "path.txt", "long.csv", "--weights", "uniform", "--per-vertex", "points.csv")
    rows = rows_of(Path("points.csv").read_text())
    assert {row["id"]: float(row["stress_percent"]) for row in rows} == pytest.approx(
        {"a": 25, "b": 25, "c": 50}
    )
    squares = np.square(np.array([1, 2, 3]) * 9 / 14 - [1, 1, 2])
    assert float(rows[1]["scaled_stress_percent"]) == pytest.approx(50 * squares[:2].sum() / squares.sum())
    cli("score", "ring.txt", "square.csv", "bow.csv", "--per-vertex", "points.csv")
    assert [row["layout"] for row in rows_of(Path("points.csv").read_text())] == ["square.csv"] * 4 + [
        "bow.csv"
    ] * 4


def test_a_large_input_is_estimated_and_says_so(cli, monkeypatch):
    monkeypatch.setattr("mdscli.scores.input_cache.EXACT_LIMIT", 1000)
    graph, points = noisy_grid(45, np.random.default_rng(0))
    (estimate,), (exact,) = (mdscli.score(graph, points, exact=exact) for exact in (False, True))
    assert estimate["estimated"] and not exact["estimated"] and estimate["pairs"] == exact["pairs"]
    assert (
        estimate["raw_stress_low"]
        < exact["raw_stress"]
        < estimate["raw_stress_high"]
        < 1.15 * exact["raw_stress"]
    )
    write_input(graph, "grid.h5")
    np.save("points.npy", points)
    result = cli("score", "grid.h5", "points.npy", "--format", "table")
    assert "≈" in result.out and "±" in result.out and "estimate" in result.err


def test_rows_without_ids_may_be_in_either_order(cli):
    graph, points = noisy_grid(8, np.random.default_rng(0))
    edges = np.random.default_rng(0).permutation(graph.edges)
    np.savetxt("edges.txt", edges, "%d")
    np.savetxt("numbered.txt", points)
    np.savetxt("listed.txt", points[list(dict.fromkeys(edges.ravel()))])
    np.savetxt("neither.txt", np.random.default_rng(1).permutation(points))
    result = cli("score", "edges.txt", "numbered.txt", "listed.txt", "neither.txt")
    found = [float(row["raw_stress"]) for row in rows_of(result.out)]
    assert found[:2] == pytest.approx([mdscli.score(graph, points)[0]["raw_stress"]] * 2)
    assert result.err.count("warning") == 1 and "warning: neither.txt has no ids" in result.err


def test_ranking_too_many_pairs_is_refused_before_other_work(monkeypatch):
    monkeypatch.setattr(
        "mdscli.scores.input_cache.measure_stress", lambda *_, **__: pytest.fail("it was measured first")
    )
    monkeypatch.setattr("mdscli.native.resources.usable_memory", lambda: 4 * 10**6)
    with pytest.raises(mdscli.DataError, match="leave kruskal_stress"):
        mdscli.score(*noisy_grid(20, np.random.default_rng(0)), metrics="all")


def test_a_terminal_gets_a_table_with_the_best_marked():
    name = "[red]x\x1b[2J.csv"
    Path(name).write_text(FILES["bow.csv"])
    main, side = pty.openpty()
    command = [*COMMAND, "score", "ring.txt", name, "-", "--metrics", "crossings"]
    subprocess.run(command, input=FILES["square.csv"].encode(), stdout=side, check=True, timeout=300)
    shown = os.read(main, 9999).decode()
    assert "[red]x\\x1b[2J.csv" in shown and "* 0" in shown and "* 1" not in shown


def test_the_help_lists_every_measure_without_numpy():
    code = "import atexit, sys; atexit.register(lambda: print('numpy' in sys.modules));"
    code += "from mdscli.cli.app import main; main()"
    shown = subprocess.check_output([sys.executable, "-c", code, "score", "--help"], text=True)
    assert shown.endswith("False\n") and all(f" {name} " in shown for name in MEASURES)


@pytest.mark.parametrize("source", ["mesh.txt", "cities.csv"])
def test_a_gridified_layout_through_a_pipe(cli, source):
    cli("layout", ROOT / "examples" / source, "--backend", "pivot", "-o", "xy.csv")
    cells = cli("gridify", "xy.csv", "--summary", "grid.json").out
    summary = json.loads(Path("grid.json").read_text())
    (row,) = rows_of(run_process("score", "-", "--reference", "xy.csv", input=cells).stdout)
    shared = summary.keys() & row.keys() & MEASURES.keys()
    assert {"packing", "mean_displacement", "grid_neighbourhood_preservation"} < shared
    assert {name: float(row[name]) for name in shared} == pytest.approx(
        {name: summary[name] for name in shared}
    )


def test_a_gate_does_not_pass_on_an_estimate_that_may_be_past_it(cli):
    graph, points = noisy_grid(20, np.random.default_rng(0))
    write_input(graph, "grid.h5")
    np.save("points.npy", points)
    command = "score", "grid.h5", "points.npy", "--sources", 16, "--metrics", "raw_stress"
    (row,) = rows_of(cli(*command).out)
    low, value, high = (float(row[f"raw_stress{end}"]) for end in ("_low", "", "_high"))
    for side, doubtful, safe in (
        ("above", (value + high) / 2, high * 1.01),
        ("below", (value + low) / 2, low / 2),
    ):
        result = cli(*command, f"--fail-{side}", f"raw_stress={doubtful}")
        assert result.code == 1 and f"may be {side}" in result.err
        assert cli(*command, f"--fail-{side}", f"raw_stress={safe}").code == 0


def test_the_table_ranks_layouts_of_different_scales_only_by_scaled_rows(cli):
    Path("large.csv").write_text("id,x,y\nc,9,9\na,0,0\nb,9,0\nd,0,9\n")
    Path("near.csv").write_text("id,x,y\nc,1,1.1\na,0,0\nb,1,0\nd,0,1\n")

    def line(name, *arguments):
        table = cli("score", "ring.txt", *arguments, "--format", "table").out
        return next((line for line in table.splitlines() if f" {name} " in line), None)

    assert "*" in line("scaled_relative_error", "large.csv", "bow.csv")
    assert line("raw_stress", "large.csv", "bow.csv") is None
    assert "*" not in line("raw_stress", "large.csv", "bow.csv", "--metrics", "default,raw_stress")
    assert "*" in line("raw_stress", "square.csv", "near.csv")


def test_an_ordinal_run_is_scored_as_it_was_fitted(cli):
    points = np.random.default_rng(0).random((25, 4))
    distances = pdist(points) ** 3
    run = mdscli.layout(squareform(distances), transform="ordinal")
    run.save("run.h5")
    order = np.argsort(distances)
    drawn = pdist(run.coordinates)
    residuals = np.empty(len(drawn))
    residuals[order] = drawn[order] - isotonic_regression(drawn[order]).x
    kruskal = np.linalg.norm(residuals) / np.linalg.norm(drawn)

    (row,) = mdscli.score("run.h5", per_vertex=True)
    assert list(row)[1] == "stress_1" and row["model"].startswith("ordinal")
    assert row["stress_1"] == pytest.approx(kruskal, rel=1e-4) == run.summary["stress_1"]
    shares = squareform(residuals**2).sum(axis=1)
    # A fit resizes its disparities a little, which moves each share by about as much as the stress.
    assert row["per_vertex"]["stress_percent"] == pytest.approx(100 * shares / shares.sum(), rel=0.2)
    named, bare = mdscli.score(squareform(distances), run, run.coordinates)
    assert named["stress_1"] == pytest.approx(row["stress_1"]) and bare["stress_1"] > 1.5 * kruskal
    assert mdscli.score(run, weights="uniform")[0]["stress_1"] == pytest.approx(bare["stress_1"])
    assert mdscli.score(mdscli.align(run, points[:, :2]))[0]["stress_1"] == pytest.approx(row["stress_1"])


@pytest.mark.parametrize("kind", ["weights", "indscal", "unfolding"])
def test_runs_of_other_models_repeat_their_figures(kind):
    rng = np.random.default_rng(0)
    tables = [squareform(pdist(rng.random((9, 3)))) for _ in range(3)]
    if kind == "weights":
        run = mdscli.layout(tables[0], weights=tables[1])
    else:
        run = mdscli.layout(np.array(tables) if kind == "indscal" else tables[0][:5] + 1, model=kind)
    run.save("run.h5")
    (row,) = mdscli.score("run.h5", per_vertex=True)
    for name in "stress_1", "raw_stress", "normalized_error":
        assert row[name] == pytest.approx(run.summary[name], rel=1e-5)
    assert row["per_vertex"]["stress_percent"].sum() == pytest.approx(100)
    assert len(row["per_vertex"]["id"]) == len(row["per_vertex"]["stress_percent"])
