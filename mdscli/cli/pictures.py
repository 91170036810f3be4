"""`--plot` on the commands that make a result. A picture is drawn last, so that its failure loses nothing."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli.console import current
from mdscli.cli.declare import file_option
from mdscli.cli.messages import log
from mdscli.errors import DataError, describe_error
from mdscli.options.marks import MarkOptions, picture_format
from mdscli.options.reading import ReadOptions

if TYPE_CHECKING:
    from mdscli.data import Layout

Plot = Annotated[Path | None, file_option("--plot", help="Draw a picture: .png, .svg, .pdf, .gif or .html.")]
MAX_COLOURED = 30_000  # the most points that `score` colours by stress, which takes every pair


def take_marks(options: dict[str, Any], plot: Path | None) -> MarkOptions:
    """Move the picture's options out of a command's keywords, and check them before any work."""
    marks = MarkOptions.parse({field.name: options.pop(field.name) for field in fields(MarkOptions)})
    if plot is None:
        marks.refuse(*vars(marks), because="without --plot")
    return marks


def picture_targets(plot: Path | None) -> list[Path]:
    """Return the file that `--plot` writes, if any. A picture that could not be drawn is refused."""
    if plot is None:
        return []
    picture_format(plot)
    return [plot]


def draw(plot: Path, *sources: Any, **options: Any) -> None:
    """Draw results that are already saved."""
    current.get().expect_no_more(f"stopped; the results are saved, but {plot} is not drawn")
    try:
        mdscli.plot(*sources, output=plot, **options)
    except Exception as error:
        raise DataError(f"the results are saved, but {plot} is not drawn: {describe_error(error)}") from error


def draw_result(plot: Path, layout: "Layout", marks: MarkOptions | None = None) -> None:
    """Draw what `layout` or `gridify` made. A fit with `--trace` also shows its diagnostics."""
    options = {} if marks is None else dict(vars(marks))
    if layout.options.get("trace") and layout.frames is None:
        options["show"] = "layout,diagnostics"
    draw(plot, layout, threads=layout.options.get("threads"), **options)


def draw_scores(plot: Path, files: list[Any], row: dict[str, Any], options: dict[str, Any]) -> None:
    """Draw each layout by its stress, beside its Shepard diagram, and all of them over any reference."""
    shared = ["threads", "reference", *(field.name for field in fields(ReadOptions))]
    kept = {name: options[name] for name in shared}
    if "input" in row:
        kept["show"] = "layout,shepard" if options["reference"] is None else "layout,shepard,overlay"
        kept["weights"] = options["weights"]
        if row["vertices"] <= MAX_COLOURED:
            kept["color"] = "stress"
        else:
            log.info("%s: to colour so many points by stress, use mdscli plot --color stress", plot)
    draw(plot, *files, **kept)
