"""Weigh the evidence for each kind of table, and return the specification of the one that fits."""

from dataclasses import dataclass
from typing import NamedTuple

from mdscli.errors import UsageError
from mdscli.files import names
from mdscli.files.delimited.infer import edges, items, values
from mdscli.files.delimited.infer.header import Header, find_header
from mdscli.files.delimited.infer.sample import Column, Grid, Sample, references
from mdscli.files.delimited.infer.square import LabelPositions, Square, bare_square, find_square, labels_match
from mdscli.files.delimited.rows import Row, is_triangle
from mdscli.files.delimited.spec import Kind, Purpose, Role, Roles, TableSpec
from mdscli.files.questions import Choice, UnclearInput, question
from mdscli.options.reading import ReadOptions

_SQUARE_MEANINGS = ("distances", "adjacency")
_PAIR_OPTIONS = ("edge_values", "similarities", "symmetrize", "clip_negative", "largest_component")


class Reading(NamedTuple):
    kind: Kind
    roles: Roles  # of the columns that are not attributes


def specify(sample: Sample, options: ReadOptions, purpose: Purpose) -> tuple[TableSpec, Row | None]:
    """Return a table's specification but for its dialect, and the row that is its header."""
    if square := _square(sample, options, purpose):
        header_row = sample.rows[0] if square.has_header else None
        titles = header_row.cells if header_row else []
        width = max(row.width for row in sample.rows)
        return TableSpec(Kind.SQUARE, square.roles, width, titles), header_row
    header = find_header(sample, options)
    if purpose is Purpose.COLUMNS and header is Header.UNLIKELY:
        header = Header.PRESENT
    is_ragged = bool(options.columns) or purpose is Purpose.NUMBERS or options.input_format == "neighbours"
    grid = Grid(sample, header.is_taken, is_ragged)
    if not is_ragged and _may_lack_weights(grid, options):
        is_ragged = True
        grid = Grid(sample, header.is_taken, is_ragged)
    dropped = grid.find("--drop-columns", options.drop_columns)
    columns = [column for column in grid.columns if column not in dropped] if dropped else grid.columns
    kind, roles = _Evidence(grid, columns, options, purpose).reading()
    ends = [grid.columns[position] for position, role in roles.items() if role is Role.END]
    if kind is Kind.EDGES:
        roles |= {group.position: Role.END_GROUP for group in edges.groups_of(ends, columns)}
    for column in grid.columns:
        is_row_number = column.position == 0 and items.has_row_numbers(grid) and column.counts_rows
        is_nothing = is_row_number or not (column.name or column.labels)
        is_nothing |= kind is Kind.EDGES and column in dropped  # on millions of edges, that saves memory
        roles.setdefault(column.position, Role.NOTHING if is_nothing else Role.ATTRIBUTE)
    spec = TableSpec(
        kind,
        roles,
        grid.width,
        grid.names,
        is_ragged=is_ragged,
        header_is_guessed=header in (Header.LIKELY, Header.UNLIKELY),
        may_start_with_counts=sample.has_header is None and header is Header.ABSENT and grid.width == 2,
        directed=edges.stated_direction(grid),
        is_bipartite=kind is Kind.EDGES and edges.has_two_sides(grid, ends),
    )
    return spec, grid.header


def _may_lack_weights(grid: Grid, options: ReadOptions) -> bool:
    """Tell whether the rows are numeric edges whose values are not fitted, and so may be left out."""
    is_unused = bool(edges.konect_form(grid)) or options.edge_values == "ignore"
    is_unused |= bool(names.end_columns(grid.names)) and not any(map(names.is_length, grid.names))
    is_plain = not grid.has_row_names and all(column.is_numeric for column in grid.columns)
    is_within_header = not grid.names or all(len(row.cells) <= grid.width for row in grid.body)
    return is_unused and is_plain and is_within_header


