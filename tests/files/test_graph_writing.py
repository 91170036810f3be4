"""Graph files come back whole, as networkx, igraph and Graphviz read them."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import igraph
import networkx
import numpy as np
import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdscli.data import DistanceTable, simple_graph, subgraph
from mdscli.files.graphs import stored_layout
from mdscli.files.ids import as_ids
from mdscli.files.read import read_input, read_layout
from tests.support.graph_files import lengths_of, listed, lists, placed

SUFFIXES = ["graphml", "gexf", "json", "cyjs", "dot"]
needs_neato = pytest.mark.skipif(not shutil.which("neato"), reason="needs Graphviz")
PEERS = {
    "graphml": networkx.read_graphml,
    "gexf": networkx.read_gexf,
    "json": lambda path: networkx.node_link_graph(json.loads(path.read_text()), edges="edges"),
    "cyjs": lambda path: networkx.cytoscape_graph(json.loads(path.read_text())),
}


@pytest.fixture
def friends():
    graph = networkx.MultiDiGraph()
    graph.add_node("Ann", age=30, club="<a&b>", paid=True, id="first")
    graph.add_node("Bob", club="c")
    graph.add_node("Cy", age=7, paid=False)
    graph.add_edge("Bob", "Ann", length=2.5, type="kin")
    graph.add_edge("Bob", "Ann", length=4.0, type="work")
    graph.add_edge("Cy", "Cy", length=1.0, type="self")
    return read_input(graph)


@pytest.mark.parametrize("suffix", PEERS)
def test_networkx_reads_what_is_written(friends, tmp_path, suffix):
    placed(friends).save(tmp_path / f"a.{suffix}")
    graph = PEERS[suffix](tmp_path / f"a.{suffix}")
    assert graph.is_directed()
    assert [(*ends, record["length"], record["type"]) for *ends, record in graph.edges(data=True)] == [
        ("Bob", "Ann", 2.5, "kin"),
        ("Bob", "Ann", 4.0, "work"),
        ("Cy", "Cy", 1.0, "self"),
    ]
    ann = graph.nodes["Ann"]
    assert repr([ann["age"], ann["club"], ann["paid"], ann["input_id"]]) == repr([30, "<a&b>", True, "first"])
    assert "age" not in graph.nodes["Bob"]


def test_other_programs_find_the_positions(friends, tmp_path):
    layout = placed(friends)
    for suffix in PEERS:
        layout.save(tmp_path / f"a.{suffix}")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "a.graphml"))
    assert (graph.vs["id"], graph.get_edgelist()) == (["Ann", "Bob", "Cy"], [(1, 0), (1, 0), (2, 2)])
    cytoscape = json.loads((tmp_path / "a.cyjs").read_text())
    for points, scale in [
        ([vertex.attributes() for vertex in graph.vs], 1),
        ([record["viz"]["position"] for record in PEERS["gexf"](tmp_path / "a.gexf").nodes.values()], 1),
        (PEERS["json"](tmp_path / "a.json").nodes.values(), 1),
        ([node["position"] for node in cytoscape["elements"]["nodes"]], cytoscape["data"]["pixels_per_unit"]),
    ]:
        assert [[point["x"], point["y"]] for point in points] == (scale * layout.coordinates).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")


TEXTS = st.text("an0 \t\n\\\"'<>&;%#{}[],=é😀", min_size=1, max_size=5) | st.sampled_from(
    ["n0", "n1", "node", "007"]
)


@settings(max_examples=100)
@given(st.lists(TEXTS, min_size=2, max_size=5, unique=True), st.sampled_from(SUFFIXES), st.data())
def test_any_graph_comes_back_twice(folder, labels, suffix, data):
    ends = data.draw(st.lists(st.tuples(*[st.sampled_from(labels)] * 2), max_size=6))
    original = networkx.MultiDiGraph()
    original.add_nodes_from((label, {"note": f"({label})", "rank": at}) for at, label in enumerate(labels))
    original.add_edges_from((*pair, {"km": at + 0.5}) for at, pair in enumerate(ends))
    graph = back = read_input(original)
    for dim in 3, 2:  # first as a new file, and then as the file that it came from
        layout = placed(back, 2 if suffix == "dot" else dim)
        layout.save(folder / f"a.{suffix}")
        back = read_input(folder / f"a.{suffix}")
        order = [back.ids.tolist().index(label) for label in graph.ids.tolist()]
        assert lists(graph.attributes) == {
            name: back.attributes[name][order].tolist() for name in ("note", "rank")
        }
        assert (sorted(listed(back)), lengths_of(back)) == (sorted(listed(graph)), lengths_of(graph))
        for label, point in stored_layout(back).positions.items():
            np.testing.assert_allclose(point, layout.positions[label], 1e-7)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_part_of_a_graph_with_a_new_column_after_hdf5(friends, tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    placed(friends).save(path)
    layout = placed(subgraph(read_input(path), np.array([True, True, False])))
    layout.attributes |= {"col": np.array([4, 5]), "club": as_ids(["<new>", "old"])}
    layout.save(tmp_path / "run.h5")
    read_layout(tmp_path / "run.h5").save(path)
    back = read_input(path)
    assert listed(back, "type") == [("Bob", "Ann", "kin"), ("Bob", "Ann", "work")]
    assert back.ids.tolist() == ["Ann", "Bob"]
    assert back.attributes.keys() <= {
        "age",
        "club",
        "paid",
        "id",
        "input_id",
        "col",
        "x",
        "y",
        "input_x",
        "input_y",
    }
    assert (back.attributes["col"].tolist(), back.attributes["club"].tolist()) == ([4, 5], ["<new>", "old"])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("dim", [1, 4])
def test_a_table_is_written_as_vertices_alone(tmp_path, suffix, dim):
    layout = placed(DistanceTable(ids=np.arange(3), distances=1 - np.eye(3)), dim)
    layout.save(tmp_path / f"a.{suffix}.gz")
    back = read_input(tmp_path / f"a.{suffix}.gz")
    assert (back.ids.tolist(), len(back.edges)) == ([0, 1, 2], 0)
    np.testing.assert_allclose(back.positions[:, 0], layout.coordinates[:, 0], 1e-7)


def test_control_characters_leave_xml_readable(tmp_path, caplog):
    placed(simple_graph(as_ids(["a\x01", "a\r"]), np.array([0]), np.array([1]))).save(tmp_path / "a.graphml")
    assert list(networkx.read_graphml(tmp_path / "a.graphml").edges) == [("a\\x01", "a\r")]
    assert "control characters" in caplog.text


YED = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key for="node" id="g" yfiles.type="nodegraphics"/><graph edgedefault="directed">
<node id="n0"><data key="g"><y:ShapeNode><y:Geometry x="5" y="5" width="30" height="10"/>
<y:Fill color="#FFCC00"/><y:NodeLabel>oak</y:NodeLabel></y:ShapeNode></data></node></graph></graphml>"""


