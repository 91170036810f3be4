"""The options of `gridify`."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from mdscli.errors import UsageError
from mdscli.options.base import Data, RunOptions, option
from mdscli.options.layout import WEIGHTINGS, Backend
from mdscli.options.reading import ReadOptions
from mdscli.options.schedules import ScheduleName

CMDS_DEFAULTS: dict[str, Any] = {"alpha": 0.1, "max_iter": 150, "max_rescales": 8, "inner_iterations": 20}
GRID, CMDS, GRAPH = "Grid (assign)", "Constrained MDS (cmds)", "Laying out a graph first"
MOST_LINES = 2**31 - 1
CellShape = Literal["square", "hex"]


@dataclass(kw_only=True)
class GridifyOptions(RunOptions, ReadOptions):
    backend: Literal["assign", "cmds"] = option(
        "assign", "assign moves the points least; cmds pushes them apart by constrained MDS.", "Method"
    )
    cols: int | None = option(None, "Columns of the grid.", GRID, least=1, most=MOST_LINES)
    rows: int | None = option(None, "Rows of the grid.", GRID, least=1, most=MOST_LINES)
    aspect: float | None = option(
        None, "The grid's width over its height.", GRID, above=0, shown="the data's"
    )
    fill: float | None = option(None, "The share of cells to use.", GRID, least=1e-9, most=1, shown="1")
    mask: Data = option(None, "A table of 0 and 1, top row first: 1 is a cell to use.", GRID, metavar="FILE")
    boundary: Data = option(
        None,
        "The box to fill: its low and high corners, or WIDTH,HEIGHT from the origin.",
        CMDS,
        metavar="X0,Y0,X1,Y1",
        shown="a square over the data",
    )
    size: float | None = option(
        None,
        "The side of a cell, before any growth of the grid.",
        CMDS,
        above=0,
        shown="the largest that fits",
    )
    alpha: float | None = option(
        None, "The strength of the boundary's pull.", CMDS, above=0, most=1e6, shown="0.1"
    )
    max_iter: int | None = option(
        None, "Rounds before the grid grows.", CMDS, least=1, shown="150, or fewer once they stall"
    )
    max_rescales: int | None = option(
        None, "How often the grid may grow.", CMDS, least=0, most=100, shown="8"
    )
    inner_iterations: int | None = option(None, "Updates in a round.", CMDS, least=1, shown="20")
    snap: bool = option(True, "End on cell centres. Without it, only remove the overlaps.", CMDS)
    record: bool = option(False, "Keep each round's positions, for HDF5 output or an animation.", CMDS)
    layout_backend: Backend | None = option(None, "As layout's --backend.", GRAPH, shown="sgd")
    schedule: ScheduleName | None = option(
        None, "As layout's --schedule.", GRAPH, shown="layout's default fit"
    )
    weights: Data = option(
        None,
        "As layout's --weights.",
        GRAPH,
        shown="inverse-squared for graphs, else uniform",
        metavar="WEIGHTS",
        suggest=WEIGHTINGS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.backend == "cmds":
            self.refuse("cols", "rows", "aspect", "fill", "mask", because="to --backend cmds")
        else:
            if not self.snap:
                raise UsageError("--no-snap does not apply without --backend cmds")
            self.refuse("boundary", "size", *CMDS_DEFAULTS, "record", because="without --backend cmds")
        if self.mask is not None:
            self.refuse("cols", "rows", "aspect", "fill", because="with --mask, which sets the grid")
        if self.cols or self.rows:
            self.refuse("aspect", because="with --cols or --rows")
        if self.cols and self.rows:
            self.refuse("fill", because="with both --cols and --rows")
        if self.boundary is not None:
            self.boundary = _corners(self.boundary)


def _corners(boundary: Any) -> list[float]:
    try:
        words = re.split(r"[,;x×\s]+", boundary.strip().lower()) if isinstance(boundary, str) else boundary
        numbers = [float(word) for word in words]
        left, bottom, right, top = corners = [0.0, 0.0, *numbers] if len(numbers) == 2 else numbers
    except (TypeError, ValueError):
        raise UsageError(f"--boundary must be X0,Y0,X1,Y1 or WIDTH,HEIGHT, not {boundary!r}") from None
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        raise UsageError(f"--boundary must be finite, with X0 < X1 and Y0 < Y1, not {boundary!r}")
    return corners
