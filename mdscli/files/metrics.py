"""The names of the distances between points."""

from mdscli.errors import UsageError

# Each of scipy's metrics, with its other names. The numerics know a metric only by its full name.
_OTHER_NAMES = {
    "braycurtis": "bray bray-curtis bray_curtis",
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
_FOR_COUNTS = {"braycurtis", "jaccard", "dice", "jensenshannon"}
_FULL_NAME = {name: full for full, others in _OTHER_NAMES.items() for name in [full, *others.split()]}


def full_name(metric: str | None) -> str:
    """Return the one name of the metric that `--metric` gives."""
    name = (metric or "euclidean").lower()
    if name not in _FULL_NAME:
        raise UsageError(f"--metric must be one of {', '.join(_OTHER_NAMES)}, not {metric!r}")
    return _FULL_NAME[name]


def compares_counts(metric: str | None) -> bool:
    """Tell whether a metric takes every feature for an amount of something, such as of a species."""
    return full_name(metric) in _FOR_COUNTS
