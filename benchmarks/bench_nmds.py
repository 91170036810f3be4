"""The default ordinal fit beside R's vegan, from the same distances, by CPU time on one thread.

`--full` adds the sizes at which vegan takes a minute or more, and more tables.
"""

import logging
import sys

import numpy as np
from scipy.spatial.distance import num_obs_y, squareform

import mdscli
from benchmarks.common import cpu_timed, row, table, target
from benchmarks.surveys import survey_distances
from benchmarks.vegan import in_vegan

IS_FULL = "--full" in sys.argv
META_MDS = "metaMDS(d, k = k, trace = 0)"
MONO_MDS = "monoMDS(d, y = cmdscale(d, k), k = k)"
SAME_SOLUTION = 1e-4  # in stress-1
FIRST_SEED = 1000  # The search was tuned on tables with lower seeds.


def vegan(call, distances, dim=2, runs=1):
    """Return the mean seconds of a call, and its stress under each seed."""
    setup = [
        f"fit <- function(d, k, seed) {{ set.seed(seed); suppressWarnings({call})$stress }}",
        "for (seed in 1:3) fit(dist(matrix(runif(40), 10)), 2, seed)",  # R loads and compiles on first use.
        f"d <- structure(distances, Size = {num_obs_y(distances)}, class = 'dist', method = 'given')",
    ]
    fits = f"sapply(1:{runs}, function(seed) fit(d, {dim}, seed))"
    seconds, *stresses = in_vegan(fits, "result", setup, distances=distances)
    return seconds / runs, np.array(stresses)


def ours(distances, dim=2, runs=1, **options):
    """Return the mean seconds of a fit, and its stress under each seed."""
    square = squareform(distances)

    def fit(source, seed):
        return mdscli.layout(source, backend="nmds", dim=dim, seed=seed, threads=1, **options)

    logging.getLogger("mdscli").setLevel(logging.ERROR)  # Some of the tables collapse.
    fit(square[:300, :300], 0)  # This loads the kernels.
    seconds, fits = cpu_timed(lambda: [fit(square, seed) for seed in range(runs)], repeats=2)
    return seconds / runs, np.array([fit.summary["stress_1"] for fit in fits])


def bench_best_solution():
    """The best-known solution is the best of both programs' runs, and of two more with 200 starts."""
    runs = 4
    table("sites", "axes", "best stress-1", f"metaMDS, hits of {runs}", "mdscli")
    hits = []
    for number, sites in enumerate([18, 24, 30, 40, 50, 70, 100] * (6 if IS_FULL else 2)):
        distances = survey_distances(sites, FIRST_SEED + number)
        dim = 3 if number % 4 == 3 else 2
        stresses = np.array([vegan(META_MDS, distances, dim, runs)[1], ours(distances, dim, runs)[1]])
        best = min(stresses.min(), ours(distances, dim, runs=2, starts=200)[1].min())
        hits.append((stresses < best + SAME_SOLUTION).sum(axis=1))
        row(sites, dim, best, *hits[-1])
    theirs, own = np.sum(hits, axis=0)
    target(f"runs of {runs * len(hits)} that found the best solution, against metaMDS's", own, least=theirs)


def race(call, sites, tables, runs):
    """Print a row for each of some tables. Return the ratio of the total times, and our worst excess."""
    times = []
    excesses = []
    for number in range(tables):
        distances = survey_distances(sites, FIRST_SEED + number)
        their_seconds, their_stresses = vegan(call, distances, runs=runs)
        seconds, stresses = ours(distances, runs=runs)
        times.append((their_seconds, seconds))
        excesses.append(stresses.mean() - their_stresses.mean())
        figures = (f"{values.mean():.6f}" for values in (their_stresses, stresses))
        row(sites, their_seconds, seconds, their_seconds / seconds, *figures)
    theirs, own = np.sum(times, axis=0)
    return theirs / own, max(excesses)


def races(name, call, cases):
    """Each case is the count of sites, of tables and of runs on each, and the least ratio of the times."""
    table("sites", f"{name}, s", "mdscli, s", "ratio", "its stress-1", "ours")
    results = [race(call, sites, tables, runs) for sites, tables, runs, _ in cases]
    print()
    for (sites, *_, least), (ratio, _) in zip(cases, results, strict=True):
        target(f"speed against {name}, {sites:,} sites", ratio, least)
    target(f"stress-1 above {name}'s, at worst", max(excess for _, excess in results), most=SAME_SOLUTION)


def bench_metamds():
    cases = [(20, 3, 10, 2), (40, 3, 5, 2), (70, 3, 3, 2), (200, 3, 1, 20)]
    races("metaMDS", META_MDS, cases + [(1000, 1, 1, 100)] * IS_FULL)


def bench_monomds():
    races("cmdscale + monoMDS", MONO_MDS, [(900, 3, 1, 10)] + [(3000, 1, 1, 10)] * IS_FULL)
