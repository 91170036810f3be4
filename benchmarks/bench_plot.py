"""Pictures beside the layouts that they show, and beside plain matplotlib."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

import mdscli
from benchmarks import graphs
from benchmarks.common import COMMAND, ROOT, measure_process, row, table, target, timed


def _with_matplotlib(layout, path):
    """As networkx and most scripts draw a graph."""
    figure = Figure((5.5, 5.5), 200)
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    axes.add_collection(LineCollection(layout.coordinates[layout.input.edges], linewidths=0.3, alpha=0.3))
    axes.scatter(*layout.coordinates.T, 0.1, linewidths=0)
    figure.savefig(path)


def _large(name, graph, with_peer):
    with tempfile.TemporaryDirectory() as folder:
        png = Path(folder, "a.png")
        page = Path(folder, "a.html")
        mdscli.plot(mdscli.layout(graphs.mesh(25_000)), output=png)  # loads the kernels
        fit, layout = timed(lambda: mdscli.layout(graph))
        still, paged = (
            timed(lambda path=path: mdscli.plot(layout, output=path), 2)[0] for path in (png, page)
        )
        peer = timed(lambda: _with_matplotlib(layout, png))[0] if with_peer else np.nan
        table("graph", "edges", "layout s", "PNG s", "page s", "page MB", "matplotlib s")
        row(name, len(layout.input.edges), fit, still, paged, page.stat().st_size / 1e6, peer)
    target(f"{name}: PNG time over layout time", still / fit, most=1)


def bench_mesh():
    _large("mesh", graphs.mesh(335_000), with_peer=True)


def bench_scale_free():
    """Long edges, which cross hundreds of pixels each."""
    _large("scale-free", graphs.scale_free(500_000), with_peer=False)


def bench_mosaic():
    """Ten thousand JPEG files of 160 × 120 pixels, on a grid."""
    rng = np.random.default_rng(0)
    xy = rng.random((10_000, 2))
    texture = rng.normal(30, 8, (120, 160, 3))
    with tempfile.TemporaryDirectory() as folder:
        files = np.array([f"{number}.jpg" for number in range(len(xy))])
        for file, (red, green) in zip(files, 190 * xy, strict=True):
            pixels = texture + np.array([red, green, 90])
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(Path(folder, file))
        grid = mdscli.gridify(xy)
        grid.attributes["file"] = files.astype(np.dtypes.StringDType())
        grid.save(Path(folder, "grid.h5"))
        command = [*COMMAND, "plot", "grid.h5", "--images", "file", "-o", "mosaic.png"]
        seconds, megabytes = measure_process(command, cwd=folder)
    target("mosaic of 10,000 images: seconds", seconds, most=10)
    target("mosaic of 10,000 images: MB", megabytes, most=1000)


def bench_command():
    table("layout examples/mesh.txt", "s", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for more in "", "--plot a.png", "--plot a.html", "--record --plot a.html", "--record --plot a.gif":
            command = [*COMMAND, "layout", ROOT / "examples/mesh.txt", "-q", *more.split()]
            row(more or "no picture", *min(measure_process(command, cwd=folder) for _ in range(2)))
