"""`mdscli.distances`."""

from typing import Any

from mdscli.api.public import InputLike, takes_options
from mdscli.data import DistanceTable, Graph, PointTable
from mdscli.dissimilarities.components import distances_of
from mdscli.dissimilarities.counts import warn_of_odd_counts
from mdscli.dissimilarities.square import square_table
from mdscli.files.read import read_input
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.distances import DistanceOptions


@takes_options(DistanceOptions)
def distances(source: InputLike, *, observer: Observer | None = None, **keywords: Any) -> DistanceTable:
    """Find the table of distances that `layout` would fit.

    Parameters
    ----------
    source : path, graph, sparse matrix, data frame or array
        Any input of `layout`, or a run that holds its input. A graph gives its shortest paths.
    observer : Observer, optional
        It is told of the progress, and may stop the work.
    {options}

    Returns
    -------
    DistanceTable
        Its `distances` are a symmetric (n, n) array of float64 in the order of its `ids`, with NaN where a
        distance is unknown, as between two components.
    """
    options = DistanceOptions.parse(keywords)
    observer = observer or Observer()
    threads = options.thread_count
    with single_threaded_blas():
        with observer.reading():
            items = read_input(source, options)
        if isinstance(items, PointTable):
            warn_of_odd_counts(items)
        table = square_table(distances_of(items, True, threads, observer), threads, observer)
    return DistanceTable(
        ids=items.ids,
        distances=table,
        name=items.name,
        reading=items.reading + (", shortest paths" if isinstance(items, Graph) else ""),
        attributes=items.attributes,
        nodes=items.nodes,
    )
