"""Read what the constraints of a drawing need to know, and make them."""

from collections.abc import Hashable, Mapping
from contextlib import suppress

import numpy as np

from mdscli.data import Array, Graph, Input, Items, pair_keys
from mdscli.dissimilarities.components import distances_of
from mdscli.errors import DataError, UsageError, quoted
from mdscli.files.ids import FARTHEST, as_ids, positions
from mdscli.models.constraints.base import Constraint
from mdscli.models.constraints.combined import combined
from mdscli.models.constraints.fixed import FixedPoints
from mdscli.models.constraints.flow import Flow
from mdscli.models.constraints.focus import Focus
from mdscli.models.constraints.overlap import NoOverlap
from mdscli.models.findings import Findings
from mdscli.options.layout import LayoutOptions

LABEL_GAP = 0.15  # This many inches between two labels leave room for an arrowhead.


def drawing_constraint(options: LayoutOptions, source: Items, pins: Array | None) -> Constraint:
    """Return the pins and the constraints that the options ask for, as one."""
    constraints: list[Constraint] = [] if pins is None else [FixedPoints(pins)]
    if not isinstance(source, Input):  # Unfolding takes only pins.
        return combined(constraints)
    if options.focus is not None:
        constraints.append(_focus(options.focus, source))
    if options.flow:
        constraints.append(_flow(options.flow, source))
    if options.keeps_labels_apart:
        constraints.append(_label_boxes(source))
    elif options.no_overlap is not None:
        constraints.append(_balls(options.no_overlap, source, options.dim))
    return combined(constraints)


def _focus(wanted: Hashable, source: Input) -> Constraint:
    if not isinstance(wanted, Hashable):
        raise UsageError(f"--focus must be the id of one item, not a {type(wanted).__name__}")
    if source.nodes is not None and wanted in source.nodes:
        item = source.nodes.index(wanted)
    elif (item := int(positions(as_ids([wanted]), source.ids)[0])) < 0:
        raise DataError(f"{source.name}: it has no item {quoted(wanted)}; correct --focus")
    distances = distances_of(source, precise=True)
    return Focus(item, distances.row(item) * distances.unit)


def _flow(direction: str, source: Input) -> Constraint:
    if not isinstance(source, Graph):
        raise UsageError(f"--flow needs a graph, and {source.name} has no edges ({source.reading})")
    listed = source.listed_edges()
    if listed.directed is False:
        raise UsageError(f"--flow needs edges with a direction, and the graph in {source.name} is undirected")
    is_proper = listed.sources != listed.targets
    tails = listed.sources[is_proper].astype(np.int64)
    heads = listed.targets[is_proper].astype(np.int64)
    lengths = np.ones(len(tails))
    if source.lengths is not None:
        lengths = source.lengths[np.searchsorted(pair_keys(*source.edges.T), pair_keys(tails, heads))]
    return Flow(direction, tails, heads, lengths)


def _label_boxes(source: Input) -> Constraint:
    """Labels are measured in inches. In DOT a length of 1 is an inch, and elsewhere a typical edge is."""
    from mdscli.files.label_boxes import label_boxes  # It loads the modules for DOT.

    is_dot = isinstance(source, Graph) and source.document is not None and source.document.format == "dot"
    distances = distances_of(source)
    inch = 1.0 if is_dot else distances.spacing.step * distances.unit
    half_sizes = (label_boxes(source) + LABEL_GAP) * (inch / 2)
    return NoOverlap(half_sizes, False, Findings({"no_overlap": "labels", "inch": inch}))


def _balls(size: object, source: Input, dim: int) -> Constraint:
    radii = _radii(size, source)
    if len(faults := np.flatnonzero(~((radii >= 0) & (radii <= FARTHEST)))):
        item = faults[0]
        raise DataError(
            f"{source.name}: the radius of {quoted(source.ids[item])} is {radii[item]:g};"
            f" --no-overlap needs one from 0 to {FARTHEST:g}"
        )
    findings = Findings({"no_overlap": "circles" if dim == 2 else "spheres"}, {"radius": radii})
    return NoOverlap(np.repeat(radii[:, None], dim, axis=1), True, findings)


def _radii(size: object, source: Items) -> Array:
    """Return a radius for each item, from a number, the name of a column, a sequence or a dict."""
    if isinstance(size, str) and size in source.attributes:
        size = source.attributes[size]
    elif isinstance(size, Mapping):
        size = [size.get(key, np.nan) for key in source.nodes or source.ids.tolist()]
    with suppress(TypeError, ValueError):
        return np.broadcast_to(np.asarray(size, float), len(source)).copy()
    numeric = [name for name, values in source.attributes.items() if values.dtype.kind in "iuf"]
    raise UsageError(
        "--no-overlap must be labels, a radius, or a column with a radius for each item;"
        f" the numeric columns of {source.name} are: {', '.join(map(quoted, numeric)) or 'none'}"
    )
