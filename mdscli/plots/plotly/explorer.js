// One panel of the page. plotly draws its marks; an SVG on top holds labels, arrowheads and the chosen point.

const MAX_REVEALED = 1500; // a zoomed panel labels its points once no more than these are in sight
const MIN_REVEALING_ZOOM = 1.3;
const MIN_REVEALED_RADIUS = 2.5; // pixels
const MAX_LABELS = 2000;
const MAX_ARROWHEADS = 20_000;
const MAX_OBSTACLES = 30_000;
const REQUIRED_NEIGHBOURS = 20;
const POINTING_REACH = 12; // pixels
const FOCUS_POINTS = 150; // a search zooms in until about so many points are in sight
const PLOTLY_CONFIG = {
  displaylogo: false,
  scrollZoom: true,
  showSendToCloud: false,
  doubleClick: "reset",
  modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "toImage"], // its image would lack the overlay
};

const textOf = value => (typeof value !== "number" ? value : Number.isNaN(value) ? "" : String(value));

class Explorer {
  // `events` has point(explorer, row, mouseEvent) and choose(explorer, row). A row of -1 is no point.
  constructor(stage, {layout, type}, events) {
    this.plot = stage.querySelector(".panel");
    this.overlay = stage.querySelector(".overlay");
    this.canvas = new GraphCanvas(stage.querySelector("canvas"));
    this.layout = layout;
    this.type = type;
    this.events = events;
    this.is3d = type === "scatter3d";
    this.home = this.is3d ? null : {x: [...layout.xaxis.range], y: [...layout.yaxis.range]};
    this.chosen = -1;
    this.neighbours = [];
  }

  async show(layers) {
    const isNew = !this.layers;
    this.layers = layers;
    const before = this.items;
    this.items = layers.find(layer => layer.kind === "Items");
    if (before && (before.ids !== this.items.ids || before.edges !== this.items.edges)) this.follow(before);
    const plotted = layers.filter(layer => !layer.isOnCanvas);
    const traces = tracesOf(plotted, this.type, this.items ? "skip" : "x+y");
    if (this.is3d && this.chosen >= 0) traces.push(this.highlightTrace());
    const layout = this.plot.layout ?? this.layout;
    layout.images = imagesOf(plotted);
    await this.canvas.prepare(layers.filter(layer => layer.isOnCanvas));
    await Plotly.react(this.plot, traces, layout, PLOTLY_CONFIG);
    if (isNew) this.listen();
    this.redraw();
  }

  // In another snapshot of a network, the chosen vertex has another row and other neighbours, or is gone.
  follow(before) {
    this.searchable = null;
    if (this.chosen >= 0) this.events.choose(this, this.items.ids.indexOf(before.ids[this.chosen]));
  }

  listen() {
    new ResizeObserver(() => Plotly.Plots.resize(this.plot)).observe(this.plot);
    if (this.is3d) return this.listenIn3d();
    this.plot.on("plotly_relayout", () => {
      this.events.point(this, -1, {}); // the point that was under the mouse has moved
      this.redraw();
    });
    this.plot.on("plotly_relayouting", moved => {
      const range = axis =>
        [0, 1].map(end => moved[`${axis}.range[${end}]`] ?? this.plot.layout[axis].range[end]);
      this.overlay.replaceChildren();
      this.canvas.follow(range("xaxis"), range("yaxis"));
    });
    if (!this.items) return;
    let pressed = null;
    this.plot.addEventListener("pointermove", event => this.events.point(this, this.rowAt(event), event));
    this.plot.addEventListener("pointerleave", event => this.events.point(this, -1, event));
    this.plot.addEventListener(
      "pointerdown",
      event => (pressed = event.target.closest(".modebar") ? null : event),
    );
    // While the button is down, plotly covers the whole window with an element of its own.
    window.addEventListener("pointerup", event => {
      const isClick =
        pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 4;
      if (isClick) this.events.choose(this, this.rowAt(event));
      pressed = null;
    });
  }

