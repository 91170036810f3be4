// Layers, as layers.py describes them, turned into plotly's traces. Sizes arrive in points.

const ARRAY_TYPES = {float32: Float32Array, float64: Float64Array, int32: Int32Array};
const MIN_DIAMETER = 2; // pixels
const WIDTH_STEP = 0.4; // pixels; a trace has one width, so edges are grouped by it

function decoded(stored) {
  if (Array.isArray(stored)) return stored;
  const text = atob(stored.bytes);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new ARRAY_TYPES[stored.type](bytes.buffer);
}

const picture = JSON.parse(document.getElementById("picture").textContent);
const arrays = picture.arrays.map(decoded);
const toPixels = points => points * picture.pixelsPerPoint;

// Returns the layer with arrays in place of its references to them.
function resolved(layer) {
  const resolve = value => (value?.array === undefined ? value : arrays[value.array]);
  const fields = Object.fromEntries(Object.entries(layer).map(([name, value]) => [name, resolve(value)]));
  fields.columns = layer.columns?.map(([name, values]) => [name, resolve(values)]);
  fields.count = fields.xy.length / fields.dim;
  return fields;
}

const valueAt = (values, row) => (typeof values === "number" ? values : values[row]);
const colourAt = (layer, row) => layer.colours[layer.codes ? layer.codes[row] : 0];

// Returns a trace's x, y and z. `position(at, axis)` gives each coordinate, or NaN for a break in a line.
function coordinates(dim, length, position) {
  const along = axis => new Float64Array(length).map((_, at) => position(at, axis));
  return Object.fromEntries([..."xyz".slice(0, dim)].map((name, axis) => [name, along(axis)]));
}

const everyPosition = layer =>
  coordinates(layer.dim, layer.count, (row, axis) => layer.xy[row * layer.dim + axis]);

// Returns the numbers below `count`, in a list for each key.
function groupsBy(count, keyOf) {
  const groups = new Map();
  for (let row = 0; row < count; row++) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return [...groups.values()];
}

function pointTraces(layer, type) {
  const is3d = type === "scatter3d";
  const diameter = points => Math.max(MIN_DIAMETER, toPixels(points) * (is3d ? 0.55 : 1)); // 3-D marks come out larger
  const marker = {
    size: typeof layer.size === "number" ? diameter(layer.size) : layer.size.map(diameter),
    symbol: layer.symbol,
    color: layer.codes ?? layer.colours[0],
    opacity: Math.max(layer.opacity, 0.15),
    line: {color: "white", width: type === "scatter" && layer.opacity === 1 ? 0.5 : 0},
  };
  if (layer.codes) {
    const last = Math.max(1, layer.colours.length - 1);
    const colorscale = Array.from({length: last + 1}, (_, code) => [
      code / last,
      layer.colours[code] ?? "white",
    ]);
    Object.assign(marker, {colorscale, cmin: 0, cmax: last});
  }
  // Only in 3-D does plotly find the point under the mouse for us.
  const hover = is3d && layer.rows ? {hoverinfo: "none", customdata: layer.rows} : {};
  return [{...everyPosition(layer), mode: "markers", marker, ...hover}];
}

function segmentTraces(layer, type) {
  const {xy, dim, ends} = layer;
  const widthAt = edge => toPixels(valueAt(layer.size, edge)) * (type === "scatter3d" ? 2 : 1);
  const look = edge =>
    Math.round(widthAt(edge) / WIDTH_STEP) * layer.colours.length + (layer.codes?.[edge] ?? 0);
  return groupsBy(ends.length / 2, look).map(edges => ({
    ...coordinates(dim, 3 * edges.length, (at, axis) => {
      const end = at % 3;
      return end === 2 ? NaN : xy[ends[2 * edges[(at - end) / 3] + end] * dim + axis];
    }),
    mode: "lines",
    opacity: layer.opacity,
    line: {color: colourAt(layer, edges[0]), width: widthAt(edges[0]), simplify: false},
  }));
}

function curveTraces(layer) {
  const colour = layer.colours[0];
  const trace = {...everyPosition(layer), mode: "lines", line: {color: colour, width: toPixels(layer.size)}};
  const alpha = Math.round(255 * layer.fillOpacity)
    .toString(16)
    .padStart(2, "0");
  return [layer.fillOpacity ? {...trace, type: "scatter", fill: "toself", fillcolor: colour + alpha} : trace];
}

// A filled trace has one colour, so there is one for each.
function cellTraces(layer) {
  const stride = layer.outline.length + 1;
  return groupsBy(layer.count, row => colourAt(layer, row)).map(rows => ({
    ...coordinates(2, stride * rows.length, (at, axis) => {
      const corner = at % stride;
      return corner === stride - 1
        ? NaN
        : layer.xy[2 * rows[(at - corner) / stride] + axis] + layer.outline[corner][axis];
    }),
    type: "scatter",
    mode: "none",
    line: {simplify: false},
    opacity: layer.opacity,
    fill: "toself",
    fillcolor: colourAt(layer, rows[0]),
  }));
}

// In 2-D, the overlay draws the labels.
function labelTraces(layer, type) {
  if (type !== "scatter3d" || !layer.count) return [];
  // In 3-D, plotly reads tags such as <b>, but no entities. An invisible word joiner breaks up a tag.
  const plain = text => text.replaceAll("<", "<\u2060");
  const side = (row, axis, names) => names[layer.sides[2 * row + axis] + 1];
  const position = (_, row) =>
    `${side(row, 1, ["bottom", "middle", "top"])} ${side(row, 0, ["left", "center", "right"])}`;
  const textfont = {size: toPixels(layer.size), color: layer.colours[0]};
  const text = layer.texts.map(lines => plain(lines).replace("\n", "<br>"));
  return [{...everyPosition(layer), mode: "text", text, textfont, textposition: text.map(position)}];
}

const TRACE_MAKERS = {
  Points: pointTraces,
  Segments: segmentTraces,
  Curve: curveTraces,
  Cells: cellTraces,
  Labels: labelTraces,
};

function tracesOf(layers, type, hoverinfo) {
  const traces = layers.flatMap(layer => TRACE_MAKERS[layer.kind]?.(layer, type) ?? []);
  return traces.map(trace => ({type, hoverinfo, name: "", ...trace}));
}

function imagesOf(layers) {
  return layers
    .filter(layer => layer.kind === "Bitmap")
    .map(({source, xy: [left, bottom, right, top]}) => ({
      source,
      xref: "x",
      yref: "y",
      x: left,
      y: top,
      sizex: right - left,
      sizey: top - bottom,
      sizing: "stretch",
      layer: "below",
    }));
}
