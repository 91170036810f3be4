"""`mdscli distances`."""

from pathlib import Path
from typing import Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, argument, file_option, with_options
from mdscli.cli.messages import describe, log
from mdscli.options.distances import DistanceOptions

EXAMPLE = """\
mdscli distances counts.csv --metric braycurtis --standardize sqrt,wisconsin -o bray.csv
mdscli distances run.h5 -o distances.npy"""
OUTPUT_HELP = "Write the table as CSV, TSV, HDF5 or .npy, by its suffix. Default: CSV on stdout."


@with_options(DistanceOptions)
def distances(
    source: Annotated[str, argument(metavar="INPUT", help="Points, a graph, a table or a run; - for stdin.")],
    *,
    output: Annotated[Path | None, file_option("-o", "--output", help=OUTPUT_HELP)] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Write the square table of distances that layout would fit."""
    import numpy as np

    from mdscli.files import write

    with running(quiet) as console:
        write.refuse_other_than_distances(output)
        write.check_targets([output], [source, *DistanceOptions.parse(options).files().values()])
        table = mdscli.distances(source, observer=console, **options)
        console.end_progress()
        write.write_distances(table, output)
        unknown = int(np.count_nonzero(np.isnan(table.distances))) // 2
        counts = {"items": len(table), "unknown_pairs": unknown or None}
        log.info("%s: %s; %s", table.name, table.reading, describe(counts, *counts))
