"""Prepare the inputs of three-way models and of unfolding. Each makes one fit of all its items."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from mdscli.data import Array, Items, RectangularTable, SourceTables, simple_graph
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import ComponentGroup, Components, require_connected, split
from mdscli.dissimilarities.graph import GraphDistances
from mdscli.dissimilarities.merging import Merging
from mdscli.dissimilarities.pair_weights import PairWeights
from mdscli.dissimilarities.table import TableDistances
from mdscli.errors import DataError, quoted
from mdscli.models.model import Model
from mdscli.models.objective import Objective
from mdscli.models.pairs import PairObjective
from mdscli.models.three_way import Source, ThreeWayObjective
from mdscli.models.unfolding import UnfoldingObjective
from mdscli.native.resources import require_memory
from mdscli.observer import Observer
from mdscli.pipeline.plan import Plan
from mdscli.pipeline.problem import TRANSFORM_COST, Problem, is_brief
from mdscli.stress.dense.terms import DenseTerms
from mdscli.stress.pair_list import PairList

UNFOLDING_BYTES = 200  # for each cell


@dataclass
class OneObjective(Problem):
    """A problem whose items make a single group, with an objective that is already made."""

    only: Objective

    @classmethod
    def from_objective(cls, source: Items, plan: Plan, objective: Objective) -> "OneObjective":
        merging = Merging(len(source), objective.unit)
        constraint = plan.model.constraint.merged(merging, source)
        objective.model = replace(plan.model, constraint=constraint)
        return cls(source, plan, merging, [objective.components], constraint, objective.observer, objective)

    @property
    def pair_count(self) -> int:
        return self.only.pair_count

    def objective(self, number: int) -> Objective:
        return self.only


def prepare_three_way(source: SourceTables, plan: Plan, observer: Observer) -> Problem:
    model = plan.model
    count, size, _ = source.distances.shape
    weights = None if model.weights is None else PairWeights(model.weights)
    bytes_per_cell = 16 + (8 if weights else 0) + (32 if model.transform.is_free else 0)
    job = f"fitting {count:,} tables of {size:,} items"
    require_memory((count * bytes_per_cell + 40) * size**2, job, "use fewer sources or items")
    can_list_pairs = is_brief(TRANSFORM_COST * count * comb(size, 2))

    def distances_of(table: Array, precise: bool) -> Distances:
        distances = TableDistances.from_table(table, precise)
        return weights.without_unweighted(distances) if weights else distances

    def objective_of(distances: Distances, own: Model) -> PairObjective:
        group = ComponentGroup.whole(distances)
        with observer.uninterruptible():  # No rough layout would obey the model.
            terms = DenseTerms.from_group(group, own.power, plan.threads, observer)
            if weights and own.weights is not None:
                terms = terms.with_weights(weights, observer)
        weight_unit = weights.unit if weights else 1.0
        return PairObjective(
            group, own, distances.unit, plan.threads, observer, terms, weight_unit, can_list_pairs
        )

    sources = []
    for name, table in zip(source.sources, source.distances, strict=True):
        if model.power and np.count_nonzero(table == 0) > size:
            raise DataError(f"{name}: a distance of zero has no inverse; use --weights uniform")
        own = objective_of(distances_of(table, model.transform.is_free), model)
        if own.is_flat:
            raise DataError(f"{name}: it has no distance above zero; leave this source out")
        sources.append(Source(name, own))
    means = distances_of(_mean_table(source.distances), precise=False)
    require_connected(split(means), source.ids, source.name, f"--model {model.source_weights}")
    mean = objective_of(means, Model(dim=model.dim))
    objective = ThreeWayObjective(
        mean.components, model, mean.unit, plan.threads, observer, source.ids, sources, mean
    )
    return OneObjective.from_objective(source, plan, objective)


def _mean_table(tables: Array) -> Array:
    """Return the mean of each pair's known distances."""
    sums = np.zeros(tables.shape[1:])
    counts = np.zeros(tables.shape[1:], np.float32)
    for table in tables:
        sums += np.nan_to_num(table)
        counts += ~np.isnan(table)
    return sums / np.where(counts > 0, counts, np.nan)


def prepare_unfolding(source: RectangularTable, plan: Plan, observer: Observer) -> Problem:
    table = source.dissimilarities
    require_memory(UNFOLDING_BYTES * table.size, f"unfolding {table.size:,} cells", "use fewer rows")
    if not (unit := float(np.nanmax(table, initial=0))):
        raise DataError(f"{source.name}: it has no value above zero, so there is nothing to unfold")
    table = table / unit
    weights = _cell_weights(source, table, plan.model)
    pairs = _cell_pairs(source, table, weights, plan)
    components = Components(np.arange(len(source)), np.array([len(source)]))
    objective = UnfoldingObjective(
        components, plan.model, unit, plan.threads, observer, source.ids, table, weights, pairs
    )
    return OneObjective.from_objective(source, plan, objective)


def _cell_weights(source: Items, table: Array, model: Model) -> Array:
    if model.power and len(zeros := np.argwhere(table == 0)):
        row, column = zeros[0]
        raise DataError(
            f"{source.name}: the zero for {quoted(source.ids[row])} and"
            f" {quoted(source.ids[len(table) + column])} has no inverse; use --weights uniform"
        )
    weights = table**-model.power if model.weights is None else np.nan_to_num(model.weights)
    return np.where(np.isnan(table), 0, weights)


def _cell_pairs(source: Items, table: Array, weights: Array, plan: Plan) -> PairList:
    """List the cells that have a weight, as pairs of a row's point and a column's.

    One evaluation of them is brief, so the list has an observer of its own, which never stops it.
    """
    rows, columns = np.nonzero(weights)
    ends = np.column_stack([rows, columns + len(table)]).astype(np.uint32)
    if len(rows) < table.size:
        graph = GraphDistances.from_graph(simple_graph(source.ids, rows, columns + len(table)))
        require_connected(split(graph), source.ids, source.name, "--model unfolding")
    targets = table[rows, columns]
    if plan.model.is_row_conditional:
        order = np.lexsort((targets, rows))
        partitions = rows.searchsorted(np.arange(len(table) + 1))
    else:
        order = targets.argsort()
        partitions = np.array([0, len(rows)])
    pairs = PairList(
        ends[order], targets[order], weights[rows, columns][order], partitions, plan.threads, Observer()
    )
    is_constant = pairs.targets[partitions[:-1]] == pairs.targets[partitions[1:] - 1]
    if plan.model.transform.is_free and is_constant.any():
        if plan.model.is_row_conditional:
            where = f"row {quoted(source.ids[is_constant.argmax()])}"
            hint = "drop it, or leave out --row-conditional"
        else:
            where = "the table"
            hint = "use --transform ratio"
        raise DataError(f"{source.name}: {where} has only one value, and so no order to fit; {hint}")
    return pairs
