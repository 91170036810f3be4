"""Constraints that keep the points in a linear space (de Leeuw & Heiser 1980). Only SMACOF fits them."""

from collections.abc import Iterator

import numpy as np

from mdscli.data import Array, Items
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.merging import Merging
from mdscli.errors import DataError
from mdscli.models.constraints.base import Constraint
from mdscli.models.findings import Findings
from mdscli.models.projections import Entry, Projection, Subspace
from mdscli.stress.laplacian import Laplacian

FLAT = 1e-6  # An axis this much shorter than the start is missing.
FIRST_UNIQUENESS = 0.1  # as a share of the typical dissimilarity


class _OnEveryItem(Constraint):
    """A constraint that ties all the items together, and needs a point for each."""

    needs_one_component = True

    def merged(self, merging: Merging, source: Items) -> Constraint:
        if merging.merged is not None:
            raise DataError(
                f"{source.name}: with items at distance zero, {self.name} needs --weights uniform"
            )
        return self


class ExternalVariables(_OnEveryItem):
    """X = ZC, for centred variables Z of full rank. C is any matrix, or a diagonal one."""

    def __init__(self, names: list[str], variables: Array, is_diagonal: bool) -> None:
        self.names = names
        self.variables = variables
        self.is_diagonal = self.fixes_axes = is_diagonal
        self.name = "--constraint diagonal" if is_diagonal else "--constraint linear"

    def within(self, group: ComponentGroup) -> Constraint:
        return ExternalVariables(self.names, self.variables[group.members], self.is_diagonal)

    def projection(self, laplacian: Laplacian, dim: int) -> Projection:
        return _Span(laplacian, self.variables, self.is_diagonal)

    def findings(self, coordinates: Array) -> Findings:
        """Report C, which says how the axes are made of the variables."""
        variables = self.variables
        if self.is_diagonal:
            coefficients = np.diag((variables * coordinates).sum(axis=0) / (variables**2).sum(axis=0))
        else:
            sizes = variables.std(axis=0)
            coefficients = np.linalg.lstsq(variables / sizes, coordinates)[0] / sizes[:, None]
        axes = {f"axis_{number}": column for number, column in enumerate(coefficients.T, 1)}
        names = np.array(self.names, np.dtypes.StringDType())
        return Findings(tables={"coefficients": {"variable": names, **axes}})


class _Span(Subspace):
    def __init__(self, laplacian: Laplacian, variables: Array, is_diagonal: bool) -> None:
        basis = variables / variables.std(axis=0)
        if not is_diagonal:
            basis = np.linalg.qr(basis)[0]
        products = basis.T @ np.column_stack([laplacian.multiply(column[:, None]) for column in basis.T])
        if is_diagonal:
            super().__init__(lambda gradient: basis * ((basis * gradient).sum(axis=0) / products.diagonal()))
        else:
            inverse = np.linalg.pinv(products, hermitian=True)
            super().__init__(lambda gradient: basis @ (inverse @ (basis.T @ gradient)))
        self._laplacian = laplacian
        self._basis = basis
        self._is_diagonal = is_diagonal

    def enter(self, entry: Entry) -> Iterator[Array]:
        """Yield the nearest permitted start, unless that lacks an axis, which it would never regain."""
        start = entry.coordinates
        points = self.solve(self._laplacian.multiply(start))
        least = FLAT * np.linalg.norm(start)
        if self._is_diagonal:
            if np.linalg.norm(points, axis=0).min() <= least:
                points = self._basis
            points = points * np.sign((points * self._basis).sum(axis=0))  # Axes run as their variables do.
        elif np.linalg.svd(points, compute_uv=False).min() <= least:
            points = self._basis @ entry.rng.standard_normal((self._basis.shape[1], start.shape[1]))
        points = points / np.abs(points).max()
        yield points * entry.loss.best_scale(points)


class Uniqueness(_OnEveryItem):
    """Each item also lies along an axis of its own: d² = ‖xᵢ − xⱼ‖² + uᵢ² + uⱼ²."""

    name = "--constraint unique"
    fixes_axes = False
    has_own_axes = True

    def projection(self, laplacian: Laplacian, dim: int) -> Projection:
        return _WithOwnAxes(laplacian)


class _WithOwnAxes(Subspace):
    """The state's last column holds each item's distance along its own axis."""

    def __init__(self, laplacian: Laplacian) -> None:
        def solve(gradient: Array) -> Array:
            return np.hstack([laplacian.solve(gradient[:, :-1]), gradient[:, -1:] / laplacian.diagonal])

        super().__init__(solve)
        self._terms = laplacian.terms

    def enter(self, entry: Entry) -> Iterator[Array]:
        own = np.full(len(entry.coordinates), FIRST_UNIQUENESS * self._terms.rms_target())
        yield np.column_stack([entry.coordinates, own])

    def coordinates(self, state: Array) -> Array:
        return state[:, :-1]

    def findings(self, state: Array, unit: float) -> Findings:
        in_input_order = self._terms.group.members.argsort()
        return Findings(attributes={"uniqueness": np.abs(state[in_input_order, -1]) * unit})
