"""Matrix Market, METIS, formats that are refused, and other people's files."""

import io
import json
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdscli.errors import DataError
from mdscli.files import formats
from mdscli.files.read import read_any
from tests.support.graph_files import lengths_of

REAL = "%%MatrixMarket matrix coordinate real general / "
PATTERN = "%%MatrixMarket matrix coordinate pattern general / "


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
    assert (len(graph), lengths_of(graph)) == (vertices, edges)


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
