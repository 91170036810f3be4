"""`mdscli gridify`."""

from typing import Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, argument, with_options
from mdscli.cli.messages import describe, log
from mdscli.cli.pictures import Plot
from mdscli.cli.results import Targets
from mdscli.options.gridify import GridifyOptions

EXAMPLE = """\
mdscli gridify layout.csv --fill 0.8 -o grid.csv
mdscli gridify layout.csv --backend cmds --boundary 400,300 -o tiles.csv"""


@with_options(GridifyOptions)
def gridify(
    source: Annotated[
        str, argument(metavar="INPUT", help="A 2-D layout, or a graph to lay out first; - for stdin.")
    ],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Put a layout on a grid, one point a cell."""
    with running(quiet) as console:
        checked, targets = GridifyOptions.parse(options), Targets(output, diagnostics, summary, plot)
        targets.require_use_of_frames(checked.record)
        targets.check(source, checked.mask, checked.weights, tables=("iterations", "points"))
        result = mdscli.gridify(source, observer=console, **options)
        console.end_progress()
        targets.save(result)
        report = result.summary
        log.info(
            "%s: %s", result.name, describe(report, "points", "cols", "rows", "size", "collisions", "packing")
        )
        log.info(
            "%s%s",
            describe(report, "mean_displacement", "max_displacement", "grid_neighbourhood_preservation"),
            " (estimated)" if report["neighbourhood_estimated"] else "",
        )
        log.info(
            "%s: %s", checked.backend, describe(report, "rescales", "iterations", "termination", "seconds")
        )
