"""Fast multidimensional scaling: graphs and distance tables to coordinates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdscli.errors import DataError, MdsError, Stopped, UsageError
from mdscli.observer import Observer

if TYPE_CHECKING:
    from mdscli.api.align import align
    from mdscli.api.compare import compare
    from mdscli.api.generate import generate
    from mdscli.api.gridify import gridify
    from mdscli.api.gridify_steps import gridify_steps
    from mdscli.api.layout import layout
    from mdscli.api.plot import plot
    from mdscli.api.score import score
    from mdscli.data import Layout

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Layout",
    "MdsError",
    "Observer",
    "Stopped",
    "UsageError",
    "align",
    "compare",
    "generate",
    "gridify",
    "gridify_steps",
    "layout",
    "plot",
    "score",
]


if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> Any:
        """Load each function on first use, so that `--help` and completion need no numpy."""
        if name in __all__:
            return getattr(import_module("mdscli.data" if name == "Layout" else f"mdscli.api.{name}"), name)
        raise AttributeError(f"module 'mdscli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
