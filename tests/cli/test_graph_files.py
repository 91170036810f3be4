"""Graph files through the commands."""

import csv
import io

import networkx
import pytest

from mdscli.files.read import read_layout

SQUARE = 'digraph { a [label="Ann"]; a -> b -> c -> d -> a; b -> d [len=1.2] }'


@pytest.fixture
def square(tmp_path):
    (tmp_path / "square.dot").write_text(SQUARE)
    return "square.dot"


def rows(run):
    assert run.code == 0, run.err
    return list(csv.DictReader(io.StringIO(run.out)))


@pytest.mark.parametrize("suffix", ["dot", "graphml", "gexf", "json", "cyjs"])
def test_positions_in_a_graph_file_serve_as_a_layout(cli, square, suffix):
    name = f"placed.{suffix}"
    cli("layout", square, "-o", name)
    cli("layout", square, "-o", "placed.csv")
    scores = rows(cli("score", square, "placed.csv", name, "--metrics", "raw_stress", "--format", "csv"))
    assert float(scores[1]["raw_stress"]) == pytest.approx(float(scores[0]["raw_stress"]), rel=1e-5)
    expected = read_layout("placed.csv").positions
    for command in ["layout", square, "--fix", name, "--seed", 3], ["align", "placed.csv", "--to", name]:
        for row in rows(cli(*command)):
            assert [float(row["x"]), float(row["y"])] == pytest.approx(expected[row["id"]], abs=1e-6)


def test_pins_are_obeyed_again_and_again(cli, tmp_path):
    (tmp_path / "pinned.dot").write_text(
        'graph { a [pos="1,2!"]; c [pos="3,2", pin=true]; a -- b -- c -- d }'
    )
    cli("layout", "pinned.dot", "-o", "placed.dot")
    for name in "pinned.dot", "placed.dot":
        positions = {row["id"]: [float(row["x"]), float(row["y"])] for row in rows(cli("layout", name))}
        assert (positions["a"], positions["c"]) == ([1, 2], [3, 2])


def test_a_grid_keeps_the_graph(cli, square, tmp_path):
    cli("layout", square, "-o", "run.h5")
    assert cli("gridify", "run.h5", "-o", "grid.graphml").code == 0
    graph = networkx.read_graphml(tmp_path / "grid.graphml")
    assert sorted(map("".join, graph.edges)) == ["ab", "bc", "bd", "cd", "da"]
    assert graph.nodes["a"].keys() >= {"x", "y", "label", "col", "row"}
