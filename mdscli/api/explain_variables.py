"""Choose the columns that `explain` fits, and read each as measurements or as groups."""

import logging
import re
from typing import NamedTuple

import numpy as np

from mdscli.api.plot_values import Rows
from mdscli.data import Array
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.ids import TEXT
from mdscli.files.spelling import any_number
from mdscli.options.explain import ExplainOptions
from mdscli.options.marks import comma_parts
from mdscli.plots.text import texts_of

log = logging.getLogger("mdscli")
GAPS = ["", "NA", "NaN", "nan"]  # in a column of text; "None" may well name a treatment
FORMULA = re.compile(r"[+*:~|/]")
MAX_LIKELY_GROUPS = 10  # A column of no more distinct numbers than this may well name groups.
MIN_VALUES = 3  # Any two values lie on a line, and so fit perfectly.


class Measurements(NamedTuple):
    """A variable of numbers."""

    name: str
    values: Array  # NaN where missing

    @property
    def known(self) -> Array:
        return np.isfinite(self.values)


class Factor(NamedTuple):
    """A variable that puts the items into groups."""

    name: str
    groups: list[str]
    values: Array  # each item's position among the groups, or -1 where missing

    @property
    def known(self) -> Array:
        return self.values >= 0


Variable = Measurements | Factor


class Design(NamedTuple):
    """What is to be tested."""

    variables: list[Variable]  # each gets a row
    usable: list[Variable]  # those of them that can be fitted
    strata: Array | None  # a code for each item


def choose_design(table: Rows, offered: list[str], options: ExplainOptions) -> Design:
    """Return the variables that the options name, or else those `offered`, and note what weakens them."""
    strata_columns = _listed(table, "strata", options.strata)
    strata = _strata(strata_columns)
    factors = _listed(table, "factors", options.factors)
    unasked = {name: table.columns[name] for name in offered if name not in strata_columns}
    columns = (_listed(table, "columns", options.columns) or unasked) | factors
    if not columns:
        raise DataError(f"{table.owner}: there is nothing to fit; it has only the column of --strata")

    variables = [_variable(name, column, is_factor=name in factors) for name, column in columns.items()]
    faults = {variable.name: _obstacle(variable, variable.name in factors) for variable in variables}
    usable = [variable for variable in variables if not faults[variable.name]]
    if not usable:
        name = variables[0].name
        raise DataError(f"{table.owner}: there is nothing to fit; {quoted(name)} {faults[name]}")
    for variable in variables:
        if fault := faults[variable.name]:
            log.warning("%s %s, so its row is empty", quoted(variable.name), fault)
        else:
            _note_weaknesses(variable, strata)
    return Design(variables, usable, strata)


def _listed(table: Rows, option: str, text: str | None) -> dict[str, Array]:
    """Return the columns that an option lists, by their own names."""
    columns = {}
    for name in [text] if text and table.has(text) else comma_parts(text):
        if not table.has(name) and _is_formula(table, name):
            raise UsageError(
                f"--{option}: {quoted(name)} is no column, and each factor is tested alone. For a design"
                " with several, write the table with `mdscli distances`, and give it to vegan's adonis2"
            )
        found = table.variable(option, name)
        assert found is not None
        columns[found.title] = found.values
    return columns


def _is_formula(table: Rows, text: str) -> bool:
    return sum(map(table.has, FORMULA.split(text))) > 1


def _strata(columns: dict[str, Array]) -> Array | None:
    """Return the code of each item's stratum."""
    if not columns:
        return None
    if len(columns) > 1:
        raise UsageError("--strata takes one column; join several into one first")
    factor = _as_factor(*columns.copy().popitem())
    if lacking := np.count_nonzero(~factor.known):
        raise DataError(
            f"--strata: {quoted(factor.name)} is missing for {lacking:,} of the {len(factor.values):,} items;"
            " give each one its stratum"
        )
    return factor.values


def _variable(name: str, column: Array, is_factor: bool) -> Variable:
    """Return a column as measurements if it holds numbers, unless it is said to be a factor."""
    if is_factor or column.dtype.kind not in "iuf":
        return _as_factor(name, column)
    return Measurements(name, column.astype(float))


def _as_factor(name: str, column: Array) -> Factor:
    if column.dtype.kind in "iuf":
        known = np.isfinite(column)
    else:
        column = np.strings.strip(column.astype(TEXT))
        known = ~np.isin(column, GAPS)
    distinct, positions = np.unique(column[known], return_inverse=True)
    codes = np.full(len(column), -1)
    codes[known] = positions
    return Factor(name, texts_of(distinct), codes)


def _obstacle(variable: Variable, is_named_factor: bool) -> str | None:
    """Say why a variable cannot be fitted, or return None if it can."""
    values = variable.values[variable.known]
    if len(values) < MIN_VALUES:
        return f"has fewer than {MIN_VALUES} values"
    if values.min() == values.max():
        return "is constant"
    if isinstance(variable, Measurements):
        return None
    words = [group for group in variable.groups if any_number(group) is None]
    numbers = len(variable.groups) - len(words)
    if not is_named_factor and 0 < len(words) < numbers and numbers > MAX_LIKELY_GROUPS:
        return f"has text such as {quoted(words[0])} among its numbers (correct it, or give --factors)"
    if len(variable.groups) == len(values):
        return "differs for every item, which makes no groups"
    return None


def _note_weaknesses(variable: Variable, strata: Array | None) -> None:
    """Name missing values, numbers that may be groups, groups of one, and what no permutation changes."""
    name = quoted(variable.name)
    known = variable.known
    values = variable.values[known]
    if lacking := np.count_nonzero(~known):
        log.warning(
            "%s is missing for %d of the %d items, which its tests leave out", name, lacking, len(known)
        )
    if isinstance(variable, Measurements):
        distinct = np.unique(values)
        if len(distinct) <= min(MAX_LIKELY_GROUPS, len(values) / 2) and not (distinct % 1).any():
            log.info("%s is fitted as a number; if it names groups, give it in --factors", name)
    elif len(lone := np.flatnonzero(np.bincount(values) == 1)):
        groups = quoted(variable.groups[lone[0]]) + (f" (like {len(lone) - 1} more)" if len(lone) > 1 else "")
        log.warning("%s: the group %s has one item, whose spread of 0 distorts dispersion_f", name, groups)
    if is_held_still(variable, strata):
        log.warning("%s is constant within each stratum, so no permutation changes it, and it has no p", name)


def is_held_still(variable: Variable, strata: Array | None) -> bool:
    """Tell whether the strata leave no permutation that changes the variable."""
    if strata is None:
        return False
    values = variable.values[variable.known]
    _, first, stratum = np.unique(strata[variable.known], return_index=True, return_inverse=True)
    return bool((values == values[first][stratum]).all())
