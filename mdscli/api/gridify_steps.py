"""`mdscli.gridify_steps`: constrained MDS, a round at a time."""

from collections.abc import Iterator
from typing import Any

from mdscli.api.gridify import layout_of
from mdscli.api.public import InputLike, takes_options
from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.grid.cmds import Cmds
from mdscli.grid.run import plane_points
from mdscli.observer import Observer
from mdscli.options.gridify import ASSIGN_OPTIONS, GridifyOptions


@takes_options(GridifyOptions, omit=["record", "time_limit", *ASSIGN_OPTIONS])
def gridify_steps(
    source: InputLike, *, observer: Observer | None = None, **keywords: Any
) -> Iterator[tuple[Array, Array, float]]:
    """Run `gridify(source, backend="cmds")` a round at a time.

    Parameters
    ----------
    source : path, array or Layout
        As for `mdscli.gridify`.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    {options}

    Returns
    -------
    iterator of (positions, edges, size)
        The points, their proximity graph as pairs of rows, and the side of the squares, for each round.
        The last step is the result.
    """
    options = GridifyOptions.parse({**keywords, "backend": keywords.get("backend") or "cmds"})
    observer = observer or Observer()
    if options.backend != "cmds":
        raise UsageError("only the cmds backend has steps")
    options.refuse("record", "time_limit", because="to steps, which the caller keeps and ends")
    run = Cmds(plane_points(layout_of(source, options, observer)), options, observer)

    def steps() -> Iterator[tuple[Array, Array, float]]:
        for _ in run.rounds():
            yield run.positions, run.edges, run.size
        if run.finish():
            yield run.positions, run.edges, run.size

    return steps()  # so that bad input raises here, and not at the first step
