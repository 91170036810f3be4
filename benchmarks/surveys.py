"""Generated counts of species at sites, which have the many minima and ties of real surveys."""

import numpy as np
from scipy.spatial.distance import pdist


def community(sites, gradients=(6, 4, 2.5), species=300, richness=1.0, seed=0):
    """Return counts of species that each thrive around one point of some gradients, of the given lengths."""
    rng = np.random.default_rng(seed)
    places = rng.random((sites, len(gradients))) * gradients
    optima = (1.4 * rng.random((species, len(gradients))) - 0.2) * gradients
    tolerances = rng.uniform(0.6, 1.5, (species, 1))
    peaks = richness * rng.lognormal(1.5, 1, species)
    means = peaks * np.exp(-0.5 * (((places[:, None] - optima) / tolerances) ** 2).sum(axis=2))
    counts = rng.poisson(means * rng.gamma(2, 0.5, means.shape)).astype(float)
    counts[counts.sum(axis=1) == 0, 0] = 1
    return counts


def survey_distances(sites, seed):
    """Return condensed distances for a community of a random kind. A third are Jaccard's, with many ties."""
    rng = np.random.default_rng([sites, seed])
    gradients = rng.uniform(1.5, 7, rng.integers(2, 6))
    counts = community(sites, gradients, rng.choice([80, 300]), rng.choice([1, 3]), seed)
    return pdist(counts > 0, "jaccard") if seed % 3 == 2 else pdist(counts, "braycurtis")
