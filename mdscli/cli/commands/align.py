"""`mdscli align`."""

from typing import Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, argument, with_options
from mdscli.cli.messages import describe, log
from mdscli.cli.results import Targets
from mdscli.options.align import AlignOptions

EXAMPLE = "mdscli align neato.plain --to ours.csv --scale -o aligned.csv"
FIGURES = ("rms_residual", "max_residual", "surface_error_36", "surface_error_81", "scale", "reflected")


@with_options(AlignOptions)
def align(
    source: Annotated[str, argument(metavar="LAYOUT", help="The layout to move; - for stdin.")],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Turn, reflect and shift a layout onto another."""
    with running(quiet) as console:
        targets = Targets(output, diagnostics, summary)
        targets.check(source, options["to"], options["triangles"])
        result = mdscli.align(source, observer=console, **options)
        console.end_progress()
        targets.save(result)
        log.info("%s: %s", result.name, describe(result.summary, *FIGURES))
