"""`mdscli.align`: move one layout onto another."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.api.public import InputLike, takes_options
from mdscli.data import Array, Layout, Summary
from mdscli.errors import DataError, UsageError
from mdscli.files.read import read_layout
from mdscli.files.triangles import read_triangles
from mdscli.native.resources import require_memory
from mdscli.native.threads import single_threaded_blas
from mdscli.observer import Observer
from mdscli.options.align import AlignOptions
from mdscli.options.base import refuse_stdin_twice
from mdscli.procrustes import SimilarityTransform, best_motion, disparity, widened
from mdscli.scores.rows import measurable_points, shared_points

# What a run's summary and options say that stays true when it moves, and that `score` needs.
ABOUT_FIT = ("input", "reading", "edges", "components", "weights", "transform", "ties")
TRANSFORM_OPTIONS = ("transform", "ties", "spline_degree", "spline_knots")
ERROR_CUTS = (6, 9)  # of a triangle's side, for the errors that are reported
BYTES_PER_SAMPLE = 400


@takes_options(AlignOptions)
def align(
    source: InputLike, to: InputLike | None = None, *, observer: Observer | None = None, **keywords: Any
) -> Layout:
    """Turn, reflect and shift a layout so that it lies as near as it can to another.

    Parameters
    ----------
    source : path, array or Layout
        The layout to move.
    to : path, array or Layout
        The layout to move onto. The ids that both hold decide the motion, and every point follows it.
        Rows without ids are matched by position.
    observer : Observer, optional
        Follows the progress, and may stop the work.
    {options}

    Returns
    -------
    Layout
        The moved layout. Its `summary` has the residuals, and `diagnostics["points"]` has each point's.
    """
    options = AlignOptions.parse({**keywords, "to": to})
    refuse_stdin_twice(source, to, options.triangles)
    layout = read_layout(source)
    reference = read_layout(to)
    ids = layout.ids if layout.has_ids else reference.ids
    points = measurable_points(ids, layout)
    layout = replace(layout, ids=ids, has_ids=layout.has_ids or reference.has_ids)
    shared, targets = shared_points(ids, reference)

    motion = best_motion(points[shared], targets, options.scale)
    moved = motion(points)
    targets = widened(targets, moved.shape[1])
    is_reflected = motion.reflects
    summary: Summary = {name: layout.summary[name] for name in ABOUT_FIT if name in layout.summary}
    summary |= {"layout": layout.name, "reference": reference.name}
    summary |= {"vertices": len(layout), "shared_ids": len(shared)}
    if options.triangles is not None:
        matched = Layout(ids=ids[shared], name=layout.name, coordinates=moved[shared])
        turn, errors = _by_shape(matched, targets, options, observer or Observer())
        moved = turn(moved)
        is_reflected = is_reflected != turn.reflects
        summary |= errors

    residuals = np.full(len(layout), np.nan)
    residuals[shared] = np.linalg.norm(moved[shared] - targets, axis=1)
    misfit = disparity(points[shared], targets)
    summary |= {
        "rms_residual": float(np.sqrt(np.mean(residuals[shared] ** 2))),
        "max_residual": float(residuals[shared].max()),
        "procrustes_disparity": None if np.isnan(misfit) else misfit,
        "scale": motion.scale,
        "reflected": is_reflected,
    }
    transform = {name: layout.options[name] for name in TRANSFORM_OPTIONS if name in layout.options}
    return replace(
        layout,
        coordinates=moved,
        summary=summary,
        options=transform | options.as_dict(),
        diagnostics={"points": {"id": ids, "residual": residuals}},
        frames=None,
        model_input=None,  # the axes of a three-way model have a meaning, which turning takes away
        weights=layout.weights if layout.model_input is None else None,
    )


def _by_shape(
    layout: Layout, targets: Array, options: AlignOptions, observer: Observer
) -> tuple[SimilarityTransform, Summary]:
    """Return the motion that fits the surfaces best, and how far apart they remain."""
    from mdscli.scores import surface  # it imports scipy

    points = layout.coordinates
    if points.shape[1] != 3:
        raise UsageError(f"--triangles does not apply to {points.shape[1]}-D layouts; surfaces lie in 3-D")
    triangles = read_triangles(options.triangles, layout.ids)
    memory = max(ERROR_CUTS) ** 2 * BYTES_PER_SAMPLE * len(triangles)
    require_memory(memory, f"sampling {len(triangles):,} triangles", "use a coarser mesh")
    for name, corners in (layout.name, points), ("the reference", targets):
        if not surface.areas(corners, triangles).any():
            raise DataError(
                f"the triangles have no area in {name}; leave out --triangles to match the points"
            )
    with single_threaded_blas():
        motion = surface.surface_motion(points, targets, triangles, options.thread_count, observer)
    moved = motion(points)
    errors = {
        f"surface_error_{cuts**2}": surface.surface_error(moved, targets, triangles, cuts)
        for cuts in ERROR_CUTS
    }
    return motion, errors