def _square(sample: Sample, options: ReadOptions, purpose: Purpose) -> Square | None:
    meaning = options.input_format
    first = sample.rows[0].cells
    if options.columns or sample.implied_names is not None or purpose in (Purpose.COLUMNS, Purpose.LABELS):
        return None
    if purpose is Purpose.NUMBERS:
        lengths = [len(row.cells) for row in sample.rows[1:]]
        is_as_long = not sample.is_complete or sample.rows[-1].width == len(sample.rows)
        is_evident = is_triangle(lengths) or (is_as_long and labels_match(sample))
        return find_square(sample, options, insist=False) if is_evident else None
    if meaning not in (None, *_SQUARE_MEANINGS) or options.transpose:
        return None
    if options.measures_rows and not meaning and not labels_match(sample):
        return None  # counts that are mostly 0 can look like a square
    is_named = names.end_columns(first) or (
        not meaning and first[0] == "id" and names.coordinate_columns(first)
    )
    if is_named and not labels_match(sample):
        return None
    square = find_square(sample, options, insist=bool(meaning or options.given("similarities", "symmetrize")))
    if square is None and (meaning == "adjacency" or (meaning and len(first) > 5)):
        grid = Grid(sample, find_header(sample, options).is_taken)
        if meaning == "adjacency" or not edges.named_ends(grid.columns):
            # Reading it as a square will say in what way it is none.
            return bare_square(
                sample, LabelPositions(grid.header is not None, not grid.columns[0].is_numeric)
            )
    return square


