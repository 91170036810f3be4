"""The sizes of vertices, against what neato draws."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from mdscli.data import simple_graph
from mdscli.files.ids import as_ids
from mdscli.files.label_boxes import label_boxes
from tests.support.graph_files import placed

pytestmark = pytest.mark.skipif(not shutil.which("neato"), reason="needs Graphviz")
LABELS = [
    "1",
    "WWW MMM",
    "illicit",
    "Daenerys Targaryen",
    "Щёлково",
    "東京都",
    "two\nlines",
    "AT&T",
    "0123456789",
]


def drawn(layout, path, *fields):
    layout.save(path)
    nodes = json.loads(subprocess.check_output(["neato", "-n2", "-Tjson0", path]), strict=False)["objects"]
    nodes = {node["name"]: node for node in nodes if "pos" in node}
    cells = [",".join(nodes[name][field] for field in fields) for name in layout.ids.tolist()]
    return np.array([row.split(",") for row in cells], float)


@pytest.fixture
def graph():
    return simple_graph(as_ids(LABELS), np.arange(3), np.arange(1, 4))


def test_estimates_hold_the_labels_and_an_inch_is_72_points(graph, tmp_path):
    graph.attributes["fontsize"] = np.full(len(graph), 40)
    layout = placed(graph)
    layout.summary = {"no_overlap": "labels", "inch": 0.3}
    sizes = drawn(layout, tmp_path / "a.dot", "width", "height")
    assert (sizes <= label_boxes(graph)).all()
    assert label_boxes(graph).sum() < 2 * sizes.sum()
    centres = drawn(layout, tmp_path / "a.dot", "pos")
    assert np.ptp(centres - layout.coordinates * 72 / 0.3, axis=0).max() < 0.1


def test_circles_have_the_radii_of_the_layout(graph, tmp_path):
    layout = placed(graph)
    layout.summary = {"no_overlap": "radius"}
    layout.attributes["radius"] = radii = np.linspace(0.1, 0.3, len(graph))
    x, _, width = drawn(layout, tmp_path / "a.dot", "pos", "width").T
    np.testing.assert_allclose(36 * width / np.ptp(x), radii / np.ptp(layout.coordinates[:, 0]), 0.03)


def test_a_dot_file_has_the_sizes_of_its_own_styles(load, tmp_path):
    graph = load("""digraph { layout=dot; size="1,1"; subgraph cluster_a { a -> b; a -> b }
        b [label="A long label of many words", fontsize=20]; c [shape=record, label="{x|y|z}|w"]
        d [width=3, height=0.2, fixedsize=true]
        e [shape=plain, label=<<table><tr><td>cell</td></tr></table>>]
        f [shape=box, fontname=Helvetica, label="MOUNTAINS and hills"]
        g [shape=doublecircle, label=accept] }""")
    sizes = drawn(placed(graph), tmp_path / "a.dot", "width", "height")
    assert (sizes <= label_boxes(graph) + 1e-3).all()
    np.testing.assert_allclose(label_boxes(graph), sizes, 0.5)
