"""Everything that is decided about a table before it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from mdscli.errors import quoted
from mdscli.files.delimited.rows import split_line
from mdscli.files.spelling import is_value

Edit = Callable[[bytes], bytes]  # rewrites a block of text, and keeps its count of lines


class Purpose(Enum):
    """What the caller can use. It is evidence of what a table holds."""

    INPUT = auto()  # a graph, distances or points
    ANY = auto()  # those, or a layout
    POSITIONS = auto()  # a layout if it can be one, or else an input
    SOURCES = auto()  # one or several tables of distances
    NUMBERS = auto()  # any rectangle of numbers
    COLUMNS = auto()  # named columns of any type
    LABELS = auto()  # rows of ids


class Kind(Enum):
    EDGES = auto()  # a row for each edge, or for each pair of items
    NEIGHBOURS = auto()  # a row for each vertex, with its neighbours
    SOURCES = auto()  # a row for each source and pair of items
    SQUARE = auto()  # a row and a column for each item; it may be a triangle
    POINTS = auto()  # a row for each item, with its features
    COUNTS = auto()  # a row for each item and feature, with the amount
    LAYOUT = auto()  # a row for each item, with its coordinates
    COLUMNS = auto()  # named columns, with no further meaning
    LABELS = auto()  # nothing but ids


class Role(Enum):
    ID = auto()
    END = auto()  # of an edge
    END_GROUP = auto()  # within which alone the label of an end is distinct, such as a family
    LENGTH = auto()
    VALUE = auto()  # of an edge, with no clear sign that it is a length
    SOURCE = auto()  # who or what gave a distance
    DISTANCE = auto()
    FEATURE = auto()
    CATEGORY = auto()  # a feature whose values are labels
    FEATURE_NAME = auto()
    COORDINATE = auto()
    ATTRIBUTE = auto()
    NOTHING = auto()  # row numbers, or an empty column


Roles = dict[int, Role]  # by a column's position, in the order in which the columns are used


@dataclass(frozen=True)
class RowShape:
    """How a row of the table looks. It tells a label that starts with # or % from a comment."""

    delimiter: str
    width: int
    number_columns: tuple[int, ...]  # after the first

    def fits(self, line: str) -> bool:
        has_lone_mark = line.lstrip()[1:2] in " \t#%"
        if has_lone_mark and (self.delimiter == " " or not self.number_columns):
            return False
        row = split_line(line, self.delimiter)
        if row.width != self.width or len(row.cells) < 2:
            return False
        cells = row.padded(self.width)
        return all(is_value(cells[position]) for position in self.number_columns)


@dataclass(frozen=True)
class Dialect:
    """How the text of a file becomes rows of data."""

    delimiter: str  # a space stands for any run of spaces and tabs
    edits: tuple[Edit, ...] = ()
    decimal: str = ""  # the decimal mark; if empty, the first number that shows one settles it
    first_line: int = 1  # of the data, below any title and header
    header_cells: tuple[str, ...] = ()  # a row that repeats them is passed over
    has_comments: bool = True  # if false, # and % are ordinary characters
    row_shape: RowShape | None = None
    keeps_marked_rows: bool = False  # whether a line that starts with # or %, and fits `row_shape`, is data

    def edited(self, block: bytes) -> bytes:
        for edit in self.edits:
            block = edit(block)
        return block


@dataclass(frozen=True)
class TableSpec:
    kind: Kind
    roles: Roles  # one for every column
    width: int  # the cells in a row
    names: list[str] = field(default_factory=list)  # of every column, or none at all
    dialect: Dialect | None = None  # None for a table that is not text
    is_ragged: bool = False  # whether a row may have more cells, or fewer
    header_is_guessed: bool = False  # if so, the whole table must bear the guess out
    may_start_with_counts: bool = False  # whether the first row could count the vertices and edges
    directed: bool | None = None  # of edges, where the file says
    is_bipartite: bool = False  # whether the two ends of an edge are numbered separately

    def columns(self, *roles: Role) -> list[int]:
        """Return the positions of the columns that have any of these roles."""
        return [position for position, role in self.roles.items() if role in roles]

    def name(self, position: int) -> str:
        return self.names[position] if position < len(self.names) else ""

    def title(self, position: int) -> str:
        """Return a column's name or number, for a message."""
        name = self.name(position)
        return f"column {quoted(name) if name else position + 1}"

    def unique_names(self, positions: list[int]) -> list[str]:
        """Return a name for each of these columns, though they may have none, or share one."""
        found: dict[str, None] = {}
        for position in positions:
            name = self.name(position) or f"column{position + 1}"
            while name in found:
                name += f"_{position + 1}"
            found[name] = None
        return list(found)

    def describe_ids(self) -> str:
        """Return the clause of a reading that says where the ids came from."""
        return "".join(f", ids from {self.title(position)}" for position in self.columns(Role.ID))

    def describe_attributes(self) -> str:
        """Return the clause of a reading that names the columns which are kept, but not fitted."""
        kept = self.columns(Role.ATTRIBUTE)
        if len(kept) > 1:
            return f", {self.title(kept[0])} and {len(kept) - 1:,} more as attributes"
        return f", {self.title(kept[0])} as an attribute" if kept else ""
