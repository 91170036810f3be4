"""`mdscli.generate`."""

from typing import Any, get_args

from mdscli.api.public import takes_options
from mdscli.experiments import generators
from mdscli.experiments.generators import Shape
from mdscli.native.resources import require_memory
from mdscli.options.base import checked_choice
from mdscli.options.generate import GenerateOptions, ShapeName

BYTES_PER_COORDINATE = 24  # a blob's centre, its noise and their sum
BYTES_PER_VERTEX = 500  # at the peak, while a surface's edges are sorted


@takes_options(GenerateOptions)
def generate(shape: str, **keywords: Any) -> Shape:
    """Make a graph, a distance table or points whose true coordinates are known.

    Parameters
    ----------
    shape : {'saddle', 'paraboloid', 'helix', 'blobs'}
        The first two are triangulated surfaces. Blobs are Gaussian clouds, and have no graph.
    {options}

    Returns
    -------
    Shape
        It has a `graph` and the `ambient` distances, which `layout` and `compare` take, the true layout
        `reference`, and a surface's `triangles`.
    """
    options = GenerateOptions.parse(keywords)
    shape = checked_choice("the shape", shape, get_args(ShapeName))
    options.check_for(shape)
    size = BYTES_PER_COORDINATE * (options.points + options.blobs) * options.dim
    if shape != "blobs":
        size += BYTES_PER_VERTEX * options.points
    require_memory(size, f"generating {options.points:,} points", "lower --points")
    if shape == "blobs":
        return generators.blobs(options.points, options.blobs, options.dim, options.seed)
    if shape == "helix":
        return generators.helix(options.points)
    return generators.surface(shape, options.points)
