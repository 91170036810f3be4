"""Join the variables that `explain` is given to the items of a layout."""

import os
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from mdscli.api.plot_values import Rows
from mdscli.data import Array, Layout
from mdscli.errors import UsageError
from mdscli.files.attributes import joined_columns
from mdscli.files.ids import TEXT
from mdscli.files.read import read_columns
from mdscli.plots.text import texts_of

UNNAMED = "variable"


def variable_table(layout: Layout, source: Any) -> tuple[Rows, list[str]]:
    """Return every column that an option may name, and the names of those to fit by default."""

    def by_item(mapping: Mapping[Hashable, Any]) -> list[Any]:
        by_text = {str(key): value for key, value in mapping.items()}
        return [by_text.get(str(key)) for key in layout.positions]

    table = Rows("item", len(layout), layout.name, layout.attributes, by_item)
    if source is None:
        if not layout.attributes:
            raise UsageError(
                f"{layout.name} holds no variables; name a table of them after it, or give --features"
            )
        return table, list(layout.attributes)
    table.owner = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table of variables"
    if loose := _loose_columns(source):
        offered = {str(name): _joined(table, values) for name, values in loose.items()}
    else:
        offered = joined_columns(read_columns(source), layout, table.owner)
    table.columns = layout.attributes | offered
    return table, list(offered)


def _loose_columns(source: Any) -> Mapping[Any, Any]:
    """Return a caller's columns if they are no table, so that each must be joined by its own keys."""
    if isinstance(source, Mapping):
        if all(cell is None or np.isscalar(cell) for cell in source.values()):
            return {UNNAMED: source} if source else {}
        has_keys = any(hasattr(column, "keys") for column in source.values())
        return source if has_keys else {}
    is_plain_list = isinstance(source, list | tuple) and any(map(np.isscalar, source))
    if is_plain_list or len(getattr(source, "shape", ())) == 1:
        return {getattr(source, "name", None) or UNNAMED: source}
    return {}


def _joined(table: Rows, values: Any) -> Array:
    """Return a value for each item. The classes of a categorical series become text, and so a factor."""
    variable = table.variable("variables", values)
    assert variable is not None
    return np.array(texts_of(variable.values), TEXT) if variable.class_order else variable.values
