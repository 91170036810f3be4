"""`score` over many inputs: which files go together, and where their rows go."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mdscli
from mdscli.cli import batch
from mdscli.cli.console import Console
from mdscli.cli.scores import Row
from mdscli.errors import DataError, UsageError
from mdscli.options.cluster import ClusterOptions
from mdscli.options.score import ScoreOptions


def separate_inputs(files: list[str], targets: list[Any], workers: ClusterOptions) -> list[list[str]] | None:
    """Each input with its layouts, or None where one plain call of `mdscli.score` serves."""
    is_shared_out = workers.shard or workers.is_remote or any("{name}" in str(each) for each in targets)
    if patterns := [file for file in files if "{name}" in file]:
        inputs = [file for file in files if file not in patterns]
        if not inputs:
            raise UsageError(f"name the inputs as well as {patterns[0]}, whose {{name}} stands for theirs")
        batch.refuse_shared_names(inputs)
        return [[each, *(batch.with_name(pattern, each) for pattern in patterns)] for each in inputs]
    # Runs of one input are quickest scored together, on its distances.
    inputs_of_runs = set(map(_input_of_run, files)) if len(files) > 1 else {None}
    if None not in inputs_of_runs and (is_shared_out or len(inputs_of_runs) > 1):
        return [[file] for file in dict.fromkeys(files)]
    return [files] if is_shared_out else None


def _input_of_run(file: str) -> str | None:
    """A run that cannot be read counts as one with its own input, so that it fails alone."""
    from mdscli.files.formats import hdf5
    from mdscli.files.source import Source, format_suffix

    if format_suffix(file) not in hdf5.SUFFIXES or (os.path.exists(file) and not os.path.isfile(file)):
        return None
    try:
        return hdf5.input_of_run(Source(file))
    except (DataError, OSError):
        return file


def score_each(
    groups: list[list[str]],
    options: dict[str, Any],
    targets: list[Path | None],
    save: Callable[..., None],
    workers: ClusterOptions,
    console: Console,
) -> tuple[list[Row], bool]:
    """All rows in the inputs' order, and whether none is lacking. It calls `save(rows, *targets)`."""
    from mdscli.files.write import check_targets
    from mdscli.workers.executor import Executor

    checked, own = ScoreOptions.parse(options), {files[0]: files for files in workers.share_of(groups)}
    written = [targets[0], *filter(None, targets[1:])]
    if is_split := any("{name}" in str(target) for target in written):
        if not all("{name}" in str(target) for target in written):
            raise UsageError("put {name} in both --output and --per-vertex, or in neither")
        batch.refuse_shared_names([files[0] for files in groups])
        batch.make_folders(written, list(own))
        written = [batch.with_name(target, source) for source in own for target in written]
    check_targets(written, [*(file for files in groups for file in files), checked.reference])
    executor, found = Executor(workers, len(own), checked.threads, console), {}
    keywords = {**options, "threads": executor.threads, "per_vertex": bool(targets[1])}
    keywords["reference"] = executor.portable(checked.reference)

    def keep(source: str, rows: list[Row]) -> None:
        if is_split:
            save(rows, *(batch.with_name(target, source) for target in targets))
        found[source] = rows

    tasks = (
        executor.task_on(each, mdscli.score, *own[each], **keywords) for each in batch.largest_first(own)
    )
    is_whole = batch.run_batch(executor, tasks, keep)
    rows = [row for source in own for row in found.get(source, ())]
    console.end_progress()
    if rows and not is_split:
        save(rows, *targets)
    return rows, is_whole
