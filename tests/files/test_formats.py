"""Matrix Market, METIS, formats that are refused, and other people's files."""

import io
import json
import zipfile

import networkx
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmread, mmwrite
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from mdscli.errors import DataError
from mdscli.files import formats
from mdscli.files.read import read_any, read_input
from mdscli.options.reading import ReadOptions
from tests.support.table_files import PATTERN, REAL, edges_of


@pytest.mark.parametrize(
    "text, vertices, edges",
    [
        (PATTERN + "3 3 1 / 1 2", 3, {"1-2": 1}),
        (PATTERN + "2 2 0", 2, {}),
        (PATTERN[1:] + "2 2 1 / 1 2", 2, {"1-2": 1}),
        (" " + PATTERN + "2 2 1 / 1 2", 2, {"1-2": 1}),
        ("# saved on Monday / Roads / " + REAL + "3 3 1 / 1 2 5", 3, {"1-2": 5}),
        ("\x1b[32m" + REAL + "3 3 1 / 1 2 5", 3, {"1-2": 5}),
        (PATTERN + "% 3 3 2 / 1 2 / 2 3", 3, {"1-2": 1, "2-3": 1}),
        (PATTERN + "2 3 2 / 1 1 / 2 3", 5, {"c1-r1": 1, "c3-r2": 1}),
        (REAL + "3 3 2 / 1 2 1.5D+02 / 2 3 .45", 3, {"1-2": 150, "2-3": 0.45}),
        (REAL + "2 2 2 / 1 2 +3 / % note /  / 1\t2  2", 2, {"1-2": 2}),
        (REAL + "2 2 2 / 1 1 4 / 1 2 3", 2, {"1-2": 1}),
        (REAL + "2 2 1 / 1 2 -3", 2, {"1-2": 1}),
        (REAL.replace("real", "integer") + "2 2 1 / 1 2 3", 2, {"1-2": 1}),
        (b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3 ", 2, {"1-2": 3}),
        (b"%%MatrixMarket matrix coordinate real general\r\n2 2 1\r\n1 2 3\r", 2, {"1-2": 3}),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3".encode("utf-16"), 2, {"1-2": 3}),
        ("4 2 / 2 / 1 3 / 2 / ", 4, {"1-2": 1, "2-3": 1}),
        ("% METIS / 3 2 011 / 9 2 5 / 9 1 5 3 7 / 9 2 7", 3, {"1-2": 1, "2-3": 1}),
        ("4 4 / 2 4 / 1 3 / 2 4 / 1 3", 4, {"1-2": 1, "2-3": 1, "3-4": 1, "1-4": 1}),
    ],
)
def test_formats_are_known_by_content(load, text, vertices, edges):
    graph = load(text)
    assert (len(graph), edges_of(graph)) == (vertices, edges)


NEW_FORMAT = """
import numpy as np

from mdscli.files.formats import Format
from mdscli.files.graphs import Edges, from_edges
from mdscli.files.ids import numbered


def read(source, options):
    header, *edges = map(bytes.split, source.text().splitlines())
    first, second = np.array([edge[1:] for edge in edges], int).T - 1
    return from_edges(Edges(numbered(int(header[2])), first, second), options, source.name, "DIMACS graph")


FORMAT = Format(
    ("dimacs",),
    lambda source: source.opening.startswith(b"p edge"),
    read,
    output_suffixes=(".co",),
    write_layout=lambda layout, file: file.write(b"p aux sp co %d" % len(layout)),
)
"""


def test_a_new_format_takes_one_file(cli, save, tmp_path, monkeypatch, request):
    """DIMACS, which is otherwise refused by name."""
    (tmp_path / "dimacs.py").write_text(NEW_FORMAT)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    formats.all_formats.cache_clear()
    request.addfinalizer(formats.all_formats.cache_clear)
    graph = save("p edge 3 2 / e 1 2 / e 2 3")
    for options in [], ["--input-format", "dimacs"]:
        run = cli("layout", graph, "--backend", "classical", "-o", "out.co", *options)
        assert "DIMACS graph; vertices 3, edges 2" in run.err
        assert (tmp_path / "out.co").read_text() == "p aux sp co 3"


def zipped(member):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, "a b")
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text, message",
    [
        (PATTERN + "3 3 3 / 1 2 / 2 3", "cut short"),
        (PATTERN + "3 3 1 / 1 2 / 2 3", "too long"),
        (PATTERN + "3 3 1000000000000 / 1 2", "cut short"),
        (PATTERN + "1000000000000 1000000000000 1 / 1 2", "memory"),
        (PATTERN + "% note / 3 3 2 / 1 2 / 2 4", "line 5: column index out of bounds"),
        (PATTERN + "3 3 1 / 1 2.5", "line 3"),
        (PATTERN + "3 3", "size line"),
        *[(REAL + f"3 3 1 / 1 2 {value}", "line 3") for value in ["1,5", "1.2.3", "1-2", "3km", ""]],
        (REAL + "3 3 1 / 1 2.5 3", "line 3"),
        ("1000000000000 / a 0 / b 1 0", "memory"),
        ("#make.py / # GMT Mon May 13 09:00:00 2024 / #  / 1 2 3 / 2 3 / 3", "adjacency list"),
        (zipped("edges.txt"), "ZIP"),
        ('{"cities": []}', "JSON"),
        ("[[1, 2], [2, 3]]", "JSON"),
        ("c a graph / p edge 2 1 / e 1 2", "DIMACS"),
        ("((a:1,b:2):1,c:3);", "Newick"),
        (np.arange(300, dtype=np.int32).tobytes(), "neither text"),
        (b"\x1f\x8b\x08\0\0", "damaged or cut short"),
    ],
)
def test_refusals(load, text, message):
    with pytest.raises(DataError, match=message):
        load(text)


