from typing import Annotated, Any

import typer

import mdscli
from mdscli.cli.console import describe, log, running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, with_options
from mdscli.cli.results import Targets
from mdscli.errors import UsageError
from mdscli.options.gridify import GridifyOptions

EXAMPLE = "mdscli gridify layout.csv --fill 0.8 -o grid.csv"


@with_options(GridifyOptions)
def gridify(
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A 2-D layout, or a graph to lay out first; - for stdin.")
    ],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Put a layout on a grid, one point a cell."""
    from mdscli.files.write import is_hdf5

    with running(quiet) as console:
        checked, targets = GridifyOptions.parse(options), Targets(output, diagnostics, summary)
        targets.check(source, checked.mask, checked.weights, tables=("iterations", "points"))
        if checked.record and not is_hdf5(output):
            raise UsageError("--record needs an HDF5 output to keep the frames in; give -o FILE.h5")
        result = mdscli.gridify(source, observer=console, **options)
        console.end_progress()
        targets.save(result)
        report = result.summary
        log.info(
            "%s: %s", result.name, describe(report, "points", "cols", "rows", "size", "collisions", "packing")
        )
        log.info(
            "%s%s",
            describe(report, "mean_displacement", "max_displacement", "neighbourhood_preservation"),
            " (estimated)" if report["neighbourhood_estimated"] else "",
        )
        log.info(
            "%s: %s", checked.backend, describe(report, "rescales", "iterations", "termination", "seconds")
        )
