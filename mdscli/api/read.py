"""`mdscli.read`."""

from typing import Any

from mdscli.api.public import InputLike, takes_options
from mdscli.data import DistanceTable, Graph, Layout, PointTable
from mdscli.files.read import read_any
from mdscli.options.reading import ReadOptions


@takes_options(ReadOptions)
def read(source: InputLike, **keywords: Any) -> Graph | DistanceTable | PointTable | Layout:
    """Open any input or saved run, as the commands would read it.

    Parameters
    ----------
    source : path, array, data frame or graph
        A file in any format that mdscli reads, or data in memory.
    {options}

    Returns
    -------
    Graph, DistanceTable, PointTable or Layout
        Every other function takes it in place of the file. Its `reading` says how it was understood.
    """
    return read_any(source, ReadOptions.parse(keywords))