def test_a_metis_file_that_is_cut_short_is_no_edge_list(load):
    with pytest.raises(DataError, match="cut short"):
        load("4 4 / 2 3 4 / 1 3", "mesh.graph")


def test_a_fault_at_the_end_of_a_long_metis_line_is_found_at_once(load):
    with pytest.raises(DataError, match="line 2: expected a vertex's neighbours"):
        load("3 2 / " + "100 " * 60 + "x", input_format="metis")


def test_a_phylip_count_may_be_padded_with_any_space(load):
    assert len(load("2\x1c / a 0 1 / b 1 0", input_format="phylip")) == 2


@pytest.mark.parametrize(
    "text, ids",
    [
        ("4 / 101 / 102 3 / 103 4 5 / 104 5 4 3", [101, 102, 103, 104]),
        ("4 / 101\t3\t4\t5 / 102\t5\t4 / 103\t3 / 104", [101, 102, 103, 104]),
        ("4 / 101 0 / 102 3 0 / 103 4 5 0 / 104 5 4 3 0", [101, 102, 103, 104]),
        ("4 / 9 0 3 4 5 / 8 3 0 5 4 / 7 4 5 0 3 / 6 5 4 3 0", [9, 8, 7, 6]),
        ("4 / 0 / 3 0 / 4 5 0 / 5 4 3 0", [1, 2, 3, 4]),
        ("4 / a 0.0 3.0 / 4.0 5.0 / b 3 0 / 5 4 / c 4 5 / 0 3 / d 5 4 / 3 0", list("abcd")),
        ("4 / a 0.000000e+00 / b 3 -0.000000 / c 4 5 0.0E0 / d 5 4 3 0", list("abcd")),
        (
            "4 / HIV 1.1   0 3 4 5 / b         3 0 5 4 / SIV 2.5   4 5 0 3 / d 5 4 3 0",
            ["HIV 1.1", "b", "SIV 2.5", "d"],
        ),
        ("4 / HIV 1.1    / b         3 / SIV 2.5   4 5 / d 5 4 3", ["HIV 1.1", "b", "SIV 2.5", "d"]),
        ("4 / Homo sapiens idaltu / b\t3 / 7\t4\t5 / d\t5\t4\t3", ["Homo sapiens idaltu", "b", "7", "d"]),
        ("#mega / !Format DataType=Distance; / #a / #b / #c / #d / 3 / 4 5 / 5 4 3", list("abcd")),
        (
            "#MEGA / !Title: x; / !Format DataType=distance DataFormat=UpperRight NTaxa=4; / [1] #a / [2] #b"
            " / [3] #c / [4] #d / [ 1 2 3 4 ] / [1] 3 4 5 / [2] 5 4 / [3] 3 / [4]",
            list("abcd"),
        ),
    ],
)
def test_the_distances_of_phylogenetics(load, text, ids):
    table = load(text)
    assert table.ids.tolist() == ids
    assert squareform(table.distances).tolist() == [3, 4, 5, 5, 4, 3]


