"""Small tables of distances for the tests of the models, and formulas written out in full."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

TIGHT = {"tol": 1e-15}


def cloud(count, dim=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dim)) * np.linspace(2, 1, dim)


def table(points):
    return squareform(pdist(points))


def random_weights(count, zeros=0.0, seed=1):
    sizes, chances = np.random.default_rng(seed).random((2, count * (count - 1) // 2))
    return squareform(np.where(chances >= zeros, 0.2 + 3 * sizes, 0))


def with_gaps(distances, share, seed=2):
    is_known = random_weights(len(distances), share, seed) + np.eye(len(distances)) > 0
    return np.where(is_known, distances, np.nan)


def never_rises(result):
    return (np.diff(result.diagnostics["iterations"]["normalized_error"]) <= 1e-9).all()


def guttman(distances, weights, points, free=slice(None)):
    """Return the Guttman transform of the points. Only those that `free` selects move."""

    def laplacian(values):
        return np.diag(values.sum(axis=1)) - values

    drawn = table(points) + np.eye(len(points))
    gradient = laplacian(weights * (1 - np.nan_to_num(distances) / drawn)) @ points
    moved = points.copy()
    moved[free] -= np.linalg.lstsq(laplacian(weights)[free][:, free], gradient[free], rcond=1e-12)[0]
    return moved


def ordinal_fit(targets, drawn, weights, ties="primary"):
    """Return the disparities that are nearest to the drawn distances. All three are condensed tables."""
    if ties == "primary":
        order = np.lexsort((drawn, targets))
        return isotonic_regression(drawn[order], weights=weights[order]).x[order.argsort()]
    tie = np.unique(targets, return_inverse=True)[1]
    masses = np.bincount(tie, weights)
    means = np.bincount(tie, weights * drawn) / masses
    fitted = isotonic_regression(means, weights=masses).x
    return fitted[tie] if ties == "secondary" else drawn + (fitted - means)[tie]


def kruskal_stress(targets, points, weights=None, ties="primary"):
    """Return Kruskal's stress-1 over the known pairs of a condensed table."""
    weights = np.ones(len(targets)) if weights is None else weights
    is_known = ~np.isnan(targets) & (weights > 0)
    drawn = pdist(points)[is_known]
    weights = weights[is_known]
    fitted = ordinal_fit(targets[is_known].round(12), drawn, weights, ties)
    return float(np.sqrt(weights @ (drawn - fitted) ** 2 / (weights @ drawn**2)))
