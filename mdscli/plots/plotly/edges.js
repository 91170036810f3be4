// The edges of a large graph, on a canvas behind plotly's marks. Without a graphics card, plotly's WebGL lines
// take many times as long.

const MAX_ZOOMED_OPACITY = 0.6;
const MAX_ZOOMED_WIDENING = 2;

class EdgeCanvas {
  constructor(canvas) {
    this.canvas = canvas;
    this.drawnView = null;
  }

  // `view` is an explorer's: its size, zoom and the screen positions of the data.
  draw(layers, view) {
    if (!layers.length) return;
    const {canvas} = this;
    const isSame =
      this.drawnLayers?.every((layer, at) => layer === layers[at]) && this.drawnView.key === view.key;
    canvas.style.transform = "";
    if (isSame) return;
    this.drawnLayers = layers;
    this.drawnView = view;
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(view.height * devicePixelRatio);
    Object.assign(canvas.style, {
      left: `${view.left}px`,
      top: `${view.top}px`,
      width: `${view.width}px`,
      height: `${view.height}px`,
    });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const layer of layers) this.stroke(pen, layer, view);
  }

  // Edges are faint where they are crowded. A zoom spreads them, so they get stronger.
  stroke(pen, layer, view) {
    const {ends, count} = layer;
    const x = new Float64Array(count).map((_, row) => view.x(layer, row));
    const y = new Float64Array(count).map((_, row) => view.y(layer, row));
    const strength = Math.sqrt(Math.max(1, view.zoom));
    pen.globalAlpha = Math.max(layer.opacity, Math.min(MAX_ZOOMED_OPACITY, layer.opacity * strength));
    let colour = null;
    for (let edge = 0; edge < ends.length / 2; edge++) {
      const from = ends[2 * edge];
      const to = ends[2 * edge + 1];
      const isBeside = Math.max(x[from], x[to]) < 0 || Math.min(x[from], x[to]) > view.width;
      const isAboveOrBelow = Math.max(y[from], y[to]) < 0 || Math.min(y[from], y[to]) > view.height;
      if (isBeside || isAboveOrBelow) continue;
      if (colour !== colourAt(layer, edge)) pen.strokeStyle = colour = colourAt(layer, edge);
      pen.lineWidth = toPixels(valueAt(layer.size, edge)) * Math.min(strength, MAX_ZOOMED_WIDENING);
      // Each edge is stroked alone, so that those that cross darken each other.
      pen.beginPath();
      pen.moveTo(x[from], y[from]);
      pen.lineTo(x[to], y[to]);
      pen.stroke();
    }
  }

  // During a drag or a zoom, the last drawing is only moved and stretched to the new ranges.
  follow([left, right], [bottom, top]) {
    if (!this.drawnView) return;
    const {width, height, xRange, yRange} = this.drawnView;
    const across = (width * (xRange[0] - left)) / (right - left);
    const down = (height * (top - yRange[1])) / (top - bottom);
    const scale = (xRange[1] - xRange[0]) / (right - left);
    this.canvas.style.transform = `translate(${across}px, ${down}px) scale(${scale})`;
  }
}
