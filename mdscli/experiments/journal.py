"""The journal of an unfinished comparison: a line of JSON for each fit, added as it finishes."""

import base64
import errno
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.errors import DataError
from mdscli.files.ids import TEXT
from mdscli.files.source import Source
from mdscli.files.spelling import for_json
from mdscli.files.targets import naming_in_errors

FIRST_BYTES = b'{"row": '  # of every line


class Entry(NamedTuple):
    row: dict[str, Any]
    coordinates: Array | None = None
    ids: Array | None = None  # those of the fit's input, kept with its coordinates


class Journal:
    """A journal that is open for adding to. No other run can open it meanwhile."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._inputs_with_ids: set[str] = set()
        self._file = open(path, "ab")  # noqa: SIM115 - `close` closes it
        self._lock()
        if self._file.tell():
            self._write(b"\n")  # ends any line that a kill cut short

    def add(self, entry: Entry) -> None:
        line: dict[str, Any] = {"row": for_json(entry.row)}
        if entry.coordinates is not None:
            line["coordinates"] = base64.b64encode(entry.coordinates.astype("<f8").tobytes()).decode()
            if entry.ids is not None and entry.row["input"] not in self._inputs_with_ids:
                line["ids"] = entry.ids.tolist()
                self._inputs_with_ids.add(entry.row["input"])
        self._write(json.dumps(line).encode() + b"\n")

    def close(self) -> None:
        """Close the file, and remove it if it holds nothing."""
        with suppress(OSError):  # what is left to flush has failed once already, and been reported
            self._file.close()
        with suppress(FileNotFoundError):
            if not os.path.getsize(self._path):
                os.unlink(self._path)

    def _write(self, line: bytes) -> None:
        with naming_in_errors(self._path):
            self._file.write(line)
            self._file.flush()

    def _lock(self) -> None:
        import fcntl  # here, since only POSIX has it

        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks, and go without
            if error.errno in (errno.EACCES, errno.EAGAIN):
                self._file.close()
                raise DataError(f"another run is writing {self._path}; give each its own -o") from None


def is_journal(source: Source) -> bool:
    """Tell whether a file is a journal, even one that was cut short in its first bytes."""
    return FIRST_BYTES.startswith(source.start[: len(FIRST_BYTES)].strip())


def read_entries(source: Source) -> Iterator[Entry]:
    with source.open() as lines:
        for text in lines:
            try:
                line = json.loads(text)
            except ValueError:  # a kill or a full disk cut it short, so that fit is still to do
                continue
            entry = Entry(line["row"])
            if "coordinates" in line:
                values = np.frombuffer(base64.b64decode(line["coordinates"]), "<f8")
                entry = entry._replace(coordinates=values.reshape(-1, entry.row["dim"]))
            if ids := line.get("ids"):
                entry = entry._replace(ids=np.array(ids, TEXT if isinstance(ids[0], str) else None))
            yield entry