  listenIn3d() {
    let mouse = null;
    let pointed = -1;
    const point = row => mouse && this.events.point(this, (pointed = row), mouse);
    this.plot.addEventListener("pointermove", event => (mouse = event));
    this.plot.on("plotly_hover", ({points}) => point(points[0].customdata ?? -1));
    this.plot.on("plotly_unhover", () => point(-1));
    this.plot.addEventListener("click", () => pointed >= 0 && this.events.choose(this, pointed));
  }

  radiusOf(row) {
    const {cellWidth, size} = this.items;
    if (cellWidth) return (cellWidth * this.view.pixelsPerUnit) / 2;
    const least = this.isRevealed || this.chosen >= 0 ? MIN_REVEALED_RADIUS : MIN_DIAMETER / 2;
    return Math.max(least, toPixels(valueAt(size, row)) / 2);
  }

  rowAt(event) {
    const corner = this.plot.getBoundingClientRect();
    const x = event.clientX - corner.left - this.view.left;
    const y = event.clientY - corner.top - this.view.top;
    let nearest = -1;
    let least = Infinity;
    for (const row of this.inSight) {
      const distance = (this.view.x(this.items, row) - x) ** 2 + (this.view.y(this.items, row) - y) ** 2;
      if (distance >= least) continue;
      nearest = row;
      least = distance;
    }
    return nearest >= 0 && Math.sqrt(least) <= Math.max(POINTING_REACH, 1.2 * this.radiusOf(nearest))
      ? nearest
      : -1;
  }

  nameOf(row) {
    return textOf(this.items.names?.[row] ?? "") || textOf(this.items.ids[row]);
  }

  // Returns the rows whose label or id holds the text: equal ones, then those that start so, then the rest.
  find(text) {
    const plain = name => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    const {ids, names, order, count} = this.items;
    this.searchable ??= [ids, names]
      .filter(Boolean)
      .map(values => Array.from(values, value => plain(textOf(value))));
    const wanted = plain(text.trim());
    const tiers = [[], [], [], []];
    for (let at = 0; wanted && at < count; at++) {
      const row = order?.length === count ? order[at] : at;
      const found = this.searchable.map(column => column[row]).filter(name => name.includes(wanted));
      if (!found.length) continue;
      if (this.nameOf(row) === text) tiers[0].push(row);
      else if (found.includes(wanted)) tiers[1].push(row);
      else tiers[found.some(name => name.startsWith(wanted)) ? 2 : 3].push(row);
    }
    return tiers.flat();
  }

  choose(row) {
    const edges = this.items.edges ?? [];
    const neighbours = new Set();
    for (let end = 0; end < edges.length; end++) if (edges[end] === row) neighbours.add(edges[end ^ 1]);
    this.chosen = row;
    this.neighbours = [...(this.items.order ?? []).filter(other => neighbours.delete(other)), ...neighbours];
    return this.is3d ? this.show(this.layers) : this.redraw();
  }

  // Brings the chosen point and its neighbours into sight, and zooms in if the panel is crowded.
  focus() {
    if (this.is3d) return;
    const {xy, count} = this.items;
    const apart = (row, axis) => Math.abs(xy[2 * row + axis] - xy[2 * this.chosen + axis]);
    const distance = row => Math.max(apart(row, 0), apart(row, 1));
    let ranges = this.home;
    if (count > MAX_REVEALED) {
      const crowd = new Float64Array(count).map((_, row) => distance(row)).sort()[FOCUS_POINTS];
      const reach = 1.15 * this.neighbours.reduce((far, row) => Math.max(far, distance(row)), crowd);
      const around = axis => [xy[2 * this.chosen + axis] - reach, xy[2 * this.chosen + axis] + reach];
      if (reach > 0 && 2 * reach < this.home.x[1] - this.home.x[0]) ranges = {x: around(0), y: around(1)};
    }
    return Plotly.relayout(this.plot, {"xaxis.range": [...ranges.x], "yaxis.range": [...ranges.y]});
  }

