"""A comparison's rows, in memory and in files. Resuming and merging are both a union of rows by key."""

import base64
import csv
import errno
import fcntl
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from mdscli.data import Array, Columns
from mdscli.errors import DataError, UsageError
from mdscli.files.formats import hdf5
from mdscli.files.ids import TEXT
from mdscli.files.source import Source
from mdscli.files.spelling import for_json, restored
from mdscli.options.cluster import shard_numbers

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

    def kinds(self, *names: str) -> set[tuple[Any, ...]]:
        """The distinct values of some columns."""
        return {tuple(row[name] for name in names) for row in self.rows.values()}

    def ordered(self) -> list[Row]:
        return [self.rows[fit] for fit in sorted(self.rows)]


def as_columns(rows: list[Row], kinds: dict[str, type]) -> Columns:
    """A gap is NaN among floats, None among whole numbers, and empty among texts."""
    columns = {}
    for name, kind in kinds.items():
        values = [row[name] for row in rows]
        if kind is str:
            columns[name] = np.array(
                [(each or "").encode(errors="replace").decode() for each in values], TEXT
            )
        else:
            columns[name] = np.array(values, object if kind is int and None in values else kind)
    return columns


def typed_row(cells: dict[str, Any]) -> Row:
    cells = {"shard": None, **cells}
    return {
        name: None if (cell := cells[name]) in ("", None) or cell != cell else kind(cell)
        for name, kind in COLUMNS.items()
    }


def _read_journal(lines: Any, records: Records) -> None:
    for line in lines:
        with suppress(json.JSONDecodeError):  # a kill cut it short, so that fit is still to do
            entry = json.loads(line)
            row, coordinates = typed_row(entry["row"]), None
            if "coordinates" in entry:
                coordinates = np.frombuffer(base64.b64decode(entry["coordinates"]), "<f8")
                coordinates = coordinates.reshape(-1, row["dim"])
            if ids := entry.get("ids"):
                records.ids[row["input"]] = np.array(ids, TEXT if isinstance(ids[0], str) else None)
            records.add(row, coordinates)


def read_records(path: Any) -> Records:
    """From CSV, from HDF5, or from the journal of an unfinished run."""
    source = path if isinstance(path, Source) else Source(path)
    records = Records(source.name)
    try:
        if JOURNAL_MARK.startswith(source.start[: len(JOURNAL_MARK)].strip()):
            with source.open() as file:
                _read_journal(file, records)
        elif hdf5.recognises(source):
            tables = hdf5.read_tables(source)
            columns = {name: values.tolist() for name, values in tables["fits"].items()}
            for cells in zip(*columns.values(), strict=True):
                row = typed_row(dict(zip(columns, cells, strict=True)))
                records.add(row, tables["coordinates"].get(str(row["fit"])))
            records.ids = tables["ids"]
        else:
            text = source.text().decode("utf-8-sig")
            table = csv.DictReader(io.StringIO(text, newline=""))
            if "experiment" not in (table.fieldnames or ()):
                raise KeyError("experiment")
            for line in table:  # by the columns' known types: an input may be named 007
                records.add(typed_row({name: restored(cell) for name, cell in line.items()}))
    except DataError:
        raise
    except (KeyError, ValueError, TypeError, csv.Error):
        raise source.error(
            "it is damaged, or is not a table of fits as `mdscli compare` writes them"
        ) from None
    return records


def merged(paths: list[Any]) -> Records:
    """The whole of one experiment, or a refusal that names what is wrong or missing."""
    files, whole = [read_records(path) for path in paths], Records()
    filled = [each for each in files if each.rows]
    if not filled:
        raise DataError(f"{files[0].name}: it holds no fits")
    model = filled[0].ordered()[0]
    count = shard_numbers(model["shard"] or "1/1")[1]
    for file in filled:
        for experiment, shard in file.kinds("experiment", "shard"):
            if experiment != model["experiment"]:
                raise DataError(f"{file.name} was made with other options or inputs than {filled[0].name}")
            if shard_numbers(shard or "1/1")[1] != count:
                raise DataError(
                    f"{file.name} is shard {shard or '1/1'}, but {filled[0].name} is one of {count};"
                    " merge the shards of one run"
                )
        whole.update(file)
    if lacking := model["fits"] - len(whole.rows):
        seen = {shard or "1/1" for (shard,) in whole.kinds("shard")}
        # Shards beyond the last pair of fits are empty, and so cannot say which they are.
        shards = (f"{index}/{count}" for index in range(1, min(count - len(files) + len(filled), 10**6) + 1))
        absent = [shard for shard in shards if shard not in seen]
        short = min(filled, key=lambda file: len(file.rows)).name
        cause = f"shard {', '.join(absent[:20])} is not among the files" if absent else f"{short} is shortest"
        raise DataError(f"{lacking} of {model['fits']} fits are missing: {cause}")
    whole.rows = {fit: {**row, "shard": None} for fit, row in whole.rows.items()}
    return whole


@contextmanager
def journaling(target: Any, resume: bool, experiment: str, shard: str | None) -> Iterator[Records]:
    """Records that go to `TARGET.partial` as they arrive. With `resume`, they start with the earlier ones."""
    path, records = journal_path(target), Records()
    has_journal = os.path.isfile(path) and os.path.getsize(path) > 0
    if has_journal and not resume:
        raise UsageError(f"{path} holds the fits of an unfinished run; add --resume, or delete it")
    if resume and (has_journal or os.path.exists(target)):
        records = read_records(path if has_journal else target)
        if records.kinds("experiment", "shard") - {(experiment, shard)}:
            raise DataError(
                f"{records.name} was made with other options or inputs;"
                " repeat its command, or choose another -o"
            )
    with open(path, "ab") as records.journal:
        try:
            fcntl.lockf(records.journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks
            if error.errno in (errno.EACCES, errno.EAGAIN):
                raise DataError(f"another run is writing {path}; give each its own -o") from None
        if has_journal:
            records.journal.write(b"\n")  # ends any line that a kill cut short
        try:
            yield records
        finally:
            if not records.journal.tell():
                os.unlink(path)


def journal_path(target: Any) -> str:
    return f"{os.fspath(target)}.partial"
