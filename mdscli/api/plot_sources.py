"""Read the layouts of a picture, and give each its input."""

from dataclasses import replace

import numpy as np

from mdscli.data import Graph, Input, Layout, subgraph
from mdscli.errors import UsageError
from mdscli.files.graphs import stored_layout
from mdscli.files.ids import match_rows, matched_points, positions
from mdscli.files.read import read_any, read_input, read_layout
from mdscli.options.plot import PlotOptions


def read_layouts(sources: list[object], options: PlotOptions) -> list[Layout]:
    """Return the layouts among the sources.

    Each has the input that is named, or else its own, or else that of an earlier one with the same items.
    """
    reading = replace(options, attributes=None)  # those columns are joined to each layout later
    named = None if options.graph is None else read_input(options.graph, reading)
    layouts = []
    for number, source in enumerate(sources, 1):
        is_array = isinstance(source, np.ndarray)
        may_be_input = named is None and not (is_array and (number > 1 or len(sources) == 1))
        if not may_be_input:
            found: Input | Layout = read_layout(source)
        else:
            found = read_any(source, reading if number == 1 else None, prefers_layout=len(sources) == 1)
        if isinstance(found, Layout):
            layouts.append(replace(found, name=f"layout {number}") if is_array else found)
        else:
            named = found
    if not layouts and named is not None:
        return [_layout_within(named)]

    completed: list[Layout] = []
    names = [layout.name for layout in layouts]
    for number, layout in enumerate(layouts, 1):
        if names.count(layout.name) > 1:
            layout = replace(layout, name=f"{layout.name} ({number})")
        completed.append(with_input(layout, _input_for(layout, named, completed)))
    return completed


def _layout_within(source: Input) -> Layout:
    """Return the positions that a graph file holds."""
    if not isinstance(source, Graph) or source.positions is None:
        raise UsageError(
            f"{source.name} is an input ({source.reading}); name a layout of it too, or use layout --plot"
        )
    is_placed = ~np.isnan(source.positions.sum(axis=1))
    return replace(stored_layout(source), input=subgraph(source, is_placed))


def _input_for(layout: Layout, named: Input | None, earlier: list[Layout]) -> Input | None:
    if named is not None:
        return named
    return layout.input if layout.input is not None else borrowed_input(layout, earlier[::-1])


def borrowed_input(layout: Layout, others: list[Layout]) -> Input | None:
    """Return the first input among those of `others` that has just the layout's items."""
    for other in others:
        if other.input is None or len(other.input) != len(layout):
            continue
        if not layout.has_ids or (positions(layout.ids, other.input.ids) >= 0).all():
            return other.input
    return None


def with_input(layout: Layout, source: Input | None) -> Layout:
    """Return the layout with this input, once its ids and coordinates are known to be sound."""
    if source is not None:
        match_rows(source.ids, layout)
        if not layout.has_ids:
            layout = replace(layout, ids=source.ids, nodes=source.nodes, has_ids=True)
    return replace(layout, input=source, coordinates=matched_points(layout.ids, layout))
