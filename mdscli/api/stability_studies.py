"""From the input and the options of `stability` to the refits that it makes."""

from dataclasses import replace

from mdscli.api.plan import plan
from mdscli.api.public import InputLike
from mdscli.data import DistanceTable, Input, Layout, PointTable, Summary
from mdscli.dissimilarities.components import distances_of
from mdscli.dissimilarities.counts import warn_of_odd_counts
from mdscli.dissimilarities.square import square_table
from mdscli.errors import DataError, UsageError
from mdscli.files.formats import hdf5
from mdscli.files.read import open_source, read_input, read_layout
from mdscli.files.source import Source
from mdscli.observer import Observer
from mdscli.options.backends import CLOSED_FORMS
from mdscli.options.layout import LayoutOptions, further_rule
from mdscli.options.stability import DEFAULT_MAX_DIM, DEFAULT_REPLICATES, StabilityOptions
from mdscli.ordination import resampling

# Leaving out one item of n moves the others by about 1/n of their error, which a looser fit would not see.
JACKKNIFE_TOLERANCE = 1e-12
MIN_BOOTSTRAPPED_FEATURES = 5  # Among fewer, a resample often keeps only one or two.


def read_with_options(source: InputLike, options: StabilityOptions) -> tuple[Input, Summary]:
    """Return the input, and the options with which it was fitted if it comes from a run."""
    source = open_source(source, options)
    if isinstance(source, Source) and hdf5.recognises(source) and hdf5.content(source) == "layout":
        source = read_layout(source)
    of_run = {}
    if isinstance(source, Layout):
        of_run = source.options
        if rule := further_rule(source, "fix"):
            raise DataError(f"{source.name}: it was fitted with {rule}, which stability cannot refit")
        if source.input is not None and "starts" not in of_run:
            raise DataError(f"{source.name}: its points were moved after their fit; give the run of that fit")
    items = read_input(source, options)
    if isinstance(items, PointTable):
        warn_of_odd_counts(items)
    return items, of_run


def refuse_unsuited(items: Input, fit: LayoutOptions, options: StabilityOptions) -> None:
    """Refuse a method that this input cannot have, before any fit."""
    # So few items can keep all their distances in `dim` dimensions, and a jackknife has one fewer.
    # With four refits or fewer, its ellipses would also be unbounded, or nearly.
    too_few = {"dimensions": 1, "jackknife": max(fit.dim + 2, 4)}.get(str(options.method), fit.dim + 1)
    if len(items) <= too_few:
        raise DataError(
            f"{items.name}: --method {options.method} needs more than {too_few} items, not {len(items)}"
        )
    if not isinstance(items, PointTable):
        if options.method == "bootstrap":
            raise UsageError(
                f"--method bootstrap resamples features, and {items.name} has none ({items.reading});"
                " give the table that the distances came from, or use --method jackknife"
            )
        if options.shuffle == "features":
            raise UsageError(f"--shuffle features does not apply to {items.name} ({items.reading})")
    elif options.method == "bootstrap" and items.points.shape[1] < MIN_BOOTSTRAPPED_FEATURES:
        raise DataError(
            f"{items.name}: --method bootstrap resamples features, and needs {MIN_BOOTSTRAPPED_FEATURES} or"
            f" more, not {items.points.shape[1]}; use --method jackknife"
        )


def choose_study(
    items: Input, whole: Layout, fit: LayoutOptions, options: StabilityOptions, observer: Observer
) -> resampling.Study:
    """Return the refits that the method makes, given the fit of the whole input."""
    if whole.summary["stress_1"] is None:
        raise DataError(f"{items.name}: it has no distance above zero, so there is nothing to fit")
    same = plan(fit, items)
    count = options.replicates or DEFAULT_REPLICATES
    if options.method == "dimensions":
        return resampling.EachDimension(same, min(options.max_dim or DEFAULT_MAX_DIM, len(items) - 1), items)
    if options.method == "permutation":
        if isinstance(items, PointTable) and options.shuffle != "distances":
            return resampling.ShuffledFeatures(same, count, items)
        return resampling.ShuffledDistances(same, count, _table_of(items, fit, observer))
    if whole.summary["components"] > 1:
        raise DataError(
            f"{items.name}: no distance joins its {whole.summary['components']:,} components, so their places"
            " are arbitrary; give one at a time, as with --largest-component"
        )
    if options.method == "bootstrap":
        assert isinstance(items, PointTable)
        return resampling.Bootstrap(same, count, items)
    count = min(count, len(items))
    table = _table_of(items, fit, observer)
    if fit.backend in CLOSED_FORMS:
        return resampling.Jackknife(same, count, table, start=None)
    refining = replace(fit, backend="smacof", init=whole.coordinates, starts=1, tol=JACKKNIFE_TOLERANCE)
    return resampling.Jackknife(plan(refining, items), count, table, whole.coordinates)


def _table_of(items: Input, fit: LayoutOptions, observer: Observer) -> DistanceTable:
    """Return the distances as they were fitted, after any standardising, stepping across and correction."""
    distances = distances_of(items, precise=True, threads=fit.thread_count, observer=observer)
    table = square_table(distances, fit.thread_count, observer)
    return DistanceTable(ids=items.ids, name=items.name, distances=table)
