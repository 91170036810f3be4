"""The room that each vertex takes when `neato -n2` draws the DOT file that mdscli writes."""

from functools import cache
from unicodedata import east_asian_width

import numpy as np

from mdscli.data import Array, Graph, Items
from mdscli.files.networks import graphviz
from mdscli.files.networks.dot import FONT_SIZE
from mdscli.files.networks.placed_graphs import POINTS_PER_INCH, plain_values

LINE_SPACING = 1.3  # in font sizes
PADDING = 2  # in points, for Graphviz's rounding


@cache
def _letter_width(letter: str) -> float:
    """Return a bound in font sizes. It suits DejaVu Sans, the widest of the usual stand-ins for Helvetica."""
    if letter == "\t":
        return 2.6
    if east_asian_width(letter) in ("W", "F"):
        return 1.3
    if letter in " !'(),-./:;I[]fijlrt|":
        return 0.45
    if letter in "%@MWmw" or not letter.isascii():
        return 1.1
    return 0.66 if letter.islower() or letter.isdigit() else 0.85


def _estimated_boxes(items: Items) -> Array:
    labels = items.ids.tolist()
    if "label" in items.attributes:
        given = plain_values(items.attributes["label"])
        labels = [name if label is None else label for name, label in zip(labels, given, strict=True)]
    boxes = []
    for label in labels:
        lines = str(label).split("\n")
        boxes.append((max(sum(map(_letter_width, line)) for line in lines), LINE_SPACING * len(lines)))
    return (FONT_SIZE * np.array(boxes) + PADDING) / POINTS_PER_INCH


def label_boxes(source: Items) -> Array:
    """Return the width and height of each vertex in inches. Those of a DOT input are Graphviz's own."""
    if isinstance(source, Graph) and source.document and source.document.format == "dot":
        sizes = graphviz.vertex_sizes(source.document.text, source.name)
        return np.array([sizes[str(label)] for label in source.ids.tolist()])
    return _estimated_boxes(source)
