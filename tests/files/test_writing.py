"""Round trips, the HDF5 schema and DOT."""

import csv
import json
import os
import shutil
import subprocess
import tracemalloc
from unittest.mock import patch

import h5py
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mdscli.data import (
    DistanceTable,
    Frames,
    Layout,
    PointTable,
    RectangularTable,
    SourceTables,
    simple_graph,
)
from mdscli.errors import DataError, UsageError
from mdscli.files import csv_writer, hdf5_writer
from mdscli.files.formats import hdf5
from mdscli.files.ids import as_ids
from mdscli.files.read import read_any, read_columns, read_input, read_layout
from mdscli.files.source import Source
from mdscli.files.write import refuse_other_than_json, write_input, write_json, write_layout, write_tables
from mdscli.options.reading import ReadOptions
from tests.support.graph_files import lengths_of, listed, lists, placed

AWKWARD = st.text("a1 ,;|\t\r\n\"'#%=+-@{}.\ufeff\u00a0\u2028`é", min_size=1, max_size=5)
ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)
TRAPS = st.sampled_from(
    [
        "id",
        "x",
        "y",
        "source",
        "target",
        "NA",
        "007",
        "-1",
        "1e3",
        "0",
        "```",
        "length",
        "// a",
        ":---",
        "---",
    ]
)
LABELS = st.lists(AWKWARD | ANY_TEXT | TRAPS, min_size=2, max_size=6, unique=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@settings(max_examples=150)
@given(
    LABELS,
    st.integers(1, 4),
    st.sampled_from(["a.csv", "a.csv", "a.csv.gz", "a.h5"]),
    st.booleans(),
    st.data(),
)
def test_any_layout_comes_back(folder, labels, dim, name, as_if_large, data):
    numbers = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=dim, max_size=dim)
    points = np.array([data.draw(numbers) for _ in labels])
    notes = as_ids(labels[::-1])
    with patch.object(csv_writer, "FEW_CELLS", 0 if as_if_large else 99):
        write_layout(Layout(ids=as_ids(labels), coordinates=points, attributes={"a/b": notes}), folder / name)
    for layout in read_layout(folder / name), read_any(folder / name):
        assert list(map(str, layout.ids.tolist())) == labels
        assert layout.coordinates.tolist() == points.tolist()
        assert layout.attributes["a/b"].tolist() == notes.tolist()


@settings(max_examples=100)
@given(LABELS, st.sampled_from(["a.csv", "a.csv", "a.h5"]))
@example([";", "1;"], "a.csv")
@example([";1;", "."], "a.csv")
@example(["a", "b", "c", "d", "y", "x"], "a.csv")
@example(["1", "NA"], "a.csv")
def test_any_input_comes_back(folder, labels, name):
    ids, steps = as_ids(labels), np.arange(len(labels))
    graph = simple_graph(ids, steps[1:-1], steps[2:], steps[2:] / 4)
    write_input(graph, folder / name)
    back = read_input(folder / name)
    assert (lengths_of(back), set(back.ids.tolist())) == (lengths_of(graph), set(ids.tolist()))
    table = DistanceTable(ids=ids, distances=np.abs(np.subtract.outer(steps, steps)) / 4)
    write_input(table, folder / name)
    try:
        back = read_input(folder / name)
    except DataError as error:  # labels that all look like values may need --header
        assert "could be labels or distances" in str(error)
        back = read_input(folder / name, ReadOptions(header=True))
    assert (back.ids.tolist(), back.distances.tolist()) == (ids.tolist(), table.distances.tolist())


@pytest.fixture
def run():
    graph = simple_graph(
        as_ids(["=1+1", "-1", 'a\\N"&lt;\\']), np.array([0, 1]), np.array([1, 2]), np.array([2.0, 3])
    )
    return Layout(
        ids=graph.ids,
        coordinates=np.array([[0, 0], [0.1, 2], [3, 1e-7]]),
        summary={"termination": "converged", "raw_stress": 0.5, "estimate": None, "stages": ["sgd"]},
        options={"seed": 7},
        diagnostics={"iterations": {"pass": np.arange(2), "error": np.array([2, np.nan])}},
        frames=Frames(np.ones((2, 3, 2), np.float32), {"pass": np.arange(2)}),
        input=graph,
    )


