"""Every feature, through its function and its command, on a tiny and a large input. Both start from files."""

import gzip
import os
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import networkx
import numpy as np
import scipy.io
from scipy import sparse
from scipy.spatial.distance import cdist

import mdscli
from benchmarks import graphs
from benchmarks.common import COMMAND, measure_process, row, table, timed
from mdscli.files.write import write_layout

SIZES = {"tiny": (40, 20, 40), "large": (6000, 1000, 100_000)}  # vertices, table rows, and `big` vertices

# A command, its files, and its options. `o` is the output, which the function's time includes too.
FEATURES = [
    ("layout", "graph.txt", {}),
    ("layout", "lengths.csv", {}),
    *(("layout", "graph.txt", {"dim": dim}) for dim in (1, 3, 10)),
    *(("layout", "graph.txt", {"weights": weights}) for weights in ("uniform", "inverse")),
    *(("layout", "graph.txt", {"schedule": schedule}) for schedule in ("zheng", "hybrid", "convergent")),
    *(("layout", "graph.txt", {"backend": backend}) for backend in ("smacof", "classical", "pivot")),
    ("layout", "graph.txt", {"via_dim": 4}),
    ("layout", "graph.txt", {"fix": "pins.csv"}),
    ("layout", "big.txt", {}),
    ("layout", "forest.txt", {}),
    ("layout", "points.csv", {"input_format": "points"}),
    ("layout", "table.npy", {}),
    ("layout", "table.npy", {"backend": "smacof"}),
    ("layout", "gaps.npy", {"backend": "smacof"}),
    *(("layout", "table.npy", {"transform": transform}) for transform in ("interval", "ordinal", "spline")),
    ("layout", "table.npy", {"constraint": "linear", "external": "external.csv"}),
    ("layout", "table.npy", {"surface": "sphere"}),
    ("layout", "table.npy other.npy", {"model": "indscal"}),
    ("layout", "ranks.csv", {"model": "unfolding"}),
    ("layout", "ranks.csv", {"model": "unfolding", "transform": "ordinal"}),
    *(("layout", name, {"backend": "pivot", "pivots": 4}) for name in ("big.txt", "big.txt.gz", "big.mtx")),
    *(
        ("layout", name, {"backend": "pivot", "pivots": 4})
        for name in ("table.csv", "graph.graphml", "graph.dot")
    ),
    *(
        ("layout", "big.txt", {"backend": "pivot", "pivots": 4, "o": name})
        for name in ("out.h5", "out.npy", "out.dot")
    ),
    ("gridify", "big.csv", {}),
    ("gridify", "graph.csv", {"backend": "cmds"}),
    ("score", "graph.txt graph.csv", {}),
    ("score", "big.txt big.csv", {}),
    *(
        ("score", "graph.txt graph.csv", {"metrics": names})
        for names in ("kruskal_stress", "continuity", "crossings")
    ),
    ("align", "big.csv", {"to": "big.csv"}),
    ("compare", "table.npy", {}),
    *(("plot", "big.h5", {"o": name}) for name in ("out.png", "out.svg", "out.html")),
]


def write_inputs(vertices, rows, big):
    rng = np.random.default_rng(7)
    for name, size in ("graph", vertices), ("big", big):
        graph = sparse.triu(graphs.roads(size, seed=7)).tocoo()
        np.savetxt(f"{name}.txt", np.transpose(graph.coords), "%d")
        for suffix in "csv", "h5":
            write_layout(mdscli.layout(f"{name}.txt"), f"{name}.{suffix}")
    scipy.io.mmwrite("big.mtx", graph, field="pattern")
    Path("big.txt.gz").write_bytes(gzip.compress(Path("big.txt").read_bytes()))
    Path("pins.csv").write_text("".join(Path("graph.csv").read_text().splitlines(True)[:: vertices // 4]))
    networkx.write_graphml(networkx.read_edgelist("graph.txt"), "graph.graphml")
    write_layout(mdscli.layout("graph.txt"), "graph.dot")
    edges = sparse.triu(graphs.roads(vertices, True, seed=7)).tocoo()
    np.savetxt("lengths.csv", np.column_stack([*edges.coords, edges.data]), "%d,%d,%.4f")
    children = np.flatnonzero(np.arange(big) % 5)
    np.savetxt("forest.txt", np.column_stack([children, rng.integers(children // 5 * 5, children)]), "%d")
    points = rng.normal(size=(big, 5)) * [3, 2, 1, 0.5, 0.5]
    np.savetxt("points.csv", points, "%.5f", ",", header="a,b,c,d,e", comments="")
    np.savetxt("external.csv", points[:rows, :3], "%.5f", ",", header="a,b,c", comments="")
    distances, known = cdist(points[:rows], points[:rows]), rng.random((rows, rows)) < 0.9
    np.save("table.npy", distances)
    np.save("other.npy", cdist(*[points[:rows] * [0.5, 2, 1, 1, 1]] * 2))
    np.save("gaps.npy", np.where(known & known.T | np.eye(rows, dtype=bool), distances, np.nan))
    np.savetxt("table.csv", distances, "%.5f", ",")
    np.savetxt("ranks.csv", distances[12:, :12].argsort().argsort() + 1, "%d", ",")


def call(command, files, options):
    options = dict(options)
    output = options.pop("o", "out.csv")
    if command == "plot":
        mdscli.plot(*files, output=output, **options)
    elif command in ("score", "compare"):
        getattr(mdscli, command)(*files, **options)
    else:
        write_layout(getattr(mdscli, command)(files if len(files) > 1 else files[0], **options), output)


def words(command, files, options):
    flags = [
        ("-o" if name == "o" else f"--{name.replace('_', '-')}", value) for name, value in options.items()
    ]
    return [command, *files.split(), *(str(word) for flag in flags for word in flag)]


def each_size(work):
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes in SIZES.items():
            os.mkdir(f"{folder}/{name}")
            with chdir(f"{folder}/{name}"):
                write_inputs(*sizes)
        work(folder)


def bench_warm():
    def work(folder):
        table("`mdscli …`", "tiny: function", "command", "large: function", "command")
        for command, files, options in FEATURES:
            times = []
            for size in SIZES:
                with chdir(f"{folder}/{size}"):
                    function = partial(call, command, files.split(), options)
                    seconds = timed(function)[0]  # this call may compile
                    times.append(min(seconds, timed(function)[0]))
                    times.append(measure_process([*COMMAND, *words(command, files, options), "-q"])[0])
            row(
                f"`{' '.join(words(command, files, options))}`",
                *(f"{each:.2g}" if each < 10 else round(each) for each in times),
            )

    each_size(work)


def bench_first_run():
    """Each command on a large input, with an empty kernel cache."""
    chosen = [
        ("layout", "graph.txt", {}),
        ("layout", "lengths.csv", {}),
        ("layout", "forest.txt", {}),
        ("layout", "big.txt", {}),
        ("layout", "table.npy", {"transform": "ordinal"}),
        ("gridify", "big.csv", {}),
        ("score", "graph.txt graph.csv", {}),
    ]

    def work(folder):
        table("`mdscli …`", "first run, seconds")
        for number, feature in enumerate(chosen):
            cache = {"MDSCLI_CACHE": f"{folder}/cache{number}"}
            seconds, _ = measure_process([*COMMAND, *words(*feature), "-q"], env=cache, cwd=f"{folder}/large")
            row(f"`{' '.join(words(*feature))}`", f"{seconds:.1f}")

    each_size(work)