  highlightTrace() {
    const rows = this.neighbours.flatMap(row => [row, this.chosen]).concat(this.chosen);
    const position = (at, axis) => this.items.xy[3 * rows[at] + axis];
    const look = {
      line: {color: "#d55e00", width: 5},
      marker: {color: "#d55e00", size: rows.map(row => (row === this.chosen ? 18 : 9))},
    };
    return {
      type: this.type,
      mode: "lines+markers",
      hoverinfo: "skip",
      ...coordinates(3, rows.length, position),
      ...look,
    };
  }

  redraw() {
    if (this.is3d) return;
    this.view = new View(this.plot, this.home);
    this.canvas.draw(this.view);
    this.inSight = [];
    for (let row = 0; row < (this.items?.count ?? 0); row++)
      if (this.view.shows(this.items, row)) this.inSight.push(row);
    this.isRevealed =
      Boolean(this.items?.order) &&
      this.view.zoom > MIN_REVEALING_ZOOM &&
      this.inSight.length <= MAX_REVEALED;

    const sheet = new LabelSheet(this.view.width, this.view.height);
    const arrows = this.layers.filter(layer => layer.kind === "Segments" && layer.arrowGaps !== null);
    for (const layer of this.layers) if (layer.kind === "Labels") this.writeFixedLabels(sheet, layer);
    if (this.items) this.labelItems(sheet);

    // An inner SVG clips its content to the data's area.
    const {left, top, width, height} = this.view;
    const area = svgElement("svg", {x: left, y: top, width, height});
    const arrowheads = arrows.flatMap(layer => this.arrowheads(layer));
    area.append(...this.magnified(), ...arrowheads, ...this.highlight(), ...sheet.elements);
    this.overlay.replaceChildren(area);
  }

  writeFixedLabels(sheet, layer) {
    const attributes = {fill: layer.colours[0], "font-style": layer.isItalic ? "italic" : "normal"};
    layer.texts.forEach((text, row) => {
      const [right, up] = layer.offsets.slice(2 * row, 2 * row + 2);
      const along = share => [
        this.view.x(layer, row) + share * toPixels(right),
        this.view.y(layer, row) - share * toPixels(up),
      ];
      const side = layer.sides.slice(2 * row, 2 * row + 2);
      if (!Number.isNaN(layer.leaderGaps[row]))
        sheet.lead(...along(layer.leaderGaps[row] / Math.hypot(right, up)), ...along(1));
      sheet.write(text, sheet.boxOf(text, ...along(1), side, toPixels(layer.size)), attributes);
    });
  }

  // Returns the rows to label, the most important first, and how many of them must get a label.
  rowsToLabel() {
    const {order, labelled, required} = this.items;
    const isInSight = row => this.view.shows(this.items, row);
    if (this.chosen >= 0 && this.neighbours.length) {
      return {rows: [this.chosen, ...this.neighbours].filter(isInSight), required: 1 + REQUIRED_NEIGHBOURS};
    }
    const offered = Array.from(order?.subarray(0, this.isRevealed ? undefined : labelled) ?? []);
    const first = [this.chosen, ...offered.slice(0, required).filter(row => row !== this.chosen)];
    const rows = [...new Set([...first, ...offered])].filter(row => row >= 0 && isInSight(row));
    return {rows, required: first.filter(row => row >= 0 && isInSight(row)).length};
  }

  labelItems(sheet) {
    const {items} = this;
    const {rows, required} = this.rowsToLabel();
    if (!rows.length) return;
    const isVeiled = this.chosen >= 0 && this.neighbours.length > 0;
    const spot = row => [this.view.x(items, row), this.view.y(items, row)];
    const obstacles = isVeiled ? rows : this.inSight;
    if (!items.cellWidth)
      for (const row of obstacles.slice(0, MAX_OBSTACLES)) sheet.avoid(...spot(row), this.radiusOf(row));
    if (!items.cellWidth)
      for (const row of rows.slice(0, required)) sheet.keepInSight(...spot(row), this.radiusOf(row));
    rows.slice(0, MAX_LABELS).forEach((row, rank) => {
      if (items.cellWidth) {
        sheet.placeInCell(this.nameOf(row), ...spot(row), 2 * this.radiusOf(row), {
          fill: colourAt(items, row),
        });
      } else {
        const attributes = row === this.chosen ? {class: "chosen"} : {};
        sheet.place(this.nameOf(row), ...spot(row), this.radiusOf(row), rank < required, attributes);
      }
    });
  }

