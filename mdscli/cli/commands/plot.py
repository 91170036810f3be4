"""`mdscli plot`."""

from pathlib import Path
from typing import Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, argument, file_option, with_options
from mdscli.errors import UsageError
from mdscli.options.plot import PlotOptions

EXAMPLE = """\
mdscli plot graph.mtx xy.csv --color stress -o graph.png
mdscli plot run.h5 --color community --point-size degree --label-top 20 -o network.pdf
mdscli plot run.h5 --ellipses habitat --vectors pH,depth -o ordination.pdf
mdscli plot grid.h5 --images file -o mosaic.png
mdscli plot run.h5 --show layout,shepard -o run.html"""


@with_options(PlotOptions)
def plot(
    sources: Annotated[
        list[str],
        argument(
            metavar="RESULT...",
            help="Layouts, perhaps with their graph or table; a grid; or a comparison. - for stdin.",
        ),
    ],
    *,
    output: Annotated[
        Path | None, file_option("-o", "--output", help="The picture: .png, .svg, .pdf, .gif or .html.")
    ] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Draw saved layouts, grids and comparisons."""
    with running(quiet) as console:
        if str(output or "-") == "-" and not options["format"]:
            raise UsageError("name the picture with -o FILE.png, or give --format to write it to stdout")
        mdscli.plot(*sources, output=output or "-", observer=console, **options)
