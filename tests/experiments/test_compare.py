import csv
import json
import resource
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import mdscli
from mdscli.experiments import fits
from mdscli.experiments.summary import summarize
from mdscli.files.read import read_columns, read_layout
from mdscli.observer import Observer
from mdscli.options.compare import CompareOptions
from mdscli.solvers.sgd import Sgd
from mdscli.solvers.smacof import Smacof
from mdscli.stress.dense.terms import DenseTerms
from tests.conftest import run_process
from tests.support.comparisons import SMALL, rows_of


@pytest.fixture(scope="module")
def saddle():
    return mdscli.generate("saddle", points=64)


def test_the_default_compares_sgd_with_smacof(cli, inputs):
    result = cli("compare", "graph.csv")
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["method"], row["allowance"], row["start"]) for row in rows] == [
        (method, allowance, start)
        for allowance in ("10", "30", "100")
        for start in "12345"
        for method in ("sgd", "smacof")
    ]
    assert {row["weights"] for row in rows} == {"inverse-squared"}
    assert (result.code, result.err.count("5/5") >= 6) == (0, True)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"schedule": "zheng, Hybrid,zheng"}, ["sgd zheng", "sgd hybrid", "smacof"]),
        ({"backend": "smacof", "dim": [2, 3], "via_dim": "0,3"}, ["dim=2", "dim=2 via-dim=3", "dim=3"]),
        ({"pivots": "0,50"}, ["sgd pivots=0", "sgd pivots=50", "smacof pivots=0"]),
        ({"backend": "sgd,classical", "via_dim": 5}, ["sgd via-dim=5", "classical"]),
        ({"backend": "sgd", "weights": ("uniform", "inverse_squared")}, ["uniform", "inverse-squared"]),
        ({"backend": "sgd", "schedule": "zheng,hybrid", "epsilon": 0.1}, ["zheng epsilon=0.1", "hybrid"]),
    ],
)
def test_every_valid_combination_runs_once(options, labels):
    parsed = CompareOptions.parse(options)
    found = [parsed.label(method) for method in parsed.methods()]
    assert len(found) == len(labels)
    assert all(label.endswith(ending) for label, ending in zip(found, labels, strict=True))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--backend sgd,smackof", "--backend must be one of"),
        ("--backend smacof --schedule hybrid", "--schedule does not apply"),
        ("--backend classical --allowances 5", "--allowances does not apply"),
        ("--dim 2,0", "--dim must be at least 1"),
        ("--dim 3 --via-dim 2", "--via-dim must be above"),
        ("--allowances 10;30", "whole numbers"),
        ("--allowances 0", "--allowances must be from 1"),
        ("--weights heavy", "--weights must be among"),
        ("--shard 0/4", "--shard must be I/N"),
        ("--dask=", "not be empty"),
        ("--dask-file scheduler.json --jobs 2", "--jobs does not apply"),
        ("--resume", "without -o FILE"),
        ("--merge --starts 2", "--starts does not apply"),
        ("-o graph.csv", "also an input"),
        ("-o a.csv --summary a.csv", "two outputs"),
        ("graph.csv", "named twice"),
        ("--schedule best", "convergent, default"),
        ("--backend sgd --schedule default --epsilon 0.1", "--epsilon does not apply"),
        ("--backend sgd --schedule default --allowances 5", "--allowances does not apply"),
        ("--metrics crosings", "did you mean crossings"),
        ("--metrics packing", "needs a reference layout"),
        ("--metrics crossings --dim 3", "needs --dim 2"),
        ("--summary s.xlsx", "use one of .json"),
    ],
)
def test_bad_usage(cli, inputs, arguments, words):
    result = cli("compare", "graph.csv", *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert words in result.err


def test_methods_share_starts_and_take_turns_to_go_first(saddle, monkeypatch):
    calls = []

    def spying(improve):
        def spy(solver, objective, start, run):
            calls.append((type(solver), start.coordinates.copy()))
            return improve(solver, objective, start, run)

        return spy

    mdscli.compare(saddle.graph, allowances=4, starts=2, jobs=1)  # a fit that loads anything is repeated
    for solver in Sgd, Smacof:
        monkeypatch.setattr(solver, "improve", spying(solver.improve))
    mdscli.compare(saddle.graph, allowances=4, starts=2, jobs=1)
    solvers, starts = zip(*calls[2:], strict=True)  # the first two only load the kernels
    assert solvers == (Sgd, Smacof, Smacof, Sgd)
    assert [np.array_equal(starts[at], starts[at + 1]) for at in range(3)] == [True, False, True]


def test_distances_are_found_once_even_with_workers(saddle, monkeypatch, tmp_path):
    build = DenseTerms.from_group

    def counted(*arguments):
        with open(tmp_path / "count", "a") as file:
            file.write("x")
        return build(*arguments)

    monkeypatch.setattr(DenseTerms, "from_group", counted)
    mdscli.compare(saddle.graph, saddle.ambient, weights="uniform,inverse", allowances=3, jobs=2)
    assert (tmp_path / "count").read_text() == "xx"


@pytest.mark.parametrize(
    ("seconds", "loading", "imports", "reported", "tries"),
    [
        (2.001, 2, False, 0.001, 2),
        (30, 1, False, 29, 1),
        (0.01, 0, True, 0.01, 2),
        (30, 0, True, 30, 1),
    ],
)
def test_loading_code_is_not_in_a_fits_time(monkeypatch, seconds, loading, imports, reported, tries):
    calls = []

    def lay_out(*_):
        spent = seconds - loading if calls else seconds
        calls.append(spent)
        if imports:
            monkeypatch.setitem(sys.modules, "late_module", None)
        return SimpleNamespace(summary={"seconds": spent})

    monkeypatch.setattr(fits, "lay_out", lay_out)
    monkeypatch.setattr(fits, "loading_seconds", lambda: loading if calls else 0)
    layout = fits.timed_fit(fits.PreparedInput(None, None), None, 60, Observer())
    assert (layout.summary["seconds"], len(calls)) == (pytest.approx(reported), tries)


def test_the_command_of_a_piped_input_reads_stdin(inputs):
    run = run_process("compare", "-", "--starts", 1, "--allowances", 1, input=Path("graph.csv").read_text())
    assert run.stdout.count(",mdscli layout - --") == 2


def test_each_row_is_repeated_by_its_command(cli, inputs):
    methods = ["--backend", "sgd,smacof,classical,pivot", "--via-dim", "0,3", "--allowances", 6]
    methods += ["--schedule", "zheng,default"]
    assert (
        cli("compare", "graph.csv", *methods, "--edge-values", "ignore", "--starts", 2, "-o", "f.h5").code
        == 0
    )
    rows = read_columns("f.h5")
    assert len(rows["fit"]) == 16
    with h5py.File("f.h5") as file:
        for fit, command, stress in zip(rows["fit"], rows["command"], rows["raw_stress"], strict=True):
            assert cli(*shlex.split(command)[1:], "-o", "again.h5").code == 0
            again = read_layout("again.h5")
            assert np.array_equal(file[f"coordinates/{fit}"], again.coordinates)
            assert np.array_equal(file["ids/graph.csv"], again.ids)
            assert again.summary["raw_stress"] == stress


def test_errors_are_those_of_the_coordinates(saddle):
    result = mdscli.compare([saddle.ambient], allowances=5)
    targets = pdist(saddle.reference.coordinates)
    for at, fit in enumerate(result.rows["fit"]):
        drawn = pdist(result.coordinates[fit])
        uniform = np.linalg.norm(drawn - targets) / np.linalg.norm(targets)
        assert result.rows["uniform_error"][at] == pytest.approx(uniform, rel=1e-5)
        assert result.rows["relative_error"][at] ** 2 == pytest.approx(
            np.mean((drawn / targets - 1) ** 2), 1e-5
        )


def test_sparse_fits_are_paired_and_say_when_their_errors_are_estimates(monkeypatch):
    monkeypatch.setattr("mdscli.pipeline.pair_problem.SAMPLED_PAIRS", 0)
    graph = mdscli.generate("saddle", points=3600).graph
    result = mdscli.compare(graph, backend="sgd", pivots=[0, 20], allowances=3, starts=1, jobs=1)
    assert [result.rows[name].tolist() for name in ("pivots", "estimated")] == [[0, 20], [0, 1]]
    assert [result.summary[name].tolist() for name in ("pairs", "estimated")] == [[1, 1], [0, 1]]


def test_published_saddle_errors(saddle):
    large = mdscli.generate("saddle")
    options = {"dim": 3, "schedule": "hybrid", "allowances": 100}
    rows = mdscli.compare(large.ambient, large.graph, weights="uniform", **options).rows
    ambient, graph = rows["uniform_error"].reshape(2, 5, 2).transpose(0, 2, 1)
    assert ambient[0].min() < 1e-6
    assert ambient[1].min() < 0.01
    assert graph[0].min() == pytest.approx(0.0323, abs=0.0003)
    assert 0.032 <= np.median(graph[1]) <= 0.050
    rows = mdscli.compare(saddle.graph, weights="uniform,inverse-squared", **options).rows
    uniform, relative = (rows[name].reshape(5, 4).T for name in ("uniform_error", "relative_error"))
    assert (uniform[0].min(), relative[0].min()) == pytest.approx((0.0344, 0.0435), abs=0.0005)
    assert relative[1].min() == pytest.approx(0.0401, abs=0.001)
    assert 0.0323 <= np.median(uniform[2]) <= 0.0501
    assert 0.0379 <= np.median(relative[3]) <= 0.0511


def _row(method, start, error, termination="iteration_limit", allowance=10, weights="uniform"):
    figures = dict.fromkeys(["normalized_error", "uniform_error", "relative_error", "seconds"], error)
    pair = {"input": "a", "weights": weights, "dim": 2, "allowance": allowance, "start": start}
    return {"method": method, "termination": termination, "estimated": 0, **pair, **figures}


def test_the_summary_by_hand():
    rows = [_row("one", start, error) for start, error in enumerate([1, 2, 3, 4, 10])]
    rows += [_row("two", 0, 2), _row("two", 1, 2 + 1e-11), _row("two", 2, 1), _row("two", 3, 0, "time_limit")]
    rows += [_row("two", 4, None, "backend_error"), _row("other stress", 0, 0, weights="inverse")]
    rows += [_row("closed form", 0, 5, allowance=0), _row("broken", 0, None, "backend_error")]
    table = summarize(rows)
    counts = [[row[name] for name in ("successes", "attempts", "wins", "ties", "pairs")] for row in table]
    assert counts == [[5, 5, 1, 1, 3], [3, 5, 1, 1, 3], [1, 1, 0, 0, 0], [1, 1, 0, 0, 1], [0, 1, 0, 0, 0]]
    assert [table[0][f"seconds_{name}"] for name in ("q1", "median", "q3")] == [2, 3, 4]
    assert table[1]["uniform_error_q1"] == 1.5
    assert np.isnan(table[4]["seconds_median"])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_every_pair_is_won_or_tied(pairs):
    rows = [
        _row(name, at, error) for at, pair in enumerate(pairs) for name, error in zip("ab", pair, strict=True)
    ]
    first, second = summarize(rows)
    assert first["wins"] == sum(a < b for a, b in pairs)
    assert first["wins"] + second["wins"] + first["ties"] == first["pairs"] == len(pairs)


def test_time_outs_and_failures_stay_as_rows(cli, inputs, monkeypatch):
    result = cli(
        "compare", "graph.csv", "--time-limit", 1e-9, "--starts", 1, "-o", "f.csv", "--summary", "s.json"
    )
    assert (result.code, "6 fits ran out of time" in result.err) == (0, True)
    assert {row["termination"] for row in rows_of("f.csv")} == {"time_limit"}
    first = json.loads(Path("s.json").read_text())[0]
    assert (first["successes"], first["attempts"], first["seconds_median"]) == (0, 1, None)
    monkeypatch.setattr(Sgd, "improve", lambda *_: 1 / 0)
    result = cli("compare", "graph.csv", "--allowances", 3, "--starts", 1, "-o", "f.csv")
    assert (result.code, "graph.csv: ZeroDivisionError" in result.err) == (1, True)
    assert [row["termination"] for row in rows_of("f.csv")] == ["backend_error", "iteration_limit"]


@pytest.mark.parametrize("suffix", ["csv", "h5"])
def test_a_bad_input_stops_nothing_else(cli, inputs, suffix):
    Path("bad.csv").write_text("a,b,length\nx,y,-1\n")
    result = cli("compare", "absent.csv", "bad.csv", *SMALL, "-o", f"f.{suffix}")
    assert result.code == 1
    assert ["absent.csv: No such" in result.err, "error: bad.csv" in result.err] == [True, True]
    rows = read_columns(f"f.{suffix}")
    assert (rows["termination"] == "input_error").tolist() == [True] * 16 + [False] * 16
    assert np.isnan(rows["uniform_error"]).tolist() == [True] * 16 + [False] * 16
    assert cli("compare", "bad.csv", "-o", "alone.csv").code == 1
    assert not list(Path().glob("alone*"))


@pytest.mark.parametrize(("suffix", "count"), [("csv", 3), ("h5", 2), ("tsv.gz", 9)])
def test_merged_shards_equal_one_run(cli, inputs, suffix, count):
    shutil.copy("graph.csv", "007")
    shutil.copy("graph.csv", '=a, "b".csv')
    arguments = ["compare", "007", '=a, "b".csv', *SMALL[2:], "--metrics", "crossings,continuity"]
    shards = [f"{index}.{suffix}" for index in range(1, count + 1)]
    for index, shard in enumerate(shards, 1):
        assert cli(*arguments, "--shard", f"{index}/{count}", "-o", shard).code == 0
    assert cli(*arguments, "--jobs", 1, "-o", "whole.csv").code == 0
    assert cli("compare", "--merge", *shards[::-1], shards[0], "-o", "merged.csv").code == 0
    assert rows_of("merged.csv") == rows_of("whole.csv")
    result = cli("compare", "--merge", *shards[1:])
    assert (result.code, f"shard 1/{count} is not among" in result.err) == (1, True)
    if suffix == "h5":
        merged = mdscli.compare(shards, merge=True)
        whole = mdscli.compare("007", starts=2, allowances=[3, 5])
        assert all(
            np.array_equal(merged.coordinates[fit], points) for fit, points in whole.coordinates.items()
        )
        assert np.array_equal(merged.ids["007"], whole.ids["007"])


def test_merging_names_the_file_that_does_not_belong(cli, inputs):
    cli("compare", *SMALL, "--shard", "1/2", "-o", "first.csv")
    cli("compare", *SMALL, "--shard", "2/2", "-o", "short.csv")
    Path("short.csv").write_text("".join(Path("short.csv").read_text().splitlines(True)[:-1]))
    Path("cut.csv").write_text(Path("short.csv").read_text()[:-30])
    cli("compare", *SMALL, "--shard", "2/2", "--seed", 1, "-o", "seed.csv")
    cli("compare", *SMALL, "--shard", "2/3", "-o", "thirds.csv")
    cli("generate", "helix", "-o", "graph.csv")
    cli("compare", *SMALL, "--shard", "2/2", "-o", "edited.csv")
    for stranger in "seed.csv", "thirds.csv", "edited.csv", "short.csv", "cut.csv", "table.csv", "absent.csv":
        result = cli("compare", "--merge", "first.csv", stranger, "-o", "all.csv")
        assert (result.code, stranger in result.err, Path("all.csv").exists()) == (1, True, False)


class StopAfter(Observer):
    def __init__(self, count):
        super().__init__()
        self.count = count

    def progress(self, stage, done, total):
        if done >= self.count:
            self.interrupt()


def test_a_fit_that_is_asked_to_stop_leaves_no_row(saddle):
    class Tired(Observer):
        calls = 0
        most = 0

        def progress(self, stage, done, total):
            self.calls += 1

        @property
        def stop_reason(self):
            return "interrupted" if self.calls > self.most else None

    options = {"backend": "sgd", "pivots": 9, "allowances": 2, "starts": 2, "jobs": 1}
    whole = mdscli.compare(saddle.graph, **options).rows["raw_stress"].tolist()
    found = []
    while len(found) < 2:
        Tired.most += 1
        found = mdscli.compare(saddle.graph, **options, observer=Tired()).rows["raw_stress"].tolist()
        assert found == whole[: len(found)]


@pytest.mark.parametrize("target", ["f.csv", "f.h5"])
def test_resuming_runs_only_what_is_missing(cli, inputs, target):
    options = {"starts": 2, "allowances": [3, 5], "jobs": 1}
    journal = Path(f"{target}.partial")
    whole = mdscli.compare(*SMALL[:2], **options)
    early = mdscli.compare(*SMALL[:2], **options, output=target, observer=StopAfter(10))
    assert (early.missing, Path(target).exists()) == (6, False)
    journal.write_bytes(journal.read_bytes()[:-20] + b"\n" + bytes(99))  # as a crash may leave it
    saved = journal.read_bytes()
    assert "add --resume" in cli("compare", *SMALL, "-o", target).err
    assert "other options" in cli("compare", *SMALL, "--dim", 3, "--resume", "-o", target).err
    assert "other options" in cli("compare", *SMALL, "--shard", "1/2", "--resume", "-o", target).err
    assert journal.read_bytes() == saved
    result = mdscli.compare(*SMALL[:2], **options, output=target, resume=True)
    assert np.array_equal(result.rows["raw_stress"], whole.rows["raw_stress"])
    assert np.array_equal(result.rows["seconds"][:8], early.rows["seconds"][:8])
    assert not journal.exists()
    if target == "f.h5":
        assert all(
            np.array_equal(result.coordinates[fit], points) for fit, points in whole.coordinates.items()
        )
        assert list(result.ids) == SMALL[:2]
    assert "16 of 16 fits are already in" in cli("compare", *SMALL, "--resume", "-o", target).err
    assert np.array_equal(read_columns(target)["seconds"], result.rows["seconds"])


def test_inputs_in_memory_are_told_apart():
    first, second = (pdist(np.random.default_rng(seed).random((12, 3))) for seed in (0, 1))
    rows = mdscli.compare(first, second, starts=1, allowances=3).rows
    assert len(set(rows["input"])) == 2
    assert (
        rows["experiment"][0] != mdscli.compare(second, first, starts=1, allowances=3).rows["experiment"][0]
    )
    assert len(mdscli.compare([("a", "b"), ("b", "c"), ("c", "d")], starts=1).rows["fit"]) == 6


def test_the_default_fit_is_layouts_and_meets_every_allowance(saddle):
    result = mdscli.compare(saddle.graph, backend="sgd", schedule="default,zheng", allowances="3,5", starts=2)
    assert result.summary["method"].tolist() == ["sgd default", "sgd zheng", "sgd zheng"]
    assert result.summary["pairs"].tolist() == [4, 2, 2]
    assert np.array_equal(result.coordinates[2], mdscli.layout(saddle.graph, seed=1).coordinates)
    assert repr(result) == "Comparison(fits=6, inputs=1, methods=['sgd default', 'sgd zheng'])"


def test_metrics_score_each_fits_coordinates():
    targets = pdist(np.random.default_rng(0).random((40, 4)))
    result = mdscli.compare(targets, metrics=["shepard-goodness", "raw_stress"], allowances=2, starts=3)
    expected = [spearmanr(targets, pdist(result.coordinates[fit])).statistic for fit in result.rows["fit"]]
    assert result.rows["shepard_goodness"] == pytest.approx(expected, abs=1e-4)
    assert result.summary["shepard_goodness_median"][0] == pytest.approx(np.median(expected[::2]), abs=1e-4)
    assert result.summary["raw_stress_median"][1] == np.median(result.rows["raw_stress"][1::2])


def test_a_measure_is_left_empty_where_it_does_not_apply(cli, inputs):
    result = cli("compare", *SMALL, "--dim", "2,3", "--metrics", "crossings", "-o", "f.csv")
    assert (result.code, "table.csv is not a graph" in result.err) == (0, True)
    assert {(row["input"], row["dim"]) for row in rows_of("f.csv") if row["crossings"]} == {
        ("graph.csv", "2")
    }
    assert cli("compare", "table.csv", "--metrics", "crossings").code == 2
    assert cli("compare", *SMALL, "--metrics", "all", "-o", "all.csv").code == 0
    assert all(row["trustworthiness"] for row in rows_of("all.csv"))


@pytest.mark.parametrize("target", ["f.csv", "f.h5"])
def test_resuming_repeats_the_fits_that_lacked_memory_and_no_others(cli, inputs, monkeypatch, target):
    timed_fit = fits.timed_fit

    def on_a_small_machine(prepared, plan, *rest):
        if plan.options["backend"] == "smacof":
            raise MemoryError if plan.options["max_iter"] == 3 else ZeroDivisionError
        return timed_fit(prepared, plan, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(fits, "timed_fit", on_a_small_machine)
        failed = cli("compare", *SMALL, "-o", target)
    assert (failed.code, "4 fits lacked memory" in failed.err) == (1, True)
    before = read_columns(target)
    options = {"starts": 2, "allowances": [3, 5], "output": target, "resume": True}
    assert mdscli.compare(*SMALL[:2], **options, observer=StopAfter(1)).missing
    assert cli("compare", *SMALL, "--resume", "-o", target).code == 1
    after = read_columns(target)
    still_failed = after["termination"] == "backend_error"
    assert still_failed.tolist() == ((after["method"] == "smacof") & (after["allowance"] == 5)).tolist()
    is_sgd = after["method"] == "sgd"
    assert np.array_equal(after["seconds"][is_sgd], before["seconds"][is_sgd])
    assert not after["retry"].any()


def test_a_full_disk_names_the_journal_and_resuming_goes_on(cli, inputs):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2000, 2000))
    assert cli("compare", *SMALL, "-o", "whole.csv").code == 0
    full = run_process("compare", *SMALL, "-o", "f.csv", preexec_fn=limit)
    assert (full.returncode, full.stderr) == (1, "mdscli: error: f.csv.partial: File too large\n")
    assert cli("compare", *SMALL, "--resume", "-o", "f.csv").code == 0
    assert rows_of("f.csv") == rows_of("whole.csv")
