"""A comparison's rows, one for each fit, in memory and in files."""

import csv
import io
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdscli.data import Array, Columns
from mdscli.errors import DataError
from mdscli.experiments.journal import Entry, Journal, is_journal, read_entries
from mdscli.files.formats import hdf5
from mdscli.files.ids import TEXT
from mdscli.files.source import Source
from mdscli.files.spelling import restored
from mdscli.scores.catalogue import MEASURES

Row = dict[str, Any]  # a cell is None where its column does not apply

# The columns that every row has, with their types. docs/compare.md says what they mean.
COLUMNS: dict[str, type] = {
    "input": str,
    "method": str,
    "backend": str,
    "schedule": str,
    "epsilon": float,
    "weights": str,
    "dim": int,
    "via_dim": int,
    "pivots": int,
    "allowance": int,
    "start": int,
    "seed": int,
    "raw_stress": float,
    "normalized_error": float,
    "uniform_error": float,
    "relative_error": float,
    "seconds": float,
    "estimated": int,
    "iterations": int,
    "termination": str,
    "message": str,
    "command": str,
    "fit": int,
    "fits": int,
    "experiment": str,
    "shard": str,
    "retry": int,
}
# The columns that --metrics may add after them.
SCORE_COLUMNS = {name: int if name == "crossings" else float for name in MEASURES if name not in COLUMNS}


@dataclass
class Records:
    """The fits that are done."""

    name: str = ""  # of the file that they came from, for messages
    rows: dict[int, Row] = field(default_factory=dict)  # by fit
    coordinates: dict[int, Array] = field(default_factory=dict)  # by fit
    ids: dict[str, Array] = field(default_factory=dict)  # by input
    journal: Journal | None = None  # where each new fit is saved at once

    def add(self, row: Row, coordinates: Array | None = None) -> None:
        """Keep a fit. If a signal cuts this short, whatever is in the journal is also in memory."""
        if coordinates is not None:
            self.coordinates[row["fit"]] = coordinates
        self.rows[row["fit"]] = row
        if self.journal:
            self.journal.add(Entry(row, coordinates, self.ids.get(row["input"])))

    def update(self, other: "Records") -> None:
        self.rows |= other.rows
        self.coordinates |= other.coordinates
        self.ids |= other.ids

    def origins(self) -> set[tuple[str, str | None]]:
        """Return each experiment and shard that the rows belong to."""
        return {(row["experiment"], row["shard"]) for row in self.rows.values()}

    def ordered(self) -> list[Row]:
        return [self.rows[fit] for fit in sorted(self.rows)]


def scores_in(rows: Iterable[Row]) -> dict[str, type]:
    """Return the columns of `SCORE_COLUMNS` that any of the rows has."""
    present = {name for row in rows for name in row}
    return {name: kind for name, kind in SCORE_COLUMNS.items() if name in present}


def as_columns(rows: list[Row], kinds: dict[str, type]) -> Columns:
    """Turn rows into arrays. A gap is NaN among floats, None among whole numbers, and empty among texts."""
    return {name: _as_array([row.get(name) for row in rows], kind) for name, kind in kinds.items()}


def _as_array(cells: list[Any], kind: type) -> Array:
    if kind is str:
        # A file's name may hold bytes that are not UTF-8.
        return np.array([(cell or "").encode(errors="replace").decode() for cell in cells], TEXT)
    return np.array(cells, object if kind is int and None in cells else kind)


def as_rows(columns: Columns) -> list[Row]:
    values = [column.tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*values, strict=True)]


def typed_row(cells: dict[str, Any]) -> Row:
    """Give each cell its column's type, and each gap None. A missing column raises KeyError."""
    cells = {"shard": None, "retry": 0, **cells}  # a file may lack these two
    kinds = COLUMNS | scores_in([cells])
    return {name: None if _is_gap(cells[name]) else kind(cells[name]) for name, kind in kinds.items()}


def _is_gap(cell: object) -> bool:
    return cell in ("", None) or (isinstance(cell, float) and math.isnan(cell))


def holds_fits(source: Source) -> bool:
    """Tell whether a file is a comparison's: CSV, HDF5 or a journal."""
    if hdf5.recognises(source):
        return hdf5.content(source) == "tables"
    if source.start.strip() and is_journal(source):
        return True
    header = source.start.partition(b"\n")[0].decode("utf-8-sig", "replace")
    names = {name.strip('"\r ') for name in header.split(_separator(header))}
    return {"method", "allowance", "fit", "experiment"} <= names


def read_records(path: str | os.PathLike[str] | Source) -> Records:
    """Read the fits of a CSV or HDF5 file, or of the journal of an unfinished run."""
    source = path if isinstance(path, Source) else Source(path)
    records = Records(source.name)
    try:
        if is_journal(source):
            _read_journal(source, records)
        elif hdf5.recognises(source):
            _read_hdf5(source, records)
        else:
            _read_csv(source, records)
    except DataError:
        raise
    except (KeyError, ValueError, TypeError, csv.Error):
        cause = "it is damaged, or is not a table of fits as `mdscli compare` writes them"
        raise source.error(cause) from None
    return records


def _read_journal(source: Source, records: Records) -> None:
    for entry in read_entries(source):
        if entry.ids is not None:
            records.ids[entry.row["input"]] = entry.ids
        records.add(typed_row(entry.row), entry.coordinates)


def _read_hdf5(source: Source, records: Records) -> None:
    tables = hdf5.read_tables(source)
    for row in map(typed_row, as_rows(tables["fits"])):
        records.add(row, tables["coordinates"].get(str(row["fit"])))
    records.ids = tables["ids"]


def _read_csv(source: Source, records: Records) -> None:
    """Read by the columns' known types, where the usual reader would guess: an input may be named 007."""
    text = source.text().decode("utf-8-sig")
    header, *lines = csv.reader(io.StringIO(text, newline=""), delimiter=_separator(text.partition("\n")[0]))
    if "experiment" not in header:
        raise KeyError("experiment")
    for cells in filter(any, lines):
        records.add(typed_row(dict(zip(header, map(restored, cells), strict=True))))


def _separator(header: str) -> str:
    return "\t" if "\t" in header else ","
