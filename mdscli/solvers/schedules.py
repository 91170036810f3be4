"""Learning rates for SGD. A schedule maps the terms and its constants to one rate a pass."""

from collections.abc import Callable

import numpy as np

from mdscli.data import Array
from mdscli.options.layout import LayoutOptions
from mdscli.solvers.terms import AllPairs, Terms

PASSES = 30
EPSILON = 0.01


def zheng(terms: Terms, options: LayoutOptions) -> Array:
    """Zheng, Pawar and Goodman: exponential decay, from full steps for all to steps of at most epsilon."""
    least, greatest = terms.weight_range()
    return np.geomspace(1 / least, (options.epsilon or EPSILON) / greatest, options.max_iter or PASSES)


def hybrid(terms: Terms, options: LayoutOptions) -> Array:
    """Hangan, Kobourov and Miller: exponential decay to a tenth, then harmonic decay."""
    passes = options.max_iter or (1000 if isinstance(terms, AllPairs) else PASSES)
    first, last, switch = options.rate or 0.5, options.final_rate or 0.01, int(0.4 * passes)
    middle = first / 10 if switch else first
    harmonic = 1 / np.linspace(1 / middle, 1 / min(last, middle), passes - switch, endpoint=False)
    rates = np.concatenate([np.geomspace(first, middle, switch, endpoint=False), harmonic])
    return rates * terms.rms_target() ** terms.power  # the published rates take the RMS target as the unit


def convergent(terms: Terms, options: LayoutOptions) -> Array:
    """Zheng's decay until no step is capped, then 1/t, under which SGD converges."""
    least, greatest = terms.weight_range()
    decay = np.log(greatest / ((options.epsilon or EPSILON) * least)) / (PASSES - 1)
    passes = np.arange(options.max_iter or 200)
    exponential = np.exp(-decay * passes) / least
    capped = exponential[exponential >= 1 / greatest]
    return np.concatenate([capped, 1 / (greatest * (1 + decay * passes[: len(passes) - len(capped)]))])


SCHEDULES: dict[str, Callable[[Terms, LayoutOptions], Array]] = {
    each.__name__: each for each in (zheng, hybrid, convergent)
}
