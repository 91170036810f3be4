"""`mdscli gridify`."""

from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, argument, with_options
from mdscli.cli.messages import describe, log
from mdscli.cli.pictures import Plot, take_marks
from mdscli.cli.results import Targets
from mdscli.options.gridify import GridifyOptions
from mdscli.options.marks import MarkOptions

if TYPE_CHECKING:
    from mdscli.data import Summary

EXAMPLE = """\
mdscli gridify layout.csv --fill 0.8 -o grid.csv
mdscli gridify layout.csv --cells hex --mask shape.png --plot tiles.png
mdscli gridify layout.csv --backend cmds --boundary 400,300 -o tiles.csv"""


@with_options(GridifyOptions, MarkOptions)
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
        targets = Targets(output, diagnostics, summary, plot, take_marks(options, plot))
        checked = GridifyOptions.parse(options)
        targets.require_use_of_frames(checked.record)
        targets.check(source, checked.mask, checked.weights, tables=("iterations", "points"))
        result = mdscli.gridify(source, observer=console, **options)
        console.end_progress()
        targets.save(result)
        _tell_about(result.name, result.summary)


def _tell_about(name: str, summary: "Summary") -> None:
    log.info("%s: %s", name, describe(summary, "points", "cols", "rows", "size", "collisions", "packing"))
    quality = describe(summary, "mean_displacement", "max_displacement", "grid_neighbourhood_preservation")
    log.info("%s%s", quality, " (estimated)" if summary["neighbourhood_estimated"] else "")
    work = describe(summary, "rescales", "iterations", "termination", "seconds")
    log.info("%s: %s", summary["backend"], work)
