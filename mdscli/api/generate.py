"""`mdscli.generate`."""

from typing import Any, get_args

from mdscli.errors import UsageError
from mdscli.experiments import generators
from mdscli.native.resources import require_memory
from mdscli.options.generate import GenerateOptions, ShapeName

BYTES_A_POINT = 500  # at the peak, while a surface's edges are sorted


def generate(shape: str, **keywords: Any) -> generators.Shape:
    """A `saddle`, a `paraboloid`, a `helix` or `blobs`, whose true coordinates are known.

    The keywords are the options of `mdscli generate`, such as `points=64`. The result has `graph` and
    `ambient`, which `layout` and `compare` take, the true layout `reference`, and `triangles`.
    """
    options, shape = GenerateOptions.parse(keywords), str(shape).lower()
    if shape not in get_args(ShapeName):
        raise UsageError(f"the shape must be one of {', '.join(get_args(ShapeName))}, not {shape!r}")
    options.check_for(shape)
    size = 24 * (options.points + options.blobs) * options.dim
    size += 0 if shape == "blobs" else BYTES_A_POINT * options.points
    require_memory(size, f"generating {options.points:,} points", "lower --points")
    if shape == "blobs":
        return generators.blobs(options.points, options.blobs, options.dim, options.seed)
    return generators.helix(options.points) if shape == "helix" else generators.surface(shape, options.points)
