"""Colours, sizes, symbols and edges, by columns and by a caller's own values."""

import io
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.spatial.distance import pdist, squareform

import mdscli
from mdscli.data import Layout
from mdscli.plots.keys import ColourBar, Legend
from mdscli.plots.palettes import PALE, rgb
from mdscli.plots.picture import Items, Segments
from tests.support.pictures import (
    MESH,
    by_id,
    colours_by_id,
    hops,
    legend,
    of_kind,
    picture,
    svg_texts,
)


@pytest.mark.parametrize("scale", [1, 72])
def test_colours_are_each_points_share_of_the_stress(mesh, scale):
    given, drawn = squareform(hops(mesh)), pdist(mesh.coordinates)
    stress = squareform((drawn / given - 1) ** 2).sum(axis=0)
    backwards = Layout(ids=mesh.ids[::-1], coordinates=scale * mesh.coordinates[::-1])
    found = picture(MESH, backwards, color="stress")
    expected = 100 * stress[::-1] / stress.sum()
    assert of_kind(Items, found.panels[0])[0].columns["% of the stress"] == pytest.approx(
        expected, rel=1e-4 if scale == 1 else 0.05
    )
    assert any("times the input's scale" in note for note in found.notes) == (scale != 1)


def points(count):
    return Layout(ids=np.arange(count), coordinates=np.random.default_rng(0).random((count, 2)))


def test_colours_from_a_file_match_by_id(cities, tmp_path):
    table = tmp_path / "about.csv"
    table.write_text("City;Coast;People\nRome;no;2,8\nAtlantis;yes;0,1\nLisbon;yes;0,5\nParis;no;\n")
    (panel,) = picture(cities, color="coast", color_file=table).panels
    colours = colours_by_id(panel, cities)
    entries = legend(panel, "Coast")
    assert colours.pop("Rome") == colours.pop("Paris") == entries["no"].colour
    assert colours.pop("Lisbon") == entries["yes"].colour
    assert set(colours.values()) == {entries["no value"].colour}

    (panel,) = picture(cities, color="People", attributes=table).panels
    bar = panel.keys[0]
    colours = colours_by_id(panel, cities)
    assert (bar.low, bar.high) == (0.5, 2.8)
    assert (colours["Lisbon"], colours["Rome"], colours["Paris"]) == (bar.colours[0], bar.colours[-1], PALE)
    with pytest.raises(mdscli.UsageError, match=r"no column 'area' .*'Coast'"):
        picture(cities, color="area", color_file=table)


@pytest.mark.parametrize("count", [7, 10, 20, 30])
def test_classes_get_distinct_colours_in_natural_order(count):
    layout = points(3 * count)
    (panel,) = picture(layout, color=[f"c{row % count}" for row in range(len(layout))]).panels
    entries = legend(panel, "")
    assert list(entries) == [f"c{number}" for number in range(count)]
    assert pdist(rgb([PALE, *(entry.colour for entry in entries.values())])).min() > 25
    assert colours_by_id(panel, layout) == {
        row: entries[f"c{row % count}"].colour for row in range(len(layout))
    }


def test_a_categorical_series_keeps_its_order():
    doses = pd.Series(pd.Categorical(["high", "low", None, "mid"], ["low", "mid", "high"]), name="dose")
    assert list(legend(picture(points(4), color=doses).panels[0], "dose")) == [
        "low",
        "mid",
        "high",
        "no value",
    ]


def test_the_smallest_of_too_many_classes_are_other(caplog):
    (panel,) = picture(points(6), color=list("abbccc"), palette="navy,gold").panels
    assert [(entry.name, entry.colour) for entry in panel.keys[0].entries] == [
        ("b", "#000080"),
        ("c", "#ffd700"),
        ("other", PALE),
    ]
    assert "3 classes, and there are 2 colours" in caplog.text


@pytest.mark.parametrize(
    ("values", "options", "key"),
    [
        (np.arange(60) % 15, {}, Legend),
        (np.arange(60) % 15, {"classes": False}, ColourBar),
        (np.arange(60) % 15, {"palette": "magma"}, ColourBar),
        (np.arange(60) % 15 * 7, {}, ColourBar),
        (np.arange(60) % 15 * 7, {"classes": True}, Legend),
        (np.arange(60) % 15 * 7, {"palette": "tab20"}, Legend),
        (pd.Series(np.arange(60) % 15 * 7, name="modularity_class"), {}, Legend),
        (np.arange(60) % 3 / 2, {}, ColourBar),
    ],
)
def test_numbers_are_classes_where_they_look_so_or_the_user_says_so(values, options, key):
    assert type(picture(points(60), color=values, **options).panels[0].keys[0]) is key


def test_a_palette_of_pairs_sets_the_order_and_named_colours_are_themselves():
    layout = points(4)
    (panel,) = picture(layout, color=["dry", "wet"] * 2, palette={"wet": "blue", "dry": "#f00"}).panels
    assert [entry[:2] for entry in panel.keys[0].entries] == [("wet", "#0000ff"), ("dry", "#ff0000")]
    (panel,) = picture(layout, color=["red", "blue", "#0f0", None]).panels
    assert colours_by_id(panel, layout) == {0: "#ff0000", 1: "#0000ff", 2: "#00ff00", 3: PALE}


