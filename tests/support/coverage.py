"""Simulated studies whose true layout is known, to count how often an ellipse of `stability` holds it."""

import numpy as np
from scipy import stats
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist

import mdscli


def noisy_distances(rng, items):
    """Distances in a plane, each with an error of its own, and the points in that plane."""
    plane = rng.normal(size=(items, 2))
    exact = pdist(plane)
    return np.abs(exact + 0.1 * rng.normal(size=len(exact))), plane


def noisy_features(rng, items, features):
    """Features that are random views of a plane plus noise, and the distances that endless ones give."""
    plane = rng.normal(size=(items, 2))
    noise = 0.5
    table = plane @ rng.normal(size=(2, features)) + noise * rng.normal(size=(items, features))
    return table, np.sqrt(pdist(plane) ** 2 + 2 * noise**2)


def share_covered(result, truth):
    """The share of the points whose ellipse holds the true place, once the truth is aligned to the fit."""
    centred = result.coordinates - result.coordinates.mean(axis=0)
    fitted, true, _ = procrustes(centred, truth)
    errors = (true - fitted) * np.linalg.norm(centred)
    columns = [result.attributes[name] for name in ("var_1", "cov_1_2", "cov_1_2", "var_2")]
    covariances = np.column_stack(columns).reshape(-1, 2, 2)
    squares = np.einsum("ia,iab,ib->i", errors, np.linalg.inv(covariances), errors)
    freedom = result.summary["degrees_of_freedom"]
    limit = 2 * freedom / (freedom - 1) * stats.f.ppf(result.summary["level"], 2, freedom - 1)
    return np.mean(squares <= limit)


def coverage(method, studies, items, features=0, replicates=None, level=None, **fit):
    """The mean share covered over several studies."""
    shares = []
    for seed in range(studies):
        rng = np.random.default_rng(seed)
        options = {"method": method, "replicates": replicates, "level": level, "jobs": 1, "threads": 1, **fit}
        if features:
            table, true_distances = noisy_features(rng, items, features)
            truth = mdscli.layout(true_distances, **fit).coordinates
            result = mdscli.stability(table, input_format="points", **options)
        else:
            distances, truth = noisy_distances(rng, items)
            result = mdscli.stability(distances, **options)
        shares.append(share_covered(result, truth))
    return float(np.mean(shares))
