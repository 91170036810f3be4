"""`mdscli.compare`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mdscli.api.plan import plan
from mdscli.api.public import FilePath, InputLike, takes_options
from mdscli.data import Input, Items, Layout, Summary
from mdscli.errors import Stopped, UsageError
from mdscli.experiments.comparison import Comparison
from mdscli.experiments.experiment import Experiment
from mdscli.experiments.fits import Keywords, Steps
from mdscli.experiments.records import COLUMNS, Records, as_columns, scores_in
from mdscli.experiments.resuming import journal_path, journaling
from mdscli.experiments.shards import merged
from mdscli.experiments.summary import summary_columns
from mdscli.files.targets import check_targets, is_stream
from mdscli.files.write import is_hdf5, refuse_other_formats, write_tables
from mdscli.observer import Observer
from mdscli.options.base import Data, refuse_stdin_twice
from mdscli.options.compare import CompareOptions
from mdscli.options.layout import LayoutOptions
from mdscli.pipeline.plan import Plan
from mdscli.workers.tasks import log


@takes_options(CompareOptions)
def compare(
    *sources: InputLike, output: FilePath | None = None, observer: Observer | None = None, **keywords: Any
) -> Comparison:
    """Fit every input by every method from the same starts, and tabulate errors and times.

    Parameters
    ----------
    *sources : path, array, data frame or graph
        Whatever `layout` takes. One list of inputs may stand for them all.
    output : path, optional
        A CSV or HDF5 file for the fits. Each is saved as it finishes, so that `resume` can go on.
    observer : Observer, optional
        Follows the progress, and may stop the run.
    {options}

    Returns
    -------
    Comparison
        `rows` has a row for each fit, and `summary` one for each input, method and allowance.
    """
    options = CompareOptions.parse(keywords)
    observer = observer or Observer()
    inputs = _listed(sources)
    refuse_stdin_twice(*inputs)
    if output is not None:
        refuse_other_formats(output)
        check_targets([output], [*inputs, *options.files().values()])
    if options.merge:
        return _merge(inputs, output)
    steps = Steps(_plan, _score)
    if output is None or is_stream(output):
        options.refuse("resume", because="without -o FILE")
        return _run_in_memory(Experiment(inputs, options, steps), output, observer)
    check_targets([journal_path(output)], inputs)
    return _run_with_journal(Experiment(inputs, options, steps), output, observer)


def _listed(sources: Sequence[Data]) -> list[Data]:
    """Unpack a list of inputs that stands for them all. A list of edges or of a table's rows is one input."""
    if len(sources) == 1 and isinstance(sources[0], list | tuple) and all(map(_is_input, sources[0])):
        sources = sources[0]
    if not sources:
        raise UsageError("compare needs at least one input")
    return list(sources)


def _is_input(item: object) -> bool:
    is_graph = hasattr(item, "adj") or hasattr(item, "vcount")
    return isinstance(item, str | os.PathLike | Items) or is_graph or getattr(item, "ndim", 0) == 2


def _plan(keywords: Keywords, items: Input) -> Plan:
    return plan(LayoutOptions.parse(keywords), items)


def _score(layout: Layout, **keywords: Any) -> list[Summary]:
    from mdscli.api.score import score  # here, since most comparisons need none of the measures' code

    return score(layout, **keywords)


def _run_in_memory(experiment: Experiment, stream: FilePath | None, observer: Observer) -> Comparison:
    """Run the fits, and write to any stream those that are done, even after a stop."""
    result = _run(experiment, Records(), stream is None or is_hdf5(stream), observer)
    if stream is not None:
        _write(result, stream, experiment.options.design())
    return result


def _run_with_journal(experiment: Experiment, output: FilePath, observer: Observer) -> Comparison:
    """Run the fits that are due. The output is written, and the journal removed, only once all are done."""
    options = experiment.options
    with journaling(output, options.resume, experiment.name, options.shard) as records:
        if records.rows:
            log.info("%d of %d fits are already in %s", len(records.rows), len(experiment.fits), records.name)
        result = _run(experiment, records, is_hdf5(output), observer)
        if not result.missing:
            _write(result, output, options.design())
            Path(journal_path(output)).unlink(missing_ok=True)
    return result


def _run(experiment: Experiment, records: Records, keep_coordinates: bool, observer: Observer) -> Comparison:
    with suppress(Stopped):
        experiment.run(records, keep_coordinates, observer)
    observer.expect_result()
    missing = len(experiment.fits) - len(records.rows)
    return _tabulate(records, experiment.options.named_measures, missing)


def _merge(paths: list[Data], output: FilePath | None) -> Comparison:
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("--merge takes the paths of the shards' files")
    records = merged(paths)
    if is_hdf5(output) and not records.coordinates:
        log.warning("the shards hold no coordinates; only HDF5 shards keep them")
    result = _tabulate(records)
    if output is not None:
        _write(result, output, design=None)
    return result


def _tabulate(records: Records, named_measures: Sequence[str] = (), missing: int = 0) -> Comparison:
    rows = records.ordered()
    scores = scores_in(rows)
    columns = as_columns(rows, COLUMNS | scores)
    if not any(row["shard"] for row in rows):
        del columns["shard"]
    measures = list(dict.fromkeys([*named_measures, *scores]))
    summary = summary_columns(rows, measures)
    return Comparison(columns, summary, records.coordinates, records.ids, missing, measures)


def _write(result: Comparison, output: FilePath, design: Summary | None) -> None:
    tables = {"fits": result.rows}
    if is_hdf5(output):
        coordinates = {str(fit): result.coordinates[fit] for fit in sorted(result.coordinates)}
        tables.update(summary=result.summary, ids=result.ids, coordinates=coordinates)
    write_tables(tables, output, attributes={"options": design})
