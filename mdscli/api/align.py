"""`mdscli.align`."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdscli.data import Array, Layout, Summary
from mdscli.errors import DataError, UsageError
from mdscli.files.read import read_layout
from mdscli.observer import Observer
from mdscli.options.align import AlignOptions
from mdscli.options.base import refuse_stdin_twice
from mdscli.procrustes import SimilarityTransform, best_motion, disparity, widened
from mdscli.scores.rows import measurable_points

ABOUT_INPUT = ("input", "reading", "edges", "components", "weights")


def align(source: Any, to: Any = None, *, observer: Observer | None = None, **keywords: Any) -> Layout:
    """Turn, reflect and shift a layout onto the layout `to`, matching rows by id.

    Each is a path, an array or a result. The keywords are the options of `mdscli align`: `scale=True` also
    resizes, and `triangles` aligns two surfaces by their shapes. The result's `summary` has the residuals.
    """
    options = AlignOptions.parse({**keywords, "to": to})
    refuse_stdin_twice(source, to, options.triangles)
    layout, reference = read_layout(source), read_layout(to)
    ids = layout.ids if layout.has_ids else reference.ids
    points, targets = measurable_points(ids, layout), measurable_points(ids, reference)
    layout = replace(layout, ids=ids, has_ids=layout.has_ids or reference.has_ids)
    motion = best_motion(points, targets, options.scale)
    moved, reflected = motion(points), motion.reflects
    targets = widened(targets, moved.shape[1])
    summary: Summary = {name: layout.summary[name] for name in ABOUT_INPUT if name in layout.summary}
    summary |= {"layout": layout.name, "reference": reference.name, "vertices": len(layout)}
    if options.triangles is not None:
        turn, errors = _by_shape(layout, moved, targets, options, observer or Observer())
        moved, reflected = turn(moved), reflected != turn.reflects
        summary |= errors
    residuals, misfit = np.linalg.norm(moved - targets, axis=1), disparity(points, targets)
    summary |= {
        "rms_residual": float(np.sqrt(np.mean(residuals**2))),
        "max_residual": float(residuals.max()),
        "procrustes_disparity": None if np.isnan(misfit) else misfit,
        "scale": motion.scale,
        "reflected": reflected,
    }
    diagnostics = {"points": {"id": layout.ids, "residual": residuals}}
    return replace(
        layout,
        coordinates=moved,
        summary=summary,
        options=options.as_dict(),
        diagnostics=diagnostics,
        frames=None,
    )


def _by_shape(
    layout: Layout, points: Array, targets: Array, options: AlignOptions, observer: Observer
) -> tuple[SimilarityTransform, Summary]:
    """The motion that fits the surfaces best, and how far apart they remain."""
    from mdscli.files.triangles import read_triangles
    from mdscli.native.resources import require_memory
    from mdscli.native.threads import single_threaded_blas
    from mdscli.scores import surface

    if points.shape[1] != 3:
        raise UsageError(f"--triangles does not apply to {points.shape[1]}-D layouts; surfaces lie in 3-D")
    triangles = read_triangles(options.triangles, layout.ids)
    require_memory(81 * 400 * len(triangles), f"sampling {len(triangles):,} triangles", "use a coarser mesh")
    for name, each in (layout.name, points), ("the reference", targets):
        if not surface.areas(each, triangles).any():
            raise DataError(
                f"the triangles have no area in {name}; leave out --triangles to match the points"
            )
    with single_threaded_blas():
        motion = surface.surface_motion(points, targets, triangles, options.thread_count, observer)
    moved = motion(points)
    return motion, {
        f"surface_error_{cuts**2}": surface.surface_error(moved, targets, triangles, cuts) for cuts in (6, 9)
    }
