"""Layers as JSON. Their arrays go into one store, which the frames of an animation share."""

import base64
import io
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdscli.data import Array
from mdscli.plots.picture import (
    Bitmap,
    Cells,
    Colour,
    Curve,
    Items,
    Labels,
    Layer,
    Panel,
    Points,
    Segments,
    Size,
)
from mdscli.plots.text import legible

Json = dict[str, Any]
MAX_EDGES = 500_000  # in a layer; a browser gets more of them as pixels
MAX_PLOTLY_EDGES = 10_000  # a graph of more is drawn by canvas.js
MAX_CELLS = 20_000
PAINTED_SIDE = 3000  # pixels, which leaves some detail to zoom into
SYMBOLS_IN_3D = {"triangle-up": "square-open", "triangle-down": "diamond-open", "star": "circle-open"}
MAX_TEXT = 200  # letters of a value


def symbol_in(panel: Panel, symbol: str) -> str:
    """Return the symbol that stands for one of ours. plotly has fewer in 3-D."""
    return symbol if panel.view is None else SYMBOLS_IN_3D.get(symbol, symbol)


def is_on_canvas(layer: Layer, panel: Panel) -> bool:
    """Return whether the page draws the layer without plotly, as it does a large graph's edges and dots."""
    is_large_graph = any(
        isinstance(own, Segments) and len(own.ends) > MAX_PLOTLY_EDGES for own in panel.layers
    )
    is_simple = isinstance(layer, Segments) or (isinstance(layer, Points) and layer.symbol == "circle")
    return is_large_graph and is_simple and panel.view is None


class Store:
    """The page's arrays. Each is kept once, however many layers and frames use it."""

    def __init__(self) -> None:
        self.arrays: list[Json | list[str]] = []
        self._places: dict[Hashable, int] = {}

    def add(self, values: Array) -> Json:
        """Return the reference that the page replaces with the array, flattened."""
        numbers = _as_typed_array(values)
        content = tuple(values.tolist()) if numbers is None else numbers.tobytes()
        key = values.dtype.name, content
        if key not in self._places:
            self._places[key] = len(self.arrays)
            if numbers is None:
                self.arrays.append([legible(value, MAX_TEXT) for value in content])
            else:
                self.arrays.append(
                    {"type": numbers.dtype.name, "bytes": base64.b64encode(numbers.tobytes()).decode()}
                )
        return {"array": self._places[key]}


def _as_typed_array(values: Array) -> Array | None:
    """Return numbers in a type that JavaScript has. Text gives None, as do ids that would lose digits."""
    if values.dtype.kind == "f":
        return np.ascontiguousarray(values, "<f4" if values.dtype == np.float32 else "<f8")
    if values.dtype.kind in "iu" and np.abs(values).max(initial=0) < 2**31:
        return np.ascontiguousarray(values, "<i4")
    return None


@dataclass
class LayerWriter:
    """Describes layers for traces.js and explorer.js."""

    store: Store
    threads: int
    notes: list[str] = field(default_factory=list)

    def describe(self, layer: Layer, panel: Panel) -> Json | None:
        """Return the layer's fields, or None if the page has no use for it."""
        if isinstance(layer, Labels) and layer.names_items and panel.view is None:
            return None
        on_canvas = is_on_canvas(layer, panel)
        if isinstance(layer, Segments) and len(layer.ends) > MAX_EDGES and panel.view is None:
            layer = self._painted(layer, panel, f"All {len(layer.ends):,} edges")
        if isinstance(layer, Cells) and len(layer.xy) > MAX_CELLS:
            layer = self._painted(layer, panel, f"All {len(layer.xy):,} cells")
        return {
            "kind": type(layer).__name__,
            "xy": self.store.add(layer.xy),
            "dim": layer.xy.shape[1],
            "size": self._size(layer.size),
            "opacity": layer.opacity,
            "isOnCanvas": on_canvas,
            **self._colour(layer.colour),
            **self._own_fields(layer, panel),
        }

    def _painted(self, layer: Segments | Cells, panel: Panel, what: str) -> Bitmap:
        from mdscli.plots import raster

        self.notes.append(f"{what} are painted as pixels, which grow as you zoom.")
        return raster.painted(layer, panel, PAINTED_SIDE / max(panel.width, panel.height), self.threads)

    def _size(self, size: Size) -> float | Json:
        return self.store.add(size) if isinstance(size, np.ndarray) else float(size)

    def _optional(self, values: Array | None) -> Json | None:
        return None if values is None else self.store.add(values)

    def _colour(self, colour: Colour) -> Json:
        if isinstance(colour, str):
            return {"colours": [colour], "codes": None}
        return {"colours": colour.colours, "codes": self.store.add(colour.codes)}

    def _own_fields(self, layer: Layer, panel: Panel) -> Json:
        match layer:
            case Points():
                return {"symbol": symbol_in(panel, layer.symbol), "rows": self._optional(layer.rows)}
            case Segments():
                gaps = layer.arrow_gaps
                if gaps is not None and panel.view is not None:
                    self.notes.append("A 3-D page draws no arrowheads; --axes 1,2 or a still does.")
                return {
                    "ends": self.store.add(layer.ends),
                    "arrowGaps": None if gaps is None else self._size(gaps),
                }
            case Curve():
                return {"fillOpacity": layer.fill_opacity}
            case Cells():
                return {"outline": layer.outline.tolist()}
            case Bitmap():
                return {"source": _data_url(layer.pixels)}
            case Labels():
                return {
                    "texts": layer.texts,
                    "offsets": self.store.add(layer.offsets),
                    "sides": self.store.add(layer.sides),
                    "leaderGaps": self.store.add(layer.leader_gaps),
                    "isItalic": layer.is_italic,
                }
            case Items():
                return {
                    "ids": self.store.add(layer.ids),
                    "names": self._optional(layer.names),
                    "columns": [
                        [legible(name), self.store.add(values)] for name, values in layer.columns.items()
                    ],
                    "edges": self._optional(layer.edges),
                    "order": self._optional(layer.order),
                    "labelled": layer.labelled,
                    "required": layer.required,
                    "cellWidth": layer.cell_width,
                }
        return {}


def _data_url(pixels: Array) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