@dataclass(eq=False)
class _Evidence:
    """A table that is not square. The options speak first, then the names of its columns, then its cells."""

    grid: Grid
    columns: list[Column]  # those that --drop-columns leaves
    options: ReadOptions
    purpose: Purpose

    def reading(self) -> Reading:
        if not self.columns:
            raise UsageError("--drop-columns leaves no column")
        return self._by_purpose() or self._by_options() or self._by_names() or self._by_cells()

    def _by_purpose(self) -> Reading | None:
        match self.purpose:
            case Purpose.LABELS:
                return Reading(Kind.LABELS, {column.position: Role.ID for column in self.columns})
            case Purpose.COLUMNS:
                ids = names.id_column(self.grid.names) if self.grid.names else None
                return Reading(Kind.COLUMNS, {} if ids is None else {ids: Role.ID})
            case Purpose.NUMBERS:
                return Reading(Kind.POINTS, items.point_roles(self.grid, self.columns, self.options, False))
            case Purpose.SOURCES:
                chosen = self._chosen() or self.columns
                has_pairs = len(chosen) == 4 and chosen[1].shares_labels(chosen[2]) and chosen[3].is_numeric
                is_named = len(chosen) == 4 and (bool(self.options.columns) or edges.holds_sources(chosen))
                if is_named or (has_pairs and not self.options.input_format):
                    roles = [Role.SOURCE, Role.END, Role.END, Role.DISTANCE]
                    return Reading(
                        Kind.SOURCES,
                        {column.position: role for column, role in zip(chosen, roles, strict=True)},
                    )
        return None

    def _by_options(self) -> Reading | None:
        options = self.options
        meaning = options.input_format
        if meaning == "layout":
            return self._layout()
        if meaning == "neighbours":
            return Reading(Kind.NEIGHBOURS, {column.position: Role.END for column in self.columns})
        if meaning in ("points", "counts"):
            return self._points()
        if meaning or options.given(*_PAIR_OPTIONS):
            return self._edges()
        if options.measures_rows or options.transpose:
            has_features = items.takes_categories(options) or any(
                column.is_numeric for column in self.columns
            )
            is_edge_list = not options.columns and bool(edges.declared_ends(self.columns))
            return self._points() if has_features and not is_edge_list else self._edges()
        has_item_options = bool(options.given("id_column", "no_ids"))
        if has_item_options and self.purpose is Purpose.INPUT:
            return self._points()
        if has_item_options:
            return self._layout()
        return self._by_chosen_columns() if options.columns else None

    def _by_chosen_columns(self) -> Reading:
        chosen = self._chosen()
        if len(chosen) in (2, 3):
            first, second = chosen[:2]
            is_measured = first.holds_measurements(second) or second.holds_measurements(first)
            are_ends = bool(edges.named_ends([first, second])) and not items.named_axes(chosen)
            may_be_axes = self.purpose is Purpose.POSITIONS and bool(self.grid.names) and not are_ends
            are_numbers = all(column.is_numeric for column in chosen)
            if not (are_numbers and (is_measured or may_be_axes or items.named_axes(chosen))):
                return self._edges()
        if not all(column.is_numeric for column in chosen) or len(chosen) == 1:
            return self._edges()  # which says what --columns takes
        return self._points() if self.purpose is Purpose.INPUT else self._layout()

    def _by_names(self) -> Reading | None:
        if self.grid.is_nameless or (self._lists_neighbours() and self.columns[0].is_distinct):
            return None
        if edges.declared_ends(self.columns):
            return self._edges()
        if "shared interaction" in self.grid.names:
            raise self.grid.sample.error(
                "this table from Cytoscape has no columns for the ends; export the network as SIF or GraphML"
            )
        axes = items.named_axes(self.columns)
        if axes and all(axis.is_numeric for axis in axes):
            return self._items()
        return self._edges() if edges.holds_sources(self.columns) or edges.named_ends(self.columns) else None

    def _by_cells(self) -> Reading:
        if len(self.columns) == 1 and self.columns[0].has_fractions:
            return self._items()
        ends = edges.ends_by_position(self.grid, self.columns)
        if self._lists_neighbours():
            if self.columns[0].is_distinct:
                return Reading(Kind.NEIGHBOURS, {column.position: Role.END for column in self.columns})
            raise self._unclear("more than two of its columns hold the same labels")
        if edges.are_likely_ends(self.grid, ends, self.columns):
            return self._edges()
        if self.grid.has_row_names and all(column.is_whole for column in self.columns[:3]):
            edges.require_plain_ends(self.grid, ends)  # the header may be a title
        return self._items()

    def _lists_neighbours(self) -> bool:
        """Tell whether a third column holds vertices too, as in an adjacency list."""
        if len(self.columns) < 3 or any(column.is_numeric for column in self.columns[:3]):
            return False
        if self.grid.names and not names.numbers_all_but_first(self.grid.names):
            return False
        first, second, third = self.columns[:3]
        is_vertex = [first.shares_labels(second), first.shares_labels(third), second.shares_labels(third)]
        return sum(is_vertex) > 1

    def _chosen(self) -> list[Column]:
        return self.grid.find("--columns", self.options.columns)

    def _edges(self) -> Reading:
        if self.options.given("id_column", "no_ids"):
            raise UsageError(
                f"--id-column and --no-ids do not apply to {self.grid.sample.name}, an edge list"
            )
        if self.options.columns:
            return Reading(Kind.EDGES, values.chosen_roles(self._chosen()))
        if self.options.input_format != "edges" and edges.holds_sources(self.columns):
            raise self.grid.sample.error(
                f"it holds a table for each value of {self.columns[0].title}; fit them together with"
                " --model, or choose an edge list's columns with --columns"
            )
        ends = edges.named_ends(self.columns) or edges.ends_by_position(self.grid, self.columns)
        edges.require_plain_ends(self.grid, ends)
        are_first = self.options.input_format in ("edges", "pairs") and ends[0] is self.columns[0]
        are_certain = are_first or bool(names.end_columns(self.grid.names))
        if not are_certain and ends[1].holds_measurements(ends[0]):
            raise self._unclear(f"{ends[1].title} holds measurements, not vertices")
        return Reading(Kind.EDGES, values.edge_roles(self.grid, ends, self.columns, self.options))

    def _points(self) -> Reading:
        may_be_long = not items.takes_categories(self.options) or self.options.input_format == "counts"
        if may_be_long and (roles := items.long_counts(self.grid, self.columns, self.options)):
            return Reading(Kind.COUNTS, roles)
        return Reading(Kind.POINTS, items.point_roles(self.grid, self.columns, self.options, True))

    def _layout(self) -> Reading:
        if not self.options.columns and not items.named_axes(self.columns):
            is_square = labels_match(self.grid.sample) and not self.columns[0].is_whole
            if is_square or edges.declared_ends(self.columns):
                form = "a distance table" if is_square else "an edge list"
                raise self.grid.sample.error(f"a layout is expected, and this is {form}; lay it out first")
        return Reading(Kind.LAYOUT, items.layout_roles(self.grid, self.columns, self.options))

    def _items(self) -> Reading:
        """Read a table that is no edge list as a layout, if the caller can use one and it looks like one."""
        has_numbers = any(column.is_numeric for column in self.columns)
        if self.purpose in (Purpose.ANY, Purpose.POSITIONS) and has_numbers:
            layout = self._layout()
            if items.named_axes(self.columns) or self._looks_like_layout(layout.roles):
                return layout
        raise self._unclear("it is neither a square table nor clearly an edge list")

    def _looks_like_layout(self, roles: Roles) -> bool:
        axes = [self.grid.columns[position] for position, role in roles.items() if role is Role.COORDINATE]
        are_measured = any(not axis.is_whole for axis in axes[:2]) or axes[0].holds_measurements(axes[-1])
        are_measured |= axes[-1].holds_measurements(axes[0])
        if Role.ID not in roles.values():
            return are_measured and len(axes) == len(self.columns)
        return are_measured or len(axes) == 2 or (len(axes) == 3 and self.grid.is_nameless)

    def _unclear(self, cause: str) -> UnclearInput:
        choices = self._item_choices()
        choices += self._edge_choices(has_other_choices=bool(choices))
        return question(f"{self.grid.sample.name}: {cause}\n{self.grid.describe()}", choices)

    def _item_choices(self) -> list[Choice]:
        grid = self.grid
        ids = items.point_ids(grid, self.columns)
        features = items.measured_columns(grid, self.columns, ids)
        if not features or (ids is not None and not ids.is_distinct):
            return []
        has_blanks = any("" in column.cells for column in features)
        meaning = "counts" if has_blanks else "points"
        summary = "each row is an item with features" + (", and an empty cell is 0" if has_blanks else "")
        choices = [
            Choice(["--input-format", meaning, *options], f"{summary}; {detail}")
            for options, detail in items.id_choices(grid, self.columns)
        ] or [Choice(["--input-format", meaning], summary)]
        if self.purpose in (Purpose.ANY, Purpose.POSITIONS) and not has_blanks:
            choices.append(Choice(["--input-format", "layout"], "each row is a point with coordinates"))
        return choices

    def _edge_choices(self, has_other_choices: bool) -> list[Choice]:
        choices = []
        if self._lists_neighbours():
            choices.append(
                Choice(["--input-format", "neighbours"], "each row is a vertex and its neighbours")
            )
        ends = edges.likeliest_ends(self.columns, could_be_items=has_other_choices)
        if ends is None and (choices or has_other_choices):
            return choices
        first, second = ends or (self.grid.columns * 2)[:2]
        lengths = [column for column in self.columns[: names.JUDGED_COLUMNS] if names.is_length(column.name)]
        if self.grid.is_nameless and first.position:
            lengths = [column for column in self.columns[second.position + 1 :] if column.has_fractions]
        chosen = [
            first,
            second,
            *(column for column in lengths[:1] if column.is_numeric and column not in (first, second)),
        ]
        options = ["--input-format", "edges", "--columns", references(*chosen)]
        return [*choices, Choice(options, f"each row is an edge from {first.title} to {second.title}")]
