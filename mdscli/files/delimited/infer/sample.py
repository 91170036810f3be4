"""The first rows of a table, and what each of their columns is like."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

from mdscli.errors import DataError, UsageError, quoted
from mdscli.files import names
from mdscli.files.delimited.rows import Row
from mdscli.files.delimited.text import without_header
from mdscli.files.spelling import any_number, counts_up, is_missing, is_number, is_whole, restored

SAMPLE_ROWS = 300  # that a column is judged by
JUDGED_NUMBERS = 100  # of those, the cells that are parsed
SHOWN_COLUMNS = 12  # in a message
_PLAIN_NUMBERS = re.compile(r"(?:-?\d++(?:\.\d++)?\0)++", re.A)
_NUMBER_RANGE = re.compile(r"(\d{0,9})-(\d{0,9})", re.A)


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    rows: list[Row]  # from the header on, if there is one
    is_complete: bool  # whether these are all the rows
    is_small: bool  # whether they are at least a fair share of them
    has_header: bool | None  # None where neither the user nor the format says
    implied_names: list[str] | None = None  # of the columns of a format that has no header
    numeric_types: list[bool] | None = None  # for each column of a typed table; None for text
    delimiter: str = ""
    has_quotes: bool = False
    marked_lines: dict[int, str] = field(default_factory=dict)  # those that start with # or %, by number

    def error(self, cause: str, row: Row | None = None) -> DataError:
        return DataError(
            f"{self.name}, line {row.line}: {cause}" if row and row.line else f"{self.name}: {cause}"
        )


@dataclass(eq=False)
class Column:
    position: int
    name: str
    cells: list[str]
    has_numeric_type: bool | None = None

    @property
    def title(self) -> str:
        return f"column {quoted(self.name) if self.name else self.position + 1}"

    @property
    def reference(self) -> str:
        """The column as an option would name it: by its name if that is plain, or else by its number."""
        return self.name if re.fullmatch(r"[^\W\d][\w.]{0,39}", self.name) else str(self.position + 1)

    @cached_property
    def labels(self) -> set[str]:
        return set(self.cells) - {""}

    @cached_property
    def share_of_numbers(self) -> float:
        """Among the cells that are not gaps."""
        if self.has_numeric_type is not None:
            return float(self.has_numeric_type)
        cells = self.cells[:JUDGED_NUMBERS]
        if _PLAIN_NUMBERS.fullmatch("\0".join([*cells, ""])):  # one match, for tables of many columns
            return 1
        filled = [cell for cell in cells if not is_missing(cell)]
        return sum(map(is_number, filled)) / max(len(filled), 1)

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, a stray cell aside."""
        return self.share_of_numbers >= 0.75

    @property
    def is_empty(self) -> bool:
        return all(map(is_missing, self.cells))

    @cached_property
    def is_whole(self) -> bool:
        return self.has_numeric_type is not False and is_whole(self.cells)

    @cached_property
    def has_fractions(self) -> bool:
        values = map(any_number, self.cells[:JUDGED_NUMBERS])
        return self.is_numeric and any(value is not None and value % 1 for value in values)

    @property
    def is_distinct(self) -> bool:
        return len(self.labels) == len(self.cells)

    @property
    def counts_rows(self) -> bool:
        return counts_up(self.cells)

    def shares_labels(self, other: "Column") -> bool:
        """Tell whether two columns draw on one set of labels, as the ends of edges do."""
        pairs = [pair for pair in zip(self.cells, other.cells, strict=True) if pair[0] != pair[1]]
        shared = {one for one, _ in pairs} & {another for _, another in pairs} - {""}
        if not (self.is_numeric and other.is_numeric):
            return bool(shared)
        return 3 * len(shared) >= min(len(self.labels), len(other.labels))  # numbers coincide by chance

    def holds_measurements(self, beside: "Column") -> bool:
        """Tell whether it has fractions or negative numbers that, unlike vertices, seldom recur."""
        negative = sum(label.startswith(("-", "−")) for label in self.labels)
        is_unlike_ids = self.has_fractions or 1 < negative < len(self.labels)
        return self.is_numeric and is_unlike_ids and 3 * len(self.labels & beside.labels) < len(self.labels)