  // Returns a path for each colour of a layer's arrowheads.
  arrowheads(layer) {
    const {ends} = layer;
    const edges = [];
    for (let edge = 0; edge < ends.length / 2; edge++)
      if (this.view.shows(layer, ends[2 * edge + 1])) edges.push(edge);
    if (edges.length > MAX_ARROWHEADS) return [];
    const triangle = edge => {
      const [tail, target] = ends.subarray(2 * edge, 2 * edge + 2);
      const x = this.view.x(layer, target);
      const y = this.view.y(layer, target);
      const dx = x - this.view.x(layer, tail);
      const dy = y - this.view.y(layer, tail);
      const length = Math.hypot(dx, dy) || 1;
      const gap = toPixels(valueAt(layer.arrowGaps, target));
      const head = Math.max(0, Math.min(toPixels(4 + 2 * valueAt(layer.size, edge)), 0.6 * (length - gap)));
      const corner = (back, aside) =>
        `${x - (dx * back + dy * aside) / length} ${y - (dy * back - dx * aside) / length}`;
      return `M${corner(gap, 0)}L${corner(gap + head, head / 3)}L${corner(gap + head, -head / 3)}Z`;
    };
    return groupsBy(edges.length, at => colourAt(layer, edges[at])).map(group => {
      const d = group.map(at => triangle(edges[at])).join("");
      return svgElement("path", {class: "arrowheads", d, fill: colourAt(layer, edges[group[0]])});
    });
  }

  spotOf(row) {
    return `${this.view.x(this.items, row)} ${this.view.y(this.items, row)}`;
  }

  circle(row, radius) {
    const halfTurn = across => `a${radius} ${radius} 0 1 0 ${across} 0`;
    return `M${this.spotOf(row)}m${-radius} 0${halfTurn(2 * radius)}${halfTurn(-2 * radius)}`;
  }

  // Returns a path for each colour of these points.
  discs(rows) {
    return groupsBy(rows.length, at => colourAt(this.items, rows[at])).map(group => {
      const d = group.map(at => this.circle(rows[at], this.radiusOf(rows[at]))).join("");
      return svgElement("path", {class: "discs", d, fill: colourAt(this.items, rows[group[0]])});
    });
  }

  // The specks of a large layout would be lost once one zooms in, so they are drawn again, larger.
  magnified() {
    if (!this.isRevealed || this.items.cellWidth) return [];
    return this.discs(
      this.inSight.filter(row => toPixels(valueAt(this.items.size, row)) < MIN_REVEALED_RADIUS),
    );
  }

  // Returns a ring around the chosen point and, over a veil, its edges and neighbours.
  highlight() {
    if (this.chosen < 0) return [];
    const path = (name, pieces) => svgElement("path", {class: name, d: pieces.join("")});
    const ring = path("ring", [this.circle(this.chosen, Math.max(5, this.radiusOf(this.chosen) + 2))]);
    if (!this.neighbours.length) return [ring];
    if (this.items.cellWidth) {
      return [
        path(
          "ring neighbour-cells",
          this.neighbours.map(row => this.circle(row, this.radiusOf(row))),
        ),
        ring,
      ];
    }
    return [
      svgElement("rect", {class: "veil", width: "100%", height: "100%"}),
      path(
        "links",
        this.neighbours.map(row => `M${this.spotOf(this.chosen)}L${this.spotOf(row)}`),
      ),
      ...this.discs([...this.neighbours, this.chosen]),
      ring,
    ];
  }
}
