import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

import mdscli
from mdscli.cli.batch import about
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, TableOutput, file_option, with_options
from mdscli.cli.messages import log, say
from mdscli.cli.pictures import Plot, draw, picture_targets
from mdscli.cli.tables import table_text
from mdscli.options.compare import CompareOptions

EXAMPLE = """\
mdscli compare graph.mtx --backend sgd,smacof --allowances 10,30,100 --starts 5 -o fits.csv
mdscli compare graphs/*.mtx --shard 1/2 -o part1.h5
mdscli compare --merge part1.h5 part2.h5 -o fits.h5"""
HEADINGS = ["method", "allowance", "error", "quartiles", "ms", "quartiles", "fits", "wins"]


@with_options(CompareOptions)
def compare(
    sources: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Graphs or distance tables; - for stdin.")
    ],
    *,
    output: TableOutput = None,
    summary: Annotated[
        Path | None, file_option("--summary", help="Write the summary table as JSON, CSV or HDF5.")
    ] = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Compare methods from the same starts, with a row for each fit."""
    from mdscli.experiments.records import as_rows
    from mdscli.experiments.resuming import journal_path
    from mdscli.files import write
    from mdscli.files.source import format_suffix
    from mdscli.files.targets import is_stream

    with running(quiet) as console:
        write.check_targets([output, *filter(None, [summary]), *picture_targets(plot)], sources)
        is_resumable = output is not None and not is_stream(output) and not options["merge"]
        mend = f"; add --resume to go on from {journal_path(output)}" if is_resumable else ""
        if is_resumable:  # said if a long step is cut short
            console.loss = f"stopped; --resume goes on from any fits in {journal_path(output)}"
        result = mdscli.compare(*sources, output=output or "-", observer=console, **options)
        console.end_progress()
        if result.missing:
            done = len(result.rows["fit"])
            say(f"stopped with {done} of {done + result.missing} fits done{mend if done else ''}")
            return
        table = as_rows(result.summary)
        if summary and format_suffix(summary) in (".csv", ".tsv", ".h5", ".hdf5"):
            write.write_tables({"summary": result.summary}, summary)
        elif summary:
            write.write_json(table, summary)
        if not quiet:
            _show(table)
        if late := result.rows["termination"].tolist().count("time_limit"):
            log.warning("%d fits ran out of time and are left out of the summary; raise --time-limit", late)
        failed = [row for row in as_rows(result.rows) if row["message"]]
        errors = dict.fromkeys((row["input"], row["message"]) for row in failed)
        for name, message in errors:
            say(f"error: {about(name, message)}")
        if plot:
            draw(plot, result)
    if errors:
        sys.exit(1)


def _spread(row: dict[str, Any], figure: str, digits: int, scale: float = 1) -> list[str | None]:
    values = [scale * row[f"{figure}_{name}"] for name in ("median", "q1", "q3")]
    median, low, high = (f"{each:,.0f}" if each >= 100 else f"{each:.{digits}g}" for each in values)
    return [None, None] if median == "nan" else [median, f"{low}–{high}"]


def _show(table: list[dict[str, Any]]) -> None:
    for name, rows in groupby(table, lambda row: row["input"]):
        lines = [
            [
                row["method"] + (" (error estimated)" if row["estimated"] else ""),
                row["allowance"] or None,
                *_spread(row, "normalized_error", 4),
                *_spread(row, "seconds", 3, 1000),
                f"{row['successes']}/{row['attempts']}",
                f"{row['wins']}/{row['pairs']}" if row["pairs"] else None,
            ]
            for row in rows
        ]
        say(f"{name}: normalized_error and time, with their medians and quartiles")
        print(table_text(HEADINGS, lines, labels=2, terminal=sys.stderr.isatty()), file=sys.stderr)
