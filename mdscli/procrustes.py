"""Move one set of points onto another whose rows match."""

from dataclasses import dataclass

import numpy as np

from mdscli.data import Array

FLAT = 1e-14  # where the fit along an axis matters this little, a reflection is no better than a turn


@dataclass(frozen=True)
class SimilarityTransform:
    """The map from points to `scale * (points - origin) @ rotation + destination`. It may reflect."""

    origin: Array
    rotation: Array
    scale: float
    destination: Array

    def __call__(self, points: Array) -> Array:
        moved = widened(points, len(self.origin)) - self.origin
        return moved @ (self.scale * self.rotation) + self.destination

    @property
    def reflects(self) -> bool:
        return bool(np.linalg.det(self.rotation) < 0)


def widened(points: Array, dim: int) -> Array:
    """Return the points with zero coordinates added, so that they have at least `dim`."""
    return points if points.shape[1] >= dim else np.pad(points, ((0, 0), (0, dim - points.shape[1])))


def best_motion(
    points: Array, reference: Array, scale: bool = False, weights: Array | None = None
) -> SimilarityTransform:
    """Return the motion with the least (weighted) sum of squared distances between matching rows."""
    dim = max(points.shape[1], reference.shape[1])
    points = widened(points, dim)
    reference = widened(reference, dim)
    shares = np.full(len(points), 1 / len(points)) if weights is None else weights / weights.sum()
    origin = shares @ points
    destination = shares @ reference
    centred = points - origin
    weighted = centred * shares[:, None]
    left, singular, right = np.linalg.svd(weighted.T @ (reference - destination))
    if singular[-1] <= FLAT * singular[0] and np.linalg.det(left @ right) < 0:
        left[:, -1] *= -1
    spread = np.vdot(weighted, centred)
    factor = float(singular.sum() / spread) if scale and spread else 1.0
    return SimilarityTransform(origin, left @ right, factor, destination)


def aligned(points: Array, reference: Array, scale: bool = False) -> Array:
    """Return `points` turned, reflected and shifted onto `reference`, and resized only with `scale`."""
    return best_motion(points, reference, scale)(points)


def disparity(points: Array, reference: Array) -> float:
    """Return the share of the reference's variance left after aligning and resizing, or NaN for a point."""
    if not (np.ptp(points, axis=0).any() and np.ptp(reference, axis=0).any()):
        return np.nan
    moved = aligned(points, reference, scale=True)
    reference = widened(reference, moved.shape[1])
    return float(np.square(moved - reference).sum() / np.square(reference - reference.mean(axis=0)).sum())
