"""`mdscli.gridify_steps`: constrained MDS, a round at a time."""

from collections.abc import Iterator
from typing import Any

from mdscli.api.gridify import layout_of
from mdscli.data import Array
from mdscli.errors import UsageError
from mdscli.grid.cmds import Cmds
from mdscli.grid.run import plane_points
from mdscli.observer import Observer
from mdscli.options.gridify import GridifyOptions


def gridify_steps(
    source: Any, *, observer: Observer | None = None, **options: Any
) -> Iterator[tuple[Array, Array, float]]:
    """Yield (positions, proximity edges, size) for each round of `gridify(source, backend="cmds")`.

    Edges are pairs of rows of the positions. The last step is the result.
    """
    chosen, observer = GridifyOptions.parse({"backend": "cmds", **options}), observer or Observer()
    if chosen.backend != "cmds":
        raise UsageError("only the cmds backend has steps")
    chosen.refuse("record", "time_limit", because="to steps, which the caller keeps and ends")
    run = Cmds(plane_points(layout_of(source, chosen, observer)), chosen, observer)

    def steps() -> Iterator[tuple[Array, Array, float]]:
        for _ in run.rounds():
            yield run.positions, run.edges, run.size
        if run.finish():
            yield run.positions, run.edges, run.size

    return steps()  # so that bad input raises here, and not at the first step
