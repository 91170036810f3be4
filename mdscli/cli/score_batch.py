"""`score` over many inputs: which files go together, and where their rows go."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import mdscli
from mdscli.cli import batch
from mdscli.cli.console import Console
from mdscli.cli.score_output import FORMATS_BY_SUFFIX
from mdscli.cli.score_table import Row
from mdscli.errors import DataError, UsageError
from mdscli.options.cluster import ClusterOptions
from mdscli.options.score import ScoreOptions


class ScoreTargets(NamedTuple):
    output: Path | None  # None is stdout
    per_vertex: Path | None

    def paths(self) -> list[Path | None]:
        return [self.output] if self.per_vertex is None else [self.output, self.per_vertex]

    @property
    def has_pattern(self) -> bool:
        """Whether each input gets files of its own."""
        return any(map(_has_name, self))

    def of_input(self, source: str) -> "ScoreTargets":
        return ScoreTargets(batch.with_name(self.output, source), batch.with_name(self.per_vertex, source))


def _has_name(path: str | Path | None) -> bool:
    return "{name}" in str(path)


def separate_inputs(
    files: list[str], targets: ScoreTargets, workers: ClusterOptions
) -> list[list[str]] | None:
    """Return each input with its layouts, or None where one plain call of `mdscli.score` serves."""
    if patterns := list(filter(_has_name, files)):
        inputs = [file for file in files if file not in patterns]
        if not inputs:
            raise UsageError(f"name the inputs as well as {patterns[0]}, whose {{name}} stands for theirs")
        batch.refuse_shared_names(inputs)
        return [[source, *(batch.with_name(pattern, source) for pattern in patterns)] for source in inputs]

    # Runs of one input are quickest scored together, on its distances.
    is_shared_out = workers.shard or workers.is_remote or targets.has_pattern
    inputs_of_runs = set(map(_input_of_run, files)) if len(files) > 1 else {None}
    if None not in inputs_of_runs and (is_shared_out or len(inputs_of_runs) > 1):
        return [[file] for file in dict.fromkeys(files)]
    return [files] if is_shared_out else None


def _input_of_run(file: str) -> str | None:
    """Identify the input that an HDF5 run holds. An unreadable run gets its own, so that it fails alone."""
    from mdscli.files.source import Source, format_suffix

    is_pipe = os.path.exists(file) and not os.path.isfile(file)
    if FORMATS_BY_SUFFIX.get(format_suffix(file)) != "hdf5" or is_pipe:
        return None
    from mdscli.files.formats import hdf5

    try:
        return hdf5.input_of_run(Source(file))
    except (DataError, OSError):
        return file


def _check_targets(groups: list[list[str]], own: list[str], targets: ScoreTargets, reference: object) -> None:
    """Check the files that this shard, which scores the inputs `own`, will write."""
    from mdscli.files.targets import check_targets

    written = targets.paths()
    if targets.has_pattern:
        if not all(map(_has_name, written)):
            raise UsageError("put {name} in both --output and --per-vertex, or in neither")
        batch.refuse_shared_names([files[0] for files in groups])
        batch.make_folders(written, own)
        written = [path for source in own for path in targets.of_input(source).paths()]
    check_targets(written, [*(file for files in groups for file in files), reference])


def score_each(
    groups: list[list[str]],
    options: dict[str, Any],
    targets: ScoreTargets,
    save: Callable[[list[Row], ScoreTargets], None],
    workers: ClusterOptions,
    console: Console,
) -> tuple[list[Row], bool]:
    """Score and save each group of files. Return all rows in order, and whether no group failed."""
    from mdscli.workers.executor import Executor

    checked = ScoreOptions.parse(options)
    own = {files[0]: files for files in workers.share_of(groups)}
    _check_targets(groups, list(own), targets, checked.reference)
    executor = Executor(workers, len(own), checked.threads, console)
    keywords = options | {
        "threads": executor.threads,
        "per_vertex": targets.per_vertex is not None,
        "reference": executor.portable(checked.reference),
    }
    found: dict[str, list[Row]] = {}

    def keep(source: str, rows: list[Row]) -> None:
        if targets.has_pattern:
            save(rows, targets.of_input(source))
        found[source] = rows

    order = batch.largest_first(own)
    tasks = (executor.task_on(source, mdscli.score, *own[source], **keywords) for source in order)
    is_whole = batch.run_batch(executor, tasks, keep)
    rows = [row for source in own for row in found.get(source, ())]
    console.end_progress()
    if rows and not targets.has_pattern:
        save(rows, targets)
    return rows, is_whole
