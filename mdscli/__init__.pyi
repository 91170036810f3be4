# Written by `python -m tools`. Do not edit.
"""Fast multidimensional scaling: graphs and distance tables to coordinates."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mdscli.api.estimator import MDS
from mdscli.api.public import FilePath, InputLike
from mdscli.data import Array, DistanceTable, Graph, Layout, PointTable, Summary
from mdscli.errors import DataError, MdsError, Stopped, UsageError
from mdscli.experiments.comparison import Comparison
from mdscli.experiments.generators import Shape
from mdscli.observer import Observer

__version__: str
__all__ = [
    "MDS",
    "Comparison",
    "DataError",
    "DistanceTable",
    "Graph",
    "Layout",
    "MdsError",
    "Observer",
    "PointTable",
    "Shape",
    "Stopped",
    "UsageError",
    "align",
    "compare",
    "compile",
    "distances",
    "explain",
    "generate",
    "gridify",
    "gridify_steps",
    "layout",
    "plot",
    "read",
    "score",
    "stability",
]

def align(
    source: InputLike,
    to: InputLike | None = None,
    *,
    observer: Observer | None = None,
    threads: int | None = None,
    scale: bool | None = False,
    triangles: InputLike | None = None,
) -> Layout:
    """Turn, reflect and shift a layout so that it lies as near as it can to another.

    Parameters
    ----------
    source : path, array or Layout
        The layout to move.
    to : path, array or Layout
        The layout to move onto. The ids that both hold decide the motion, and every point follows it.
        Rows without ids are matched by position.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    scale : bool, default False
        Also resize the layout, to fit its matching points best.
    triangles : path or data, optional
        Three ids a row. Align the shapes of the two surfaces, not their points.

    Returns
    -------
    Layout
        The moved layout. Its `summary` has the residuals, and `diagnostics["points"]` has each point's.
    """

def compare(
    *sources: InputLike,
    output: FilePath | None = None,
    observer: Observer | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    dask_file: InputLike | None = None,
    shard: str | None = None,
    backend: str | float | Iterable[str | float] | None = "sgd,smacof",
    schedule: str | float | Iterable[str | float] | None = None,
    epsilon: str | float | Iterable[str | float] | None = None,
    weights: str | float | Iterable[str | float] | None = None,
    dim: str | float | Iterable[str | float] | None = "2",
    via_dim: str | float | Iterable[str | float] | None = None,
    pivots: str | float | Iterable[str | float] | None = None,
    allowances: str | float | Iterable[str | float] | None = "10,30,100",
    starts: int | None = 5,
    metrics: str | float | Iterable[str | float] | None = None,
    seed: int | None = 0,
    threads: int | None = 1,
    time_limit: float | None = 30.0,
    resume: bool | None = False,
    merge: bool | None = False,
) -> Comparison:
    """Fit every input by every method from the same starts, and tabulate errors and times.

    Parameters
    ----------
    *sources : path, array, data frame or graph
        Whatever `layout` takes. One list of inputs may stand for them all.
    output : path, optional
        A CSV or HDF5 file for the fits. Each is saved as it finishes, so that `resume` can go on.
    observer : Observer, optional
        Follows the progress, and may stop the run.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    jobs : int, optional
        Use at most this many local processes. Default: usable CPUs.
    dask : str, optional
        Run on the Dask scheduler at this address.
    dask_file : path or data, optional
        Run on the Dask scheduler that wrote this file.
    shard : str, optional
        Do only part I of N, counting from 1, as a job array does.
    backend : str or sequence, default 'sgd,smacof'
        Any of sgd, smacof, classical and pivot.
    schedule : str or sequence, optional
        SGD's rates: any of zheng, hybrid, convergent; or default, for layout's own fit with no tuning.
        Default: zheng.
    epsilon : str or sequence, optional
        Last step sizes of zheng and convergent. Default: 0.01.
    weights : str or sequence, optional
        How much each pair counts: any of uniform, inverse and inverse-squared. Default: inverse-squared
        for graphs, else uniform.
    dim : str or sequence, default '2'
        Dimensions of the layout.
    via_dim : str or sequence, optional
        Dimensions to fit in first; 0 fits directly. Default: 0.
    pivots : str or sequence, optional
        Pivots of sparse stress; 0 fits all pairs. Default: as for layout.
    allowances : str or sequence, default '10,30,100'
        Most passes or iterations. Each is a fresh fit.
    starts : int, default 5
        Random starts, each shared by all methods.
    metrics : str or sequence, optional
        Also score each fit by these measures of score, or by all that apply.
    seed : int, default 0
        Seed of the first start; the next count up.
    threads : int, default 1
        Threads for each fit.
    time_limit : float, default 30.0
        End each fit after this long, and record it as a time-out.
    resume : bool, default False
        Run only the fits that an earlier run left undone.
    merge : bool, default False
        Fit nothing: the inputs are the files of shards, to be joined.

    Returns
    -------
    Comparison
        `rows` has a row for each fit, and `summary` one for each input, method and allowance.
    """

def compile(*, observer: Observer | None = None, jobs: int | None = None) -> Path:
    """Compile the usual kernels now, on all cores, so that later runs start at once.

    Parameters
    ----------
    observer : Observer, optional
        Follows the progress, and may stop the work.
    jobs : int, optional
        Compile in at most this many processes. Default: usable CPUs.

    Returns
    -------
    Path
        The folder that holds the kernels: `MDSCLI_CACHE` if that is set, or else the user's cache.
    """

def distances(
    source: InputLike,
    *,
    observer: Observer | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
) -> DistanceTable:
    """Find the table of distances that `layout` would fit.

    Parameters
    ----------
    source : path, graph, sparse matrix, data frame or array
        Any input of `layout`, or a run that holds its input. A graph gives its shortest paths.
    observer : Observer, optional
        It is told of the progress, and may stop the work.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.

    Returns
    -------
    DistanceTable
        Its `distances` are a symmetric (n, n) array of float64 in the order of its `ids`, with NaN where a
        distance is unknown, as between two components.
    """

def explain(
    run: InputLike,
    variables: InputLike | None = None,
    *,
    observer: Observer | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    columns: str | float | Iterable[str | float] | None = None,
    factors: str | float | Iterable[str | float] | None = None,
    input: InputLike | None = None,
    axes: str | float | Iterable[str | float] | None = None,
    features: bool | None = False,
    permutations: int | None = 999,
    strata: str | None = None,
    permanova: bool | None = True,
    dispersion: Literal["centroid", "median"] | None = "centroid",
) -> list[Summary]:
    """Fit variables to the axes of a layout, and test whether groups differ in the input's distances.

    Each variable is tested alone. For a design with several factors, give the table of `distances` to a
    tool such as vegan's `adonis2`.

    Parameters
    ----------
    run : path, array or Layout
        A result of `layout`, or any table of coordinates.
    variables : path, data frame, dict of columns or one column, optional
        A row for each item, joined by id. A pandas series is joined by its index, and a lone array by
        position. By default, the attributes that the run holds.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    columns : str or sequence, optional
        The variables to fit. Default: all.
    factors : str or sequence, optional
        Columns of numbers that name groups, and measure nothing.
    input : path or data, optional
        The distances, graph or saved run to test on, or the counts for features=True. Default: the
        run's own.
    axes : str or sequence, optional
        The dimensions to fit to. Default: all.
    features : bool, default False
        Place the input's features instead, as species scores.
    permutations : int, default 999
        Permutations for each p; 0 gives none.
    strata : str, optional
        Permute only within the groups of this column, such as blocks.
    permanova : bool, default True
        Test each factor on the input's distances, which takes all pairs.
    dispersion : {'centroid', 'median'}, default 'centroid'
        The centre that a group's spread is measured from. vegan's default is the median.

    Returns
    -------
    list of dict
        A row for each variable, with None in the cells that do not apply: `variable`, `kind`, `n`, `r2`,
        `p`, an arrow's unit direction in `x`, `y`, ..., and for a factor `permanova_f`, `permanova_r2`,
        `permanova_p`, `dispersion_f`, `dispersion_p` and `centroids`, a dict by group. With `features`, a
        row for each feature: `feature`, `x`, `y`, ..., `expanded_x`, `expanded_y`, ... and `total`.
    """

def generate(
    shape: str, *, points: int | None = 144, blobs: int | None = 6, dim: int | None = 2, seed: int | None = 0
) -> Shape:
    """Make a graph, a distance table or points whose true coordinates are known.

    Parameters
    ----------
    shape : {'saddle', 'paraboloid', 'helix', 'blobs'}
        The first two are triangulated surfaces. Blobs are Gaussian clouds, and have no graph.
    points : int, default 144
        How many points: a square number for saddle and paraboloid.
    blobs : int, default 6
        How many blobs.
    dim : int, default 2
        Dimensions of the blobs.
    seed : int, default 0
        Seed of the blobs.

    Returns
    -------
    Shape
        It has a `graph` and the `ambient` distances, which `layout` and `compare` take, the true layout
        `reference`, and a surface's `triangles`.
    """

def gridify(
    source: InputLike,
    *,
    observer: Observer | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    time_limit: float | None = None,
    backend: Literal["assign", "cmds"] | None = "assign",
    cells: Literal["square", "hex"] | None = "square",
    cols: int | None = None,
    rows: int | None = None,
    aspect: float | None = None,
    fill: float | None = None,
    mask: InputLike | None = None,
    boundary: InputLike | None = None,
    size: float | None = None,
    alpha: float | None = None,
    max_iter: int | None = None,
    max_rescales: int | None = None,
    inner_iterations: int | None = None,
    snap: bool | None = True,
    record: bool | None = False,
    layout_backend: Literal["sgd", "smacof", "classical", "pivot"] | None = None,
    schedule: Literal["zheng", "hybrid", "convergent"] | None = None,
    weights: InputLike | None = None,
) -> Layout:
    """Put a 2-D layout on a grid of squares or hexagons, with one point in a cell.

    Parameters
    ----------
    source : path, array or Layout
        The layout, with a row of two coordinates for each point. Anything else that `mdscli.layout` takes
        is laid out first.
    observer : Observer, optional
        Follows the progress, and may stop the work. A stopped run still returns a valid grid.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    time_limit : float, optional
        Stop after this long, and keep the best result so far.
    backend : {'assign', 'cmds'}, default 'assign'
        assign moves the points least; cmds pushes them apart by constrained MDS.
    cells : {'square', 'hex'}, default 'square'
        The shape of a cell. Odd rows of hexagons lie half a cell right.
    cols : int, optional
        Columns of the grid.
    rows : int, optional
        Rows of the grid.
    aspect : float, optional
        The grid's width over its height. Default: the data's.
    fill : float, optional
        The share of cells to use. Default: 1.
    mask : path or data, optional
        The shape to fill: the dark part of a picture, or the ones in a table of 0 and 1.
    boundary : path or data, optional
        The box to fill: its low and high corners, or WIDTH,HEIGHT from the origin. Default: a square
        over the data.
    size : float, optional
        The side of a cell, before any growth of the grid. Default: the largest that fits.
    alpha : float, optional
        The strength of the boundary's pull. Default: 0.1.
    max_iter : int, optional
        Rounds before the grid grows. Default: 150, or fewer once they stall.
    max_rescales : int, optional
        How often the grid may grow. Default: 8.
    inner_iterations : int, optional
        Updates in a round. Default: 20.
    snap : bool, default True
        End on cell centres. Without it, only remove the overlaps.
    record : bool, default False
        Keep each round's positions, for HDF5 output or an animation.
    layout_backend : {'sgd', 'smacof', 'classical', 'pivot'}, optional
        As layout's backend. Default: sgd.
    schedule : {'zheng', 'hybrid', 'convergent'}, optional
        As layout's schedule. Default: layout's default fit.
    weights : path or data, optional
        As layout's weights. Default: inverse-squared for graphs, else uniform.

    Returns
    -------
    Layout
        Its `coordinates` are the centres of the cells. Its `attributes` hold `col` and `row`, which count
        from 0 at the top left, and its `summary` tells how far the points moved.
    """

def gridify_steps(
    source: InputLike,
    *,
    observer: Observer | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    backend: Literal["assign", "cmds"] | None = "assign",
    boundary: InputLike | None = None,
    size: float | None = None,
    alpha: float | None = None,
    max_iter: int | None = None,
    max_rescales: int | None = None,
    inner_iterations: int | None = None,
    snap: bool | None = True,
    layout_backend: Literal["sgd", "smacof", "classical", "pivot"] | None = None,
    schedule: Literal["zheng", "hybrid", "convergent"] | None = None,
    weights: InputLike | None = None,
) -> Iterator[tuple[Array, Array, float]]:
    """Run `gridify(source, backend="cmds")` a round at a time.

    Parameters
    ----------
    source : path, array or Layout
        As for `mdscli.gridify`.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    backend : {'assign', 'cmds'}, default 'assign'
        assign moves the points least; cmds pushes them apart by constrained MDS.
    boundary : path or data, optional
        The box to fill: its low and high corners, or WIDTH,HEIGHT from the origin. Default: a square
        over the data.
    size : float, optional
        The side of a cell, before any growth of the grid. Default: the largest that fits.
    alpha : float, optional
        The strength of the boundary's pull. Default: 0.1.
    max_iter : int, optional
        Rounds before the grid grows. Default: 150, or fewer once they stall.
    max_rescales : int, optional
        How often the grid may grow. Default: 8.
    inner_iterations : int, optional
        Updates in a round. Default: 20.
    snap : bool, default True
        End on cell centres. Without it, only remove the overlaps.
    layout_backend : {'sgd', 'smacof', 'classical', 'pivot'}, optional
        As layout's backend. Default: sgd.
    schedule : {'zheng', 'hybrid', 'convergent'}, optional
        As layout's schedule. Default: layout's default fit.
    weights : path or data, optional
        As layout's weights. Default: inverse-squared for graphs, else uniform.

    Returns
    -------
    iterator of (positions, edges, size)
        The points, their proximity graph as pairs of rows, and the side of the squares, for each round.
        The last step is the result.
    """

def layout(
    source: InputLike,
    *,
    observer: Observer | None = None,
    fix: InputLike | None = None,
    flow: Literal["down", "up", "left", "right"] | None = None,
    focus: InputLike | float | None = None,
    no_overlap: InputLike | float | None = None,
    transform: Literal["ratio", "interval", "ordinal", "spline"] | None = "ratio",
    ties: Literal["primary", "secondary", "tertiary"] | None = None,
    spline_degree: int | None = None,
    spline_knots: int | None = None,
    constraint: Literal["linear", "diagonal", "unique"] | None = None,
    external: InputLike | None = None,
    surface: Literal["sphere", "ellipse", "hyperbola", "parabola"] | None = None,
    model: Literal["identity", "indscal", "idioscal", "unfolding"] | None = None,
    row_conditional: bool | None = False,
    penalty: float | None = None,
    sequence: bool | None = False,
    anchor: float | None = None,
    time_column: str | None = None,
    cumulative: bool | None = False,
    schedule: Literal["zheng", "hybrid", "convergent"] | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    epsilon: float | None = None,
    rate: float | None = None,
    final_rate: float | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    time_limit: float | None = None,
    backend: Literal["sgd", "smacof", "classical", "pivot", "nmds", "pcoa"] | None = None,
    dim: int | None = 2,
    weights: InputLike | None = None,
    communities: bool | None = False,
    init: InputLike | None = None,
    starts: int | None = 1,
    pivots: int | None = None,
    via_dim: int | None = None,
    refine: bool | None = True,
    onto: InputLike | None = None,
    trace: bool | None = False,
    record: bool | None = False,
    record_every: int | None = None,
) -> Layout:
    """Find coordinates whose distances match those of a graph, a distance table or a set of points.

    Parameters
    ----------
    source : path, graph, sparse matrix, data frame or array
        An array holds distances, square or condensed, with NaN for a missing one, unless `metric` or
        `input_format` says otherwise. A three-way `model` takes a list or a dict of tables, and
        `sequence` a list or a dict of snapshots.
    observer : Observer, optional
        It is told of the progress, and may stop the fit, which then returns its best layout so far.
    fix : path or data, optional
        A layout of some items, which stay exactly there. An empty cell leaves that axis free.
    flow : {'down', 'up', 'left', 'right'}, optional
        Make directed edges point this way, but for a few that close cycles.
    focus : path or data, optional
        Put this item at the centre, and the others on rings by their distance.
    no_overlap : path or data, optional
        Keep items apart: the boxes of their labels, or circles with this radius or column of radii.
    transform : {'ratio', 'interval', 'ordinal', 'spline'}, default 'ratio'
        What to keep of the dissimilarities: ratios, differences, order or a smooth order.
    ties : {'primary', 'secondary', 'tertiary'}, optional
        In an ordinal fit, equal values may part, must stay equal, or count by their mean. Default:
        primary.
    spline_degree : int, optional
        The spline's degree. Default: 2.
    spline_knots : int, optional
        The spline's interior knots. Default: 2.
    constraint : {'linear', 'diagonal', 'unique'}, optional
        Axes are mixtures or multiples of the external variables, or each item has one more of its own.
    external : path or data, optional
        A table of variables, a row an item.
    surface : {'sphere', 'ellipse', 'hyperbola', 'parabola'}, optional
        Keep every point exactly on this surface.
    model : {'identity', 'indscal', 'idioscal', 'unfolding'}, optional
        Fit one space to several tables, or unfold a rectangular table into row and column points.
    row_conditional : bool, default False
        In unfolding, give each row its own transform.
    penalty : float, optional
        How hard unfolding resists disparities that are all alike. Default: 1.
    sequence : bool, default False
        The inputs, or the times in one edge list, are snapshots. Keep their vertices still.
    anchor : float, optional
        With sequence=True, cut the movement of separate fits by this share: 0 only aligns them.
        Default: 0.53 to 0.9, as stress allows.
    time_column : str, optional
        With sequence=True, the column of each edge's time. Default: by its name.
    cumulative : bool, default False
        With sequence=True, an edge stays once its time has come.
    schedule : {'zheng', 'hybrid', 'convergent'}, optional
        Run plain SGD with these learning rates. Default: zheng, once any tuning is named.
    max_iter : int, optional
        Most passes or iterations. Default: by method.
    tol : float, optional
        SMACOF ends when normalized stress falls by less; convergent, when no move is this many edges
        long. Default: 1e-8; 0.03.
    epsilon : float, optional
        The last step size of zheng and convergent. Default: 0.01.
    rate : float, optional
        The first rate of hybrid. Default: 0.5.
    final_rate : float, optional
        The last rate of hybrid. Default: 0.01.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    time_limit : float, optional
        Stop after this long, and keep the best result so far.
    backend : {'sgd', 'smacof', 'classical', 'pivot', 'nmds', 'pcoa'}, optional
        SGD, majorization, classical scaling (pcoa), PivotMDS, or ordinal majorization (nmds). Default:
        sgd; smacof for a model.
    dim : int, default 2
        Dimensions of the layout.
    weights : path or data, optional
        How much each pair counts: uniform, inverse, inverse-squared, or a table of weights. Default:
        inverse-squared for graphs, else uniform.
    communities : bool, default False
        Derive a graph's edge lengths from its structure, so that dense groups draw apart.
    init : path or data, optional
        The start: random, classical, pivot, or a layout file to refine. Default: classical for SMACOF.
    starts : int, default 1
        Try at least this many starts, and keep the best.
    pivots : int, optional
        Fit sparse stress with this many pivots; 0 fits all pairs. Default: 200 above 12,000 vertices or
        20,000 rows, else 0.
    via_dim : int, optional
        Fit in this many dimensions first, then project by PCA.
    refine : bool, default True
        With via_dim, fit again after projecting.
    onto : path or data, optional
        Place the input's rows, each by itself, on this saved run, under its own metric and model.
    trace : bool, default False
        Measure the error after every pass. --diagnostics implies it.
    record : bool, default False
        Keep the solver's states, for HDF5 output or an animation.
    record_every : int, optional
        With record=True, also keep a state about this many pairs apart.

    Returns
    -------
    Layout
        Its `coordinates` have shape (n, dim), in the order and the units of the input. It also has `ids`,
        `positions`, the figures of the fit in `summary`, and tables in `diagnostics`. The result of a
        `sequence` also has a Layout for each moment, in `snapshots`.
    """

def plot(
    *sources: InputLike | Comparison,
    output: FilePath | None = None,
    ax: Axes | None = None,
    observer: Observer | None = None,
    color: InputLike | None = None,
    color_file: InputLike | None = None,
    classes: bool | None = None,
    palette: str | float | Iterable[str | float] | None = None,
    point_size: InputLike | float | None = None,
    symbol: InputLike | None = None,
    label: InputLike | None = None,
    label_top: int | None = None,
    labels: bool | None = None,
    label_size: float | None = None,
    images: InputLike | None = None,
    edge_width: InputLike | float | None = None,
    edge_color: InputLike | None = None,
    edge_opacity: float | None = None,
    arrows: bool | None = None,
    axes: str | float | Iterable[str | float] | None = None,
    ellipses: InputLike | None = None,
    ellipse_of: Literal["points", "mean"] | None = None,
    hulls: InputLike | None = None,
    vectors: InputLike | None = None,
    species: int | None = None,
    title: str | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    show: str | float | Iterable[str | float] | None = None,
    graph: InputLike | None = None,
    reference: InputLike | None = None,
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = None,
    error: Literal["normalized", "uniform", "relative"] | None = None,
    size: float | None = None,
    dpi: int | None = None,
    format: Literal["png", "svg", "pdf", "gif", "html"] | None = None,
) -> Figure | None:
    """Draw layouts, a grid or a comparison.

    Wherever an option names a column, it also takes the values: an array in the order of the layout's
    `ids`, or a dict or pandas series keyed by id or by the caller's own nodes. Values for edges are a dict
    keyed by pairs of nodes, or an array in the order in which the input lists its edges.

    Parameters
    ----------
    *sources : path, result or array of coordinates
        What to draw. One of them may be the graph or table that was laid out.
    output : path, optional
        The file to write: .png, .svg, .pdf, .gif or .html.
    ax : matplotlib.axes.Axes, optional
        Axes to draw one panel on, in place of a new figure. They are narrowed to make room for legends.
    observer : Observer, optional
        Follows the progress of long steps, and may stop them.
    color : path or data, optional
        Colour the points by a column, by degree or by stress. Or one colour for all.
    color_file : path or data, optional
        A table with ids, and further columns for the picture.
    classes : bool, optional
        Whether the numbers of color are classes, or a scale. Default: by the column.
    palette : str or sequence, optional
        A matplotlib colormap such as tab20 or magma, a list of colours, or CLASS=COLOUR pairs in the
        legend's order. Default: by the column.
    point_size : path or data, optional
        Size the points by a column, or by degree. Or one diameter, in points.
    symbol : path or data, optional
        Give each class of a column its symbol. Or one for all: circle, square, triangle-up, diamond,
        triangle-down, cross, x, star.
    label : path or data, optional
        Label the points by a column. Default: their ids.
    label_top : int, optional
        Label only the N largest points, or those with most edges.
    labels : bool, optional
        Label the points where there is room. Default: if they are few.
    label_size : float, optional
        The labels' font size. Default: 7.5.
    images : path or data, optional
        Draw thumbnails of the image files that a column names.
    edge_width : path or data, optional
        Widen the edges by one of their columns. Or one width, in points; 0 hides them.
    edge_color : path or data, optional
        Colour the edges by one of their columns. Or one colour for all.
    edge_opacity : float, optional
        How solid the edges are. Default: by their crowding.
    arrows : bool, optional
        Draw each edge's direction. Default: if the input is a directed graph.
    axes : str or sequence, optional
        The two or three dimensions to draw.
    ellipses : path or data, optional
        Draw a 95% ellipse for each class of a column.
    ellipse_of : {'points', 'mean'}, optional
        What an ellipse holds: its class's points, or their mean. Default: points.
    hulls : path or data, optional
        Draw the convex hull of each class of a column.
    vectors : path or data, optional
        Columns to fit to the axes: an arrow for numbers, and centroids for classes.
    species : int, optional
        Draw the N most abundant features, each at the weighted mean of its points.
    title : str, optional
        A heading.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    show : str or sequence, optional
        The panels: layout, overlay, frames, tiles, grid, displacement, trace, shepard, scree, sources,
        dimensions, permutations, diagnostics. Default: by the result.
    graph : path or data, optional
        The graph or table that was laid out. It may also be named among the results.
    reference : path or data, optional
        A layout to draw the others over, in grey; for a grid, its origins.
    weights : {'uniform', 'inverse', 'inverse-squared'}, optional
        How much each pair counts in the stress. Default: as for score.
    error : {'normalized', 'uniform', 'relative'}, optional
        The error that a comparison shows. Default: normalized; uniform if weights differ.
    size : float, optional
        The longer side of a panel. Default: by its content.
    dpi : int, optional
        Pixels to an inch. Default: 200; 100 for GIF.
    format : {'png', 'svg', 'pdf', 'gif', 'html'}, optional
        The picture's format, for stdout. Default: by the suffix.

    Returns
    -------
    matplotlib.figure.Figure or None
        The figure, unless `output` is given.
    """

def read(
    source: InputLike,
    *,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
) -> Graph | DistanceTable | PointTable | Layout:
    """Open any input or saved run, as the commands would read it.

    Parameters
    ----------
    source : path, array, data frame or graph
        A file in any format that mdscli reads, or data in memory.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).

    Returns
    -------
    Graph, DistanceTable, PointTable or Layout
        Every other function takes it in place of the file. Its `reading` says how it was understood.
    """

def score(
    source: InputLike,
    *layouts: InputLike,
    observer: Observer | None = None,
    per_vertex: bool = False,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    metrics: str | float | Iterable[str | float] | None = "default",
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = None,
    reference: InputLike | None = None,
    neighbours: int | None = None,
    ties: Literal["primary", "secondary"] | None = None,
    exact: bool | None = False,
    sources: int | None = None,
) -> list[Summary]:
    """Measure how well layouts keep the distances of their input.

    Parameters
    ----------
    source : path, graph, array or Layout
        Anything that `mdscli.layout` takes. A result of `layout` holds its own input, so `score(result)`
        and `score("a.h5", "b.h5")` need no other. With `reference`, any layout will do.
    *layouts : path, array or Layout
        The layouts to score. Their rows are matched to the input's by id, or else by position.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    per_vertex : bool, default False
        Add a table of each point's share of the stress to each result, under the key "per_vertex".
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    metrics : str or sequence, default 'default'
        The measures to report: names from the notes below, all, or default.
    weights : {'uniform', 'inverse', 'inverse-squared'}, optional
        How much each pair counts. Naming it also sets aside a run's own transform. Default: a run's
        own; inverse-squared for graphs, else uniform.
    reference : path or data, optional
        A layout to compare with, such as the one that was gridified.
    neighbours : int, optional
        The size of a neighbourhood, for trustworthiness, continuity and grids. Default: 10.
    ties : {'primary', 'secondary'}, optional
        For kruskal_stress: equal distances may be fitted apart (primary), or share one value. Default:
        primary.
    exact : bool, default False
        Sum the stress over all pairs, however many.
    sources : int, optional
        Estimate the stress from about this many sampled items. Default: 200 above 50,000 items.

    Returns
    -------
    list of dict
        The scores of each layout, with None for one that is undefined. An estimated score comes with a 95%
        interval, as NAME_low and NAME_high.
    """

def stability(
    source: InputLike,
    *,
    observer: Observer | None = None,
    input_format: str | None = None,
    columns: str | float | Iterable[str | float] | None = None,
    drop_columns: str | float | Iterable[str | float] | None = None,
    id_column: str | None = None,
    no_ids: bool | None = False,
    transpose: bool | None = False,
    attributes: InputLike | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    edge_values: Literal["length", "strength", "log-strength", "rank", "ignore"] | None = None,
    largest_component: bool | None = False,
    metric: str | None = None,
    standardize: str | float | Iterable[str | float] | None = None,
    stepacross: bool | None = False,
    correction: Literal["lingoes", "cailliez"] | None = None,
    symmetrize: bool | None = False,
    clip_negative: bool | None = False,
    similarities: Literal["complement", "correlation", "reverse", "reciprocal"] | None = None,
    threads: int | None = None,
    seed: int | None = 0,
    time_limit: float | None = None,
    method: Literal["dimensions", "permutation", "bootstrap", "jackknife"] | None = None,
    replicates: int | None = None,
    max_dim: int | None = None,
    shuffle: Literal["features", "distances"] | None = None,
    level: float | None = None,
    backend: Literal["sgd", "smacof", "classical", "pivot", "nmds", "pcoa"] | None = None,
    dim: int | None = None,
    weights: Literal["uniform", "inverse", "inverse-squared"] | None = None,
    starts: int | None = None,
    transform: Literal["ratio", "interval", "ordinal", "spline"] | None = None,
    ties: Literal["primary", "secondary", "tertiary"] | None = None,
    spline_degree: int | None = None,
    spline_knots: int | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    dask_file: InputLike | None = None,
) -> Layout:
    """Fit an input many times over, to see how far its layout can be trusted.

    Parameters
    ----------
    source : path, graph, data frame, array or result
        An input, as for `layout`. A result or a saved run gives its input, and the options of its fit.
    observer : Observer, optional
        It is told of the progress, and may stop the work, which then reports on the refits so far.
    input_format : str, optional
        What the input holds: edges, pairs (the only known distances), neighbours (a vertex and its
        neighbours on each row), adjacency, distances, points, counts (points as rows of item, feature
        and amount) or layout. Or its format: mtx, metis, phylip, mega, sif, graphml, gml, pajek, dot,
        gexf, json, cyjs. Default: by content.
    columns : str or sequence, optional
        An edge's two ends and its value, or the features of points: names, numbers, and ranges such as
        2-36 or first:last.
    drop_columns : str or sequence, optional
        Columns to keep out of the fit, given as for columns.
    id_column : str, optional
        The column that names the items. Default: by content.
    no_ids : bool, default False
        No column names the items, so number them.
    transpose : bool, default False
        The items are the table's columns, and its rows are features.
    attributes : path or data, optional
        A table of further columns for the items, joined by id.
    header : bool, optional
        Whether the first row names the columns. Default: by content.
    delimiter : str, optional
        What separates cells: a character, tab or space. Default: by content.
    decimal : {'point', 'comma'}, optional
        The decimal mark. The other mark may group thousands. Default: by content.
    comments : bool, optional
        Whether lines that start with # or % are comments. Default: unless they fit the table.
    encoding : str, optional
        The encoding of a text file, such as utf-8 or cp1252. Default: by content.
    sheet : str, optional
        The sheet of a workbook, by name or number. Default: the only one.
    edge_values : {'length', 'strength', 'log-strength', 'rank', 'ignore'}, optional
        What an edge's value means. A strength s is length 1/s; log-strength and rank are gentler.
        Default: by its column's name.
    largest_component : bool, default False
        Keep only a graph's largest connected component.
    metric : str, optional
        The distance between rows of features: any of scipy's cdist, or hellinger, chord, chisquare,
        aitchison, ruzicka, kulczynski, horn or gower. It says that the input holds points. Default:
        euclidean.
    standardize : str or sequence, optional
        Change the features first, in this order: total (of each row), max or zscore (of each column),
        wisconsin (max, then total), sqrt, root4, log1p, presence.
    stepacross : bool, default False
        Replace distances by shortest paths through the pairs that share something.
    correction : {'lingoes', 'cailliez'}, optional
        Add the least constant to each d² (lingoes) or d (cailliez) that leaves no negative eigenvalue.
    symmetrize : bool, default False
        Average a table with its transpose, and zero its diagonal.
    clip_negative : bool, default False
        Read a negative distance as 0, as is usual for Fst.
    similarities : {'complement', 'correlation', 'reverse', 'reciprocal'}, optional
        The table holds similarities s. Fit 1 − s (complement), √(1 − s) (correlation), largest +
        smallest − s (reverse) or 1/s (reciprocal).
    threads : int, optional
        Threads to use. The result is the same at any count. Default: usable CPUs.
    seed : int, default 0
        Seed of every random choice.
    time_limit : float, optional
        Stop after this long, and keep the best result so far.
    method : {'dimensions', 'permutation', 'bootstrap', 'jackknife'}, optional
        Stress by dimension, a permutation test of the stress, or an ellipse for each point, from
        resampled features (bootstrap) or from leaving items out (jackknife).
    replicates : int, optional
        How many refits to make. A jackknife of more items than this leaves them out in groups. Default:
        100.
    max_dim : int, optional
        Fit every dimension up to this one. Default: 6.
    shuffle : {'features', 'distances'}, optional
        What a permutation shuffles: each feature among the items, or the distances among the pairs.
        Default: features, if the input has any.
    level : float, optional
        The confidence of the ellipses. Default: 0.95.
    backend : {'sgd', 'smacof', 'classical', 'pivot', 'nmds', 'pcoa'}, optional
        SGD, majorization, classical scaling (pcoa), PivotMDS, or ordinal majorization (nmds). Default:
        sgd; smacof for a model.
    dim : int, optional
        Dimensions of the layout. Default: 2.
    weights : {'uniform', 'inverse', 'inverse-squared'}, optional
        How much each pair counts. Default: inverse-squared for graphs, else uniform.
    starts : int, optional
        Try at least this many starts, and keep the best. Default: 1.
    transform : {'ratio', 'interval', 'ordinal', 'spline'}, optional
        What to keep of the dissimilarities: ratios, differences, order or a smooth order. Default:
        ratio.
    ties : {'primary', 'secondary', 'tertiary'}, optional
        In an ordinal fit, equal values may part, must stay equal, or count by their mean. Default:
        primary.
    spline_degree : int, optional
        The spline's degree. Default: 2.
    spline_knots : int, optional
        The spline's interior knots. Default: 2.
    jobs : int, optional
        Use at most this many local processes. Default: usable CPUs.
    dask : str, optional
        Run on the Dask scheduler at this address.
    dask_file : path or data, optional
        Run on the Dask scheduler that wrote this file.

    Returns
    -------
    Layout
        The fit of the whole input. `dimensions` adds that table to its `diagnostics`. `permutation` adds
        the table `permutations`, and `p` to its `summary`. `bootstrap` and `jackknife` add each point's
        covariance to its `attributes`, as `var_1`, `var_2`, `cov_1_2` and so on.
    """
