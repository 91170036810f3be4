"""The loss of a ratio fit, which is one pass over the tiles."""

import numpy as np

from mdscli.data import Array
from mdscli.solvers.smacof.loop import Loss
from mdscli.solvers.terms import AllPairs


class Ratio(Loss):
    def __init__(self, terms: AllPairs) -> None:
        self.terms, self.count, self.precision = terms, terms.count, terms.tiles.real.type
        self.total = terms.gradient(np.zeros((len(terms.tiles.slots), 2)))[0]

    def evaluate(self, points: Array) -> tuple[float, Array]:
        return self.terms.gradient(points, self.precision)

    def sharpen(self) -> bool:
        before, self.precision = self.precision, np.float64
        return before != self.precision
