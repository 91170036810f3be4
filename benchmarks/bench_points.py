"""Tables of points beside a matrix product, scipy's pdist, scikit-learn's PCA and scikit-bio's PCoA.

Every time is CPU time on one thread, for the whole function, from the array in memory to the result.
"""

import warnings

import numpy as np
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks.common import cpu_timed, row, table, target


def cpu_time(function, repeats=3):
    """Some of these calls take under a millisecond, and so need more repeats."""
    return cpu_timed(function, repeats, least_total=0.3)


def embeddings(size, width):
    """Clusters in a space of 20 dimensions, with noise in all."""
    rng = np.random.default_rng([size, width])
    centres = rng.normal(size=(14, 20)) * np.geomspace(3, 0.5, 20)
    latent = centres[rng.integers(len(centres), size=size)] + rng.normal(size=(size, 20))
    return latent @ rng.normal(size=(20, width)) + rng.normal(size=(size, width))


def counts(size, species=300):
    """Species that each peak at their own place on two gradients."""
    rng = np.random.default_rng([size, species])
    sites, peaks = rng.random((size, 1, 2)), rng.random((species, 2))
    means = rng.lognormal(2, 1, species) * np.exp(-np.square(sites - peaks).sum(axis=2) / 0.1)
    return rng.poisson(means).astype(float)


def bench_layout():
    table("rows", "features", "metric", "X @ X.T, s", "layout, s", "ours over the product")
    mdscli.layout(embeddings(2500, 32), metric="cosine")
    ratios = []
    for size, width, metric in (6000, 256, "euclidean"), (6000, 384, "cosine"), (15_000, 384, "cosine"):
        points = embeddings(size, width)
        product = cpu_time(lambda x=points: (x @ x.T).shape, 2)[0]
        ours, _ = cpu_time(lambda x=points, m=metric: mdscli.layout(x, metric=m, threads=1), 2)
        row(size, width, metric, product, ours, ours / product)
        ratios.append(ours / product)
    target("layout over one matrix product, worst", max(ratios), most=3)


def bench_bray_curtis():
    table("rows", "species", "pdist, s", "distances, s", "ratio", "largest difference")
    points = counts(3000)
    slow, expected = cpu_time(lambda: pdist(points, "braycurtis"))
    quick, found = cpu_time(lambda: mdscli.distances(points, metric="braycurtis", threads=1))
    difference = float(np.abs(squareform(found.distances) - expected).max())
    row(*points.shape, slow, quick, slow / quick, difference)
    target("Bray-Curtis against pdist", slow / quick, 5)


def bench_principal_components():
    from sklearn.decomposition import PCA

    table("rows", "features", "PCA, s", "classical, s", "ours over PCA", "largest difference")
    ratios = []
    shapes = [(100, 10), (500, 50), (1000, 300), (2000, 20), (300, 5000), (3000, 3000), (15_000, 384)]
    for size, width in [*shapes, (50_000, 384), (1_000_000, 10)]:
        points = embeddings(size, width)
        peer, expected = cpu_time(lambda x=points: PCA(2, random_state=0).fit_transform(x))
        ours, found = cpu_time(
            lambda x=points: mdscli.layout(x, metric="euclidean", backend="pcoa", threads=1)
        )
        difference = np.abs(np.abs(found.coordinates) - np.abs(expected)).max() / np.abs(expected).max()
        row(size, width, peer, ours, ours / peer, float(difference))
        ratios.append(ours / peer)
    target("classical scaling of points over PCA, worst of all sizes", max(ratios), most=5)


def bench_pcoa():
    """The errors are the worst of the two eigenvalues, against ARPACK's in float64."""
    from scipy.sparse.linalg import eigsh
    from skbio import DistanceMatrix
    from skbio.stats.ordination import center_distance_matrix, pcoa

    warnings.filterwarnings("ignore", module="skbio")
    table("items", "fsvd, s", "classical, s", "ratio", "its error", "our error")
    ratios = []
    for size in 1000, 3000, 10_000:
        distances = mdscli.distances(counts(size), metric="braycurtis")
        exact = eigsh(center_distance_matrix(distances.distances), 2, which="LA")[0][::-1]
        matrix = DistanceMatrix(distances.distances)
        slow, theirs = cpu_time(lambda m=matrix: pcoa(m, "fsvd", dimensions=2, seed=0), 5)
        quick, ours = cpu_time(lambda d=distances: mdscli.layout(d, backend="pcoa", threads=1), 5)
        values = theirs.eigvals.to_numpy(), ours.diagnostics["eigenvalues"]["eigenvalue"]
        row(size, slow, quick, slow / quick, *(float(np.abs(own / exact - 1).max()) for own in values))
        ratios.append(slow / quick)
    target("classical scaling of a table against fsvd, least", min(ratios), 1)