def test_csv_is_plain_and_runs_no_formula(run, tmp_path):
    write_layout(run, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows[:3] == [["id", "x", "y"], ["'=1+1", "0.0", "0.0"], ["-1", "0.1", "2.0"]]


def test_a_terminal_is_shown_the_codes_of_control_characters(run, tmp_path):
    run.ids = as_ids(["\x1b[31mred", "\x9b0m", "bell\x07"])
    run.input = None
    screen, terminal = os.openpty()
    run.save(os.ttyname(terminal))
    shown = b""
    while shown.count(b"\n") < 4:
        shown += os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert [line.partition(b",")[0] for line in shown.split()] == [
        b"id",
        rb"\x1b[31mred",
        rb"\x9b0m",
        rb"bell\x07",
    ]
    run.save(tmp_path / "a.csv")
    assert "\x1b[31mred" in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize("name", ["a.net", "a.XGMML", "a.gml.gz", "a.xlsx", "a.tex"])
def test_a_suffix_that_promises_another_format_is_refused(run, tmp_path, name):
    with pytest.raises(UsageError, match=r"cannot be .*\.graphml"):
        run.save(tmp_path / name)
    with pytest.raises(UsageError, match=r"use \.json"):
        refuse_other_than_json(name)
    assert not list(tmp_path.iterdir())


def test_hdf5_keeps_all_that_is_known_of_a_graph(load, tmp_path):
    graph = load('digraph { b -> a [color=red]; b -> b; a [pos="1,2!", size=3] }')
    placed(graph).save(tmp_path / "a.h5")
    back = read_input(tmp_path / "a.h5")
    assert sorted(listed(back, "color")) == [("b", "a", "red"), ("b", "b", "")]
    assert (back.listed.directed, back.pinned.tolist(), back.document) == (
        True,
        [False, True],
        graph.document,
    )
    np.testing.assert_equal(back.positions, [[np.nan, np.nan], [1, 2]])
    np.testing.assert_equal(lists(back.attributes), {"size": [np.nan, 3]})
    with h5py.File(tmp_path / "a.h5") as file:  # mdscli 0.1.0 refuses any other dataset there
        assert {name for name, item in file["input"].items() if hasattr(item, "shape")} == {"ids", "edges"}


def test_hdf5_keeps_the_inputs_of_models(run, tmp_path):
    run.input = PointTable(ids=run.ids, points=np.eye(3), feature_names=["a", "b", "c"])
    run.weights = np.arange(9.0).reshape(3, 3)
    for model_input in [
        SourceTables(ids=run.ids, sources=["1", "Ann"], distances=np.arange(18.0).reshape(2, 3, 3)),
        RectangularTable(ids=run.ids, dissimilarities=np.array([[1, np.nan]])),
    ]:
        run.model_input = model_input
        run.save(tmp_path / "a.h5")
        back = read_layout(tmp_path / "a.h5")
        np.testing.assert_equal(vars(back.model_input), vars(run.model_input) | {"name": back.name})
        assert (back.weights.tolist(), back.input.feature_names) == (run.weights.tolist(), ["a", "b", "c"])


def test_hdf5_keeps_the_whole_run_and_h5py_alone_reads_it(run, tmp_path):
    write_layout(run, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        assert [file.attrs[name] for name in ("format", "format_version", "seed", "raw_stress")] == [
            "mdscli",
            1,
            7,
            0.5,
        ]
        assert file["ids"].asstr()[0] == "=1+1"
        assert file["input/edges"][:].tolist() == [[0, 1], [1, 2]]
    back = read_layout(tmp_path / "a.h5")
    assert (back.summary, back.options, lengths_of(back.input)) == (
        run.summary,
        run.options,
        lengths_of(run.input),
    )
    np.testing.assert_equal((back.diagnostics, vars(back.frames)), (run.diagnostics, vars(run.frames)))
    run.input = PointTable(ids=run.ids, points=np.eye(3), metric="cosine")
    write_layout(run, tmp_path / "a.h5")
    assert read_input(tmp_path / "a.h5").metric == "cosine"


@pytest.mark.parametrize("name", ["a.h5", "a.h5.gz"])
def test_a_large_hdf5_file_takes_no_second_copy_of_its_input(run, tmp_path, monkeypatch, name):
    monkeypatch.setattr(hdf5_writer, "IN_MEMORY_BYTES", 1 << 21)
    run.input = PointTable(ids=run.ids, points=np.arange(3e6).reshape(3, -1) // 1e5, metric="cosine")
    tracemalloc.start()
    write_layout(run, tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < run.input.points.nbytes / 4
    assert (tmp_path / name).stat().st_size < 1.001 * run.input.points.nbytes
    np.testing.assert_equal(read_input(tmp_path / name).points, run.input.points)


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda file: file.attrs.modify("format_version", 3), "format version 3.*upgrade"),
        (lambda file: file.attrs.pop("format"), "not written by mdscli"),
        (lambda file: file.pop("coordinates"), "damaged"),
        (lambda file: file["input/edges"].write_direct(np.full((2, 2), 9, np.int32)), "damaged"),
        (lambda file: file.create_dataset("attributes/huge", (10**12,), float, chunks=(9,)), "memory"),
    ],
)
def test_strange_hdf5_files(run, tmp_path, change, message):
    write_layout(run, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        change(file)
    with pytest.raises(DataError, match=message):
        read_layout(tmp_path / "a.h5")


def test_damage_to_hdf5_is_noticed(run, tmp_path, save):
    write_layout(run, tmp_path / "a.h5")
    whole = (tmp_path / "a.h5").read_bytes()
    heap = whole.index(b"GCOL") + 24
    for damaged in [
        whole[: len(whole) // 2],
        whole.replace(np.float64(0.1).tobytes(), bytes(8)),
        whole.replace(b"=1+1", b"=1+2"),
        whole[:heap] + b"\xff\x0a" + whole[heap + 2 :],
        b"id,x,y\n",
    ]:
        with pytest.raises(DataError, match="damaged"):
            read_layout(save(damaged, "b.h5"))


@pytest.mark.parametrize("name", ["fits.csv", "fits.csv.xz", "fits.csv.zst", "fits.h5"])
def test_tables(tmp_path, name):
    fits = {"method": np.array(["sgd", "=a,b"]), "error": np.array([None, 0.5]), "passes": np.array([1, 2])}
    write_tables({"fits": fits, "pairs": {"wins": np.array([3])}}, tmp_path / name)
    back = {key: values.tolist() for key, values in read_columns(tmp_path / name).items()}
    np.testing.assert_equal(back, {"method": ["sgd", "=a,b"], "error": [np.nan, 0.5], "passes": [1, 2]})
    beside = Source(tmp_path / name.replace(".csv", ".pairs.csv"))
    pairs = hdf5.read_tables(beside)["pairs"] if name == "fits.h5" else read_columns(beside)
    assert pairs["wins"].tolist() == [3]


def test_json_has_no_nan(tmp_path):
    write_json([{"a": np.float32("nan"), "b": np.int64(2), "c": np.arange(2)}], tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == [{"a": None, "b": 2, "c": [0, 1]}]


def test_dot_keeps_edges_and_labels(run, tmp_path):
    write_layout(run, tmp_path / "a.dot")
    assert lengths_of(read_input(tmp_path / "a.dot")).keys() == lengths_of(run.input).keys()


@pytest.mark.skipif(not shutil.which("neato"), reason="needs Graphviz")
def test_neato_draws_the_positions_and_shows_labels_as_text(run, tmp_path, save):
    write_layout(run, tmp_path / "a.dot")
    drawn = read_layout(save(subprocess.check_output(["neato", "-n2", "-Tplain", tmp_path / "a.dot"])))
    moved = drawn.coordinates - drawn.coordinates[0]
    assert drawn.ids.tolist() == run.ids.tolist()
    np.testing.assert_allclose(moved * 3 / moved.max(), run.coordinates, atol=1e-3)
    assert b">a\\N&quot;&amp;lt;\\<" in subprocess.check_output(["neato", "-n2", "-Tsvg", tmp_path / "a.dot"])
