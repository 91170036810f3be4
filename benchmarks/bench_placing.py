"""New rows on a fit, the estimator beside scikit-learn's, and the coverage of `stability`."""

import numpy as np
import sklearn.manifold
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import pairwise_distances

import mdscli
from benchmarks.common import cpu_timed, row, table, target
from mdscli.dissimilarities.new_rows import NewRows
from tests.support.coverage import coverage


def _time_transform(blobs, features, metric, metric_mds):
    rows, _ = make_blobs(15_000, features, centers=blobs, cluster_std=4, random_state=0)
    old, new = np.split(rows - rows.min(), [5000])
    fitted = mdscli.MDS(metric=metric, metric_mds=metric_mds, n_jobs=1, random_state=0).fit(old)
    measured = NewRows(*(mdscli.read(part, metric=metric) for part in (old, new)))
    spans = [slice(start, start + 200) for start in range(0, len(new), 200)]
    ours, _ = cpu_timed(lambda: [measured.distances(span).shape for span in spans], repeats=3)
    by_sklearn, _ = cpu_timed(lambda: pairwise_distances(new, old, metric=metric).shape, repeats=1)
    by_scipy, _ = cpu_timed(lambda: cdist(new, old, metric).shape, repeats=1)
    whole, _ = cpu_timed(lambda: fitted.transform(new), repeats=3)
    alone, _ = cpu_timed(lambda: fitted.transform(new[:1]), repeats=3)
    kind = "metric" if metric_mds else "nonmetric"
    row(blobs, features, metric, kind, whole, ours, by_sklearn, by_scipy, 1000 * alone)
    return whole / by_sklearn


def bench_transform():
    """10,000 rows on a fit of 5,000, beside the time of their distances alone. CPU seconds, one thread."""
    distances = "Our distances", "pairwise_distances", "cdist"
    table("Blobs", "Features", "Metric", "Fit", "transform", *distances, "One row, ms")
    cases = [
        (10, 64, "euclidean", True),
        (1, 64, "euclidean", True),
        (10, 384, "cosine", True),
        (10, 64, "braycurtis", False),
    ]
    ratios = [_time_transform(*case) for case in cases]
    target("transform over scikit-learn's distances, at worst", max(ratios), most=1.5)


def bench_estimator():
    """`fit` on 900 digits, with the same parameters for both. CPU seconds, one thread."""
    rows = load_digits().data[:900]
    table("Fit", "mdscli, s", "stress_", "scikit-learn, s", "stress_", "Times quicker")
    for metric_mds in True, False:
        shared = {"metric_mds": metric_mds, "init": "classical_mds", "n_jobs": 1, "random_state": 0}
        ours, fitted = cpu_timed(lambda shared=shared: mdscli.MDS(**shared).fit(rows), repeats=3)
        theirs, peer = cpu_timed(lambda shared=shared: sklearn.manifold.MDS(**shared).fit(rows), repeats=1)
        stresses = [f"{each.stress_:.6g}" for each in (fitted, peer)]
        row("metric" if metric_mds else "nonmetric", ours, stresses[0], theirs, stresses[1], theirs / ours)


def bench_coverage():
    """How often a 95% ellipse holds the true place, in simulated studies."""
    designs = [
        ("jackknife", "sgd", 12, 0, 60),
        ("jackknife", "sgd", 30, 0, 30),
        ("jackknife", "nmds", 30, 0, 30),
        ("jackknife", "pcoa", 30, 0, 30),
        ("jackknife", "sgd", 300, 0, 4),
        ("bootstrap", "pcoa", 20, 15, 60),
        ("bootstrap", "pcoa", 20, 60, 60),
        ("bootstrap", "smacof", 20, 60, 30),
    ]
    table("Method", "Backend", "Items", "Features", "Studies", "Covered")
    for method, backend, items, features, studies in designs:
        covered = coverage(method, studies, items, features, replicates=50, backend=backend)
        row(method, backend, items, features or "", studies, f"{covered:.1%}")