def test_area_grows_with_degree_as_the_legend_says(miserables):
    graph, run = miserables
    (panel,) = picture(run, point_size="degree").panels
    diameters = by_id(panel, run, lambda layer, at: layer.size[at])
    degrees = [graph.degree[name] for name in diameters]
    assert np.corrcoef(np.square(list(diameters.values())), degrees)[0, 1] == pytest.approx(1)
    assert legend(panel, "degree")["10"].size == pytest.approx(diameters["Myriel"])


def test_a_second_variable_is_the_symbol():
    layout = points(6)
    (panel,) = picture(layout, color=list("aaabbb"), symbol=pd.Series(list("xyxyxy"), name="time")).panels
    entries = legend(panel, "time")
    assert entries["x"].symbol != entries["y"].symbol
    assert by_id(panel, layout, lambda layer, _: layer.symbol) == {
        row: entries["xy"[row % 2]].symbol for row in range(6)
    }


def test_edges_take_width_and_colour_from_columns_dicts_and_arrays(miserables):
    graph, run = miserables
    weights = nx.get_edge_attributes(graph, "weight")
    backwards = {pair[::-1]: weight for pair, weight in weights.items()}
    for given_weights in "weight", backwards, list(weights.values()):
        (lines,) = of_kind(Segments, picture(run, edge_width=given_weights, edge_color="weight").panels[0])
        expected = [graph.edges[pair]["weight"] for pair in run.ids[lines.ends].tolist()]
        assert len(expected) == graph.number_of_edges()
        assert np.corrcoef(lines.size, expected)[0, 1] == pytest.approx(1)
        assert np.corrcoef(lines.colour.codes, expected)[0, 1] > 0.99
    assert not of_kind(Segments, picture(run, edge_width=0).panels[0])


def test_arrowheads_touch_the_targets():
    graph = nx.DiGraph([("c", "a"), ("a", "b"), ("d", "b")])
    run = mdscli.layout(graph)
    heads = mdscli.plot(run).axes[0].collections[0].get_paths()
    nearest = [run.ids[np.hypot(*(run.coordinates - head.vertices[0]).T).argmin()] for head in heads]
    assert nearest == [target for _, target in graph.edges]
    assert of_kind(Segments, picture(run, arrows=False).panels[0])[0].arrow_gaps is None


@pytest.mark.parametrize("edges", ["c,a\na,b\n", "a,b\nb,c\n"])
def test_a_plain_edge_list_points_from_its_first_column(cli, edges):
    Path("edges.csv").write_text("source,target\n" + edges)
    assert (
        cli("layout", "edges.csv", "-o", "a.h5", "--plot", "a.svg", "--arrows", "--color", "degree").code == 0
    )
    assert "degree" in svg_texts("a.svg")
    (lines,) = of_kind(Segments, picture("a.h5", arrows=True).panels[0])
    assert mdscli.read("a.h5").ids[lines.ends].tolist() == [row.split(",") for row in edges.split()]


def test_dicts_are_keyed_by_the_callers_nodes_and_series_by_their_index():
    graph = nx.grid_2d_graph(2, 3)
    run = mdscli.layout(graph)
    (panel,) = picture(run, color={node: ["red", "blue"][node[0]] for node in graph}).panels
    assert colours_by_id(panel, run) == {str(node): ["#ff0000", "#0000ff"][node[0]] for node in graph}
    (panel,) = picture(points(3), color=pd.Series(["red", "blue", "blue"], index=[2, 0, 1])).panels
    assert colours_by_id(panel, points(3))[2] == "#ff0000"


def test_a_callers_axes_hold_the_drawing_and_its_legend(miserables):
    _, run = miserables
    sheet = Figure((9, 4))
    left, right = sheet.subplots(1, 2)
    place = left.bbox.frozen()
    assert mdscli.plot(run, ax=left, color=np.arange(77) % 3, label_top=1, title="Paris") is sheet
    sheet.savefig(io.BytesIO())
    assert left.bbox.x0 == pytest.approx(place.x0)
    assert left.bbox.x1 < left.get_legend().get_window_extent().x1 <= place.x1
    assert {"Valjean", "Paris", "0", "1", "2"} <= {text.get_text() for text in left.findobj(Text)}
    assert not right.collections
    with pytest.raises(mdscli.UsageError, match="one panel"):
        mdscli.plot(run, ax=right, show="layout,shepard")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"color": [1, 2]}, "2 values, for 77 points"),
        ({"color": {"nobody": 1}}, "none of its keys"),
        ({"color": np.zeros((77, 3))}, "one number or text"),
        ({"color": {"a", "b"}}, "type set"),
        ({"color": "degree", "palette": "virids"}, "did you mean viridis"),
        ({"palette": "tab10"}, "names a column"),
        ({"point_size": "id"}, "needs numbers"),
        ({"point_size": -1}, "from 0 to"),
        ({"edge_width": "length"}, "'weight'"),
        ({"arrows": True}, "no direction"),
        ({"point_size": "degree", "show": "shepard"}, "does not apply"),
    ],
)
def test_a_wrong_mark_says_why(miserables, options, cause):
    with pytest.raises(mdscli.UsageError, match=cause):
        mdscli.plot(miserables[1], **options)


def test_a_scale_of_whole_numbers_has_whole_ticks():
    (bar,) = mdscli.plot(mdscli.layout([("a", "b"), ("b", "c")]), color="degree").axes[0].child_axes
    assert bar.get_yticks().tolist() == [1, 2]
