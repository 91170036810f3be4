"""What the reader asks of a table, whether it is text or has typed columns."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple, Protocol

from mdscli.data import Array
from mdscli.files.ids import Coded


class Contents(NamedTuple):
    labels: list[Coded]  # one for each group of columns that share their labels
    numbers: Array  # (rows, columns) float64, NaN where a cell is empty
    attributes: list[Array]
    nodes: list[Hashable] | None = None  # the caller's own objects for the labels of the first group


class Table(Protocol):
    name: str
    first_id: int  # of rows without ids: 1 in a file, 0 in memory

    def read(self, labels: list[list[int]], numbers: list[int], attributes: list[int]) -> Contents:
        """Return these columns. An attribute is an array of numbers if it can be, or else of text."""

    def label_rows(self) -> Iterator[list[str]]:
        """Yield the cells of each row, for a table whose rows differ in length."""

    def line(self, row: int) -> int:
        """Return the line that holds a row of the last `read`, for a message."""
