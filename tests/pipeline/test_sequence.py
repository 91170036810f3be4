"""Snapshots of a changing network."""

import csv
import io
import itertools
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize

import mdscli
from mdscli.models.constraints.anchored import MoveLimit

LETTERS = "from,to,year\na,b,1990\nb,c,1990\nc,a,1990\nc,d,2000\nd,e,2000\nc,e,1995\na,e,1995\n"


@pytest.fixture(scope="module")
def growing():
    graph = nx.barabasi_albert_graph(150, 2, seed=3)
    return [graph.subgraph(range(size)) for size in (90, 110, 130, 150)]


def stress(graph, positions):
    lengths = dict(nx.all_pairs_shortest_path_length(graph))
    return sum(
        (np.linalg.norm(np.subtract(positions[a], positions[b])) / lengths[a][b] - 1) ** 2
        for a, b in itertools.combinations(graph, 2)
    )


def movement(layouts, aligns=False):
    moves = []
    for before, after in itertools.pairwise(layout.positions for layout in layouts):
        old, new = (np.array([positions[node] for node in before]) for positions in (before, after))
        if aligns:
            old, new = old - old.mean(axis=0), new - new.mean(axis=0)
            new = new @ linalg.orthogonal_procrustes(new, old)[0]
        moves.append(np.linalg.norm(new - old, axis=1).mean())
    return np.mean(moves)


def test_a_growing_network_moves_half_as_far_for_little_more_stress(growing):
    apart = [mdscli.layout(graph) for graph in growing]
    result = mdscli.layout(growing, sequence=True)
    held, free = (
        sum(stress(graph, layout.positions) for graph, layout in zip(growing, layouts, strict=True))
        for layouts in (result.snapshots, apart)
    )
    assert movement(result.snapshots) <= 0.5 * movement(apart, aligns=True)
    assert held <= 1.03 * free
    assert result.summary["raw_stress"] == pytest.approx(held, rel=1e-4)
    assert result.summary["movement"] == pytest.approx(movement(result.snapshots))


def test_the_anchor_trades_stress_for_stillness(growing):
    loose, middle, still = (mdscli.layout(growing, sequence=True, anchor=anchor) for anchor in (0, 0.6, 1))
    assert movement(loose.snapshots) == pytest.approx(movement(loose.snapshots, aligns=True))
    assert movement(middle.snapshots) <= 0.4001 * movement(loose.snapshots)
    assert movement(still.snapshots) == pytest.approx(0, abs=1e-9)
    assert loose.summary["raw_stress"] < still.summary["raw_stress"]


@pytest.mark.parametrize("options", [{}, {"backend": "smacof"}, {"dim": 3}])
def test_nothing_moves_where_nothing_changes(options):
    graph = nx.disjoint_union_all([nx.petersen_graph(), nx.path_graph(3), nx.empty_graph(1)])
    result = mdscli.layout({"before": graph, "after": graph}, sequence=True, **options)
    assert movement(result.snapshots) < 1e-6


@given(st.integers(0, 1000))
def test_the_limit_on_movement_gives_the_nearest_layout_within_it(seed):
    rng = np.random.default_rng(seed)
    homes, points = rng.normal(size=(2, 4, 2))
    limit = MoveLimit(homes, 0.3, None)
    homes = homes - limit.origin
    projected = limit.project(points)
    lengths = np.linalg.norm(points - homes, axis=1)
    kept = optimize.minimize(
        lambda moves: np.sum((lengths - moves) ** 2),
        np.zeros(4),
        bounds=[(0, None)] * 4,
        constraints=optimize.LinearConstraint(np.ones(4), ub=4 * 0.3),
    )
    assert np.linalg.norm(projected - homes, axis=1).mean() <= 0.3 + 1e-12
    assert np.sum((projected - points) ** 2) == pytest.approx(kept.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], {"1990": "abc", "1995": "ace", "2000": "cde"}),
        (["--cumulative"], {"1990": "abc", "1995": "abce", "2000": "abcde"}),
    ],
)
def test_a_column_of_times_makes_the_snapshots(cli, flags, expected):
    Path("letters.csv").write_text(LETTERS)
    rows = list(csv.DictReader(io.StringIO(cli("layout", "letters.csv", "--sequence", *flags).out)))
    by_time = itertools.groupby(rows, lambda row: row["snapshot"])
    assert {time: "".join(sorted(row["id"] for row in own)) for time, own in by_time} == expected


def test_a_sequence_is_saved_whole_or_in_parts_and_plays(cli):
    Path("letters.csv").write_text(LETTERS)
    assert cli("layout", "letters.csv", "--sequence", "-o", "all.h5").code == 0
    assert cli("layout", "letters.csv", "--sequence", "-o", "out/{name}.graphml").code == 0
    run = mdscli.read("all.h5")
    for frame, year in zip(run.frames.coordinates, (1990, 1995, 2000), strict=True):
        graph = nx.read_graphml(f"out/{year}.graphml")
        for label, point in zip(run.ids.tolist(), frame, strict=True):
            saved = [graph.nodes[label][axis] for axis in "xy"] if label in graph else [np.nan] * 2
            assert point == pytest.approx(saved, abs=1e-6, nan_ok=True)
    assert cli("plot", "all.h5", "-o", "all.html").code == 0
    assert "1995" in Path("all.html").read_text()


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("a b\nb c\n", [], "column of times"),
        ("from,to,year\na,b,1\nc,d,2\n", [], "share no id"),
        ("from,to,year\na,b,1\nb,c,\n", [], "give each one a time"),
        ("from,to,year,month\na,b,1,1\nb,c,2,1\n", [], "--time-column"),
        (LETTERS, ["--flow", "down"], "with --sequence"),
    ],
)
def test_an_unclear_sequence_is_refused_with_the_cause(cli, text, flags, cause):
    Path("edges.csv").write_text(text)
    done = cli("layout", "edges.csv", "--sequence", *flags)
    assert done.code != 0
    assert cause in done.err


def test_a_sequence_says_that_it_leaves_pins_free(tmp_path, caplog):
    path = tmp_path / "pinned.dot"
    path.write_text('graph { a [pos="0,0!"]; a -- b -- c }')
    mdscli.layout([path, path], sequence=True)
    assert "leaves them free" in caplog.text


def test_flat_snapshots_fit_as_well_in_three_dimensions_as_in_two():
    snapshots = [nx.path_graph(30), nx.cycle_graph(30)]
    plane, space = (mdscli.layout(snapshots, sequence=True, dim=dim) for dim in (2, 3))
    assert space.summary["raw_stress"] < 1.1 * plane.summary["raw_stress"]
