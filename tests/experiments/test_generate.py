import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

import mdscli
from mdscli.files.read import read_columns, read_input, read_layout


@pytest.mark.parametrize(
    ("shape", "points", "edges", "rms_distance"),
    [
        ("saddle", 64, 210, 1.603987),
        ("saddle", 144, 506, 1.521989),
        ("paraboloid", 64, 210, 1.712187),
        ("paraboloid", 144, 506, 1.623749),
        ("helix", 64, 120, 3.980646),
        ("helix", 144, 280, 4.048784),
    ],
)
def test_graphs_are_those_of_grip(shape, points, edges, rms_distance):
    graph = mdscli.generate(shape, points=points).graph
    paths = shortest_path(coo_array((graph.lengths, graph.edges.T), (points, points)).tocsr(), directed=False)
    assert len(graph.edges) == edges
    assert np.sqrt(np.mean(paths[np.triu_indices(points, 1)] ** 2)) == pytest.approx(rms_distance, abs=1e-6)


def test_vertices_run_along_x_and_triangles_tile_the_square():
    made = mdscli.generate("saddle", points=9)
    assert made.reference.coordinates[1].tolist() == [0, -1, -0.8]
    assert made.triangles[:2].tolist() == [[0, 1, 4], [0, 4, 3]]
    corners = made.reference.coordinates[made.triangles, :2]
    assert np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2 == pytest.approx([0.5] * 8)


def test_blobs_follow_their_seed_and_spread():
    first, again, other = (mdscli.generate("blobs", points=6000, seed=seed).reference for seed in (1, 1, 2))
    assert np.array_equal(first.coordinates, again.coordinates)
    assert not np.array_equal(first.coordinates, other.coordinates)
    assert first.coordinates[first.attributes["blob"] == 5].std(axis=0) == pytest.approx([5, 5], rel=0.1)


@pytest.mark.parametrize("suffix", ["csv", "h5"])
@pytest.mark.parametrize("points", [9, 64])
def test_files_read_back_exactly(cli, suffix, points):
    files = [f"--{name}={name}.{suffix}" for name in ("output", "ambient", "reference", "triangles")]
    assert cli("generate", "Paraboloid", "--points", points, *files).code == 0
    made = mdscli.generate("paraboloid", points=points)
    graph = read_input(f"output.{suffix}")
    assert np.array_equal(np.sort(graph.lengths), np.sort(made.graph.lengths))
    truth = read_layout(f"reference.{suffix}").coordinates
    assert np.linalg.norm(np.subtract(*truth[graph.ids[graph.edges.T]]), axis=1) == pytest.approx(
        graph.lengths
    )
    chords = np.linalg.norm(truth[:, None] - truth, axis=2)
    assert read_input(f"ambient.{suffix}").distances == pytest.approx(chords)
    assert np.array_equal(np.column_stack(list(read_columns(f"triangles.{suffix}").values())), made.triangles)


def test_stdout_takes_the_main_result_unless_a_file_is_named(cli):
    assert cli("generate", "helix").out.startswith("source,target,length\n0,1,")
    assert cli("generate", "blobs", "--dim", 3).out.startswith("id,x,y,z,blob\n")
    assert cli("generate", "helix", "--reference", "truth.csv").out == ""


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("saddle --points 50", 2, "such as 64"),
        ("saddle --seed 1", 2, "--seed does not apply"),
        ("helix --triangles t.csv", 2, "--triangles does not apply"),
        ("helix -o a.csv --ambient a.csv", 2, "two outputs"),
        ("helix --points 1000000 --ambient a.csv", 1, "lower --points"),
    ],
)
def test_refusals(cli, arguments, code, words):
    result = cli("generate", *arguments.split())
    assert (result.code, words in result.err) == (code, True)