def test_a_drawing_from_yed_keeps_its_ids_and_colours(load, tmp_path):
    layout = placed(load(YED))
    assert layout.ids.tolist() == ["oak"]
    layout.coordinates[:] = [1, 2]
    layout.save(tmp_path / "a.graphml")
    node = ElementTree.parse(tmp_path / "a.graphml").find(".//{*}node")
    assert (node.get("id"), node.find(".//{*}Fill").get("color")) == ("n0", "#FFCC00")
    assert [float(node.find(".//{*}Geometry").get(axis)) for axis in "xy"] == [72 - 15, 144 - 5]


def test_repeated_keys_are_merged_so_that_igraph_reads_the_file(tmp_path):
    mixed = networkx.Graph([("a", "b", {"size": 3}), ("b", "c", {"size": 4.5})])
    mixed.nodes["a"]["size"] = "big"
    networkx.write_graphml(mixed, tmp_path / "a.graphml")
    text = (tmp_path / "a.graphml").read_text().replace('"d1"', '"d0"')  # one id for two kinds of element
    (tmp_path / "a.graphml").write_text(text)
    placed(read_input(tmp_path / "a.graphml")).save(tmp_path / "b.graphml")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "b.graphml"))
    assert (graph.es["size"], graph.vs["size"]) == ([3, 4.5], ["big", "", ""])


