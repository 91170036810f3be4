"""The options of `gridify`."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeGuard

from mdscli.errors import UsageError
from mdscli.options.backends import Backend
from mdscli.options.base import Data, RunOptions, option
from mdscli.options.layout import WEIGHTINGS
from mdscli.options.reading import ReadOptions
from mdscli.options.schedules import ScheduleName

GRID = "Grid (assign)"
CMDS = "Constrained MDS (cmds)"
GRAPH = "Laying out a graph first"
ASSIGN_OPTIONS = ("cells", "cols", "rows", "aspect", "fill", "mask")
MAX_LINES = 2**31 - 1
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp")
CellShape = Literal["square", "hex"]


class CmdsSettings(NamedTuple):
    """The options of constrained MDS that have a default value."""

    alpha: float = 0.1
    max_iter: int = 150
    max_rescales: int = 8
    inner_iterations: int = 20


def is_picture(mask: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(mask, str | os.PathLike) and Path(mask).suffix.lower() in PICTURE_SUFFIXES


@dataclass(kw_only=True)
class GridifyOptions(RunOptions, ReadOptions):
    backend: Literal["assign", "cmds"] = option(
        "assign", "assign moves the points least; cmds pushes them apart by constrained MDS.", "Method"
    )
    cells: CellShape = option(
        "square", "The shape of a cell. Odd rows of hexagons lie half a cell right.", GRID
    )
    cols: int | None = option(None, "Columns of the grid.", GRID, least=1, most=MAX_LINES)
    rows: int | None = option(None, "Rows of the grid.", GRID, least=1, most=MAX_LINES)
    aspect: float | None = option(
        None, "The grid's width over its height.", GRID, above=0, shown="the data's"
    )
    fill: float | None = option(None, "The share of cells to use.", GRID, least=1e-9, most=1, shown="1")
    mask: Data = option(
        None,
        "The shape to fill: the dark part of a picture, or the ones in a table of 0 and 1.",
        GRID,
        metavar="FILE",
    )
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
            self.refuse(*ASSIGN_OPTIONS, because="to --backend cmds")
        else:
            if not self.snap:
                raise UsageError("--no-snap does not apply without --backend cmds")
            self.refuse("boundary", "size", *CmdsSettings._fields, "record", because="without --backend cmds")
        if is_picture(self.mask):
            self.refuse("aspect", because="with --mask, which sets the shape")
            if self.cols or self.rows:
                self.refuse("fill", because="with both --mask and --cols or --rows")
        elif self.mask is not None:
            self.refuse("cols", "rows", "aspect", "fill", because="with --mask, which sets the grid")
        if self.cols or self.rows:
            self.refuse("aspect", because="with --cols or --rows")
        if self.cols and self.rows:
            self.refuse("fill", because="with both --cols and --rows")
        if self.boundary is not None:
            self.boundary = _corners(self.boundary)

    @property
    def cmds_settings(self) -> CmdsSettings:
        return CmdsSettings(**{name: getattr(self, name) for name in self.given(*CmdsSettings._fields)})


def _corners(boundary: Data) -> list[float]:
    """Return X0, Y0, X1 and Y1, from text or a sequence of two or four numbers."""
    try:
        words = re.split(r"[,;x×\s]+", boundary.strip().lower()) if isinstance(boundary, str) else boundary
        numbers = [float(word) for word in words]
        corners = [0.0, 0.0, *numbers] if len(numbers) == 2 else numbers
        left, bottom, right, top = corners
    except (TypeError, ValueError):
        raise UsageError(f"--boundary must be X0,Y0,X1,Y1 or WIDTH,HEIGHT, not {boundary!r}") from None
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        raise UsageError(f"--boundary must be finite, with X0 < X1 and Y0 < Y1, not {boundary!r}")
    return corners
