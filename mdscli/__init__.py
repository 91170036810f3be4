"""Fast multidimensional scaling: graphs and distance tables to coordinates."""

from importlib import import_module

__version__ = "0.2.0"

# Each public name, with the module that defines it. After a change, `python -m tools` rewrites
# __init__.pyi, which editors and type checkers read in place of this file.
_HOMES = {
    "Comparison": "mdscli.experiments.comparison",
    "DataError": "mdscli.errors",
    "DistanceTable": "mdscli.data",
    "Graph": "mdscli.data",
    "Layout": "mdscli.data",
    "MDS": "mdscli.api.optional_estimator",
    "MdsError": "mdscli.errors",
    "Observer": "mdscli.observer",
    "PointTable": "mdscli.data",
    "Shape": "mdscli.experiments.generators",
    "Stopped": "mdscli.errors",
    "UsageError": "mdscli.errors",
    "align": "mdscli.api.align",
    "compare": "mdscli.api.compare",
    "compile": "mdscli.api.compile",
    "distances": "mdscli.api.distances",
    "explain": "mdscli.api.explain",
    "generate": "mdscli.api.generate",
    "gridify": "mdscli.api.gridify",
    "gridify_steps": "mdscli.api.gridify_steps",
    "layout": "mdscli.api.layout",
    "plot": "mdscli.api.plot",
    "read": "mdscli.api.read",
    "score": "mdscli.api.score",
    "stability": "mdscli.api.stability",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    """Load each name on first use, so that `mdscli --help` needs no numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'mdscli' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
