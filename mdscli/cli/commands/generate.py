from pathlib import Path
from typing import Annotated, Any

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, argument, file_option, with_options
from mdscli.cli.messages import describe, log
from mdscli.errors import UsageError
from mdscli.options.generate import GenerateOptions, ShapeName

EXAMPLE = """\
mdscli generate saddle --points 64 -o graph.csv --ambient table.csv --reference truth.csv
mdscli generate blobs --points 500 | mdscli gridify -"""
OUTPUT_HELP = "Write the graph, or the points of blobs, as CSV or HDF5. Default: stdout, if no file is named."


@with_options(GenerateOptions)
def generate(
    shape: Annotated[
        ShapeName, argument(metavar="SHAPE", help="One of saddle, paraboloid, helix and blobs.")
    ],
    *,
    output: Annotated[Path | None, file_option("-o", "--output", help=OUTPUT_HELP)] = None,
    ambient: Annotated[Path | None, file_option("--ambient", help="Write straight-line distances.")] = None,
    reference: Annotated[Path | None, file_option("--reference", help="Write the true coordinates.")] = None,
    triangles: Annotated[Path | None, file_option("--triangles", help="Write a surface's triangles.")] = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Make a graph, a distance table or points whose true coordinates are known."""
    from mdscli.files import write

    with running(quiet):
        if triangles and shape in ("helix", "blobs"):
            raise UsageError(f"--triangles does not apply to {shape}; saddle and paraboloid have them")
        named = [target for target in (output, ambient, reference, triangles) if target]
        write.refuse_other_formats(ambient, triangles)
        write.refuse_other_formats(output, of_layouts=shape == "blobs")
        write.refuse_other_formats(reference, of_layouts=True)
        write.check_targets(named or [None])
        made = mdscli.generate(shape, **options)
        with write.together():
            if ambient:
                write.write_input(made.ambient, ambient)
            if reference:
                write.write_layout(made.reference, reference)
            if triangles and made.triangles is not None:
                write.write_tables({"triangles": dict(zip("abc", made.triangles.T, strict=True))}, triangles)
            if output or not named:
                if made.graph:
                    write.write_input(made.graph, output)
                else:
                    write.write_layout(made.reference, output)
        counts = {"points": len(made.reference), "edges": len(made.graph.edges) if made.graph else None}
        log.info("%s: %s", shape, describe(counts, *counts))