@pytest.mark.parametrize("suffix", ["graphml", "json"])
def test_earlier_coordinates_are_kept_under_another_name(tmp_path, suffix):
    town = networkx.Graph()
    town.add_node("Bern", x=7.4, y=46.9, z=540.0)
    layout = placed(read_input(town))
    for _ in range(2):
        layout.save(tmp_path / f"a.{suffix}")
        record = PEERS[suffix](tmp_path / f"a.{suffix}").nodes["Bern"]
        assert [record[name] for name in ("input_x", "input_y", "input_z")] == [7.4, 46.9, 540]
        assert [record.get(axis) for axis in "xyz"] == [*layout.coordinates[0], None]
        layout = placed(read_input(tmp_path / f"a.{suffix}"))
        layout.coordinates += 1


def test_json_keeps_what_is_no_attribute(load, tmp_path):
    nodes = [{"name": "a"}, {"name": "b", "tags": [1, {"c": None}]}, {"name": "c"}]
    document = {"title": "T", "nodes": nodes, "links": [{"source": 2, "target": 1}]}
    layout = placed(subgraph(load(json.dumps(document)), np.array([False, True, True])))
    layout.save(tmp_path / "a.json")
    moved = [
        node | {"x": x, "y": y} for node, (x, y) in zip(nodes[1:], layout.coordinates.tolist(), strict=True)
    ]
    expected = {"title": "T", "nodes": moved, "links": [{"source": 1, "target": 0}]}
    assert json.loads((tmp_path / "a.json").read_text()) == expected


DEPENDENCIES = """digraph deps { node [shape=box]; bb="0,0,5,5"
  libc [color=red, label="GNU libc", pos="72,0!"]; app [label=<<b>50%</b> charset>]
  subgraph cluster_core { label=Core; libc; zlib }
  app -> curl:n [label=needs, pos="e,1,1 2,2 3,3 4,4 5,5"]; curl -> zlib [style=dashed]; zlib -> libc }"""


def test_dot_is_the_same_graph_with_positions(load, tmp_path):
    layout = placed(load(DEPENDENCIES))
    layout.save(tmp_path / "a.dot")
    before, after = pygraphviz.AGraph(DEPENDENCIES), pygraphviz.AGraph(tmp_path / "a.dot")
    assert (after.name, after.directed, sorted(after.edges())) == ("deps", True, sorted(before.edges()))
    for node in before.nodes():
        assert after.get_node(node).attr.to_dict() | {"pos": ""} == node.attr.to_dict() | {"pos": ""}
    assert dict(after.get_edge("app", "curl").attr) == {"label": "needs", "headport": "n"}
    assert after.get_subgraph("cluster_core").nodes() == ["libc", "zlib"]
    assert "label=<<b>50%</b> charset>" in (tmp_path / "a.dot").read_text()
    assert read_input(tmp_path / "a.dot").pinned.sum() == 1


def test_an_empty_name_stays_empty(load, tmp_path):
    placed(load('digraph { "" [label=""]; "" -> a }')).save(tmp_path / "a.dot")
    assert listed(read_input(tmp_path / "a.dot")) == [('""', "a")]
    assert '"" -> a' in (tmp_path / "a.dot").read_text()


@needs_neato
def test_neato_draws_the_positions_and_the_cluster(load, tmp_path):
    layout = placed(load(DEPENDENCIES))
    layout.save(tmp_path / "a.dot")
    drawn = stored_layout(load(subprocess.check_output(["neato", "-n2", "-Tdot", tmp_path / "a.dot"])))
    moves = [drawn.positions[name] - point for name, point in layout.positions.items()]
    assert np.ptp(moves, axis=0).max() < 1e-3
    picture = subprocess.check_output(["neato", "-n2", "-Tsvg", tmp_path / "a.dot"], text=True)
    assert all(text in picture for text in (">Core<", ">GNU libc<", ">needs<", 'class="cluster"'))
