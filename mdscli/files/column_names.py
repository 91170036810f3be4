"""The names of the columns in an output."""

from collections.abc import Collection

from mdscli.data import Array, Columns
from mdscli.files.graphs import AXES


def coordinate_columns(coordinates: Array) -> Columns:
    """Name the axes `x,y`, `x,y,z` or `x1,x2,...`."""
    dim = coordinates.shape[1]
    names = AXES[:dim] if dim in (2, 3) else [f"x{axis + 1}" for axis in range(dim)]
    return dict(zip(names, coordinates.T, strict=True))


def renamed(columns: Columns, reserved: Collection[str]) -> Columns:
    """Put `input_` before each name that the output needs for something else."""
    result = {}
    for name, column in columns.items():
        free_name = name
        while free_name in reserved or (free_name != name and free_name in columns):
            free_name = f"input_{free_name}"
        result[free_name] = column
    return result
