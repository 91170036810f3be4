"""Fast multidimensional scaling: graphs and distance tables to coordinates."""

from importlib import import_module
from typing import Any

from mdscli.errors import DataError, MdsError, UsageError

__version__ = "0.1.0"
__all__ = ["DataError", "MdsError", "UsageError"]

_FUNCTIONS = ["align", "compare", "generate", "gridify", "gridify_steps", "layout", "plot", "score"]
__all__ += _FUNCTIONS


def __getattr__(name: str) -> Any:
    """Load each function on first use, so that `--help` and completion need no numpy."""
    if name in _FUNCTIONS:
        return getattr(import_module(f"mdscli.api.{name}"), name)
    raise AttributeError(f"module 'mdscli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
