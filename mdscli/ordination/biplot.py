"""The arithmetic of a biplot, as in R's vegan: fitted variables, species scores, ellipses and hulls.

`points` is an (n, dim) array of coordinates. Every other array has a row for each point.
"""

import math
from typing import NamedTuple

import numpy as np

from mdscli.data import Array, Features

MIN_ELLIPSE_POINTS = 3  # the covariance of fewer has no area


class VectorFit(NamedTuple):
    """How a numeric variable changes across the ordination."""

    direction: Array  # (dim,) the unit vector of its steepest rise; zero if it has none
    r2: float  # the share of its variance that the axes explain


class FactorFit(NamedTuple):
    """Where the classes of a variable lie in the ordination."""

    centroids: Array  # (classes, dim); NaN for a class with no points
    r2: float  # the share of the points' variance that lies between the classes


class Ellipse(NamedTuple):
    """The points x of a plane for which (x − centre)′ covariance⁻¹ (x − centre) = scale²."""

    centre: Array
    covariance: Array
    scale: float

    @property
    def area(self) -> float:
        return math.pi * self.scale**2 * math.sqrt(max(np.linalg.det(self.covariance), 0))

    def outline(self, corners: int = 120) -> Array:
        """Return points around the ellipse, of which the last repeats the first."""
        variances, axes = np.linalg.eigh(self.covariance)
        radii = self.scale * np.sqrt(variances.clip(0))
        angles = np.linspace(0, 2 * np.pi, corners + 1)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return self.centre + (circle * radii) @ axes.T


def fit_vector(points: Array, values: Array) -> VectorFit | None:
    """Regress a variable on the axes, as `envfit` does. Rows whose value is NaN are left out.

    Returns None for a variable that does not vary.
    """
    known = np.isfinite(values)
    if not known.any() or values[known].min() == values[known].max():
        return None
    axes = _centred(points[known]) / (np.ptp(points) or 1)
    variable = deviations(values[known])
    slopes = np.linalg.lstsq(axes, variable)[0]
    r2 = np.square(axes @ slopes).sum() / np.square(variable).sum()
    return VectorFit(slopes / (np.linalg.norm(slopes) or 1), float(r2))


def fit_factor(points: Array, codes: Array) -> FactorFit:
    """Find each class's centroid, as `envfit` does. Classes count from 0, and rows coded −1 are left out."""
    known = codes >= 0
    points = points[known]
    codes = codes[known]
    counts = np.bincount(codes)
    sums = np.column_stack([np.bincount(codes, axis) for axis in points.T])
    centroids = sums / np.where(counts > 0, counts, np.nan)[:, None]
    unit = np.ptp(points) or 1
    within = np.square((points - centroids[codes]) / unit).sum()
    total = np.square(_centred(points) / unit).sum()
    return FactorFit(centroids, float(1 - within / total) if total else math.nan)


def species_scores(points: Array, abundances: Features, *, expand: bool = False) -> Array:
    """Place each species at the mean of the points, weighted by its abundances, as `wascores` does.

    `abundances` is (n, species), dense or sparse, and not negative. A species that occurs nowhere gets NaN.
    Averaging draws the species towards the middle. With `expand`, each axis is stretched until their
    weighted variance equals that of the points, as `metaMDS` does.
    """
    totals = np.asarray(abundances.sum(axis=0), float).ravel()
    present = totals > 0
    scores = (abundances.T @ points) / np.where(present, totals, np.nan)[:, None]
    if not expand or not present.any():
        return scores
    point_totals = np.asarray(abundances.sum(axis=1), float).ravel()
    centre = np.average(points, axis=0, weights=point_totals)  # which is also that of the species
    wanted = np.average((points - centre) ** 2, axis=0, weights=point_totals)
    found = np.average((scores[present] - centre) ** 2, axis=0, weights=totals[present])
    stretch = np.sqrt(np.divide(wanted, found, out=np.ones_like(found), where=found > 0))
    return centre + (scores - centre) * stretch


def normal_ellipse(points: Array, level: float = 0.95, *, of_mean: bool = False) -> Ellipse | None:
    """Return the ellipse that holds `level` of a normal distribution fitted to 2-D points.

    With `of_mean` it is the confidence region of their mean. These are `ordiellipse`'s kinds `sd` and `se`.
    Returns None for fewer than three points.
    """
    if len(points) < MIN_ELLIPSE_POINTS:
        return None
    covariance = np.cov(points.T)
    if of_mean:
        covariance /= len(points)
    return Ellipse(points.mean(axis=0), covariance, ellipse_scale(level))


def ellipse_scale(level: float, degrees_of_freedom: float | None = None) -> float:
    """Return the scale at which an ellipse holds `level` of its normal distribution.

    Where the covariance is estimated with few `degrees_of_freedom`, Hotelling's T² allows for its error.
    """
    if degrees_of_freedom is not None:
        return math.sqrt(degrees_of_freedom * ((1 - level) ** (-2 / (degrees_of_freedom - 1)) - 1))
    chi_squared = -2 * math.log1p(-level)  # the quantile, for two degrees of freedom
    return math.sqrt(chi_squared)


def convex_hull(points: Array) -> Array:
    """Return the corners of the hull of 2-D points, of which the last repeats the first."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        corners = ConvexHull(_centred(points)).vertices
    except QhullError:  # the points lie on a line, whose two ends are the hull
        corners = np.lexsort(points.T)[[0, -1]]
    return points[np.append(corners, corners[0])]


def deviations(values: Array) -> Array:
    """Centre each column, which must vary, and scale it so that its squares neither overflow nor vanish."""
    centred = _centred(values.astype(float))
    return centred / np.abs(centred).max(axis=0)


def _centred(values: Array) -> Array:
    return values - values.mean(axis=0)
