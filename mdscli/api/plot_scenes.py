"""Gather all that is drawn of a layout: read the files, and work out the variables that the options name."""

import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mdscli.api.plot_features import feature_variable, species_of
from mdscli.api.plot_values import Rows, as_size
from mdscli.data import Array, Columns, Graph, Layout, ListedEdges, PointTable, take_rows
from mdscli.errors import UsageError
from mdscli.files.attributes import joined_columns
from mdscli.files.ids import match_rows
from mdscli.files.read import read_columns
from mdscli.grid.tiling import Tiling
from mdscli.observer import Observer
from mdscli.options.marks import SYMBOLS
from mdscli.options.plot import PlotOptions
from mdscli.plots.misfit import Misfit, saved_pairs
from mdscli.plots.naming import unfolded_columns
from mdscli.plots.palettes import as_colour, parse_palette
from mdscli.plots.scene import Biplot, Edges, Pairs, PointMarks, Scene, Species
from mdscli.plots.text import texts_of
from mdscli.plots.variables import Variable
from mdscli.plots.views import TRACE_IT, lacks

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_ARROWS_UNASKED = 3000  # more arrowheads are only blots


class ColumnFile(NamedTuple):
    """A table that `--color-file` or `--attributes` names."""

    name: str
    columns: Columns


def read_column_files(options: PlotOptions) -> list[ColumnFile]:
    """Read the tables of further columns, once for all the layouts."""
    files = []
    for source in options.attributes, options.color_file:
        if source is not None:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table of columns"
            files.append(ColumnFile(name, read_columns(source)))
    return files


