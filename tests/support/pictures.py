"""Inputs for pictures, and ways to read a picture back."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.sparse import coo_array, csgraph

from mdscli.api.plot_plan import describe
from mdscli.data import Frames, Layout
from mdscli.files.ids import as_ids
from mdscli.observer import Observer
from mdscli.options.plot import PlotOptions
from mdscli.plots.keys import Legend
from mdscli.plots.picture import Labels, Points
from tests.conftest import ROOT

MESH = ROOT / "examples/mesh.txt"
CITIES = ROOT / "examples/cities.csv"
ODD_LABELS = ["$x^2$", "$\\nosuch$", "<b>bold</b>", "</script>", "a&amp;b", "_under", "%{x}", "back\\N"]


def odd_graph(path):
    """A ring with labels that some language would take for markup."""
    ring = zip(ODD_LABELS, np.roll(ODD_LABELS, 1), strict=True)
    Path(path).write_text("source,target\n" + "".join(f'"{a}","{b}"\n' for a, b in ring))
    return path


def picture(*sources, **options):
    return describe(sources, PlotOptions.parse(options), Observer())


def of_kind(kind, layers):
    return [layer for layer in getattr(layers, "layers", layers) if isinstance(layer, kind)]


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def hops(layout):
    edges, count = layout.input.edges, len(layout)
    return csgraph.shortest_path(coo_array((np.ones(len(edges)), edges.T), (count, count)), directed=False)


def texts_of(panel):
    return [text for layer in of_kind(Labels, panel) for text in layer.texts]


def legend(panel, title):
    """The entries of the legend with this title, by name."""
    (found,) = (key for key in panel.keys if isinstance(key, Legend) and key.title == title)
    return {entry.name: entry for entry in found.entries}


def by_id(panel, layout, value_of):
    """What `value_of(layer, position in the layer)` gives for each point."""
    return {
        layout.ids.tolist()[row]: value_of(layer, at)
        for layer in of_kind(Points, panel)
        if layer.rows is not None
        for at, row in enumerate(layer.rows)
    }


def colours_by_id(panel, layout):
    return by_id(panel, layout, lambda layer, at: layer.colour.colours[layer.colour.codes[at]])


def snapshots():
    """A result of `layout --sequence`, in which `a` leaves and `d` joins."""
    absent = [np.nan, np.nan]
    frames = np.array([[[0, 0], [1, 0], [2, 1], absent], [absent, [1, 0.5], [2, 1], [1, 2]]], np.float32)
    edges = {"snapshot": [0, 0, 1, 1, 1], "source": [0, 1, 1, 1, 2], "target": [1, 2, 2, 3, 3]}
    return Layout(
        ids=as_ids("abcd"),
        coordinates=np.vstack([frames[0, :1], frames[1, 1:]]).astype(float),
        summary={"snapshots": 2},
        diagnostics={"edges": {name: np.array(values) for name, values in edges.items()}},
        frames=Frames(frames, {"snapshot": np.array(["1990", "2000"])}),
    )
