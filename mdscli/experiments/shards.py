"""Join the files of a comparison's shards."""

from typing import Any

from mdscli.errors import DataError
from mdscli.experiments.records import Records, read_records
from mdscli.options.cluster import shard_numbers

MOST_NAMED = 20  # missing shards, in a message


def merged(paths: list[Any]) -> Records:
    """The whole of one experiment, or a refusal that names what is wrong or missing."""
    files, whole = [read_records(path) for path in paths], Records()
    filled = [each for each in files if each.rows]
    if not filled:
        raise DataError(f"{files[0].name}: it holds no fits")
    first, example = filled[0].name, filled[0].ordered()[0]
    count, seen = shard_numbers(example["shard"])[1], set()
    for file in filled:
        for experiment, shard in file.distinct("experiment", "shard"):
            index, its_count = shard_numbers(shard)
            if experiment != example["experiment"]:
                raise DataError(f"{file.name} was made with other options or inputs than {first}")
            if its_count != count:
                raise DataError(
                    f"{file.name} is shard {index}/{its_count}, but {first} is one of {count};"
                    " merge the shards of one run"
                )
            seen.add(index)
        whole.update(file)
    if lacking := example["fits"] - len(whole.rows):
        # Shards beyond the last pair of fits are empty, and so cannot say which they are.
        last = min(count - (len(files) - len(filled)), len(seen) + MOST_NAMED)
        absent = ", ".join(f"{index}/{count}" for index in range(1, last + 1) if index not in seen)
        shortest = min(filled, key=lambda file: len(file.rows)).name
        cause = f"shard {absent} is not among the files" if absent else f"{shortest} is shortest"
        raise DataError(f"{lacking} of {example['fits']} fits are missing: {cause}")
    whole.rows = {fit: {**row, "shard": None} for fit, row in whole.rows.items()}
    return whole
