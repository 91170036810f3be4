"""`mdscli compare`."""

import sys
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli.batch import with_source
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, TableOutput, argument, file_option, with_options
from mdscli.cli.messages import log, print_to_stderr, say
from mdscli.cli.pictures import Plot, draw, picture_targets
from mdscli.cli.tables import table_text
from mdscli.errors import UsageError
from mdscli.options.compare import CompareOptions

if TYPE_CHECKING:
    from mdscli.experiments.comparison import Comparison

EXAMPLE = """\
mdscli compare graph.mtx --backend sgd,smacof --allowances 10,30,100 --starts 5 -o fits.csv
mdscli compare graph.mtx --schedule default,zheng --metrics crossings -o fits.csv --summary table.tex
mdscli compare graphs/*.mtx --shard 1/2 -o part1.h5
mdscli compare --merge part1.h5 part2.h5 -o fits.h5"""
SUMMARY_FORMATS = {
    ".json": "json",
    ".csv": "table",
    ".tsv": "table",
    ".h5": "table",
    ".hdf5": "table",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
}
SUMMARY_HELP = "Write the summary table: .json, .csv, .tsv, .h5, .md or .tex."


@with_options(CompareOptions)
def compare(
    sources: Annotated[
        list[str], argument(metavar="INPUT...", help="Graphs or distance tables; - for stdin.")
    ],
    *,
    output: TableOutput = None,
    summary: Annotated[Path | None, file_option("--summary", help=SUMMARY_HELP)] = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Compare methods from the same starts, with a row for each fit."""
    from mdscli.experiments.resuming import journal_path
    from mdscli.files.targets import check_targets, is_stream

    with running(quiet) as console:
        summary_format = None if summary is None else _summary_format(summary)
        check_targets([output, *filter(None, [summary]), *picture_targets(plot)], sources)
        journal = None if output is None or is_stream(output) or options["merge"] else journal_path(output)
        if journal:
            console.loss = f"stopped; --resume goes on from any fits in {journal}"
        result = mdscli.compare(*sources, output=output or "-", observer=console, **options)
        console.end_progress()
        if result.missing:
            done = len(result.rows["fit"])
            hint = f"; add --resume to go on from {journal}" if journal and done else ""
            say(f"stopped with {done} of {done + result.missing} fits done{hint}")
            return
        if summary and summary_format:
            _write_summary(result, summary, summary_format)
        if not quiet:
            _show_summary(result)
        has_errors = _report_failures(result, can_resume=journal is not None)
        if plot:
            draw(plot, result)
    if has_errors:
        sys.exit(1)


def _summary_format(target: Path) -> str:
    """Return the format that a suffix names. One that names no format at all gets JSON."""
    from mdscli.files.source import format_suffix
    from mdscli.files.write import refuse_other_formats

    suffix = format_suffix(target)
    if suffix in SUMMARY_FORMATS:
        return SUMMARY_FORMATS[suffix]
    try:
        refuse_other_formats(target)
    except UsageError:
        known = ", ".join(SUMMARY_FORMATS)
        raise UsageError(f"{target}: the summary cannot be {suffix}; use one of {known}") from None
    return "json"


def _write_summary(result: "Comparison", target: Path, format: str) -> None:
    from mdscli.experiments.records import as_rows
    from mdscli.files import write

    if format == "json":
        write.write_json(as_rows(result.summary), target)
    elif format == "table":
        write.write_tables({"summary": result.summary}, target)
    else:
        text = result.to_markdown() if format == "markdown" else result.to_latex()
        write.write_text(text, target)


def _show_summary(result: "Comparison") -> None:
    from mdscli.experiments.comparison import count_cells, median_and_range, method_cells
    from mdscli.experiments.records import as_rows

    headings = ["method", "allowance", "error", "quartiles", "ms", "quartiles", "fits", "wins"]
    for name, rows in groupby(as_rows(result.summary), lambda row: row["input"]):
        lines = []
        for row in rows:
            error = median_and_range(row, "normalized_error")
            milliseconds = median_and_range(row, "seconds", scale=1000)
            scores = [median_and_range(row, measure)[0] for measure in result.measures]
            cells = [*method_cells(row), *error, *milliseconds, *count_cells(row), *scores]
            lines.append([cell or None for cell in cells])
        say(f"{name}: normalized_error and time, with their medians and quartiles")
        text = table_text([*headings, *result.measures], lines, labels=2, terminal=sys.stderr.isatty())
        print_to_stderr(text)


def _report_failures(result: "Comparison", can_resume: bool) -> bool:
    """Say which fits ran out of time or failed. Return whether any failed."""
    from mdscli.experiments.records import as_rows

    rows = as_rows(result.rows)
    if late := [row for row in rows if row["termination"] == "time_limit"]:
        log.warning("%d fits ran out of time and are left out of the summary; raise --time-limit", len(late))
    errors = dict.fromkeys(with_source(row["input"], row["message"]) for row in rows if row["message"])
    for error in errors:
        say(f"error: {error}")
    if can_resume and (due := [row for row in rows if row["retry"]]):
        say(f"{len(due)} fits lacked memory or lost their worker; --resume runs them again")
    return bool(errors)
