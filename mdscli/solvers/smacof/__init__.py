"""SMACOF: one majorization loop, with a loss (pairs and their transform) and a projection plugged in."""

from mdscli.options.layout import LayoutOptions
from mdscli.solvers.fit import Fit, Run
from mdscli.solvers.smacof.laplacian import Laplacian
from mdscli.solvers.smacof.loop import Subspace, iterate
from mdscli.solvers.smacof.ratio import Ratio
from mdscli.solvers.terms import AllPairs


def majorize(terms: AllPairs, start: Fit, options: LayoutOptions, run: Run) -> Fit:
    """The plain model: distances fitted to the targets themselves, with nothing constrained."""
    space = Subspace(Laplacian(terms, options, observer=run.observer).solve)
    return iterate(Ratio(terms, start.coordinates.shape[1]), space, start, options, run)
