"""`mdscli.compare`."""

import os
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from mdscli.api.public import FilePath, InputLike, takes_options
from mdscli.data import Array, Columns, Items
from mdscli.errors import Stopped, UsageError
from mdscli.experiments import standings
from mdscli.experiments.records import COLUMNS, Records, as_columns
from mdscli.experiments.resuming import journal_path, journaling
from mdscli.experiments.shards import merged
from mdscli.files.targets import is_stream
from mdscli.files.write import check_targets, is_hdf5, refuse_other_formats, write_tables
from mdscli.observer import Observer
from mdscli.options.compare import CompareOptions
from mdscli.workers.tasks import log


@dataclass
class Comparison:
    rows: Columns  # a row for each fit
    summary: Columns  # a row for each input, method and allowance
    coordinates: dict[int, Array]  # by the `fit` column; not kept when the output is CSV
    ids: dict[str, Array]  # by the `input` column
    missing: int = 0  # fits left undone because the run was stopped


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
    options, observer, inputs = CompareOptions.parse(keywords), observer or Observer(), _listed(sources)
    is_file = output is not None and not is_stream(output)
    if not is_file:
        options.refuse("resume", because="without -o FILE")
    if output is not None:
        refuse_other_formats(output)
        check_targets([output, journal_path(output)] if is_file and not options.merge else [output], inputs)
    if options.merge:
        records = merged(inputs)
        if is_hdf5(output) and not records.coordinates:
            log.warning("the shards hold no coordinates; only HDF5 shards keep them")
        return _finish(records, output, {})
    from mdscli.experiments.paired import Experiment

    experiment = Experiment(inputs, options)
    journal = journaling(output, options.resume, experiment.name, options.shard)
    with journal if is_file else nullcontext(Records()) as records:
        if records.rows:
            log.info("%d of %d fits are already in %s", len(records.rows), len(experiment.fits), records.name)
        with suppress(Stopped):
            experiment.run(records, output is None or is_hdf5(output), observer)
        observer.expect_result()
        missing = len(experiment.fits) - len(records.rows)
        result = _finish(records, None if missing and is_file else output, options.design(), missing)
    if is_file and not missing:
        with suppress(FileNotFoundError):
            os.unlink(journal_path(output))
    return result


def _listed(sources: tuple[Any, ...]) -> list[Any]:
    """A list of inputs may stand for them all; a list of edges or of a table's rows is one input."""
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        kinds = (str, os.PathLike, Items)
        if all(isinstance(each, kinds) or getattr(each, "ndim", 0) == 2 for each in sources[0]):
            sources = tuple(sources[0])
    if not sources:
        raise UsageError("compare needs at least one input")
    return list(sources)


def _finish(records: Records, output: Any, design: dict[str, Any], missing: int = 0) -> Comparison:
    rows = records.ordered()
    columns = as_columns(rows, COLUMNS)
    if not any(row["shard"] for row in rows):
        del columns["shard"]
    summary = as_columns(standings.standings(rows), standings.COLUMNS)
    if output is not None:
        tables = {"fits": columns}
        if is_hdf5(output):
            coordinates = {str(fit): records.coordinates[fit] for fit in sorted(records.coordinates)}
            tables.update(summary=summary, ids=records.ids, coordinates=coordinates)
        write_tables(tables, output, attributes={"options": design or None})
    return Comparison(columns, summary, records.coordinates, records.ids, missing)
