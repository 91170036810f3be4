"""Graph files as other programs write them, and graph objects."""

import json

import igraph
import networkx
import numpy as np
import pytest

import mdscli
from mdscli.errors import DataError, UsageError
from mdscli.files.graphs import stored_layout
from mdscli.files.read import read_input, read_layout
from mdscli.options.reading import ReadOptions
from tests.support.graph_files import lengths_of, listed, lists


def graphml(body, keys="", direction="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{direction}">{body}</graph></graphml>'


def nodes(names):
    return "".join(f'<node id="{name}"/>' for name in names)


def as_json(describe, **keywords):
    return lambda graph, path: path.write_text(json.dumps(describe(graph, **keywords)))


WRITERS = {
    "graphml": networkx.write_graphml,
    "gexf": networkx.write_gexf,
    "gml": networkx.write_gml,
    "dot": networkx.nx_agraph.write_dot,
    "json": as_json(networkx.node_link_data, edges="edges"),
    "d3": as_json(networkx.node_link_data, edges="links"),
    "cyjs": as_json(networkx.cytoscape_data),
}


@pytest.mark.parametrize("kind", [networkx.Graph, networkx.DiGraph, networkx.MultiDiGraph])
@pytest.mark.parametrize("format", WRITERS)
def test_files_that_networkx_writes(tmp_path, format, kind):
    original = kind()
    original.add_nodes_from(
        [("Köln", {"club": "a&b", "age": 3}), ("007", {"age": 4}), ("AT&T y", {"age": 5})]
    )
    original.add_edge("Köln", "007", length=2.5, weight=4, kind="rail")
    original.add_edge("007", "AT&T y", length=1.0, weight=2, kind="road")
    WRITERS[format](original, tmp_path / "graph")
    graph = read_input(tmp_path / "graph")
    assert lengths_of(graph) == {"007-Köln": 2.5, "007-AT&T y": 1}
    assert lists(graph.attributes) == {"club": ["a&b", "", ""], "age": [3, 4, 5]}
    assert listed(graph, "kind") == [("Köln", "007", "rail"), ("007", "AT&T y", "road")]
    assert graph.listed.directed == original.is_directed()
    strong = read_input(tmp_path / "graph", ReadOptions(edge_values="strength"))
    assert lengths_of(strong) == {"007-Köln": 0.25, "007-AT&T y": 0.5}


@pytest.mark.parametrize("format", ["graphml", "gml", "pajek"])
def test_files_that_igraph_writes(tmp_path, format):
    names = ["x?a=1&region=eu", "b&notes", "r"]
    # Before version 1, igraph took Pajek's names from `id`.
    columns = {"name": names, "id": names} if format == "pajek" else {"name": names}
    igraph.Graph([(1, 0), (1, 2)], True, vertex_attrs=columns).write(str(tmp_path / "graph"), format)
    graph = read_input(tmp_path / "graph")
    assert listed(graph) == [(names[1], names[0]), (names[1], names[2])]
    assert graph.listed.directed


def test_pajek_from_networkx_with_names_that_are_keywords(tmp_path):
    networkx.write_pajek(networkx.path_graph(["r", "q", "bc", "url", "font"]), tmp_path / "a.net")
    graph = read_input(tmp_path / "a.net")
    assert listed(graph) == [("r", "q"), ("q", "bc"), ("bc", "url"), ("url", "font")]
    assert graph.positions is None


ABC = '*Vertices 3 / 1 "a" / 2 "b" / 3 "c" / '
PATH = {"a-b": 1, "b-c": 1}
LENGTH = '<key id="k" attr.name="length" attr.type="double"{}</key>'
TWO_EDGES = (
    nodes("abc") + '<edge source="a" target="b"><data key="k"> 2 </data></edge><edge source="b" target="c"/>'
)
GEXF = (
    '<gexf xmlns="http://www.gexf.net/1.3" xmlns:viz="http://www.gexf.net/1.3/viz"><graph {}</graph></gexf>'
)


@pytest.mark.parametrize(
    "text, expected",
    [
        (ABC + " / *Edges / 1 2 /  / 2 3", PATH),
        (ABC + "*Arcs / 1 2 /  / *Edges 1 / 2 3", PATH),
        ('# note / *Network "x" /  / *Description "a, b" / ' + ABC + "*Edgeslist / 2 1 3", PATH),
        (graphml(TWO_EDGES, LENGTH.format(' for="all"><default>9</default>')), {"a-b": 2, "b-c": 9}),
        (graphml(TWO_EDGES, LENGTH.format("><default>9</default>") * 2), {"a-b": 2, "b-c": 9}),
        ('<!DOCTYPE graphml SYSTEM "graphml.dtd">' + graphml(TWO_EDGES, '<key id="k"/>'), PATH),
        (
            graphml(
                f'<node id="a"/><node id="g"><graph>{nodes("bc")}'
                '<edge source="b" target="c" directed="true"/>'
                '</graph></node><edge source="a" target="b"/>'
            ),
            PATH,
        ),
        (
            GEXF.format(
                'mode="dynamic"><nodes><node id="a" start="1">'
                '<spells><spell start="2"/></spells></node></nodes>'
                '<edges><edge source="a" target="b" type="directed"/><edge source="b" target="c"/></edges>'
            ),
            PATH,
        ),
        ('{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}', {"a-b": 1}),
        (
            '{"nodes": [{"id": 1}, {"id": 0}, {"id": 7}], "edges": [{"from": 0, "to": 7, "km": 3}]}',
            {"0-7": 3},
        ),
        (
            '{"nodes": [{"key": "a"}, {"key": "b"}],'
            ' "edges": [{"source": "a", "target": "b", "attributes": {"length": "4"}}]}',
            {"a-b": 4},
        ),
        (
            '[{"data": {"id": "a"}}, {"data": {"id": "b"}}, {"data": {"source": "a", "target": "b"}}]',
            {"a-b": 1},
        ),
        ('digraph { /* 5" */ "" [label=""]; "" -> start -> <%b> }', {'""-start': 1, "%b-start": 1}),
        ("graph{a--b[cost=30];b--c[cost=40,len=2]}", {"a-b": 1, "b-c": 2}),
        ('graph{a--b[len="2.5in"];b--c[len=2]}', {"a-b": 2.5, "b-c": 2}),
        ('graph "say \\"hi\\"" { a [label="} graph g {"]; a -- b -- c }', PATH),
        ('digraph { charset="latin1"; "%é" -> b [len=2]; b -> "\x01c" }', {"%é-b": 2, "\x01c-b": 1}),
        (
            'graph { edge [len=2]; a:p -- {b "c d"}; subgraph s { e -- a [len=3] } }',
            {"a-b": 2, "a-c d": 2, "a-e": 3},
        ),
    ],
)
def test_files_are_known_by_content_and_read_whole(load, text, expected):
    assert lengths_of(load(text)) == expected


def test_pajek_relations_are_kept(load):
    graph = load(ABC + '*Arcs :1 "likes" / 2 1 / *Arcs :2 "knows" / 2 3 0.5')
    assert listed(graph, "label") == [("b", "a", "likes"), ("b", "c", "knows")]


def test_sif(load):
    graph = load('# a note / a pp b #c / alone / #c pd "d / %e pp a', "network.sif")
    assert listed(graph, "interaction") == [
        ("a", "b", "pp"),
        ("a", "#c", "pp"),
        ("#c", '"d', "pd"),
        ("%e", "a", "pp"),
    ]
    assert len(graph) == 6


def test_graphml_keeps_both_ids_and_labels(load):
    key = '<key id="k" for="node" attr.name="{}" attr.type="string"/>'
    body = '<node id="{}"><data key="k">Ann</data></node><node id="{}"><data key="k">Bob</data></node>'
    for name, file_ids, ids, attributes in [
        ("label", ["101", "102"], [101, 102], {"label": ["Ann", "Bob"]}),
        ("label", ["n0", "n1"], ["Ann", "Bob"], {"label": ["Ann", "Bob"], "file_id": ["n0", "n1"]}),
        ("id", ["a", "b"], ["a", "b"], {"id": ["Ann", "Bob"]}),
    ]:
        graph = load(graphml(body.format(*file_ids), key.format(name)))
        assert (graph.ids.tolist(), lists(graph.attributes)) == (ids, attributes)


def test_the_looks_and_position_of_a_gexf_vertex(load):
    looks = '<viz:size value="4"/><viz:color r="255" g="0" b="16"/><viz:position x="1.5" y="2" z="0"/>'
    graph = load(GEXF.format(f'><nodes><node id="0" label="Ann">{looks}</node><node id="1"/></nodes>'))
    np.testing.assert_equal(
        lists(graph.attributes), {"label": ["Ann", ""], "size": [4, np.nan], "color": ["#ff0010", ""]}
    )
    np.testing.assert_equal(graph.positions, [[1.5, 2], [np.nan, np.nan]])
    assert stored_layout(graph).ids.tolist() == [0]


def test_gexf_as_gephi_writes_it_over_time(load):
    graph = load(
        GEXF.format("""mode="dynamic" timeformat="dateTime">
        <attributes class="node">
        <attribute id="ok" title="Paid" type="boolean"><default>false</default></attribute>
        <attribute id="f" title="Fee" type="float"><default/></attribute></attributes>
        <attributes class="edge" mode="dynamic"><attribute id="w" title="km" type="short"/></attributes>
        <nodes><node id="a"><attvalues><attvalue for="ok" value="TRUE"/></attvalues>
        <viz:color hex="#FF7700"/></node><node id="b"/></nodes>
        <edges><edge source="b" target="a"><attvalues><attvalue for="w" value="2" end="2020-01-01T00:00"/>
        <attvalue for="w" value="3" start="2020-01-01T00:00"/></attvalues></edge></edges>""")
    )
    assert lists(graph.attributes) == {"color": ["#ff7700", ""], "Paid": [True, False]}
    assert listed(graph, "km") == [("b", "a", 3)]


@pytest.mark.parametrize("setting, scale", [("", 1), ('bb="0,0,9,9";', 72), ("inputscale=10;", 10)])
def test_dot_positions_are_in_units_of_length(load, setting, scale):
    graph = load(
        f'graph {{ {setting} a [pos="0,0!"]; b [pos="144,72", pin=true]; c [pos="1,1"]; d [pin=true] }}'
    )
    np.testing.assert_allclose(graph.positions * scale, [[0, 0], [144, 72], [1, 1], [np.nan, np.nan]])
    assert graph.pinned.tolist() == [True, True, False, False]


def test_dot_labels_and_clusters_are_attributes(load):
    graph = load(
        r'graph { subgraph cluster_x { a [label="A\nand \N"]; subgraph cluster_y { b } } c [width=2] }'
    )
    expected = {
        "label": ["A and a", "b", "c"],
        "cluster": ["cluster_x", "cluster_y", ""],
        "width": [np.nan, np.nan, 2],
    }
    np.testing.assert_equal(lists(graph.attributes), expected)


def test_a_library_s_warnings_are_passed_on(load, caplog):
    load("graph [ node [ id 1 graphics [ x 1 ] ] ]")
    assert "graphics" in caplog.text


BOMB = '<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'


@pytest.mark.parametrize(
    "text, message",
    [
        ("*Vertices 1000000000000", "memory"),
        (ABC + " / *Edges / 1 x", "not valid Pajek: .*line 7"),
        ("graph { / a -- }", "not valid DOT: .*line 2"),
        ("graph { 2a -- b }", "not valid DOT: .*'2a'"),
        ("graph { a -- b } / graph { c -- d }", "several"),
        ("graph { a -- b [len=2]; b -- c [len=far] }", "'b' to 'c' has no length"),
        ("graph {" + "{" * 200 + "a" + "}" * 201, "limit of 100"),
        ("<graphml><graph><node", "not valid GraphML"),
        ("<graphml><graph/><graph/></graphml>", "several graphs"),
        (graphml(nodes("a") + "<hyperedge/>"), "hyperedges"),
        (graphml(nodes("aa")), "'a' is repeated"),
        (graphml('<edge source="a"/>'), "has no target"),
        (graphml(""), "no vertices"),
        (BOMB + graphml('<node id="&b;"/>'), "DOCTYPE"),
        (BOMB + "<gexf/>", "DOCTYPE"),
        (graphml("<a>" * 5000 + "</a>" * 5000), "limit of 100"),
        ('<?xml version="1.0"?> / <gexf>', "not valid GEXF"),
        ('{"nodes": [], "links": []}', "no vertices"),
        ('{"nodes": [1, 2], "links": []}', "not a list of objects"),
        ('{"nodes": [{"id": "a"}], / "links": [}', "line 2: not valid JSON"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "'b', which is not among"),
        ('{"nodes": [{"id": "\\ud800"}], "links": []}', "half of"),
        ('{"nodes": ' + "[" * 5000, "limit of 100"),
        ('{"elements": {"nodes": [{"data": {}}]}}', "a node has no id"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(load, text, message):
    with pytest.raises(DataError, match=message):
        load(text)


def test_columns_chooses_an_edge_attribute(load):
    text = "graph { a -- b [time=2, toll=5, score=0.9, road=A1] }"
    assert lengths_of(load(text, columns="Toll")) == {"a-b": 5}
    with pytest.raises(UsageError, match=r"are: score, time, toll|are: time, toll, score"):
        load(text, columns="road")
    with pytest.raises(DataError, match="--edge-values log-strength"):
        load(text, columns="score")


@pytest.mark.parametrize(
    "graph",
    [
        networkx.parse_edgelist(["1 2", "2 3", "3 4"]),
        networkx.grid_2d_graph(2, 2),
        networkx.path_graph([1, "1", 2.5]),
    ],
)
def test_positions_are_keyed_by_the_nodes_of_networkx(graph):
    positions = mdscli.layout(graph).positions
    assert list(positions) == list(graph)
    for one, other in graph.edges:
        assert np.linalg.norm(positions[one] - positions[other]) == pytest.approx(1, abs=0.2)


def test_igraph_objects():
    ring = igraph.Graph(
        [(0, 1), (2, 1)], True, vertex_attrs={"kind": ["a", None, "b"]}, edge_attrs={"km": [2, 3]}
    )
    graph = read_input(ring)
    assert (graph.nodes, lengths_of(graph)) == ([0, 1, 2], {"0-1": 2, "1-2": 3})
    assert (graph.listed.directed, lists(graph.attributes)) == (True, {"kind": ["a", "", "b"]})
    ring.vs["name"] = ["7", "8", "9"]
    assert read_input(ring).nodes == ["7", "8", "9"]


def test_graphml_is_whole_across_the_parts_in_which_it_is_parsed(tmp_path):
    network = networkx.gnm_random_graph(300, 900, seed=1, directed=True)
    for one, other, record in network.edges(data=True):
        record["length"] = one + other / 1000
    networkx.set_node_attributes(network, {node: "x" * node for node in range(1, 300, 2)}, "note")
    text = "\n".join(networkx.generate_graphml(network)).replace(
        "<edge", f"<!-- {'<a> ' * 20_000} --><edge", 1
    )
    (tmp_path / "g.graphml").write_text(text)
    graph = read_input(tmp_path / "g.graphml")
    assert graph.listed.directed
    assert graph.attributes["note"].tolist() == ["x" * node * (node % 2) for node in range(300)]
    found = zip(graph.listed.sources, graph.listed.targets, graph.listed.attributes["length"], strict=True)
    assert list(found) == list(network.edges(data="length"))


def test_joined_groups_that_would_not_fit_are_refused(load):
    group = "{" + " ".join(map(str, range(100_000))) + "}"
    with pytest.raises(DataError, match="10,000,000,000 edges"):
        load(f"graph {{ {group} -- {group} }}")
    assert len(load("graph { {a b} -- {c d} }").edges) == 4


def test_positions_are_read_though_an_edge_lacks_its_length(save):
    nodes = [{"id": name, "x": 1, "y": 2} for name in "abc"]
    edges = [{"source": "a", "target": "b", "length": 2}, {"source": "b", "target": "c"}]
    assert len(read_layout(save(json.dumps({"nodes": nodes, "edges": edges})))) == 3


@pytest.mark.parametrize("above", ["```json", "// exported today"])
def test_a_wrapped_graph_file_is_no_edge_list(load, above):
    with pytest.raises(DataError, match="remove those lines"):
        load(above + '\n{"directed": false, "nodes": [{"id": 1}], "edges": []}')
