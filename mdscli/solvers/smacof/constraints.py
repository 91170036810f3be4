"""Constraints that keep the points in a linear space (de Leeuw & Heiser 1980)."""

from dataclasses import replace

import numpy as np

from mdscli.data import Array
from mdscli.solvers.fit import Fit
from mdscli.solvers.smacof.laplacian import Laplacian
from mdscli.solvers.smacof.loop import Subspace


class External(Subspace):
    """X = ZC, for centred variables Z of full rank. C is any matrix, or a diagonal one."""

    def __init__(self, laplacian: Laplacian, variables: Array, diagonal: bool) -> None:
        self.laplacian, self.diagonal = laplacian, diagonal
        basis = variables / variables.std(axis=0)
        self.basis = basis = basis if diagonal else np.linalg.qr(basis)[0]
        products = basis.T @ np.column_stack([laplacian.multiply(column[:, None]) for column in basis.T])
        if diagonal:
            super().__init__(lambda gradient: basis * ((basis * gradient).sum(axis=0) / products.diagonal()))
        else:
            inverse = np.linalg.pinv(products, hermitian=True)
            super().__init__(lambda gradient: basis @ (inverse @ (basis.T @ gradient)))

    def enter(self, start: Fit, rng: np.random.Generator) -> Fit:
        """The nearest permitted start, unless that lacks an axis, which it would never regain."""
        points = self.solve(self.laplacian.multiply(start.coordinates))
        least = np.linalg.norm(points, axis=0) if self.diagonal else np.linalg.svd(points, compute_uv=False)
        if least.min() <= 1e-6 * np.linalg.norm(start.coordinates):
            points = self.basis
            if not self.diagonal:
                points = points @ rng.standard_normal((points.shape[1], start.coordinates.shape[1]))
        if self.diagonal:  # each axis runs the way that its variable does
            points = points * np.sign((points * self.basis).sum(axis=0))
        return replace(start, coordinates=points)


class Unique(Subspace):
    """A last column holds each item's distance along an axis of its own."""

    def __init__(self, laplacian: Laplacian, dim: int) -> None:
        def solve(gradient: Array) -> Array:
            return np.hstack([laplacian.solve(gradient[:, :dim]), gradient[:, dim:] / laplacian.diagonal])

        super().__init__(solve, dim)