@dataclass
class SceneBuilder:
    """Builds the scene of one layout. Each costly part is worked out only if an option or a view needs it."""

    layout: Layout
    options: PlotOptions
    column_files: list[ColumnFile]
    notes: list[str]
    observer: Observer

    def build(self, tiling: Tiling | None, with_pairs: bool) -> Scene:
        """Return the scene. `with_pairs` adds those of a Shepard diagram."""
        biplot = self._biplot()
        marks = self._point_marks(biplot)
        columns = dict(self._points.columns)
        if self._degrees is not None:
            columns.setdefault("degree", self._degrees)
        for role, variable in ("colour", marks.colour), ("size", marks.size), ("symbol", marks.symbol):
            if isinstance(variable, Variable):
                columns.setdefault(variable.title or role, variable.values)
        pairs = self._pairs() if with_pairs else None
        return Scene(self.layout, marks, self._edges(), biplot, columns, self._degrees, tiling, pairs)

    @cached_property
    def _rows_of_input(self) -> Array:
        """The layout's row for each item of its input."""
        assert self.layout.input is not None
        if self.layout.input.ids is self.layout.ids:
            return np.arange(len(self.layout), dtype=np.int32)
        return match_rows(self.layout.input.ids, self.layout).astype(np.int32)

    @cached_property
    def _input_rows(self) -> Array:
        """The input's row for each point of the layout."""
        return np.argsort(self._rows_of_input)

    @cached_property
    def _graph(self) -> Graph | None:
        return self.layout.input if isinstance(self.layout.input, Graph) else None

    @cached_property
    def _degrees(self) -> Array | None:
        return None if self._graph is None else self._count_ends(self._graph.edges.ravel())

    def _count_ends(self, ends: Array) -> Array:
        return np.bincount(ends, minlength=len(self.layout))[self._input_rows]

    @cached_property
    def _points(self) -> Rows:
        """The columns of the points. A file's hide the layout's, which hide the input's."""
        layout = self.layout
        columns = {} if layout.input is None else take_rows(layout.input.attributes, self._input_rows)
        columns |= layout.attributes
        for file in self.column_files:
            columns |= joined_columns(file.columns, layout, file.name)
        owner = " with ".join([layout.name, *(file.name for file in self.column_files)])
        hint = "" if self.column_files else "; --color-file FILE adds the columns of a table"
        return Rows("point", len(layout), owner, columns, self._by_point, self._derived_columns(), hint)

    def _derived_columns(self) -> dict[str, Callable[[], Variable]]:
        layout = self.layout

        def amount(title: str, values: Callable[[], Array]) -> Callable[[], Variable]:
            return lambda: Variable(title, values(), is_amount=True)

        derived = {
            "degree": amount("degree", lambda: self._count_ends(self._require_graph().edges.ravel())),
            "stress": amount("% of the stress", self._stress_shares),
            "id": lambda: Variable("id", layout.ids),
        }
        if self._graph is not None and self._graph.listed_edges().directed is not False:
            listed = self._graph.listed_edges()
            derived["in_degree"] = amount("in-degree", lambda: self._count_ends(listed.targets))
            derived["out_degree"] = amount("out-degree", lambda: self._count_ends(listed.sources))
        for name, values in layout.diagnostics.get("points", {}).items():
            derived.setdefault(name, partial(Variable, name, values))
        if isinstance(layout.input, PointTable):
            for column, name in enumerate(layout.input.feature_names or ()):
                derived.setdefault(name, partial(feature_variable, layout.input, column, self._input_rows))
        return derived

    @cached_property
    def _keys(self) -> list[Hashable]:
        """What a Python caller calls each point."""
        layout = self.layout
        if layout.nodes is None and layout.input is not None and layout.input.nodes is not None:
            return [layout.input.nodes[row] for row in self._input_rows]
        return layout.ids.tolist() if layout.nodes is None else layout.nodes

    def _by_point(self, mapping: Mapping[Hashable, Any]) -> list[Any]:
        by_text = {str(key): value for key, value in mapping.items()}
        return [mapping[key] if key in mapping else by_text.get(str(key)) for key in self._keys]

    def _point_marks(self, biplot: Biplot) -> PointMarks:
        options = self.options
        points = self._points
        colour = points.variable_or(_as_colour, "color", options.color)
        if colour is None:
            colour = biplot.ellipses or biplot.hulls
        if colour is None and unfolded_columns(self.layout) is not None:
            colour = points.variable("color", "kind")
        if not isinstance(colour, Variable):
            options.refuse("palette", "classes", because="unless --color names a column")
        is_grouping = colour is not None and colour in (biplot.ellipses, biplot.hulls)
        return PointMarks(
            colour,
            None if options.palette is None else parse_palette(options.palette),
            True if is_grouping and options.classes is None else options.classes,
            points.variable_or(as_size, "point_size", options.point_size),
            points.variable_or(_as_symbol, "symbol", options.symbol),
            self._names(),
            None if options.images is None else self._images(),
        )

    def _names(self) -> Array | None:
        """Return the labels: those of --label, or else a graph file's own, where they are not the ids."""
        if (variable := self._points.variable("label", self.options.label)) is not None:
            return variable.values
        labels = self._points.columns.get("label")
        if self._graph is None or labels is None or labels.dtype.kind != "T":
            return None
        names = np.where(labels == "", self.layout.ids.astype(labels.dtype), labels)
        are_classes = 2 * len(set(names.tolist())) <= len(names)
        return None if are_classes else names

    def _images(self) -> "list[Image | None]":
        from mdscli.files.thumbnails import read_thumbnails

        asked = self.options.images
        if isinstance(asked, str):
            variable = self._points.variable("images", asked)
            assert variable is not None
            sources: Any = texts_of(variable.values)
        else:
            sources = list(self._points.values_of("images", asked))
        holders = [*(file.name for file in self.column_files), self.layout.name]
        if self.layout.input is not None:
            holders.append(self.layout.input.name)
        folders = [Path(), *(Path(name).parent for name in holders)]
        return read_thumbnails(
            sources, list(dict.fromkeys(folders)), self.options.thread_count, self.observer
        )

    def _require_graph(self) -> Graph:
        if self._graph is None:
            raise lacks(self.layout, "edges", "if it is the layout of a graph, name the graph before it")
        return self._graph

    def _edges(self) -> Edges:
        """Return each edge once, or else as the input lists them, where direction or a column is drawn."""
        options = self.options
        if self._graph is None and not options.given("edge_color", "edge_width", "edge_opacity", "arrows"):
            return Edges()
        graph = self._require_graph()
        listed = graph.listed_edges()
        if options.arrows and listed.directed is False:
            raise UsageError(f"--arrows does not apply to {graph.name}, whose edges have no direction")
        has_arrows = options.arrows
        if has_arrows is None:
            has_arrows = bool(listed.directed) and len(listed) <= MAX_ARROWS_UNASKED

        rows = self._edge_rows(graph, listed)
        colour = rows.variable_or(_as_colour, "edge_color", options.edge_color)
        width = rows.variable_or(as_size, "edge_width", options.edge_width)
        ends = graph.edges
        if has_arrows or isinstance(colour, Variable) or isinstance(width, Variable):
            ends = np.column_stack([listed.sources, listed.targets])
        if graph.ids is not self.layout.ids:
            ends = self._rows_of_input[ends]
        return Edges(ends, has_arrows, colour, width, options.edge_opacity)

    def _edge_rows(self, graph: Graph, listed: ListedEdges) -> Rows:
        def by_edge(mapping: Mapping[Hashable, Any]) -> list[Any]:
            """An edge is a pair of vertices, in either order unless the graph is directed."""
            pairs = {
                tuple(map(str, key[:2])): value for key, value in mapping.items() if isinstance(key, tuple)
            }
            if not listed.directed:
                pairs = {pair[::-1]: value for pair, value in pairs.items()} | pairs
            names = [str(self._keys[row]) for row in self._rows_of_input]
            ends = zip(listed.sources.tolist(), listed.targets.tolist(), strict=True)
            return [pairs.get((names[source], names[target])) for source, target in ends]

        return Rows("edge", len(listed), f"the list of edges of {graph.name}", listed.attributes, by_edge)

    def _biplot(self) -> Biplot:
        options = self.options
        return Biplot(
            self._points.variable("ellipses", options.ellipses),
            options.ellipse_of == "mean",
            self._points.variable("hulls", options.hulls),
            tuple(self._vectors()),
            None if options.species is None else self._species(options.species),
        )

    def _vectors(self) -> list[Variable]:
        """Return the variables of --vectors: columns by name, or a caller's table of them."""
        asked = self.options.vectors
        if asked is None:
            return []
        if isinstance(asked, str):
            asked = [asked] if self._points.has(asked) else [name.strip() for name in asked.split(",")]
        if getattr(asked, "ndim", None) == 1:
            asked = {getattr(asked, "name", None) or "vector": asked}
        if hasattr(asked, "keys"):
            columns = {str(name): asked[name] for name in asked}
            found = {name: self._points.variable("vectors", values) for name, values in columns.items()}
            return [Variable(name, variable.values) for name, variable in found.items() if variable]
        if not isinstance(asked, list | tuple) or not all(isinstance(name, str) for name in asked):
            raise UsageError(
                "--vectors takes the names of columns, a data frame, or a dict of arrays by name"
            )
        return [variable for name in asked if (variable := self._points.variable("vectors", name))]

    def _species(self, shown: int) -> Species:
        table = self.layout.input
        if not isinstance(table, PointTable):
            raise lacks(self.layout, "table of abundances", "name the table of counts before it")
        return species_of(table, self._input_rows, shown)

    @cached_property
    def _misfit(self) -> Misfit:
        layout = self.layout
        if layout.input is None:
            raise lacks(layout, "distances to compare with", "name the graph or table before it")
        misfit = Misfit(layout, layout.input, self.options.weights, self.options.thread_count)
        if misfit.scale != 1:
            scale = f"{misfit.scale:.3g} times the input's scale"
            self.notes.append(f"{layout.name} is drawn at {scale}; its stress allows for that.")
        return misfit

    def _stress_shares(self) -> Array:
        """Follow the run's own transform and weights, unless --weights names others."""
        from mdscli.api.model_stress import model_stress

        if self.options.weights is None:
            saved = self.layout.diagnostics.get("points", {}).get("stress_share")
            if saved is not None:
                return saved
            if own := model_stress(self.layout, self.options.thread_count, self.observer):
                return own.per_point
        return self._misfit.stress_shares(self.observer)

    def _pairs(self) -> Pairs:
        if table := self.layout.diagnostics.get("pairs"):
            return saved_pairs(table)
        if self.layout.summary.get("transform", "ratio") != "ratio":
            raise lacks(self.layout, "disparities", TRACE_IT)
        return self._misfit.pairs()


def _as_colour(value: object) -> str | None:
    return as_colour(value) if isinstance(value, str) else None


def _as_symbol(value: object) -> str | None:
    return str(value).lower() if str(value).lower() in SYMBOLS else None
