"""`--plot`: a picture is drawn last, so that its failure loses nothing."""

from pathlib import Path
from typing import Annotated, Any

import mdscli
from mdscli.cli.console import current
from mdscli.cli.declare import file_option
from mdscli.cli.messages import log
from mdscli.errors import DataError, describe_error
from mdscli.options.plot import picture_format
from mdscli.options.reading import ReadOptions

Plot = Annotated[Path | None, file_option("--plot", help="Draw a picture: .png, .svg, .pdf, .gif or .html.")]
COLOURED = 30_000  # the most points that `score` colours by stress, which takes every pair


def picture_targets(plot: Path | None) -> list[Path]:
    """For `check_targets`. It refuses a picture that could not be drawn."""
    if plot is None:
        return []
    picture_format(plot)
    return [plot]


def draw(plot: Path, *sources: Any, **options: Any) -> None:
    current.get().expect_no_more(f"stopped; the results are saved, but {plot} is not drawn")
    try:
        mdscli.plot(*sources, output=plot, **options)
    except Exception as error:
        raise DataError(f"the results are saved, but {plot} is not drawn: {describe_error(error)}") from error


def draw_scores(plot: Path, files: list[Any], row: dict[str, Any], options: dict[str, Any]) -> None:
    """Each layout by its stress, beside its Shepard diagram, and all of them over any reference."""
    kept = {name: options[name] for name in ("threads", "reference", *ReadOptions.__dataclass_fields__)}
    if "input" in row:
        kept["show"] = "layout,shepard" if options["reference"] is None else "layout,shepard,overlay"
        kept["weights"] = options["weights"]
        if row["vertices"] <= COLOURED:
            kept["color"] = "stress"
        else:
            log.info("%s: to colour so many points by stress, use mdscli plot --color stress", plot)
    draw(plot, *files, **kept)
