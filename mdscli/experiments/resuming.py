"""`TARGET.partial`, the journal from which a stopped comparison goes on."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mdscli.errors import DataError, UsageError
from mdscli.experiments.records import Records, read_records


@contextmanager
def journaling(target: Any, resume: bool, experiment: str, shard: str | None) -> Iterator[Records]:
    """Records that go to `TARGET.partial` as they arrive. With `resume`, they start with the earlier ones."""
    path, records = journal_path(target), Records()
    has_journal = os.path.isfile(path) and os.path.getsize(path) > 0
    if has_journal and not resume:
        raise UsageError(f"{path} holds the fits of an unfinished run; add --resume, or delete it")
    if resume and (has_journal or os.path.exists(target)):
        records = read_records(path if has_journal else target)
        if records.distinct("experiment", "shard") - {(experiment, shard)}:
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