class Grid:
    """A sample whose header is settled, as columns."""

    def __init__(self, sample: Sample, has_header: bool, is_ragged: bool = False) -> None:
        self.sample = sample
        self.header = sample.rows[0] if has_header else None
        self.body = sample.rows
        if self.header is not None:
            self.body = sample.rows[1:]
            if sample.numeric_types is None:
                self.body = without_header(self.body, self.header.cells)
        if not self.body:
            raise sample.error("it has a header but no rows; if that line is data, give --no-header")
        widths = Counter(row.width for row in self.body)
        self.width = max(widths, key=lambda width: (widths[width], width > 1))
        self.has_row_names = False  # R's header has no cell for them
        self.names = list(sample.implied_names or [])
        if self.header is not None:
            self.has_row_names = is_one_short(self.header, self.body)
            self.names = [""] * self.has_row_names + list(map(restored, self.header.cells))
            self.width = max(len(self.names), self.header.width)
        filled = max(len(self.names), *(len(row.cells) for row in self.body))
        count = filled if is_ragged else min(filled, self.width)
        if self.names:
            self.names = (self.names + [""] * count)[:count]
        rows = [row.padded(count)[:count] for row in self.body[:SAMPLE_ROWS]]
        types: list[bool | None] = list(sample.numeric_types or repeat(None, count))
        self.columns = [
            Column(position, self.names[position] if self.names else "", list(cells), types[position])
            for position, cells in enumerate(zip(*rows, strict=True))
        ]

    @property
    def is_typed(self) -> bool:
        return self.sample.numeric_types is not None

    @property
    def is_nameless(self) -> bool:
        return names.are_nameless(self.names)

    def find(self, option: str, text: str | None) -> list[Column]:
        """Return the columns that an option lists."""
        found = find_columns(option, text, self.names or [""] * len(self.columns), self.sample.name)
        return [self.columns[position] for position in found]

    def describe(self) -> str:
        """Return a line for each column, with its first cells."""
        lines = []
        for column in self.columns[:SHOWN_COLUMNS]:
            name = f" {quoted(column.name)}" if column.name else ""
            lines.append(f"  column {column.position + 1}{name}: {', '.join(map(quoted, column.cells[:3]))}")
        if len(self.columns) > SHOWN_COLUMNS:
            lines.append(f"  and {len(self.columns) - SHOWN_COLUMNS:,} more columns")
        return "\n".join(lines)


def is_one_short(header: Row, body: list[Row]) -> bool:
    """Tell whether a header lacks the cell above a first column of row names, as R writes it."""
    is_short = bool(body) and min(row.width for row in body) == header.width + 1
    reaches_end = any(len(row.cells) == row.width for row in body)
    return is_short and reaches_end and len({row.cells[0] for row in body}) == len(body)


def references(*columns: Column) -> str:
    """Return columns as an option would list them."""
    return ",".join(column.reference for column in columns)


def listed(text: str | None) -> list[str]:
    """Split an option at its commas. A name that holds a comma stands in double quotes."""
    return [item.strip() for item in next(csv.reader([text], skipinitialspace=True))] if text else []


def find_columns(option: str, text: str | None, titles: list[str], file: str) -> list[int]:
    """Return the positions that an option lists, as names, numbers from 1, or ranges of either."""
    position_of = {title.lower(): position for position, title in reversed(list(enumerate(titles))) if title}
    position_of |= {title: position for position, title in reversed(list(enumerate(titles))) if title}

    def single(item: str) -> int | None:
        if item.isascii() and item.isdigit() and 1 <= int(item[:10]) <= len(titles):
            return int(item) - 1
        return position_of.get(item, position_of.get(item.lower()))

    def span(item: str) -> range | None:
        if (position := single(item)) is not None:
            return range(position, position + 1)
        if option == "--id-column":
            return None
        numbers = _NUMBER_RANGE.fullmatch(item)
        splits = [(item[: colon.start()], item[colon.end() :]) for colon in re.finditer(":", item)]
        for start, end in [(numbers[1], numbers[2])] if numbers else splits:
            first = single(start.strip()) if start else 0
            last = single(end.strip()) if end else len(titles) - 1
            if first is not None and last is not None and first <= last and (start or end):
                return range(first, last + 1)
        return None

    found: list[int] = []
    for item in listed(text):
        if (positions := span(item)) is None:
            known = f" ({', '.join(map(quoted, titles[:SHOWN_COLUMNS]))})" if any(titles) else ""
            raise UsageError(f"{option}: {file} has no column {quoted(item)}, only 1 to {len(titles)}{known}")
        found += positions
    if len(set(found)) < len(found):
        raise UsageError(f"{option} names one column twice")
    if option == "--id-column" and len(found) > 1:
        raise UsageError("--id-column takes one column")
    return found
