from typing import Annotated, Any

import typer

import mdscli
from mdscli.cli.console import describe, log, running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, with_options
from mdscli.cli.results import Targets
from mdscli.options.layout import LayoutOptions

EXAMPLE = "mdscli layout graph.mtx --dim 3 -o run.h5"


@with_options(LayoutOptions)
def layout(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A graph or a distance table; - for stdin.")],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Turn a graph or a distance table into coordinates."""
    with running(quiet) as console:
        checked, targets = LayoutOptions.parse(options), Targets(output, diagnostics, summary)
        targets.check(source, checked.init if checked.has_given_start else None)
        options["trace"] |= diagnostics is not None
        result = mdscli.layout(source, observer=console, **options)
        console.end_progress()
        targets.save(result)
        report = result.summary
        log.info(
            "%s: %s; %s", result.name, report["reading"], describe(report, "vertices", "edges", "components")
        )
        log.info(
            "%s: %s",
            " > ".join(report["stages"]) or "nothing to fit",
            describe(report, "raw_stress", "normalized_error", "iterations", "termination", "seconds"),
        )
