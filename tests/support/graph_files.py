"""Helpers for the tests of graph files."""

import numpy as np

from mdscli.data import Layout


def lengths_of(graph):
    """Return a graph as `{"a-b": length}`, with each edge's labels in order."""
    lengths = np.ones(len(graph.edges)) if graph.lengths is None else graph.lengths
    labels = [sorted(map(str, ends)) for ends in graph.ids[graph.edges].tolist()]
    return dict(zip(map("-".join, labels), lengths.tolist(), strict=True))


def listed(graph, *names):
    """Return the listed edges as (source, target, attributes of these names...)."""
    edges = graph.listed_edges()
    columns = [
        graph.ids[edges.sources],
        graph.ids[edges.targets],
        *(edges.attributes[name] for name in names),
    ]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def lists(columns):
    return {name: column.tolist() for name, column in columns.items()}


def placed(input, dim=2):
    """Return a layout of the input at seeded random positions."""
    points = np.random.default_rng(len(input)).normal(size=(len(input), dim))
    return Layout(ids=input.ids, coordinates=points, attributes=dict(input.attributes), input=input)
