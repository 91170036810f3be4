import sys
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mdscli
from mdscli.cli.batch import about
from mdscli.cli.console import log, printable, running, say
from mdscli.cli.declare import Output, Quiet, file_option, with_options
from mdscli.options.compare import CompareOptions

if TYPE_CHECKING:
    from mdscli.data import Columns

EXAMPLE = "mdscli compare graph.mtx --backend sgd,smacof --allowances 10,30,100 --starts 5 -o fits.csv"
HEADINGS = ["method", "allowance", "error (quartiles)", "ms (quartiles)", "fits", "wins"]


@with_options(CompareOptions)
def compare(
    sources: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Graphs or distance tables; - for stdin.")
    ],
    *,
    output: Output = None,
    summary: Annotated[
        Path | None, file_option("--summary", help="Write the summary table as JSON, CSV or HDF5.")
    ] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Compare methods from the same starts, with a row for each fit."""
    from mdscli.files import write
    from mdscli.files.source import format_suffix
    from mdscli.files.targets import is_stream

    with running(quiet) as console:
        write.check_targets([output, summary] if summary else [], sources)
        result = mdscli.compare(*sources, output=output or "-", observer=console, **options)
        console.end_progress()
        if result.missing:
            done = len(result.rows["fit"])
            mend = f"; add --resume to go on from {output}.partial" if done and not is_stream(output) else ""
            say(f"stopped with {done} fits done and {result.missing} to do{mend}")
            return
        table = _rows(result.summary)
        if summary and format_suffix(summary) in (".csv", ".h5", ".hdf5"):
            write.write_tables({"summary": result.summary}, summary)
        elif summary:
            write.write_json(table, summary)
        if not quiet:
            _show(table)
        if late := result.rows["termination"].tolist().count("time_limit"):
            log.warning("%d fits ran out of time and are left out of the summary; raise --time-limit", late)
        errors = dict.fromkeys((row["input"], row["message"]) for row in _rows(result.rows) if row["message"])
        for name, message in errors:
            say(f"error: {about(name, message)}")
    if errors:
        sys.exit(1)


def _rows(columns: "Columns") -> list[dict[str, Any]]:
    values = [column.tolist() for column in columns.values()]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*values, strict=True)]


def _spread(row: dict[str, Any], figure: str, scale: float = 1) -> str:
    median, low, high = (scale * row[f"{figure}_{name}"] for name in ("median", "q1", "q3"))
    digits = ".0f" if median >= 100 else ".4g" if scale == 1 else ".3g"
    return f"{median:{digits}} ({low:{digits}}, {high:{digits}})" if median == median else "-"


def _show(table: list[dict[str, Any]]) -> None:
    for name, rows in groupby(table, lambda row: row["input"]):
        lines = [HEADINGS] + [
            [
                row["method"],
                str(row["allowance"] or "-"),
                _spread(row, "normalized_error"),
                _spread(row, "seconds", 1000),
                f"{row['successes']}/{row['attempts']}",
                f"{row['wins']}/{row['pairs']}" if row["pairs"] else "-",
            ]
            for row in rows
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        print(printable("\n  ".join([f"{name}: median normalized_error and time", *text])), file=sys.stderr)
