"""Join the files of a comparison's shards."""

import os
from collections.abc import Sequence

from mdscli.errors import DataError
from mdscli.experiments.records import Records, read_records
from mdscli.options.cluster import Shard

MAX_NAMED = 20  # missing shards, in a message


def merged(paths: Sequence[str | os.PathLike[str]]) -> Records:
    """Return the whole of one experiment, or raise an error that names what is wrong or missing."""
    files = [read_records(path) for path in paths]
    filled = [file for file in files if file.rows]
    if not filled:
        raise DataError(f"{files[0].name}: it holds no fits")
    whole = Records()
    for file in filled:
        _require_same_run(file, filled[0])
        whole.update(file)
    expected = filled[0].ordered()[0]["fits"]
    if lacking := expected - len(whole.rows):
        cause = _why_incomplete(filled, empty_files=len(files) - len(filled))
        raise DataError(f"{lacking} of {expected} fits are missing: {cause}")
    whole.rows = {fit: {**row, "shard": None} for fit, row in whole.rows.items()}
    return whole


def _require_same_run(file: Records, first: Records) -> None:
    example = first.ordered()[0]
    count = Shard.parse(example["shard"]).total
    for experiment, text in file.origins():
        shard = Shard.parse(text)
        if experiment != example["experiment"]:
            raise DataError(f"{file.name} was made with other options or inputs than {first.name}")
        if shard.total != count:
            raise DataError(
                f"{file.name} is shard {shard}, but {first.name} is one of {count};"
                " merge the shards of one run"
            )


def _why_incomplete(files: list[Records], empty_files: int) -> str:
    shards = [Shard.parse(text) for file in files for _, text in file.origins()]
    present = {shard.number for shard in shards}
    count = shards[0].total
    # Shards beyond the last pair of fits are empty, and so cannot say which they are.
    last = min(count - empty_files, len(present) + MAX_NAMED)
    if absent := [f"{number}/{count}" for number in range(1, last + 1) if number not in present]:
        return f"shard {', '.join(absent)} is not among the files"
    return f"{min(files, key=lambda file: len(file.rows)).name} is shortest"
