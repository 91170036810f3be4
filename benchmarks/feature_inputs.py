"""The files that bench_features.py reads. Their families are ones that no default was tuned on."""

import gzip
from pathlib import Path
from typing import NamedTuple

import networkx
import numpy as np
import pandas
import scipy.io
from PIL import Image
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import mdscli

SPECIES = 120
SNAPSHOTS = 5


class Size(NamedTuple):
    vertices: int  # of a graph whose every pair is fitted
    rows: int  # of a table
    big: int  # items, for work that grows with their number


# Each count of `tenfold` makes ten times the work: ten times the pairs, or ten times the items.
SIZES = {
    "tiny": Size(40, 20, 40),
    "large": Size(2000, 500, 30_000),
    "tenfold": Size(6325, 1581, 300_000),
}


def _towns(size, rng):
    """Return the edges and lengths of a graph that joins each point of a lumpy slab to three near ones."""
    centres = rng.random((12, 3)) * [9, 5, 1]
    points = centres[rng.integers(12, size=size)] + rng.standard_t(5, (size, 3)) * [1, 1, 0.2]
    lengths, near = KDTree(points).query(points, [2, 3, 6])
    return np.column_stack([np.repeat(np.arange(size), 3), near.ravel()]), lengths.ravel()


def _citations(size, rng):
    """Return edges from each paper to two earlier ones, most of them recent."""
    citing = np.repeat(np.arange(1, size), 2)
    ages = np.ceil(rng.lognormal(2, 1.2, len(citing))).astype(int)
    return np.column_stack([citing, np.maximum(citing - ages, 0)])


def _write_graphs(size, rng):
    edges, _ = _towns(size.big, rng)
    np.savetxt("big.txt", edges, "%d")
    Path("big.txt.gz").write_bytes(gzip.compress(Path("big.txt").read_bytes(), 1))
    scipy.io.mmwrite("big.mtx", sparse.coo_array((np.ones(len(edges)), edges.T)), field="pattern")
    pandas.DataFrame(edges, columns=["source", "target"]).to_parquet("big.parquet")
    children = np.flatnonzero(np.arange(size.big) % 5)
    np.savetxt("forest.txt", np.column_stack([children, rng.integers(children // 5 * 5, children)]), "%d")

    edges, lengths = _towns(size.vertices, rng)
    np.savetxt("graph.txt", edges, "%d")
    np.savetxt("lengths.csv", np.column_stack([edges, lengths]), "%d,%d,%.6f")
    citations = pandas.DataFrame(_citations(size.vertices, rng), columns=["from", "to"])
    citations.to_csv("citations.csv", index=False)
    years = 2000 + citations["from"] * SNAPSHOTS // size.vertices
    citations.assign(year=years).to_csv("years.csv", index=False)

    # Formats of a few times the bulk hold a fifth of the items.
    edges, _ = _towns(max(size.big // 5, size.vertices), rng)
    np.savetxt("medium.txt", edges, "%d")
    pandas.DataFrame(edges, columns=["source", "target"]).to_excel("medium.xlsx", index=False)
    networkx.write_gml(networkx.Graph(edges.tolist()), "medium.gml")
    medium = mdscli.layout("medium.txt", backend="pivot")
    for suffix in "graphml", "gexf", "json", "cyjs", "dot":
        medium.save(f"medium.{suffix}")


def _write_tables(size, rng):
    points = rng.standard_t(6, (size.big, 5)) * [3, 2, 1, 0.5, 0.5]
    np.savetxt("points.csv", points, "%.5f", ",", header="a,b,c,d,e", comments="")
    points = points[: size.rows]
    np.savetxt("external.csv", points[:, :3], "%.5f", ",", header="a,b,c", comments="")
    distances = cdist(points, points, "cityblock")
    known = rng.random(distances.shape) < 0.9
    np.save("table.npy", distances)
    np.save("other.npy", cdist(*[points * [0.5, 2, 1, 1, 1]] * 2))
    np.save("gaps.npy", np.where(known & known.T | np.eye(size.rows, dtype=bool), distances, np.nan))
    np.savetxt("table.csv", distances, "%.5f", ",")
    tastes = rng.normal(size=(max(size.big // 60, size.rows), 3))
    np.savetxt("ranks.csv", cdist(tastes, tastes[:12] + 0.1).argsort().argsort() + 1, "%d", ",")


def _write_survey(size, rng):
    """Write counts from four habitats, each with its own mix of species, and what was noted at each site."""
    count = 2 * size.rows
    habitats = np.arange(count) % 4
    mixes = rng.dirichlet(np.full(SPECIES, 0.15), 4)
    shares = rng.dirichlet(np.full(4, 0.4), count) + np.eye(4)[habitats]
    counts = rng.poisson(shares @ mixes * rng.lognormal(4.5, 0.5, (count, 1)))
    ids = pandas.Index([f"site{number}" for number in range(count)], name="id")
    table = pandas.DataFrame(counts, ids, [f"species{number}" for number in range(SPECIES)])
    table[: size.rows].to_csv("counts.csv")
    table[size.rows :].to_csv("new.csv")
    sites = pandas.DataFrame(shares[:, :3] + rng.normal(size=(count, 3)), ids, ["depth", "salt", "pH"])
    sites["habitat"] = np.array(["bog", "fen", "marsh", "swamp"])[habitats]
    sites[: size.rows].to_csv("sites.csv")
    mdscli.layout("counts.csv", metric="braycurtis").save("counts.h5")


def _write_layouts(size, rng):
    for name in "graph", "big":
        layout = mdscli.layout(f"{name}.txt")
        layout.save(f"{name}.csv")
        layout.save(f"{name}.h5")
    lines = Path("graph.csv").read_text().splitlines(keepends=True)
    Path("pins.csv").write_text("".join(lines[:: size.vertices // 4]))
    columns = {"id": layout.ids, "kind": rng.choice(list("abcde"), size.big), "mass": rng.random(size.big)}
    pandas.DataFrame(columns).sample(frac=1, random_state=0).to_csv("attributes.csv", index=False)

    count = max(size.big // 200, 20)
    photos = pandas.DataFrame(rng.normal(size=(count, 2)), columns=["x", "y"])
    photos["photo"] = [f"{number}.jpg" for number in range(count)]
    for name in photos["photo"]:
        Image.fromarray(rng.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((320, 240)).save(name)
    photos.to_csv("photos.csv", index_label="id")
    mdscli.gridify("photos.csv").save("photos.h5")


def write_inputs(size):
    """Write every input into the current folder."""
    for write in _write_graphs, _write_tables, _write_survey, _write_layouts:
        write(size, np.random.default_rng(11))
