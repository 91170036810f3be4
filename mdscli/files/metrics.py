"""The names of the standardisations of points, and of the distances between them."""

from mdscli.errors import UsageError
from mdscli.options.reading import STANDARDIZATIONS

# Each metric, with its other names. The numerics know a metric only by its full name.
SCIPY_METRICS = {
    "braycurtis": "bray",
    "canberra": "",
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c manhattan l1",
    "correlation": "co",
    "cosine": "cos",
    "dice": "",
    "euclidean": "euclid eu e l2",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "mi m pnorm",
    "rogerstanimoto": "",
    "russellrao": "",
    "seuclidean": "se s",
    "sokalsneath": "",
    "sqeuclidean": "sqe sqeuclid",
    "yule": "",
}
_METRICS = SCIPY_METRICS | {
    "aitchison": "",
    "chisquare": "chisq chisquared",
    "chord": "",
    "gower": "",
    "hellinger": "",
    "horn": "morisitahorn",
    "kulczynski": "",
    "ruzicka": "",
}
_FULL_NAME = {name: full for full, others in _METRICS.items() for name in [full, *others.split()]}
# These names mean something else in vegan.
_MEANINGS = {
    "jaccard": "on presence and absence; vegan's quantitative jaccard is ruzicka",
    "ruzicka": "vegan's quantitative jaccard",
    "canberra": "summed as in scipy, where vegan takes the mean",
    "aitchison": "with 1 added to each count",
}
# These take every feature for an amount of something, such as of a species.
FOR_COUNTS = {
    "aitchison", "braycurtis", "canberra", "chisquare", "chord", "dice", "hellinger", "horn", "jaccard",
    "jensenshannon", "kulczynski", "ruzicka", "sokalsneath",
}  # fmt: skip
_ALSO_FOR_MEASUREMENTS = {"canberra", "chord"}
_BY_ROW_TOTALS = {"total", "wisconsin"}
# What those who know other packages may try, with the options that they want.
_METRIC_HINTS = {
    "sorensen": "--metric braycurtis --standardize presence",
    "binary": "--metric jaccard",
    "precomputed": "--input-format distances",
    "pearson": "--metric correlation",
}
_STANDARDIZATION_HINTS = {
    "pa": "--standardize presence",
    "standardize": "--standardize zscore",
    "scale": "--standardize zscore",
    "log": "--standardize log1p",
    "hellinger": "--metric hellinger, or --standardize total,sqrt",
    "normalize": "--metric chord",
    "chi.square": "--metric chisquare",
    "clr": "--metric aitchison",
}


def full_name(metric: str | None) -> str:
    """Return the one name of the metric that `--metric` gives."""
    name = (metric or "euclidean").lower().replace("-", "").replace("_", "")
    if name not in _FULL_NAME:
        hint = _hint(name, "--metric", sorted(_METRICS), _METRIC_HINTS)
        raise UsageError(f"--metric must be one of {', '.join(sorted(_METRICS))}, not {metric!r}{hint}")
    return _FULL_NAME[name]


def standardizations(listed: str | None) -> tuple[str, ...]:
    """Return the names that `--standardize` gives, in order."""
    names = tuple(name.strip().lower() for name in listed.split(",")) if listed else ()
    for name in names:
        if name not in STANDARDIZATIONS:
            hint = _hint(name, "--standardize", list(STANDARDIZATIONS), _STANDARDIZATION_HINTS)
            raise UsageError(f"--standardize takes {', '.join(STANDARDIZATIONS)}, not {name!r}{hint}")
    return names


def compares_counts(metric: str, standardize: tuple[str, ...] = ()) -> bool:
    """Tell whether these distances take every feature for an amount. The metric has its full name."""
    return metric in FOR_COUNTS - _ALSO_FOR_MEASUREMENTS or not _BY_ROW_TOTALS.isdisjoint(standardize)


def _hint(name: str, option: str, known: list[str], hints: dict[str, str]) -> str:
    from difflib import get_close_matches

    if name in hints:
        return f"; for that, give {hints[name]}"
    return "".join(f"; did you mean {option} {close}?" for close in get_close_matches(name, known, n=1))


def describe(metric: str, standardize: tuple[str, ...]) -> str:
    """Return the clause of a reading that says how the distances are found."""
    meaning = f" ({_MEANINGS[metric]})" if metric in _MEANINGS else ""
    steps = f" after {' then '.join(standardize)}" if standardize else ""
    return f"{metric} distances{meaning}{steps}"
