"""`mdscli explain`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, argument, file_option, with_options
from mdscli.cli.tables import print_table
from mdscli.options.explain import ExplainOptions

if TYPE_CHECKING:
    from mdscli.data import Array, Summary

EXAMPLE = """\
mdscli explain run.h5
mdscli explain run.h5 sites.csv --columns habitat,pH --strata block -o tests.csv
mdscli explain run.h5 --features > species.csv"""
OUTPUT_HELP = "Where to write: .csv, .tsv, .json or .h5. Default: stdout, as CSV unless it is a terminal."
TEST_TITLES = "PERMANOVA F", "R²", "p", "dispersion F", "p"


@with_options(ExplainOptions)
def explain(
    run: Annotated[str, argument(metavar="RUN", help="A saved run, or any layout; - for stdin.")],
    variables: Annotated[
        str | None,
        argument(
            metavar="VARIABLES", help="A table with a row for each item. Default: the run's attributes."
        ),
    ] = None,
    *,
    output: Annotated[Path | None, file_option("-o", "--output", help=OUTPUT_HELP)] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Fit variables to a layout's axes, and test groups by PERMANOVA."""
    from mdscli.files import write
    from mdscli.files.source import format_suffix

    with running(quiet) as console:
        is_json = output is not None and format_suffix(output) == ".json"
        if not is_json:
            write.refuse_other_formats(output)
        write.check_targets([output], [run, variables, options["input"]])
        rows = mdscli.explain(run, variables, observer=console, **options)
        console.end_progress()
        if is_json:
            write.write_json(rows, output)
        elif output is None and sys.stdout.isatty():
            _show(rows)
        else:
            columns = {name: _as_column([row[name] for row in rows]) for name in rows[0]}
            write.write_tables({"features" if options["features"] else "variables": columns}, output)


def _as_column(cells: list[Any]) -> "Array":
    """Return numbers with NaN for gaps, or else text. A factor's centroids become JSON."""
    import numpy as np

    if not any(isinstance(cell, str | dict) for cell in cells):
        return np.array([np.nan if cell is None else cell for cell in cells])
    texts = [json.dumps(cell, ensure_ascii=False) if isinstance(cell, dict) else cell or "" for cell in cells]
    return np.array(texts, np.dtypes.StringDType())


def _show(rows: list["Summary"]) -> None:
    """Print the fits, the tests of groups and the centroids as three tables, which each fit a terminal."""
    titles = list(rows[0])
    if "variable" not in titles:
        print_table(titles, [list(row.values()) for row in rows])
        return
    fits = titles[: titles.index("permanova_f")]
    axes = fits[fits.index("p") + 1 :]
    tests = titles[len(fits) : titles.index("centroids")]
    print_table(fits, [[row[name] for name in fits] for row in rows])

    tested = [[row["variable"], *map(row.get, tests)] for row in rows if row["permanova_r2"] is not None]
    centroids = [
        [f"{row['variable']}: {group}", *position]
        for row in rows
        for group, position in (row["centroids"] or {}).items()
    ]
    for header, lines in (["factor", *TEST_TITLES], tested), (["centroid", *axes], centroids):
        if lines:
            print(flush=True)
            print_table(header, lines)
