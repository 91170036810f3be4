// The edges and dots of a large graph, on a canvas behind plotly's marks. Without a graphics card, plotly's WebGL
// takes many times as long.

const MAX_ZOOMED_OPACITY = 0.6;
const MAX_ZOOMED_WIDENING = 2;
const MIN_DOT = 1; // pixels
const MIN_ROUND_DOT = 2.5; // a smaller one is drawn as a square, which is quicker and looks the same

// Marks are faint where they are crowded. A zoom spreads them, so they get stronger.
const strengthAt = view => Math.sqrt(Math.max(1, view.zoom));

class GraphCanvas {
  constructor(canvas) {
    this.canvas = canvas;
    this.drawnView = null;
  }

  // Takes the layers to draw from now on. Edges that were painted in advance arrive as a bitmap.
  async prepare(layers) {
    for (const layer of layers.filter(layer => layer.kind === "Bitmap")) {
      layer.image = Object.assign(new Image(), {src: layer.source});
      await layer.image.decode();
    }
    this.layers = layers;
    this.drawnView = null;
  }

  // `view` is an explorer's: its size, zoom and the screen positions of the data.
  draw(view) {
    const {canvas, layers} = this;
    if (!layers.length) return;
    canvas.style.transform = "";
    if (this.drawnView?.key === view.key) return;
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
    const painters = {Segments: this.stroke, Points: this.dot, Bitmap: this.paste};
    for (const layer of layers) painters[layer.kind](pen, layer, view);
  }

  // The bitmap's two positions are its low and high corners.
  paste(pen, layer, view) {
    const left = view.x(layer, 0);
    const top = view.y(layer, 1);
    pen.globalAlpha = 1;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(layer.image, left, top, view.x(layer, 1) - left, view.y(layer, 0) - top);
  }

  dot(pen, layer, view) {
    const least = Math.min(MIN_DOT * strengthAt(view), MIN_DIAMETER);
    pen.globalAlpha = Math.min(1, layer.opacity * strengthAt(view));
    let colour = null;
    for (let row = 0; row < layer.count; row++) {
      if (!view.shows(layer, row)) continue;
      if (colour !== colourAt(layer, row)) pen.fillStyle = colour = colourAt(layer, row);
      const x = view.x(layer, row);
      const y = view.y(layer, row);
      const diameter = Math.max(least, toPixels(valueAt(layer.size, row)));
      if (diameter < MIN_ROUND_DOT) {
        pen.fillRect(x - diameter / 2, y - diameter / 2, diameter, diameter);
      } else {
        pen.beginPath();
        pen.arc(x, y, diameter / 2, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  stroke(pen, layer, view) {
    const {ends, count} = layer;
    const x = new Float64Array(count).map((_, row) => view.x(layer, row));
    const y = new Float64Array(count).map((_, row) => view.y(layer, row));
    const strength = strengthAt(view);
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
