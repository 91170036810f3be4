"""Go on with a stopped comparison, from its journal `TARGET.partial` or from the target itself."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mdscli.errors import DataError, UsageError
from mdscli.experiments.journal import Journal
from mdscli.experiments.records import Records, read_records


def journal_path(target: str | os.PathLike[str]) -> str:
    return f"{os.fspath(target)}.partial"


@contextmanager
def journaling(
    target: str | os.PathLike[str], resume: bool, experiment: str, shard: str | None
) -> Iterator[Records]:
    """Give records that go to the journal as they arrive. With `resume`, they start with the earlier ones."""
    path = journal_path(target)
    has_journal = os.path.isfile(path) and os.path.getsize(path) > 0
    if has_journal and not resume:
        raise UsageError(f"{path} holds the fits of an unfinished run; add --resume, or delete it")
    records = Records()
    if resume and (has_journal or os.path.exists(target)):
        records = read_records(path if has_journal else target)
        if records.origins() - {(experiment, shard)}:
            raise DataError(
                f"{records.name} was made with other options or inputs, or by another version of mdscli;"
                " repeat its command, or choose another -o"
            )
    to_retry = [fit for fit, row in records.rows.items() if row["retry"]]
    for fit in to_retry:
        del records.rows[fit]
    with closing(Journal(path)) as records.journal:
        if to_retry and not has_journal:  # the next run will read the journal alone
            for fit, row in list(records.rows.items()):
                records.add(row, records.coordinates.get(fit))
        yield records
