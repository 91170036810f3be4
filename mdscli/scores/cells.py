"""The grid that a layout lies on, whichever tool put it there."""

import numpy as np

from mdscli.data import Array, Columns


def find_cells(points: Array, lines: Columns) -> Array | None:
    """Whole-numbered positions that rise with x and y, or None if the 2-D layout is on no grid."""
    if all(name in lines and lines[name].dtype.kind in "iu" for name in ("col", "row")):
        cols, rows = lines["col"].astype(np.int64), lines["row"].astype(np.int64)
        x, y = (axis - axis.mean() for axis in points.T)
        # Our rows count down from the top, and those of other tools may count up.
        return np.column_stack([cols if cols @ x >= 0 else -cols, rows if rows @ y > 0 else -rows])
    across, up = map(_line_numbers, points.T)
    return None if across is None or up is None else np.column_stack([across, up])


def _line_numbers(values: Array) -> Array | None:
    """Where values lie on evenly spaced lines, to within rounding: the line of each."""
    values = values - values.min()
    gaps = np.diff(np.sort(values))
    if not len(gaps := gaps[gaps > 1e-9 * values.max()]):
        return np.zeros(len(values), np.int64)
    lines = values * (round(values.max() / gaps.min()) / values.max())
    # Coordinates cut to a few decimals lie on a grid too, but on one that is nearly empty.
    regular = lines.max() <= 10 * len(gaps) and np.abs(lines - lines.round()).max() < 0.01
    return lines.round().astype(np.int64) if regular else None
