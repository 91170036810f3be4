"""`explain` beside vegan and scikit-bio, each on one thread and given the same table of distances."""

from functools import cache

import numpy as np
from scipy.spatial.distance import pdist, squareform

import mdscli
from benchmarks.common import cpu_timed, row, table, target
from benchmarks.vegan import in_vegan
from mdscli.dissimilarities.components import distances_of
from mdscli.ordination.permanova import group_squares, permanova
from mdscli.ordination.permutations import Permutations

SAMPLES = 2000
SPECIES = 300
PERMUTATIONS = 999
ADONIS_PERMUTATIONS = 99  # All 999 would take it minutes, so our lead over it is a lower bound.


@cache
def survey():
    """Counts whose means differ a little between five groups, their Bray-Curtis distances and their PCoA."""
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 5, SAMPLES)
    means = np.exp(rng.normal(size=SPECIES) + 0.05 * rng.normal(size=(5, SPECIES)))
    counts = rng.negative_binomial(1, 1 / (1 + means[groups]))
    distances = pdist(counts, "braycurtis")
    return counts, groups, distances, mdscli.layout(distances, backend="pcoa")


def bench_permanova():
    """The peers make this one test. `explain` also tests the centroids and the dispersion."""
    from skbio import DistanceMatrix
    from skbio.stats import distance

    counts, groups, distances, run = survey()

    def alone():
        permutations = Permutations(PERMUTATIONS, seed=0)
        (squares,) = group_squares(
            distances_of(run.input, True), [groups], permutations, 1, mdscli.Observer()
        )
        return permanova(squares, groups).f

    def whole(**options):
        return mdscli.explain(run, {"group": groups}, factors="group", threads=1, **options)[0]["permanova_f"]

    def scikit_bio(engine):
        return cpu_timed(lambda: float(distance.permanova(matrix, groups, engine=engine)["test statistic"]))

    matrix = DistanceMatrix(squareform(distances))
    points = mdscli.read(counts, metric="braycurtis")
    given = f"structure(distances, Size = {SAMPLES}L, class = 'dist')"
    adonis = f"{{d <- {given}; adonis2(d ~ factor(groups), permutations = {ADONIS_PERMUTATIONS})}}"
    results = {
        "our PERMANOVA": cpu_timed(alone),
        "all of explain": cpu_timed(whole),
        "all of explain, from the counts": cpu_timed(lambda: whole(input=points)),
        "scikit-bio, by default": scikit_bio(None),
        "scikit-bio, with numba": scikit_bio("numba"),
        f"adonis2, {ADONIS_PERMUTATIONS} permutations": in_vegan(
            adonis, "result$F[1]", distances=distances, groups=groups
        ),
    }
    ours, explain, _, by_default, with_numba, vegan = (seconds for seconds, _ in results.values())
    table(f"{SAMPLES:,} samples, {PERMUTATIONS} permutations", "CPU s", "over our PERMANOVA", "F")
    for name, (seconds, f) in results.items():
        row(name, seconds, seconds / ours, f)
    print()
    target("adonis2, with a tenth of the permutations, over all of explain", vegan / explain, 10)
    target("scikit-bio by default, over all of explain", by_default / explain, 2)
    target("scikit-bio with numba, over our PERMANOVA", with_numba / ours, 2)
    target("the greatest difference in F", np.ptp([f for _, f in results.values()]), most=1e-9)


def bench_arrows():
    run = survey()[3]
    values = np.random.default_rng(1).normal(size=(SAMPLES, 50))
    variables = {f"v{number}": column for number, column in enumerate(values.T)}
    quick, rows = cpu_timed(lambda: mdscli.explain(run, variables, threads=1))
    call = f"envfit(matrix(points, {SAMPLES}), matrix(values, {SAMPLES}), permutations = {PERMUTATIONS})"
    slow, expected = in_vegan(call, "result$vectors$r[1]", points=run.coordinates, values=values)
    table(f"50 arrows on {SAMPLES:,} samples", "CPU s", "over ours", "first r²")
    row("mdscli", quick, 1.0, rows[0]["r2"])
    row("envfit", slow, slow / quick, expected)
