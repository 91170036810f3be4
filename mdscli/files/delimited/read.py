"""Read a table by its specification."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array, Columns, DistanceTable, Graph, Input, Layout
from mdscli.errors import DataError
from mdscli.files.delimited import squares
from mdscli.files.delimited.infer import confirm, infer_text, infer_typed
from mdscli.files.delimited.spec import Kind, Purpose, Role, TableSpec
from mdscli.files.delimited.table import Contents, Table
from mdscli.files.delimited.text import TextTable
from mdscli.files.delimited.typed import TypedTable
from mdscli.files.edge_values import uses_values, value_title
from mdscli.files.graphs import Edges, from_edges, pair_table
from mdscli.files.ids import (
    TEXT,
    Coded,
    as_ids,
    factorize,
    factorize_text,
    merge_spellings,
    require_distinct,
    two_sided,
)
from mdscli.files.matrices import Matrix, to_layout
from mdscli.files.points import coded_categories, from_cells
from mdscli.files.source import Source
from mdscli.native.resources import require_memory
from mdscli.options.reading import ReadOptions


class TableReader:
    """A table, with all that has been decided about it."""

    def __init__(self, data: Source | TypedTable, options: ReadOptions, purpose: Purpose) -> None:
        self.name = data.name
        self.options = options
        self.table: Table
        if isinstance(data, Source):
            self.spec = infer_text(data, options, purpose)
            assert self.spec.dialect is not None
            self.table = TextTable(data, self.spec, self.spec.dialect)
        else:
            self.spec = infer_typed(data, options, purpose)
            self.table = data

    def read(self) -> Input | Layout | Matrix:
        match self.spec.kind:
            case Kind.EDGES:
                return self._edges()
            case Kind.NEIGHBOURS:
                return self._neighbours()
            case Kind.SQUARE:
                return self._square()
            case Kind.COUNTS:
                return self._counts()
            case Kind.LAYOUT:
                return to_layout(self._items(Role.COORDINATE), allows_gaps=self.options.allows_gaps)
        return self._mixed_items() if self.spec.columns(Role.CATEGORY) else self._items(Role.FEATURE)

    def read_columns(self) -> Columns:
        """Return every column by name. The ids stay as typed, and other columns of numbers become numbers."""
        ids = self.spec.columns(Role.ID)
        others = self.spec.columns(Role.ATTRIBUTE)
        contents = self.table.read([[position] for position in ids], [], others)
        columns = [labels[codes[:, 0]] for labels, codes in contents.labels] + contents.attributes
        return _by_name(self.spec, dict(zip(ids + others, columns, strict=True)))

    def read_labels(self) -> Coded:
        """Return every cell as a label."""
        return self.table.read([self.spec.columns(Role.ID)], [], []).labels[0]

    def read_sources(self) -> dict[str, DistanceTable]:
        """Return a table of distances for each source. All have the same items."""
        groups = [self.spec.columns(Role.END), self.spec.columns(Role.SOURCE)]
        contents = self._read(groups, self.spec.columns(Role.DISTANCE), [])
        items, sources = contents.labels
        self._reserve(len(sources.labels) * len(items.labels) ** 2)
        source_of_row = sources.codes[:, 0]
        order = np.argsort(source_of_row, kind="stable")
        rows_of_source = np.split(order, np.cumsum(np.bincount(source_of_row))[:-1])
        tables = {}
        for label, rows in zip(sources.labels.tolist(), rows_of_source, strict=True):
            pairs = Edges(items.labels, *items.codes[rows].T)
            table = pair_table(pairs, contents.numbers[rows, 0], self.options, f"{self.name} ({label})")
            tables[str(label)] = replace(table, nodes=contents.nodes)
        return tables

    def _reserve(self, values: int) -> None:
        require_memory(8 * values, f"{self.name}: a table of {values:,} values", "use a smaller input")

    def _read(self, labels: list[list[int]], numbers: list[int], attributes: list[int]) -> Contents:
        """Return these columns, none of whose labels may be empty."""
        contents = self.table.read(labels, numbers, attributes)
        for group, coded in zip(labels, contents.labels, strict=True):
            if coded.labels.dtype.kind == "T" and (is_empty := coded.labels == "").any():
                row, side = np.argwhere(coded.codes == is_empty.argmax())[0]
                raise DataError(
                    f"{self.name}, line {self.table.line(row)}: {self.spec.title(group[side])} is empty;"
                    " give it a label, or remove the row"
                )
        return contents

    def _items(self, role: Role) -> Matrix:
        """Return a table with a row for each item, whose numbers are the columns with this role."""
        spec = self.spec
        ids = spec.columns(Role.ID)
        numbers = spec.columns(role)
        kept = spec.columns(Role.ATTRIBUTE)
        contents = self._read([ids] if ids else [], numbers, kept)
        matrix = Matrix(
            contents.numbers,
            names=[spec.name(position) for position in numbers] if spec.names else None,
            name=self.name,
            first_id=self.table.first_id,
            attributes=dict(zip(spec.unique_names(kept), contents.attributes, strict=True)),
            nodes=contents.nodes,
            details=spec.describe_ids() + spec.describe_attributes(),
        )
        for labels, codes in contents.labels:
            matrix.ids = labels if len(labels) == len(codes) else labels[codes[:, 0]]
        return matrix

    def _mixed_items(self) -> Matrix:
        """Return features of which some are categories. Those are attributes too, to colour a picture by."""
        spec = self.spec
        features = spec.columns(Role.FEATURE, Role.CATEGORY)
        worded = spec.columns(Role.CATEGORY)
        matrix = self._items(Role.FEATURE)
        cells = self.table.read([], [], worded).attributes
        values = np.empty((len(cells[0]), len(features)))
        values[:, np.isin(features, worded, invert=True)] = matrix.values.reshape(len(values), -1)
        for position, column in zip(worded, cells, strict=True):
            place = features.index(position)
            values[:, place], matrix.categories[place] = coded_categories(column)
        matrix.attributes |= dict(zip(spec.unique_names(worded), cells, strict=True))
        names = [spec.name(position) for position in features] if spec.names else None
        return replace(matrix, values=values, names=names)

    def _square(self) -> Matrix:
        spec = self.spec
        distances = spec.columns(Role.DISTANCE)
        leading = len(spec.columns(Role.ID))
        is_bare = distances == list(range(leading, len(spec.roles)))
        if is_bare and isinstance(self.table, TextTable):
            return squares.from_rows(self.table.number_rows(leading), spec.names, self.name)
        items = self._items(Role.DISTANCE)
        labels = [] if items.ids is None else items.ids.astype(TEXT).tolist()
        square = squares.assemble(list(items.values), labels, items.names or [], self.name)
        if len(square.values) != len(items.values):  # a triangle that names an item only at the top
            return square
        return replace(square, attributes=items.attributes, nodes=items.nodes, details=items.details)

    def _counts(self) -> Matrix:
        """Return a row for each item and a column for each feature. Repeats add up, and the rest is 0."""
        spec = self.spec
        groups = [spec.columns(Role.ID), spec.columns(Role.FEATURE_NAME)]
        contents = self._read(groups, spec.columns(Role.FEATURE), [])
        items, features = contents.labels
        shape = len(items.labels), len(features.labels)
        cells = items.codes[:, 0], features.codes[:, 0]
        return Matrix(
            from_cells(shape, cells, contents.numbers[:, 0], self.name),
            items.labels,
            features.labels.astype(TEXT).tolist(),
            self.name,
            nodes=contents.nodes,
            details=f"{spec.describe_ids()}, features from {spec.title(groups[1][0])}",
        )

    def _neighbours(self) -> Input:
        labels: list[str] = []
        first: list[int] = []  # of each edge, as a position in `labels`
        second: list[int] = []
        for cells in self.table.label_rows():
            vertex, *neighbours = [cell for cell in cells if cell]
            start = len(labels)
            labels += [vertex.removesuffix(":") or vertex, *neighbours]
            first += [start] * len(neighbours)
            second += range(start + 1, len(labels))
        ids, codes = merge_spellings(*factorize_text(labels), self.name)
        return from_edges(Edges(ids, codes[first], codes[second]), self.options, self.name, "adjacency list")

    def _edges(self) -> Input:
        spec = self.spec
        ends = spec.columns(Role.END)
        value = spec.columns(Role.LENGTH, Role.VALUE)
        are_lengths = bool(spec.columns(Role.LENGTH))
        fitted = value if uses_values(self.options, are_lengths) else []  # these must be numbers
        kept = sorted({*value, *spec.columns(Role.ATTRIBUTE)}.difference(fitted))
        groups = spec.columns(Role.END_GROUP)
        contents = self._read([groups, ends] if groups else [ends], fitted, kept)
        ids, codes = _within_groups(*contents.labels) if groups else contents.labels[0]
        if groups:
            require_distinct(ids, self.name)
        confirm.first_row(spec, ids, codes, self.table)
        if spec.dialect is not None:
            ids, codes = merge_spellings(ids, codes, self.name)
        column_at = dict(zip(fitted + kept, [*contents.numbers.T, *contents.attributes], strict=True))
        edges = Edges(
            ids,
            codes[:, 0],
            codes[:, 1],
            are_lengths=are_lengths,
            line_of=self.table.line,
            directed=spec.directed,
            attributes=_edge_attributes(spec, column_at, value_title(self.options, are_lengths)),
        )
        for position in value:
            edges.values = column_at[position] if column_at[position].dtype.kind in "iuf" else None
            edges.values_name = spec.title(position)
        if spec.is_bipartite:
            _number_sides_apart(edges)
        found = from_edges(edges, self.options, self.name, _describe_edge_list(spec))
        if isinstance(found, Graph):
            confirm.has_structure(spec, found, column_at, self.options)
            found.reading += spec.describe_attributes()
        found.nodes = None if groups or spec.is_bipartite else contents.nodes
        return found


def _within_groups(groups: Coded, members: Coded) -> Coded:
    """Return labels such as `family_individual`."""
    count = len(members.labels)
    keys, codes = factorize(groups.codes.astype(np.int64) * count + members.codes)
    parts = zip(groups.labels[keys // count].tolist(), members.labels[keys % count].tolist(), strict=True)
    return Coded(as_ids(f"{group}_{member}" for group, member in parts), codes)


def _edge_attributes(spec: TableSpec, column_at: dict[int, Array], default: str) -> Columns:
    """Name the columns beside the ends. A nameless column of values gets the `default`."""
    by_role = {Role.LENGTH: default, Role.VALUE: default}
    names = [spec.name(position) or by_role.get(role, "") for position, role in sorted(spec.roles.items())]
    return _by_name(replace(spec, names=names), column_at)


def _by_name(spec: TableSpec, column_at: dict[int, Array]) -> Columns:
    positions = sorted(column_at)
    return dict(zip(spec.unique_names(positions), map(column_at.__getitem__, positions), strict=True))


def _describe_edge_list(spec: TableSpec) -> str:
    form = "bipartite edge list" if spec.is_bipartite else "edge list"
    first, second = spec.columns(Role.END)
    return form if (first, second) == (0, 1) else f"{form} from {spec.title(first)} to {spec.title(second)}"


def _number_sides_apart(edges: Edges) -> None:
    """Give separate ids to the two sides of a bipartite graph, each of which the file numbers from 1."""
    left, edges.first = np.unique(edges.first, return_inverse=True)
    right, second = np.unique(edges.second, return_inverse=True)
    edges.ids = two_sided(edges.ids[left], edges.ids[right])
    edges.second = second + len(left)