def test_a_gap_in_a_phylip_triangle_is_a_missing_distance(load):
    table = load("4 / ant / bee\t0.3 / fly\t0.4\t0.5 / moth\tNA\t0.4\t0.3")
    np.testing.assert_equal(squareform(table.distances, checks=False), [0.3, 0.4, np.nan, 0.5, 0.4, 0.3])


def test_a_value_too_many_does_not_become_part_of_a_phylip_name(load):
    with pytest.raises(DataError, match="line 5: expected a name and 3"):
        load("4 / a / b 0.3 / c 0.4 0.5 / d 0.1 0.5 0.4 0.3")


def test_the_sites_of_an_ordination_are_a_layout(save):
    blocks = (
        "Eigvals\t2 / 16\t9 /  / Species\t1\t2 / s\t9\t9 /  / Site\t2\t2 / p\t-2\t1.5 / q\t2\t0 /  / Biplot"
    )
    layout = read_any(save(blocks))
    assert (layout.ids.tolist(), layout.coordinates.tolist()) == (["p", "q"], [[-2, 1.5], [2, 0]])
    with pytest.raises(DataError, match="declares"):
        read_any(save(blocks.replace("Site\t2", "Site\t3")))


def test_rounding_on_the_diagonal_of_a_dense_matrix_leaves_it_a_table(tmp_path):
    distances = squareform(np.random.default_rng(1).random(28)) + 2.2e-16 * np.eye(8)
    mmwrite(tmp_path / "d.mtx", distances)
    np.testing.assert_allclose(read_input(tmp_path / "d.mtx").distances, distances, atol=1e-15)


@pytest.mark.parametrize("symmetry", ["symmetric", "skew-symmetric"])
def test_points_have_both_triangles_of_a_symmetric_file(save, symmetry):
    path = save(REAL.replace("general", symmetry) + "3 3 3 / 2 1 1 / 3 1 2 / 3 2 3", "a.mtx")
    expected = mmread(path, spmatrix=False).toarray()
    assert read_input(path, ReadOptions(input_format="points")).points.tolist() == expected.tolist()


@pytest.mark.parametrize("is_cubic", [False, True])
def test_a_large_regular_metis_file_needs_no_suffix(load, is_cubic):
    graph = networkx.random_regular_graph(3, 4000, 1) if is_cubic else networkx.grid_2d_graph(60, 60, True)
    graph = networkx.convert_node_labels_to_integers(graph, 1)
    lines = [" ".join(map(str, graph[vertex])) for vertex in graph]
    found = load(" / ".join([f"{len(graph)} {graph.size()}", *lines]))
    assert {frozenset(edge) for edge in found.ids[found.edges].tolist()} == set(map(frozenset, graph.edges))


@pytest.mark.parametrize("text", ["3 2 10 0 / 5 2 / 5 1 3 / 5 2", "3 2 % a path / 2 / 1 3 / 2"])
def test_metis_headers_as_metis_reads_them(load, text):
    assert edges_of(load(text, "path.graph")) == {"1-2": 1, "2-3": 1}


def test_wild_files(shared):
    folder = shared / "data/wild"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if expected.get("symmetric") is False:
            with pytest.raises(DataError, match="--symmetrize"):
                read_any(folder / name)
            continue
        found = read_any(folder / name)
        if expected["kind"] == "layout":
            first = [str(found.ids[0])] * found.has_ids + found.coordinates[0].tolist()
            facts = {
                "points": len(found),
                "dimensions": found.coordinates.shape[1],
                "first": pytest.approx(first),
            }
        elif expected["kind"] == "distance-matrix":
            facts = {"size": len(found), "max": pytest.approx(found.distances.max())}
            facts["first_label"] = None if found.ids[0] == 1 else found.ids[0]
        else:
            expected = expected.get("as_bipartite", expected)
            matrix = sparse.coo_array((np.ones(len(found.edges)), found.edges.T), (len(found), len(found)))
            facts = {
                "vertices": len(found),
                "edges": len(found.edges),
                "components": connected_components(matrix)[0],
            }
        assert {key: expected[key] for key in facts} == facts, name
