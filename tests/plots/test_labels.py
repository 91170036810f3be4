"""Which points get labels, and where those lie as drawn."""

import io
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.font_manager import fontManager

import mdscli
from mdscli.data import Layout
from mdscli.files.ids import as_ids
from mdscli.plots.picture import Labels
from tests.support.pictures import (
    ODD_LABELS,
    odd_graph,
    of_kind,
    picture,
    svg_texts,
    texts_of,
)


def test_labels_do_not_overlap_as_drawn():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("WAbcdefgilmo"), rng.integers(3, 12))) for _ in range(150)]
    axes = mdscli.plot(Layout(ids=as_ids(words), coordinates=rng.normal(size=(150, 2)))).axes[0]
    boxes = [text.get_window_extent().padded(-2) for text in axes.texts]
    assert 50 < len(boxes) < 150
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_labels_stay_text(cli):
    cli("layout", odd_graph("odd.csv"), "-o", "_a$b$.h5")
    assert (
        cli("plot", "_a$b$.h5", "--reference", "_a$b$.h5", "--title", "$5 or $\x1b6", "-o", "a.svg").code == 0
    )
    assert {*ODD_LABELS, "_a$b$.h5", "$5 or $ 6"} <= set(svg_texts("a.svg"))


@pytest.mark.filterwarnings("error:Glyph")
def test_letters_that_our_font_lacks_come_from_another(caplog):
    """matplotlib's STIX fonts have this letter. Its DejaVu Sans has not."""
    figure = mdscli.plot(Layout(ids=as_ids(["の", "b"]), coordinates=np.eye(2)))
    figure.savefig(io.BytesIO())
    assert (len(figure.axes[0].texts[0].get_family()), caplog.text) == (2, "")


def test_a_letter_that_no_font_has_is_named(caplog, monkeypatch):
    monkeypatch.setattr(
        fontManager, "ttflist", [each for each in fontManager.ttflist if "DejaVu" in each.name]
    )
    mdscli.plot(np.eye(2), title="東")
    assert "such as 東" in caplog.text


@pytest.mark.parametrize("size", [2.5, 5])
def test_hubs_are_always_labelled_and_the_rest_are_counted(miserables, size):
    graph, run = miserables
    found = picture(run, size=size)
    labelled = texts_of(found.panels[0])
    assert {name for name, degree in graph.degree if degree > 11} <= set(labelled)
    assert found.notes == [f"{77 - len(labelled)} of 77 labels are left out, for lack of room."]


def test_hubs_in_a_knot_keep_their_labels():
    graph = nx.les_miserables_graph()
    run = mdscli.layout(graph, edge_values="strength")
    assert {name for name, degree in graph.degree if degree > 11} <= set(texts_of(picture(run).panels[0]))


def test_a_label_without_a_leader_is_nearest_to_its_own_point(miserables):
    _, run = miserables
    (labels,) = of_kind(Labels, picture(run, size=4).panels[0])
    axes = mdscli.plot(run, size=4).axes[0]
    spots = axes.transData.transform(run.coordinates)
    unled = [text for text, gap in zip(axes.texts, labels.leader_gaps, strict=True) if np.isnan(gap)]
    assert len(unled) > 25
    for text in unled:
        low, high = text.get_window_extent().get_points()
        distances = np.hypot(*(spots - spots.clip(low, high)).T)
        assert run.ids[distances.argmin()] == text.get_text()


def test_the_top_labels_follow_the_size_and_take_their_text_from_a_column(miserables):
    graph, run = miserables
    assert texts_of(picture(run, label_top=3).panels[0]) == ["Valjean", "Gavroche", "Marius"]
    sizes = dict.fromkeys(graph, 1) | {"Napoleon": 9, "Gribier": 8}
    upper = {name: name.upper() for name in graph}
    (panel,) = picture(run, point_size=sizes, label=upper, label_top=2).panels
    assert texts_of(panel) == ["NAPOLEON", "GRIBIER"]
    assert texts_of(picture(run, label={"Myriel": "bishop"}).panels[0]) == ["bishop"]


def test_every_column_of_an_unfolding_is_labelled():
    rng = np.random.default_rng(0)
    foods = [f"breakfast {number}" for number in range(20)]
    kinds = np.array(["row"] * 500 + ["column"] * 20)
    layout = Layout(
        ids=as_ids([*range(500), *foods]), coordinates=rng.normal(size=(520, 2)), attributes={"kind": kinds}
    )
    assert texts_of(picture(layout).panels[0]) == foods


def test_long_names_take_two_lines_and_keep_their_ends():
    names = [f"Institute for the Advanced Study of Rather Long Names, building {end}" for end in "AB"]
    layout = Layout(ids=as_ids(names), coordinates=np.eye(2))
    (panel,) = picture(layout, color="id").panels
    assert [(text[:9], text.count("\n"), text[-1]) for text in texts_of(panel)] == [
        ("Institute", 1, "A"),
        ("Institute", 1, "B"),
    ]
    assert [entry.name[-1] for entry in panel.keys[0].entries] == ["A", "B"]
