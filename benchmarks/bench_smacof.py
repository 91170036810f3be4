"""SMACOF, its models and classical scaling beside scikit-learn, whole calls from a table in memory."""

import sys

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import ClassicalMDS, smacof

import mdscli
from benchmarks.common import measure_process, row, table, target, timed

SPREADS = [1, 0.8, 0.5, 0.4, 0.3]


def problem(count, seed=0):
    """Distances in five dimensions, and a random start in two."""
    rng = np.random.default_rng(seed)
    return squareform(pdist(rng.normal(size=(count, 5)) * SPREADS)), rng.normal(size=(count, 2))


def ours(distances, repeats=3, **options):
    options = {"backend": "smacof", **options}
    mdscli.layout(distances, **options | ({"max_iter": 1} if "max_iter" in options else {}))  # load kernels
    return timed(lambda: mdscli.layout(distances, **options), repeats)


def per_iteration(result):
    return float(np.median(np.diff(result.diagnostics["iterations"]["seconds"])))


def kruskal_stress(distances, points):
    targets, drawn = squareform(distances), pdist(points)
    drawn = drawn[np.lexsort((drawn, targets))]
    return float(np.linalg.norm(drawn - isotonic_regression(drawn).x) / np.linalg.norm(drawn))


def bench_iteration():
    table("points", "scikit-learn, ms", "one thread, ms", "ratio", "all threads, ms", "ratio")
    ratios = {}
    for count, iterations in (1000, 50), (4700, 8):
        distances, start = problem(count)
        short, long = (
            timed(lambda: smacof(distances, init=start, max_iter=limit, eps=0), 2)[0]  # noqa: B023
            for limit in (2, 2 + iterations)
        )
        theirs = (long - short) / iterations
        one, every = (
            per_iteration(ours(distances, 1, init=start, max_iter=50, tol=0, threads=each)[1])
            for each in (1, None)
        )
        row(count, 1e3 * theirs, 1e3 * one, theirs / one, 1e3 * every, theirs / every)
        ratios[count] = theirs / one
    target("per iteration, 1,000 points, one thread", ratios[1000], 20)
    target("per iteration, 4,700 points, one thread", ratios[4700], 40)


def bench_classical():
    distances = problem(4700)[0]
    theirs, points = timed(lambda: ClassicalMDS(metric="precomputed").fit_transform(distances))
    seconds, result = ours(distances, backend="classical")
    table("scikit-learn, s", "mdscli, s", "largest difference in a distance")
    row(theirs, seconds, float(np.abs(pdist(points) - pdist(result.coordinates)).max()))
    target("classical scaling, 4,700 points", theirs / seconds, 50)


def converged(count):
    """Each from its own default start. We stop at the loosest tolerance that reaches their stress."""
    distances = problem(count)[0]
    theirs, (points, _, iterations) = timed(lambda: smacof(distances, random_state=0, return_n_iter=True))
    goal = float(((pdist(points) - squareform(distances)) ** 2).sum())
    for tol in 10.0 ** -np.arange(3, 10):
        seconds, result = ours(distances, tol=tol)
        if result.summary["raw_stress"] <= goal:
            break
    table("run", "seconds", "iterations", "stress / scikit-learn's")
    row("scikit-learn", theirs, iterations, 1)
    for name, (time, fit) in {f"--tol {tol:g}": (seconds, result), "default": ours(distances)}.items():
        row(name, time, fit.summary["iterations"], f"{fit.summary['raw_stress'] / goal:.5f}")
    reached = result.summary["raw_stress"] <= goal
    target(f"time to scikit-learn's stress, {count:,} points", theirs / seconds * reached, 50)


def bench_converged():
    converged(1000)


def bench_converged_large():
    converged(4000)


def bench_ordinal():
    exact, start = problem(1000)
    table("dissimilarities", "scikit-learn, s", "stress", "mdscli, s", "stress", "ratio", "on one thread")
    ratios = []
    for name, distances in ("distinct", exact), ("two decimals", exact.round(2)):
        theirs, (points, _) = timed(lambda: smacof(distances, metric=False, init=start, max_iter=50, eps=0))  # noqa: B023
        options = {"transform": "ordinal", "init": start, "max_iter": 50, "tol": 0}
        (seconds, result), single = ours(distances, **options), ours(distances, threads=1, **options)[0]
        stresses = [f"{kruskal_stress(distances, each):.5f}" for each in (points, result.coordinates)]
        row(name, theirs, stresses[0], seconds, stresses[1], theirs / seconds, theirs / single)
        ratios.append(theirs / seconds)
    target("ordinal, 1,000 points, 50 iterations", ratios[0], 25)


def bench_weights():
    table("points", "weights", "an iteration, ms", "ratio", "a call of 100, s", "ratio")
    worst = 0
    for count in 1000, 4000:
        distances, start = problem(count)
        weights = squareform(np.random.default_rng(1).random(count * (count - 1) // 2) + 1e-9)
        cases = {
            "uniform": (distances, None),
            "a table": (distances, weights),
            "a fifth missing": (np.where(weights > 0.8, np.nan, distances), None),
            "inverse-squared": (distances, "inverse-squared"),
        }
        times = {}
        for name, (source, option) in cases.items():
            seconds, result = ours(source, 2, weights=option, init=start, max_iter=100, tol=0)
            times[name] = np.array([per_iteration(result), seconds])
            ratios = times[name] / times["uniform"]
            row(count, name, 1e3 * times[name][0], ratios[0], seconds, ratios[1])
            worst = max(worst, ratios[0])
    target("a weighted iteration, in unweighted ones", worst, most=3)


def bench_memory():
    script = (
        "import mdscli, numpy as np; from scipy.spatial.distance import cdist;"
        f"points = np.random.default_rng(0).normal(size=(10_000, 5)) * {SPREADS};"
        "assert mdscli.layout(cdist(points, points), transform='ordinal').summary['converged']"
    )
    seconds, megabytes = measure_process([sys.executable, "-c", script])
    print(f"\nOrdinal, 10,000 points, to convergence: {seconds:.1f} s")
    target("peak memory with the table, GB", megabytes / 1e3, most=4)
