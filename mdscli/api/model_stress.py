"""The stress of a saved run under its own transform, weights and model."""

from dataclasses import fields

from mdscli.api.plan import Tables, plan
from mdscli.data import Layout
from mdscli.observer import Observer
from mdscli.options.constraints import DRAWING_CONSTRAINTS
from mdscli.options.layout import WEIGHTINGS, LayoutOptions
from mdscli.options.models import ModelOptions
from mdscli.pipeline.assess import ModelStress, assess
from mdscli.pipeline.prepare import prepare

__all__ = ["ModelStress", "model_stress"]
# These say where the points may lie, and do not change how a given layout is measured.
PLACING_OPTIONS = ("fix", "external", "surface", "constraint", *DRAWING_CONSTRAINTS)


def model_stress(run: Layout, threads: int, observer: Observer) -> ModelStress | None:
    """Measure a result of `layout` as it was fitted.

    Return None where that is no different from measuring any layout against the input: for a ratio fit
    under named weights, or for a run that does not hold what it was fitted to.
    """
    source = run.input if run.model_input is None else run.model_input
    is_unique = run.summary.get("constraint") == "unique" and "uniqueness" in run.attributes
    has_model = is_unique or "transform" in run.summary or "model" in run.summary
    weighting = run.summary.get("weights")
    lacks_weights = weighting not in WEIGHTINGS and run.weights is None
    if source is None or lacks_weights or not (has_model or run.weights is not None):
        return None
    names = [field.name for field in fields(ModelOptions) if field.name not in PLACING_OPTIONS]
    options = LayoutOptions.parse(
        {
            **{name: run.options.get(name) for name in names},
            "constraint": "unique" if is_unique else None,
            "weights": weighting if run.weights is None else run.weights,
            "backend": "smacof",
            "dim": run.coordinates.shape[1],
            "threads": threads,
        }
    )
    return assess(prepare(source, plan(options, source, Tables(weights=run.weights)), observer), run)
