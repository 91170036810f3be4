"""`mdscli.compile`. It runs small jobs of the usual kinds, and they compile what they need."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import mdscli
from mdscli.api.public import takes_options
from mdscli.data import DistanceTable, Graph, Input, Layout, PointTable, simple_graph
from mdscli.errors import MdsError
from mdscli.experiments import generators
from mdscli.native import cache
from mdscli.observer import Observer
from mdscli.options.cluster import ClusterOptions
from mdscli.options.compile import CompileOptions
from mdscli.workers.executor import Executor
from mdscli.workers.tasks import Task

log = logging.getLogger("mdscli")
SIZES = 6**2, 25**2  # of square meshes; small inputs take other routes than large ones
GRID_SIZES = 100, 6000  # only a large layout is assigned to its grid in windows
LONG_RING = 600  # its distances do not fit in a byte


@takes_options(CompileOptions)
def compile(*, observer: Observer | None = None, **keywords: Any) -> Path:
    """Compile the usual kernels now, on all cores, so that later runs start at once.

    Parameters
    ----------
    observer : Observer, optional
        Follows the progress, and may stop the work.
    {options}

    Returns
    -------
    Path
        The folder that holds the kernels: `MDSCLI_CACHE` if that is set, or else the user's cache.
    """
    options = CompileOptions.parse(keywords)
    if not cache.is_writable():
        raise MdsError(
            f"cannot save kernels in {cache.cache_folder()}; set MDSCLI_CACHE to a writable folder"
        )
    cache.save_loaded()
    tasks = [Task(purpose, job) for purpose, job in _jobs().items()]
    executor = Executor(ClusterOptions(jobs=options.jobs), len(tasks), 1, observer or Observer())
    with executor.run(tasks, "compiling", saves_each=True) as outcomes:
        for purpose, outcome in outcomes:
            if outcome.error:
                raise MdsError(f"could not compile the kernels for {purpose}: {outcome.error}")
            log.info("ready: %s", purpose)
    return cache.cache_folder()


def _jobs() -> dict[str, Callable[..., None]]:
    """Neighbours in this list need unlike kernels, so that workers seldom wait for each other."""
    return {
        "layouts of graphs": partial(_lay_out, _graphs),
        "scores": _score,
        "grids": _gridify,
        "layouts of tables and points": partial(_lay_out, _tables),
        "sparse layouts of large graphs": partial(_lay_out, _large_graphs, pivots=50),
        "nonmetric scaling": partial(_lay_out, _tables, transform="ordinal"),
        "layouts of graphs in 3-D": partial(_lay_out, _graphs, dim=3),
        "classical scaling": partial(_lay_out, _tables, backend="classical"),
        "tests of groups": _explain,
        "distances between counts and embeddings": partial(_lay_out, _wide_points),
        "SMACOF": partial(_lay_out, _tables, backend="smacof"),
        "layouts of tables and points in 3-D": partial(_lay_out, _tables, dim=3),
    }


def _lay_out(inputs: Callable[[], Sequence[Input]], observer: Observer, **options: Any) -> None:
    for source in inputs():
        mdscli.layout(source, observer=observer, threads=1, **options)


def _score(observer: Observer) -> None:
    for source in *_graphs(), *_tables():
        mdscli.score(source, _scattered(len(source)), observer=observer, threads=1)


def _explain(observer: Observer) -> None:
    for source in _tables():
        groups = {"half": np.arange(len(source)) % 2}
        points = _scattered(len(source)).coordinates
        mdscli.explain(points, groups, factors="half", input=source, observer=observer, threads=1)


def _gridify(observer: Observer) -> None:
    for size in GRID_SIZES:
        mdscli.gridify(_scattered(size), observer=observer, threads=1)


def _graphs() -> list[Graph]:
    """Return meshes with and without lengths, and a ring. Each kind stores its distances in another type."""
    with_lengths = [_mesh(size) for size in SIZES]
    without_lengths = [replace(graph, lengths=None) for graph in with_lengths]
    vertices = np.arange(LONG_RING)
    return [*without_lengths, *with_lengths, simple_graph(vertices, vertices, np.roll(vertices, 1), None)]


def _large_graphs() -> list[Graph]:
    return [graph for graph in _graphs() if len(graph) > min(SIZES)]


def _mesh(size: int) -> Graph:
    graph = generators.surface("saddle", size).graph
    assert graph is not None
    return graph


def _tables() -> list[DistanceTable | PointTable]:
    tables: list[DistanceTable | PointTable] = []
    for size in SIZES:
        blobs = generators.blobs(size, 3, 5, 0)
        tables += [blobs.ambient, PointTable(ids=blobs.reference.ids, points=blobs.reference.coordinates)]
    return tables


def _wide_points() -> list[PointTable]:
    """Return rows under a metric of each usual kernel. They are wide enough to be narrowed to float32."""
    blobs = generators.blobs(max(SIZES), 3, 32, 0).reference
    amounts = np.abs(blobs.coordinates)
    return [PointTable(ids=blobs.ids, points=amounts, metric=metric) for metric in ("braycurtis", "cosine")]


def _scattered(size: int) -> Layout:
    return generators.blobs(size, 3, 2, 0).reference
