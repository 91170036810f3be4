"""`mdscli stability`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, argument, with_options
from mdscli.cli.fit_notes import announce
from mdscli.cli.messages import describe, log
from mdscli.cli.pictures import Plot, draw, take_marks
from mdscli.cli.results import Targets
from mdscli.options.cluster import ClusterOptions
from mdscli.options.marks import MarkOptions
from mdscli.options.stability import MAIN_TABLES, StabilityOptions

if TYPE_CHECKING:
    from mdscli.data import Layout

EXAMPLE = """\
mdscli stability counts.csv --metric braycurtis --backend nmds --method dimensions
mdscli stability run.h5 --method permutation --replicates 999
mdscli stability run.h5 --method bootstrap --plot ellipses.pdf -o bootstrap.h5
mdscli stability distances.csv --method jackknife -o xy.csv"""
FIGURES = ("replicates", "p", "shuffled_mean", "stability", "cross_validity", "dispersion")


@with_options(StabilityOptions, MarkOptions, ClusterOptions, omit=["shard"])
def stability(
    source: Annotated[
        str, argument(metavar="INPUT", help="A table, a graph, or a saved run to refit; - for stdin.")
    ],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Refit an input many times, to see how far its layout can be trusted."""
    from mdscli.files import write

    with running(quiet) as console:
        marks = take_marks(options, plot)
        workers = ClusterOptions.take(options)
        checked = StabilityOptions.parse(options)
        targets = Targets(output, diagnostics, summary, plot, marks)
        main_table = None if write.is_hdf5(output) else MAIN_TABLES.get(str(checked.method))
        if main_table:
            write.refuse_other_formats(output)
        inputs = [source, *checked.files().values(), *workers.files().values()]
        targets.check(*inputs, tables=checked.tables)
        result = mdscli.stability(source, observer=console, **options, **workers.as_dict())
        console.end_progress()
        _save(result, targets, checked.tables, main_table)
        announce(result)
        if checked.method != "dimensions":
            log.info("%s: %s", checked.method, describe(result.summary, *FIGURES))
        if plot:
            draw(plot, result, threads=checked.threads, **vars(marks))


def _save(result: "Layout", targets: Targets, tables: tuple[str, ...], main_table: str | None) -> None:
    """Write the method's own tables as the diagnostics, and any main table in place of the layout."""
    from mdscli.files import write

    with write.together():
        if targets.diagnostics:
            write.write_tables({name: result.diagnostics[name] for name in tables}, targets.diagnostics)
        if main_table:
            write.write_tables({main_table: result.diagnostics[main_table]}, targets.output)
        replace(targets, diagnostics=None, plot=None).save(result, with_output=not main_table)
