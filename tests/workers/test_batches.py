"""`layout` and `score` over many inputs."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import mdscli
from mdscli.files.read import read_layout
from mdscli.native import resources
from tests.support.comparisons import SMALL, has_ended, rows_of, started

pytestmark = pytest.mark.usefixtures("inputs")
two_cpus = pytest.mark.skipif(resources.usable_cpus() < 2, reason="one CPU gets no workers")


def same_layout(path, source, **options):
    return np.array_equal(read_layout(path).coordinates, mdscli.layout(source, **options).coordinates)


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_layouts_with_a_bad_input_among_them(cli, four_cpus, jobs):
    Path("bad.txt").write_text("a,b,length\nx,y,-1\n")
    cli("generate", "helix", "-o", "my.helix.csv.gz")
    targets = ["-o", "out/{name}.h5", "--summary", "{name}/s.json", "--diagnostics", "out/{name}.csv"]
    sources = ["bad.txt", "graph.csv", "absent.csv", "my.helix.csv.gz"]
    result = cli("layout", *sources, *targets, "--jobs", jobs, "--max-iter", 9)
    assert result.code == 1
    assert all(
        words in result.err for words in ("error: bad.txt", "absent.csv: No such", "2 of 4 inputs failed")
    )
    assert sorted(os.listdir("out")) == ["graph.csv", "graph.h5", "my.helix.csv", "my.helix.h5"]
    assert same_layout("out/my.helix.h5", "my.helix.csv.gz", max_iter=9)
    assert json.loads(Path("graph/s.json").read_text())["vertices"] == 64


def test_shards_of_layouts_cover_each_input_once(cli):
    for index, made in enumerate([["graph.csv"], ["table.csv"], []], 1):
        assert cli("layout", *SMALL[:2], "--shard", f"{index}/3", "-o", f"{index}/{{name}}.csv").code == 0
        assert [path.name for path in Path().glob(f"{index}/*")] == made


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("table.csv", "put {name} in --output"),
        ("table.csv -o {name}.h5 --summary s.json", "put {name} in --summary"),
        ("old/graph.mtx -o {name}.h5 --shard 1/2", "would share the {name} 'graph'"),
        ("table.csv -o {name}.csv", "also an input"),
    ],
)
def test_many_layouts_are_refused_before_any_work(cli, arguments, words):
    result = cli("layout", "graph.csv", *arguments.split())
    assert (result.code, words in result.err) == (2, True)
    assert sorted(os.listdir()) == ["graph.csv", "table.csv"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_scores_equal_single_ones_and_keep_their_order(cli, four_cpus, jobs):
    for suffix in "h5", "csv":
        cli("layout", *SMALL[:2], "-o", f"out/{{name}}.{suffix}")
    Path("broken.h5").write_text("not HDF5")
    alone = [
        json.loads(cli("score", f"out/{name}.h5", "--format", "json").out)[0] for name in ("graph", "table")
    ]
    result = cli("score", "out/graph.h5", "broken.h5", "out/table.h5", "--jobs", jobs, "--format", "json")
    assert (result.code, "error: broken.h5" in result.err, json.loads(result.out)) == (1, True, alone)
    assert (
        cli("score", *SMALL[:2], "out/{name}.csv", "out/{name}.h5", "--jobs", jobs, "-o", "s.csv").code == 0
    )
    expected = [row["raw_stress"] for row in alone for _ in range(2)]
    assert [float(row["raw_stress"]) for row in rows_of("s.csv")] == expected


def test_scores_go_to_a_file_for_each_input_of_the_shard(cli):
    cli("layout", *SMALL[:2], "-o", "{name}.h5")
    command = ["score", "graph.h5", "table.h5", "--shard", "2/2", "-o", "s/{name}.json", "--per-vertex"]
    assert cli(*command, "points.csv").code == 2
    assert cli(*command, "s/{name}.csv").code == 0
    assert sorted(os.listdir("s")) == ["table.csv", "table.json"]
    assert cli(*command[:3], "--fail-above", "raw_stress=0").err.count("failed:") == 2


@two_cpus
def test_a_signal_keeps_finished_layouts(point):
    with started("layout", "graph.csv", "point.txt", "--max-iter", "1000000", "-o", "{name}.h5") as command:
        assert "point.txt" in next(line for line in command.stderr if "vertices" in line)
        workers = command.children()
        command.terminate()
        assert "stopped with" in command.communicate(timeout=60)[1]
    assert (command.returncode, all(map(has_ended, workers))) == (143, True)
    assert sorted(os.listdir()) == ["graph.csv", "point.h5", "point.txt", "table.csv"]
