"""A comparison's rows, in memory and in files."""

import base64
import csv
import io
import json
import math
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Array, Columns
from mdscli.errors import DataError
from mdscli.files.formats import hdf5
from mdscli.files.ids import TEXT
from mdscli.files.source import Source
from mdscli.files.spelling import for_json, restored

Row = dict[str, Any]  # None where a column does not apply
COLUMNS: dict[str, type] = {
    **{"input": str, "method": str, "backend": str, "schedule": str, "epsilon": float, "weights": str},
    **dict.fromkeys(["dim", "via_dim", "pivots", "allowance", "start", "seed"], int),
    **dict.fromkeys(["raw_stress", "normalized_error", "uniform_error", "relative_error", "seconds"], float),
    **{"estimated": int, "iterations": int, "termination": str, "message": str, "command": str},
    **{"fit": int, "fits": int, "experiment": str, "shard": str},
}
JOURNAL_MARK = b'{"row": '


@dataclass
class Records:
    name: str = ""  # the file's, for messages
    rows: dict[int, Row] = field(default_factory=dict)  # by fit
    coordinates: dict[int, Array] = field(default_factory=dict)  # by fit
    ids: dict[str, Array] = field(default_factory=dict)  # by input
    journal: BinaryIO | None = None
    _journaled_ids: set[str] = field(default_factory=set)

    def add(self, row: Row, coordinates: Array | None = None) -> None:
        """A signal may cut this short. Whatever is in the journal is then also in memory."""
        if coordinates is not None:
            self.coordinates[row["fit"]] = coordinates
        self.rows[row["fit"]] = row
        if self.journal:
            self.journal.write(self._entry(row, coordinates))
            self.journal.flush()

    def _entry(self, row: Row, coordinates: Array | None) -> bytes:
        entry: dict[str, Any] = {"row": for_json(row)}
        if coordinates is not None:
            entry["coordinates"] = base64.b64encode(coordinates.astype("<f8").tobytes()).decode()
            if row["input"] not in self._journaled_ids:
                entry["ids"] = self.ids[row["input"]].tolist()
                self._journaled_ids.add(row["input"])
        return json.dumps(entry).encode() + b"\n"

    def update(self, other: "Records") -> None:
        self.rows |= other.rows
        self.coordinates |= other.coordinates
        self.ids |= other.ids

    def distinct(self, *names: str) -> set[tuple[Any, ...]]:
        return {tuple(row[name] for name in names) for row in self.rows.values()}

    def ordered(self) -> list[Row]:
        return [self.rows[fit] for fit in sorted(self.rows)]


def as_columns(rows: list[Row], kinds: dict[str, type]) -> Columns:
    """A gap is NaN among floats, None among whole numbers, and empty among texts."""
    columns = {}
    for name, kind in kinds.items():
        values = [row[name] for row in rows]
        if kind is str:
            # A file's name may hold bytes that are not UTF-8.
            texts = [(each or "").encode(errors="replace").decode() for each in values]
            columns[name] = np.array(texts, TEXT)
        else:
            columns[name] = np.array(values, object if kind is int and None in values else kind)
    return columns


def as_rows(columns: Columns) -> list[Row]:
    values = [column.tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*values, strict=True)]


def _is_gap(cell: Any) -> bool:
    return cell in ("", None) or (isinstance(cell, float) and math.isnan(cell))


def typed_row(cells: dict[str, Any]) -> Row:
    cells = {"shard": None, **cells}
    return {name: None if _is_gap(cells[name]) else kind(cells[name]) for name, kind in COLUMNS.items()}


def _read_journal(source: Source, records: Records) -> None:
    with source.open() as lines:
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:  # a kill or a crash cut it short, so that fit is still to do
                continue
            row, coordinates = typed_row(entry["row"]), None
            if "coordinates" in entry:
                coordinates = np.frombuffer(base64.b64decode(entry["coordinates"]), "<f8")
                coordinates = coordinates.reshape(-1, row["dim"])
            if ids := entry.get("ids"):
                records.ids[row["input"]] = np.array(ids, TEXT if isinstance(ids[0], str) else None)
            records.add(row, coordinates)


def _read_hdf5(source: Source, records: Records) -> None:
    tables = hdf5.read_tables(source)
    for row in map(typed_row, as_rows(tables["fits"])):
        records.add(row, tables["coordinates"].get(str(row["fit"])))
    records.ids = tables["ids"]


def _read_csv(source: Source, records: Records) -> None:
    """By the columns' known types, where the usual reader would guess: an input may be named 007."""
    header, *lines = csv.reader(io.StringIO(source.text().decode("utf-8-sig"), newline=""))
    if "experiment" not in header:
        raise KeyError("experiment")
    for cells in filter(any, lines):
        records.add(typed_row(dict(zip(header, map(restored, cells), strict=True))))


def read_records(path: Any) -> Records:
    """From CSV, from HDF5, or from the journal of an unfinished run."""
    source = path if isinstance(path, Source) else Source(path)
    records = Records(source.name)
    is_journal = JOURNAL_MARK.startswith(source.start[: len(JOURNAL_MARK)].strip())
    read = _read_journal if is_journal else _read_hdf5 if hdf5.recognises(source) else _read_csv
    try:
        read(source, records)
    except DataError:
        raise
    except (KeyError, ValueError, TypeError, csv.Error):
        cause = "it is damaged, or is not a table of fits as `mdscli compare` writes them"
        raise source.error(cause) from None
    return records
