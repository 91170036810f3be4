"""Files that the commands wrote in version 1 of the HDF5 format. Never write them again: they must open.

All come from ROADS: `layout --max-iter 5 --record`, `gridify` of that, and
`compare --backend sgd,smacof --starts 2 --allowances 5`.
"""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from mdscli.experiments.records import read_records
from mdscli.files.read import read_layout
from tests.support.graph_files import lengths_of

DATA = Path(__file__).parent / "data"
IDS = ["Bern", "Basel", "Zürich", "Chur"]
ROADS = {"Basel-Bern": 95.5, "Basel-Zürich": 87, "Bern-Zürich": 125, "Chur-Zürich": 120}
DISTANCES = np.array([95.5, 125, 245, 87, 207, 120])


def stress(points):
    first, second = np.triu_indices(4, 1)
    return ((np.linalg.norm(points[first] - points[second], axis=1) / DISTANCES - 1) ** 2).sum()


def test_strengths_are_known_by_the_words_of_the_reading(tmp_path):
    assert read_layout(DATA / "format-1.h5").input.lengths_from == "lengths"
    path = shutil.copy(DATA / "format-1.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        file["input"].attrs["reading"] = "edge list, column 3 as strengths"
    assert read_layout(path).input.lengths_from == "strengths"


def test_a_layout():
    run = read_layout(DATA / "format-1.h5")
    assert (run.ids.tolist(), lengths_of(run.input), run.options["max_iter"]) == (IDS, ROADS, 5)
    assert run.summary["raw_stress"] == pytest.approx(stress(run.coordinates))
    assert run.diagnostics["iterations"]["iteration"].tolist() == [0, 1, 2, 3, 4, 5]
    assert run.frames.coordinates.shape == (len(run.frames.figures["iteration"]), 4, 2)


def test_a_grid():
    grid = read_layout(DATA / "format-1-grid.h5")
    assert (grid.ids.tolist(), lengths_of(grid.input)) == (IDS, ROADS)
    assert len(set(zip(grid.attributes["col"], grid.attributes["row"], strict=True))) == 4
    origins = np.column_stack([grid.diagnostics["points"][f"origin_{axis}"] for axis in "xy"])
    moved = np.linalg.norm(grid.coordinates - origins, axis=1) / grid.summary["size"]
    assert grid.summary["mean_displacement"] == pytest.approx(moved.mean())


def test_a_comparison():
    records = read_records(DATA / "format-1-compare.h5")
    assert records.ids["roads.csv"].tolist() == IDS
    assert sorted(row["backend"] for row in records.ordered()) == ["sgd", "sgd", "smacof", "smacof"]
    for row in records.ordered():
        assert row["raw_stress"] == pytest.approx(stress(records.coordinates[row["fit"]]))
