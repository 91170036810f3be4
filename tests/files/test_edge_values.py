"""What the values on edges mean."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from mdscli.data import DistanceTable, Graph
from mdscli.errors import DataError
from mdscli.files.graphs import Edges, from_edges
from mdscli.files.ids import as_ids
from mdscli.files.read import read_input
from mdscli.options.reading import ReadOptions
from tests.support.graph_files import lengths_of, listed


def read(rows, title="column 3", **options):
    first, second, values = map(np.array, zip(*rows, strict=True))
    edges = Edges(
        as_ids("abcdef"[: max(*first, *second) + 1]), first, second, values, title, are_lengths=True
    )
    return from_edges(edges, ReadOptions(**options), "edges", "edge list")


TIES = [(0, 1, 1), (1, 0, 3), (1, 2, 4), (2, 3, 1), (3, 4, 100), (4, 4, 0)]


@pytest.mark.parametrize(
    "meaning, expected",
    [
        ("length", [1, 4, 1, 100]),
        ("strength", [1 / 4, 1 / 4, 1, 1 / 100]),
        ("log-strength", [1 + np.log(25), 1 + np.log(25), 1 + np.log(100), 1]),
        ("rank", [2, 2, 3, 1]),
    ],
)
def test_parallel_strengths_are_summed_and_the_shortest_length_counts(meaning, expected):
    assert read(TIES, edge_values=meaning).lengths == pytest.approx(expected)


def test_any_number_has_a_rank():
    assert read([(0, 1, -0.5), (1, 2, 0), (2, 3, 0.5)], edge_values="rank").lengths.tolist() == [3, 2, 1]
    with pytest.raises(DataError, match="from 'b' to 'c'"):
        read([(0, 1, 2), (1, 2, np.nan)], edge_values="rank")


@pytest.mark.parametrize("meaning", ["strength", "log-strength"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
def test_a_strength_must_be_positive(meaning, value):
    with pytest.raises(DataError, match="from 'b' to 'c'"):
        read([(0, 1, 2), (1, 2, value)], edge_values=meaning)


@pytest.mark.parametrize("title", ["score", "combined_score", "Similarity", "pident", "count"])
def test_a_score_is_no_length_unless_an_option_says_so(title):
    with pytest.raises(DataError, match=r"--edge-values (log-strength|rank)"):
        read(TIES, f"column {title!r}")
    assert lengths_of(read(TIES, f"column {title!r}", edge_values="length"))["d-e"] == 100


def test_unnamed_counts_bring_a_warning(caplog):
    read([(0, 1, 7.5)] * 30)
    assert not caplog.text
    read([(0, 1, 1)] * 30 + [(1, 2, 40)])
    assert "--edge-values strength" in caplog.text


def test_items_that_are_farthest_from_themselves_have_similarities():
    rows = [(0, 0, 100), (0, 1, 99), (1, 1, 100), (1, 2, 80), (2, 2, 100), (2, 3, 90)]
    with pytest.raises(DataError, match="look like similarities"):
        read(rows)


def test_similarities_keep_a_graph_a_graph():
    graph = read([(0, 1, 0.99), (1, 2, 0.4), (2, 2, 1)], similarities="complement")
    assert lengths_of(graph) == pytest.approx({"a-b": 0.01, "b-c": 0.6})


def test_a_distance_for_every_pair_is_a_table():
    rows = [(one, other, (other - one) ** 2) for one, other in combinations(range(4), 2)]
    assert read(rows).distances[0].tolist() == [0, 1, 4, 9]
    assert isinstance(read(rows, similarities="reciprocal"), DistanceTable)
    assert isinstance(read(rows, input_format="edges"), Graph)
    assert isinstance(read(rows[1:]), Graph)


def test_a_symmetric_matrix_lists_each_edge_once():
    matrix = np.array([[0, 2.0, 0], [2, 0, 4], [0, 4, 0]])
    graph = read_input(sparse.coo_array(matrix), ReadOptions(edge_values="strength"))
    assert (graph.listed.directed, listed(graph, "weight")) == (False, [(0, 1, 2), (1, 2, 4)])
    assert graph.lengths.tolist() == [0.5, 0.25]
    assert listed(read_input(sparse.coo_array(matrix + np.eye(3)))) == [(0, 1), (1, 2)]
    matrix[1, 0] = 3
    assert read_input(sparse.coo_array(matrix)).listed.directed
