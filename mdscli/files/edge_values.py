"""Turn the values on edges into lengths."""

import re

import numpy as np

from mdscli.data import Array
from mdscli.files.names import is_length, words

STRENGTHS = ("strength", "log-strength", "rank")  # the values of --edge-values under which more is closer
WEAKEST_RANK_LENGTH = 3  # against 1 for the strongest edge: enough to show, too little to make knots
_SCORE = (
    r"\b(\w*scores?|sim|similar\w*|strengths?|affinit\w*|identity|pident|ani|cor|corr|correlation|cosine|"
    r"confidence|prob|probability|counts?|freq|frequency|overlap|shared|co ?occurrences?|rating)\b"
)


def is_score(name: str) -> bool:
    """Tell whether a column's name says that larger values mean closer ties."""
    return bool(re.search(_SCORE, words(name))) and not is_length(name)


def look_like_counts(values: Array) -> bool:
    """Tell whether the values are whole numbers of which many are 1 and a few are far larger."""
    sample = values[:: len(values) // 10_000 + 1]
    return len(sample) > 20 and (sample == 1).mean() > 0.25 and sample.max() >= 10 and not (sample % 1).any()


def lengths_from_strengths(strengths: Array, meaning: str) -> Array:
    """Return a length for each positive strength. `meaning` is one of STRENGTHS."""
    if meaning == "strength" or not len(strengths):
        return 1 / strengths
    if meaning == "log-strength":
        return 1 + np.log(strengths.max()) - np.log(strengths)
    _, level, ties = np.unique(-strengths, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - ties / 2  # equal strengths share their mean rank
    shares = (ranks - ranks[0]) / (np.ptp(ranks) or 1)
    return 1 + (WEAKEST_RANK_LENGTH - 1) * shares[level]
