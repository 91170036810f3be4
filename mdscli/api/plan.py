"""From the options of `layout` to a plan. This is the only place that chooses a model and a solver."""

from dataclasses import fields
from typing import Any, NamedTuple

from mdscli.data import Array, Items, Summary
from mdscli.models.constraints.base import Constraint, Unconstrained
from mdscli.models.model import Model
from mdscli.models.transforms.base import Transform
from mdscli.options.backends import CLOSED_FORMS
from mdscli.options.constraints import DRAWING_CONSTRAINTS
from mdscli.options.layout import LayoutOptions
from mdscli.options.models import THREE_WAY
from mdscli.pipeline.plan import Plan, Starts
from mdscli.schedules import SCHEDULES, Schedule
from mdscli.solvers.auto import AutoSgd
from mdscli.solvers.base import Solver
from mdscli.solvers.fit import Watch
from mdscli.stress.sums import POWERS, default_weights

# Solvers, transforms and constraints are imported where they are chosen, since every import delays the start.


class Tables(NamedTuple):
    """What the options' files hold, in the order of the input."""

    start: Array | None = None
    pins: Array | None = None  # NaN for the items that are free
    weights: Array | None = None
    variables: tuple[list[str], Array] | None = None  # their names, and their centred values


NO_TABLES = Tables()


def plan(options: LayoutOptions, source: Items, tables: Tables = NO_TABLES) -> Plan:
    """Decide how `source` is to be fitted."""
    recorded = options.as_dict()
    weighting = recorded.get("weights") or default_weights(source)
    model = Model(
        dim=options.dim,
        power=POWERS[weighting] if tables.weights is None else 0,
        weights=tables.weights,
        transform=choose_transform(options),
        constraint=choose_constraint(options, source, tables),
        source_weights=options.model if options.model in THREE_WAY else "identity",
        is_row_conditional=options.row_conditional,
        penalty=Model.penalty if options.penalty is None else options.penalty,
    )
    first_start = options.named_start or ("classical" if options.backend == "smacof" else "random")
    return Plan(
        model=model,
        solver=choose_solver(options),
        starts=Starts(options.starts, first_start, tables.start),
        seed=options.seed,
        threads=options.thread_count,
        watch=Watch(options.trace or options.record, options.record, options.record_every),
        description={"weights": weighting, **_describe_model(options)},
        options=recorded,
    )


def choose_solver(options: LayoutOptions) -> Solver[Any]:
    solver = _backend_solver(options)
    if options.via_dim is None:
        return solver
    from mdscli.solvers.via_dimension import ViaDimension

    refiner = solver
    if options.backend == "sgd" and not options.names_schedule:
        refiner = AutoSgd(options.pivots, options.max_iter)
    return ViaDimension(options.via_dim, solver, refiner if options.refine else None)


def _backend_solver(options: LayoutOptions) -> Solver[Any]:
    if options.backend in CLOSED_FORMS:
        from mdscli.solvers.closed_forms import Classical, PivotMds

        return Classical() if options.backend == "classical" else PivotMds(options.pivots)
    if options.backend == "smacof":
        from mdscli.solvers.smacof import TOLERANCE, Smacof

        tolerance = TOLERANCE if options.tol is None else options.tol
        return Smacof(options.max_iter, tolerance, is_published=options.names_method)
    if options.names_schedule or (options.names_method and not options.has_given_start):
        from mdscli.solvers.sgd import Sgd

        pivots = 0 if options.named_start == "classical" else options.pivots
        names_only_start = not options.names_schedule and options.max_iter is None
        return Sgd(choose_schedule(options), pivots, has_every_scale=names_only_start)
    return AutoSgd(options.pivots, refining_passes=options.max_iter, has_rough_targets=options.communities)


def choose_schedule(options: LayoutOptions) -> Schedule:
    schedule = SCHEDULES[options.schedule_name]
    constants = options.given(*(field.name for field in fields(schedule)))
    return schedule(**{name: getattr(options, name) for name in constants})


def choose_transform(options: LayoutOptions) -> Transform:
    if options.transform == "ratio":
        return Transform()
    if options.transform == "ordinal":
        from mdscli.models.transforms.ordinal import Ordinal

        return Ordinal(options.ties or Ordinal.ties)
    from mdscli.models.transforms.splines import Interval, Spline

    if options.transform == "interval":
        return Interval()
    knots = Spline.knots if options.spline_knots is None else options.spline_knots
    return Spline(options.spline_degree or Spline.degree, knots)


def choose_constraint(options: LayoutOptions, source: Items, tables: Tables) -> Constraint:
    if options.surface:
        from mdscli.models.constraints.surfaces import Surface

        return Surface(options.surface)
    if options.constraint:
        from mdscli.models.constraints.linear import ExternalVariables, Uniqueness

        if tables.variables is None:
            return Uniqueness()
        return ExternalVariables(*tables.variables, is_diagonal=options.constraint == "diagonal")
    if tables.pins is None and not options.given(*DRAWING_CONSTRAINTS):
        return Unconstrained()
    from mdscli.api.constraints import drawing_constraint

    return drawing_constraint(options, source, tables.pins)


def _describe_model(options: LayoutOptions) -> Summary:
    names = options.given("model", "transform", "constraint", "surface")
    description = {name: getattr(options, name) for name in names}
    if options.transform == "ordinal":
        description["ties"] = options.ties or "primary"
    return description
